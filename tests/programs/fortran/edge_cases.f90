! Extremes of NaNs and infinities, the calls of an impure elemental function, and `$` when a format starts again.
use ieee_arithmetic
implicit none
real :: x(3)
real(8) :: y(2, 2)
character(4) :: words(3)
integer :: calls = 0
x = ieee_value(1.0, ieee_quiet_nan)
y = x(1)
y(1, 2) = 3
print *, maxval(x), minval(x, x /= 1), maxval(y, 1), minval(x(1:0)), minval(y, 2, y > 0)
x(2) = -ieee_value(1.0, ieee_positive_inf)
print *, maxval(x), maxval(x, x /= 1), maxval(x, x == 1)
words = longer(longer(['a', 'b', 'c']))
print *, words, calls
write (*, '(2i2, $)') 1, 2, 3
write (*, '(i2, /, i2, $)') 4, 5, 6
write (*, '(a)') '.'
contains
impure elemental function longer(text) result(more)
  character(*), intent(in) :: text
  character(len(text) + 1) :: more
  calls = calls + 1
  more = text//'x'
end function
end
