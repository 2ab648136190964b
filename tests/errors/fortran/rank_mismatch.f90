real :: a(2), b(2, 2)
a = b ! error: the ranks differ: 1 and 2
