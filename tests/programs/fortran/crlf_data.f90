! Data files with CRLF line ends, and none after the last line, read as any other.
program crlf_data
  implicit none
  character(2), parameter :: crlf = achar(13) // achar(10)
  character(8) :: word, line
  integer :: unit, i, j, n, status
  real :: x
  logical :: flag
  namelist /group/ i, word
  open (newunit=unit, file='crlf.txt', access='stream', status='replace')
  write (unit) '1, 2.5' // crlf // 'abc' // crlf // 't' // crlf // ' 12' // crlf // 'text' // crlf // crlf
  write (unit) 'part' // crlf // '&group i=7,' // crlf // " word='w'" // crlf // '/' // crlf // '8' // crlf // '9'
  close (unit)
  open (newunit=unit, file='crlf.txt')
  read (unit, *) i, x, word, flag
  print *, i, x, '[', word, ']', flag
  read (unit, '(i5, i2)') i, j
  read (unit, '(a)') line
  print *, i, j, len_trim(line)
  backspace (unit)
  read (unit, '(a2 / a)') word, line
  print *, '[', word, line, ']'
  read (unit, '(a)', advance='no', size=n, iostat=status) line
  print *, n, is_iostat_eor(status)
  read (unit, group)
  print *, i, word
  read (unit, *) i, j
  print *, i, j
  close (unit, status='delete')
end program
