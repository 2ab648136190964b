! Mean and spread of the numbers that you type
program statistics
  implicit none
  real, allocatable :: values(:)
  real :: next, mean
  integer :: status

  values = [real ::]
  print '(a)', 'Type a number on each line, and a word to finish.'
  do
    read (*, *, iostat=status) next
    if (status /= 0) exit
    values = [values, next]
  end do

  if (size(values) == 0) then
    print '(a)', 'No numbers were given.'
  else
    mean = sum(values)/size(values)
    print '(a, g0.6, a, g0.6)', 'mean ', mean, ', standard deviation ', norm2(values - mean)/sqrt(real(size(values)))
  end if
end program statistics
