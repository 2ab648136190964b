call s()
contains
subroutine s(x)
  real, optional :: x
  print *, x ! fails: 'x' is not present
end subroutine
