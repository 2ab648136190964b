call f() ! error: 'f' is a function: use its result, not CALL
contains
function f()
  f = 1
end function
