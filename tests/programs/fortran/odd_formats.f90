! Formats that could take minutes.
program odd_formats
  character(8) :: format = '(*"x")'
  character(3000000) :: line
  write (line, format, iostat=i)
  print *, i > 0
  write (line, '(f0.2999990)') 1024.375d0
  print *, line(:9), len_trim(line), verify(line(9:2999995), '0')
  print '(f0.3, 1x, f0.20, 1x, es30.22)', 2d0**70, 0.5**10, 3d0
end program
