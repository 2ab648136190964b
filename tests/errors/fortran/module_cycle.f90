module a
  use b
end module
module b
  use a ! error: module 'a' depends on itself
end module
