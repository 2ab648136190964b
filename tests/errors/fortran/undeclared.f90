implicit none
total = 1 ! error: 'total' is not declared
