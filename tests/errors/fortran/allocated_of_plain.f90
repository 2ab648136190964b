real :: a(2)
print *, allocated(a) ! error: 'allocated' needs an ALLOCATABLE variable
