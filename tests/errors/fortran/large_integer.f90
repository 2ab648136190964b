print *, 3000000000 ! error: 3000000000 is too large for integer(4)
