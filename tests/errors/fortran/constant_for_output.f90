call s(1.0) ! error: a constant cannot be changed
contains
subroutine s(x)
  real, intent(out) :: x
end subroutine
