type t
  integer :: a
end type
print *, t(1, 2) ! error: too many components for type 't'
