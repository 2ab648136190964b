subroutine s(n)
  integer, intent(in) :: n
  n = 2 ! error: 'n' is INTENT(IN), so it cannot be changed
end subroutine
