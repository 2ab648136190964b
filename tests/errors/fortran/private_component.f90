module m
  type t
    integer, private :: secret
  end type
end module
use m
type(t) :: x
x%secret = 1 ! error: the component 'secret' is private
