! Edit descriptors, list-directed and namelist I/O, and each kind of file access.
program input_output
  implicit none
  type :: point
    real :: x, y
  end type point
  type(point) :: p = point(1.5, -2.0)
  integer :: unit, n, values(4), status, i
  real(8) :: zero = 0, x
  logical :: flag
  character(len=40) :: line, lines(3)
  character(len=5) :: word
  namelist /settings/ n, values, p, word

  print *, 1, -2_8, 1.5, 1d-10, (1.0, -1.0), .true., 'text', p
  print '(i5.3, sp, i4, ss, f8.2, e12.4, es12.3, en12.2, g12.4, d12.3)', 7, 8, 3.14159, 1234.5, 1234.5, 12345.0, 0.5, 1d5
  print '(en10.1, f9.0, f5.0, 2l2, t40, a, tl6, a, /, 2(i2, :, ","))', 99.96, 1/zero, -1/zero, .true., .false., 'end', '<', 1, 2, 3
  print '(b8.8, o4, z3, 2p, f8.2, 0p, ru, f5.1, dc, f5.1, i2)', 5, 8, 255, 0.5, 0.11, 2.5, 100

  line = '3 2*7 , 9 "a b" T 1.5d2'
  values = 0
  read (line, *) n, values(1:3), word, flag, x
  print '(5i2, 1x, a, l2, f7.1)', n, values, word, flag, x
  read (line, '(i5)', iostat=status) n
  print '(l1)', status > 0
  lines = [character(len=40) :: '&settings n=4, values(2:3)=5,6', 'p%y=8 word="new"', '/']
  read (lines, nml=settings)
  write (*, nml=settings)

  open (newunit=unit, status='scratch')
  write (unit, '(a)', advance='no') 'first '
  write (unit, '(a)') 'line', 'second'
  rewind (unit)
  do
    read (unit, '(a)', end=10) line
    print '(a)', trim(line)
  end do
10 backspace (unit)
  backspace (unit)
  read (unit, '(a3)', advance='no', size=n) word
  print '(a, i2)', word, n
  close (unit)

  open (newunit=unit, status='scratch', access='direct', recl=8)
  do i = 3, 1, -1
    write (unit, rec=i) i, i*i
  end do
  read (unit, rec=2) values(:2)
  inquire (unit, nextrec=n, opened=flag, form=line)
  print '(3i2, l2, 1x, a)', values(:2), n, flag, trim(line)
  close (unit)

  open (newunit=unit, status='scratch', access='stream')
  write (unit) 'abc', (i, i=1, 3)
  read (unit, pos=8) n
  inquire (unit, size=i)
  print '(2i3)', n, i
  close (unit)
  open (newunit=unit, status='scratch', form='unformatted', convert='big_endian')
  write (unit) 258, (1.0, 2.0)
  backspace (unit)
  read (unit) word(:4), p
  print '(4i2, 2f4.1)', (iachar(word(i:i)), i=1, 4), p
  close (unit)
  open (newunit=unit, status='scratch')
  write (unit, '(a, t2, a)', advance='no') 'abcde', 'X'
  write (unit, '(a)') 'Y'
  rewind (unit)
  read (unit, '(a)') word
  n = 9
  read (unit, '(a)', advance='no', size=n, iostat=status) line
  print '(a, i2)', word, n
  close (unit)
  open (newunit=unit, file='no such file', status='old', iostat=status)
  print '(l1)', status /= 0
end program input_output
