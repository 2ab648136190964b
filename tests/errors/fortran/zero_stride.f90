real :: a(4)
a(1:4:0) = 0 ! error: the stride of a section cannot be zero
