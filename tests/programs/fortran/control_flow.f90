! Loops, named constructs, cases, and the values that loop variables are left with.
program control_flow
  implicit none
  integer :: i, j, step
  integer(1) :: small
  character(len=:), allocatable :: word

  do i = 10, 1, -4
  end do
  do j = 5, 4
  end do
  step = 0
  do small = 120, 126
    step = step + 1
  end do
  print '(*(i4))', i, j, step, small
  rows: do i = 1, 9, step - 5
    do j = 1, 9
      if (j > i) cycle rows
      if (i*j == 15) exit rows
    end do
  end do rows
  print '(2i2)', i, j

  do i = -1, 12, 3
    select case (i)
    case (:0)
      word = 'low'
    case (1:3, 8)
      word = 'some'
    case (11)
      cycle
    case default
      word = 'other'
    end select
    select case (trim(word)//'.')
    case ('a':'m')
      print '(2a)', 'early ', word
    case ('some.')
      print '(a)', 'exactly some'
    case default
      print '(2a)', 'late ', word
    end select
  end do

  i = 27; j = 0
  do
    if (i == 1) then; exit
    else if (mod(i, 2) == 0) then; i = i/2
    else; i = 3*i + 1
    end if
    j = j + 1
  end do
  block
    integer :: i(j/37)
    i = 4
    print '(*(i0, :, ","))', j, i
  end block
  print '(a)', 'one ''quoted'' &
    &line' ! with a comment
  stop 0, quiet=.true.
end program control_flow
