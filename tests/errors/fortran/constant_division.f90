print *, 1/0 ! error: division by zero
