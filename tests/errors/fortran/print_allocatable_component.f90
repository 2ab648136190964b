type t
  real, allocatable :: a(:)
end type
type(t) :: x
print *, x ! error: its I/O needs a procedure
