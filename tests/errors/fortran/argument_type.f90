call s(1) ! error: the argument 'x' of 's' must be real, not integer
contains
subroutine s(x)
end subroutine
