integer :: n
real :: n ! error: 'n' is declared twice
