x = f ! error: a function call needs parentheses
contains
function f()
  f = 1
end function
