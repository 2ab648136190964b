call s(1.0) ! error: the argument 'y' of 's' is missing
contains
subroutine s(x, y)
end subroutine
