call s(1.0, 2.0) ! error: too many arguments: 's' takes 1
contains
subroutine s(x)
end subroutine
