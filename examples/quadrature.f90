! Adaptive quadrature: procedures as arguments
module integration
  use, intrinsic :: iso_fortran_env, only: dp => real64
  implicit none

  abstract interface
    real(dp) function integrand(x)
      import :: dp
      real(dp), intent(in) :: x
    end function integrand
  end interface

contains

  !> Simpson's rule, with each half refined until the estimate settles.
  recursive real(dp) function integral(f, a, b, tolerance) result(total)
    procedure(integrand) :: f
    real(dp), intent(in) :: a, b, tolerance
    real(dp) :: middle

    middle = (a + b)/2
    total = simpson(a, middle) + simpson(middle, b)
    if (abs(total - simpson(a, b)) > 15*tolerance) then
      total = integral(f, a, middle, tolerance/2) + integral(f, middle, b, tolerance/2)
    end if

  contains

    real(dp) function simpson(left, right)
      real(dp), intent(in) :: left, right
      simpson = (right - left)*(f(left) + 4*f((left + right)/2) + f(right))/6
    end function simpson

  end function integral

end module integration

program quadrature
  use integration
  implicit none
  integer :: n

  print '(a)', ' n   integral of x**n * exp(-x)        n!'
  do n = 1, 6
    print '(i2, f22.6, f18.1)', n, integral(moment, 0.0_dp, 5.0_dp, 1e-10_dp) + integral(moment, 5.0_dp, 60.0_dp, 1e-10_dp), &
      gamma(n + 1.0_dp)
  end do

contains

  real(dp) function moment(x)
    real(dp), intent(in) :: x
    moment = x**n*exp(-x)
  end function moment

end program quadrature
