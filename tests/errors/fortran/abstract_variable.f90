type, abstract :: t
end type
type(t) :: x ! error: 'x' cannot be of an abstract type
