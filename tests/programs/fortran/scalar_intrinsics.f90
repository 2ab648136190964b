! Numeric, bit and character intrinsics, of constants and of variables.
program scalar_intrinsics
  use, intrinsic :: iso_fortran_env
  use, intrinsic :: ieee_arithmetic
  implicit none
  integer :: i = -17, k = 5
  integer(16) :: wide
  real(real64) :: x = -2.5d0, zero = 0
  complex(real64) :: z = (3, -4)
  character(len=12) :: s = '  terra ce'

  print '(*(i5))', mod(i, k), modulo(i, k), sign(k, i), dim(k, i), max(i, k, 2), i/k, k**3, 2**i, (-1)**i
  print '(*(i5))', mod(-17, 5), modulo(-17, 5), sign(5, -17), dim(5, -17), max(-17, 5, 2), nint(-2.5), floor(-2.5)
  print '(*(i5))', nint(x), floor(x), ceiling(x), int(x), exponent(x)
  print '(*(f9.4))', aint(x), anint(x), modulo(x, 2d0), fraction(x), scale(x, 2), x**(-2), hypot(x, 6d0), atan2(x, x)
  print '(*(f9.4))', exp(x), log(-x), sin(x), tanh(x), erf(x), gamma(x), bessel_j1(x), erfc_scaled(-x), sind(30*x)
  print '(*(f9.4))', abs(z), sqrt(z), z**2, 1/z, conjg(z)*z, exp(z)/10, acos(z), z%im
  print '(*(i12))', ishft(i, -28), shifta(i, 2), shiftl(k, 32 - k + k), ishftc(k, -1, 4), ibits(i, 2, 4), ibset(k, 1)
  print '(*(i12))', popcnt(i), leadz(k), trailz(k*8), maskl(k), dshiftl(k, i, 4), merge_bits(i, k, 255), not(k)
  print '(*(l2))', btest(i, 4), bgt(i, k), bgt(-17, 5), lgt(s, 'a'), ieee_is_nan(zero/zero), ieee_is_finite(1/zero), &
    ieee_class(-zero) == ieee_negative_zero, ieee_class(ieee_value(x, ieee_positive_inf)) == ieee_positive_inf
  print '(*(i6))', digits(x), precision(x), range(k), selected_real_kind(10), selected_int_kind(k), storage_size(z), int64
  print '(*(es25.16e3))', epsilon(x), tiny(x), spacing(x), nearest(x, 1.0)
  print '(*(i3))', len_trim(s), index(s, 'r'), index(s, 'r', back=.true.), scan(s, 'ace'), verify(s, ' t'), iachar(s(3:3))
  print '(*(a, "|"))', adjustl(s), adjustr(s), trim(s), repeat(s(3:4), k - 2), achar(70 + k), max(s(3:5), 'tea')
  wide = 3_16**70
  print '(i0, 1x, i0)', wide, wide/(k*1000000007_16)
  call mvbits(i, 0, 4, k, 4)
  print '(b0, 1x, z4.4, 1x, i0)', k, k, int(z'7f')
end program scalar_intrinsics
