! real(16) and complex(16), which are done in software.
program quadruple
  implicit none
  integer, parameter :: qp = selected_real_kind(30)
  real(qp), parameter :: pi = 4*atan(1.0_qp), third = 1/3.0_qp
  real(qp) :: x, v(4)
  complex(qp) :: z
  character(len=40) :: text = '1.000000000000000000000000000001e-300'
  integer :: i

  x = 2
  print '(f38.33)', pi, third, sqrt(x), 1/x/3, x + 1e-30_qp, 0.1_qp - 0.1d0
  print '(f38.30)', exp(x), log(x), sin(x), cos(100*x), atan2(-x, third), x**third, tanh(x), asin(third), erf(x), gamma(x + third)
  print '(*(i6))', precision(x), digits(x), nint(100*x/3), floor(-x/3), exponent(x), kind(x*1d0)
  print '(es45.33e4)', huge(x), epsilon(x), mod(1e20_qp*x, 7.0_qp)
  v = [(third**i, i=1, 4)]
  print '(f38.33)', sum(v), maxval(v), twice(v(2))
  print '(f20.16, f12.8, *(l2))', dble(v(1)), real(v(2)), x > third, x == 2, -x >= x
  z = cmplx(x, -third, qp)
  print '(2f36.30)', z*z, 1/z, sqrt(z), exp(z), z**3
  read (text, *) x
  print '(es42.32e3)', x

contains

  real(qp) function twice(y)
    real(qp), value :: y
    y = 2*y
    twice = y
  end function twice

end program quadruple
