! Sequential, direct and stream files, positioning, inquiry, and namelists.
program file_access
  implicit none
  type point
    integer :: x
    real :: y(2)
  end type point
  type(point) :: points(2) = point(1, [2.0, 2.0])
  integer :: unit, i, status, numbers(4) = [1, 1, 1, 5], length
  real(8) :: x
  logical :: exists, flag = .true.
  complex :: z = (1.0, -2.0)
  character(len=12) :: text = 'a "b"', access, form, position
  character(len=60) :: message, lines(3)
  namelist /settings/ numbers, text, flag, z, points

  open (newunit=unit, file='lines.txt', status='replace')
  write (unit, '(i3, a)') (i, ' line', i = 1, 4)
  backspace (unit)
  backspace (unit)
  write (unit, '(a)') 'last one'//achar(13)
  rewind (unit)
  read (unit, '(i3)', advance='no') i
  read (unit, '(a)', advance='no', size=length, iostat=status) access
  print *, i, access, length, status
  read (unit, *)
  read (unit, '(a)') access
  read (unit, '(a)', iostat=status, iomsg=message) form
  print *, access, status, trim(message)
  close (unit)
  open (unit, file='lines.txt', iostat=status)
  print *, status /= 0
  open (20, file='lines.txt', position='append', action='write')
  inquire (20, access=access, form=form, position=position, size=length)
  print *, access, form, position, length
  close (20, status='delete')
  inquire (file='lines.txt', exist=exists)
  open (20, file='lines.txt', status='old', iostat=status, iomsg=message)
  print *, exists, status, trim(message)

  open (21, file='records.bin', form='unformatted')
  write (21) 7, 2.5d0
  write (21) numbers
  backspace (21)
  read (21) i
  rewind (21)
  read (21, iostat=status) i, x, length
  print *, i, x, status
  close (21)
  open (21, file='records.bin', access='stream')
  read (21) length
  read (21, pos=21) i
  inquire (21, pos=status)
  print *, length, i, status
  close (21, status='delete')

  inquire (iolength=length) numbers
  open (22, status='scratch', access='direct', recl=length)
  write (22, rec=3) numbers
  write (22, rec=1) 9
  read (22, rec=3) (i, status = 1, 4)
  inquire (22, nextrec=length)
  read (22, rec=9, iostat=status) x
  print *, i, length, status /= 0
  close (22)

  write (*, nml=settings)
  write (*, nml=settings, delim='none')
  lines(1) = 'ignored &SETTINGS numbers(2:3) = 2*8, ! a comment'
  lines(2) = " Text(3:5) = 'xyz' flag=.false., points(2)%y(2) = 4.5"
  lines(3) = ' z = (0, 1) points(1) = 6, , 7 /'
  read (lines, nml=settings)
  print *, numbers, text, flag, z, points
  lines(1) = '&settings wrong = 1 /'
  read (lines, nml=settings, iostat=status, iomsg=message)
  print *, status, trim(message)
end program file_access
