module a
  integer :: n
end module
module b
  integer :: n
end module
use a
use b
n = 1 ! error: 'n' is ambiguous
