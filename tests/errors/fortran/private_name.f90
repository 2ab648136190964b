module m
  integer, private :: secret
end module
use m, only: secret ! error: module 'm' has no public 'secret'
