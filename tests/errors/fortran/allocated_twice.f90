real, allocatable :: a(:)
allocate (a(1))
allocate (a(2)) ! fails: 'a' is already allocated
