character(len=:), allocatable :: s
allocate (s) ! error: 's' needs a type, SOURCE= or MOLD=
