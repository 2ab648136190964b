real, allocatable :: a(:)
a(1) = 0 ! fails: 'a' is not allocated
