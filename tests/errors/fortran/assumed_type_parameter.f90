type t(n)
  integer, len :: n
end type
type(t(:)), allocatable :: x ! error: assumed and deferred parameters of derived types are not supported
