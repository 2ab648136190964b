module m
  type t
  contains
    procedure :: run ! error: the passed-object dummy argument of 'run' must be CLASS(t)
  end type
contains
  subroutine run(self)
    type(t) :: self
  end subroutine
end module
