module m
  integer, protected :: n
end module
use m
n = 1 ! error: 'n' is PROTECTED
