call s(1.0) ! error: the argument 'x' of 's' must be real(8), not real
contains
subroutine s(x)
  real(8) :: x
end subroutine
