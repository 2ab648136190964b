real :: a(3), b(4)
print *, a + b ! error: the shapes differ in dimension 1: extents 3 and 4
