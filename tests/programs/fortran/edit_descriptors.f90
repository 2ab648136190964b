! Every edit descriptor, on values that round, overflow their fields or change form.
program edit_descriptors
  use, intrinsic :: ieee_arithmetic
  implicit none
  real(8) :: values(15), x, y
  real :: single
  character(len=40) :: line
  character(len=5) :: word
  integer :: i, j, k, status
  logical :: flag

  values = [0d0, -0d0, 1d0, -0.5d0, 0.09996d0, 9.9996d0, 999.5d0, 123456.789d0, 1d-5, -2.5d-101, 1d100, 1d17, &
            ieee_value(x, ieee_positive_inf), ieee_value(x, ieee_negative_inf), ieee_value(x, ieee_quiet_nan)]
  do i = 1, size(values)
    x = values(i)
    print '("F ", f10.3, "|", f4.3, "|", f3.0, "|", sp, f9.1, ss, "|", 2p, f10.2)', x, x, x, x, x
    if (abs(x) < 1d9) print '("F0 ", f0.3, "|", f0.0)', x, x
    print '("E ", e12.4, "|", e10.4, "|", e13.3e4, "|", d12.4, "|", 1p, e12.4, "|", -1p, e12.4)', x, x, x, x, x, x
    print '("ES ", es12.3, "|", es9.0, "|", en13.3, "|", es12.3e1)', x, x, x, x
    print '("G ", g12.4, "|", g14.5e3, "|", 1p, g12.4, 0p, "|", g0, "|", g0.4, "|")', x, x, x, x, x
    if (i /= 10) print '("R ", ru, f7.1, rd, f7.1, rz, f7.1, rc, f7.0, rn, f7.0, dc, es11.2)', x, x, x, x, x, x
    single = real(max(min(x, 1d30), -1d30))
    print *, x, cmplx(x, 1, 8)
    if (x == x) print *, single, cmplx(single, -single)
  end do
  print '(i5, i5.3, i3, i0, 1x, i4.0, sp, i4, ss, b9.8, o5, z5, z0, 1x, z8)', 42, -7, 1234, -9, 0, 5, 5, 64, 255, 4095, -1
  print '(l1, l4, 1x, a, a2, a6, g0, g3.1, g6.1)', .true., .false., 'abc', 'abc', 'abc', 17, .true., 12
  print *, 1_1, -2_2, huge(1), -huge(1_8), .true., 'a', 'b', 3, 'c'
  print '(a, t10, a, tl6, a, tr5, a, 3x)', 'one', 'two', 'X', 'end'
  print '(2i3, :, " and more")', 1, 2
  print '("head", 2(i2, "-"), /, (" row", 2i3))', (i, i = 1, 7)
  print '(*(i0, :, ", "))', (i, i = 1, 5)
  write (*, '(a)', advance='no') 'joined'
  write (*, '(2x, a)', advance='no') 'up'
  write (*, '(a)') '!'
  write (*, *, delim='quote') 'say "hi"', 'x'

  line = '  12 -3 1234  1.5e2 1 2 t abcdefg'
  read (line, '(i4, i3, f5.2, f7.0, bz, i4, l2, 1x, a7)') i, j, x, y, k, flag, word
  print *, i, j, x, y, k, flag, word
  line = "2*7, , 'it''s' 1.5d0/ 9"
  k = -1
  y = -1
  read (line, *) i, j, k, word, x, y
  print *, i, j, k, word, x, y
  line = '1,5;2,25'
  read (line, *, decimal='comma') x, y
  print *, x, y
  line = '12x'
  read (line, *, iostat=status) i
  print *, status
  read (line, '(f3.0)', iostat=status) x
  print *, status
  line = ''
  read (line, *, iostat=status) i
  print *, status
  write (word, '(i6)', iostat=status) 1
  print *, status /= 0
end program edit_descriptors
