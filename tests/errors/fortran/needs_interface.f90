real :: a(3)
call s(a) ! error: calling it needs an explicit interface
end
subroutine s(x)
  real :: x(:)
end subroutine
