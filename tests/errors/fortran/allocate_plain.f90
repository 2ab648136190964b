real :: a(2)
allocate (a(3)) ! error: 'a' is not ALLOCATABLE or a POINTER
