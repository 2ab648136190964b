real, allocatable :: a(:, :)
allocate (a(3)) ! error: 'a' has rank 2, so it needs 2 bound(s)
