integer, parameter :: n = 1
n = 2 ! error: a constant cannot be changed
