real :: a(2, 2)
a(1) = 0 ! error: 'a' is a rank-2 array of real, but has 1 subscript(s) here
