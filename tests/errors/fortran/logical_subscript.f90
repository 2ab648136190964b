real :: a(2)
a(.true.) = 0 ! error: a subscript must be an integer
