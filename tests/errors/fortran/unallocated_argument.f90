real, allocatable :: x
call s(x) ! fails: 'x' is not allocated
contains
subroutine s(y)
  y = 1
end subroutine
