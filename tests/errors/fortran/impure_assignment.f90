module m
  integer :: calls
contains
  pure subroutine s
    calls = 1 ! error: a PURE procedure cannot change it
  end subroutine
end module
