x = s() ! error: 's' is a subroutine: use CALL
contains
subroutine s
end subroutine
