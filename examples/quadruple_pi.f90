! Pi to 32 digits in quadruple precision
program quadruple_pi
  use, intrinsic :: iso_fortran_env, only: qp => real128
  implicit none
  real(qp) :: a = 1, b = sqrt(0.5_qp), t = 0.25_qp, next
  integer :: round

  ! Each round of the Gauss-Legendre iteration doubles the correct digits.
  do round = 0, 3
    next = (a + b)/2
    b = sqrt(a*b)
    t = t - 2**round*(a - next)**2
    a = next
    print '(i2, f35.31)', round + 1, (a + b)**2/(4*t)
  end do
end program quadruple_pi
