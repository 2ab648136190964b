module m
  integer, bind(c, name='x') :: a
  integer, bind(c, name='x') :: b ! error: the global name of 'b' is also that of something else
end module
