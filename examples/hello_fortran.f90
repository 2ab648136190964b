! Hello, Fortran: arrays and formatted output
program hello
  implicit none
  integer :: i
  real :: x(5)

  x = [(0.5*i, i=1, 5)]
  print '(a)', 'Hello from Fortran!'
  print '(a, 5f7.3)', 'x      ', x
  print '(a, 5f7.3)', 'sqrt(x)', sqrt(x)
  print '(a, f7.3)', 'mean   ', sum(x)/size(x)
end program hello
