call s(1.0) ! error: must be a rank-1 array of real, not real
contains
subroutine s(x)
  real :: x(:)
end subroutine
