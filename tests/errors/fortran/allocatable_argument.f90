real :: a(3)
call s(a) ! error: the argument 'x' of 's' must be ALLOCATABLE
contains
subroutine s(x)
  real, allocatable :: x(:)
end subroutine
