integer :: a(5) = 0
n = 2
a(:n) = a(:n + 1) ! fails: array shapes differ in dimension 1: extents 2 and 3
