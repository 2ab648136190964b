module m
  integer :: n
  n = 1 ! error: a module cannot hold executable statements
end module
