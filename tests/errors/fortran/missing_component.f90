type t
  integer :: a, b
end type
print *, t(1) ! error: the component 'b' needs a value
