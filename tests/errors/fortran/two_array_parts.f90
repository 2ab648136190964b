type t
  integer :: a(2)
end type
type(t) :: x(2)
print *, x%a ! error: only one part of a designator may be an array
