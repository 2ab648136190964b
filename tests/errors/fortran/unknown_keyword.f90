call s(z=1.0) ! error: 's' has no argument named 'z'
contains
subroutine s(x)
end subroutine
