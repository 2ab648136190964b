real :: a(:) ! error: 'a' has ':' for bounds, so it must be ALLOCATABLE
