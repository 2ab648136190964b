recursive integer function f(n)
  f = f(n - 1) ! error: a recursive function needs RESULT(...)
end function
