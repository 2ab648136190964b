real, pointer, allocatable :: x ! error: 'x' cannot be both POINTER and ALLOCATABLE
