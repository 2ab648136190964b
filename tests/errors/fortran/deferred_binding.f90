module m
  type, abstract :: base
  contains
    procedure(act), deferred, nopass :: run
  end type
  type, extends(base) :: child ! error: must be ABSTRACT or override the deferred binding 'run'
  end type
contains
  subroutine act
  end subroutine
end module
