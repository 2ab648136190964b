real, allocatable :: a(:, :, :)
n = huge(n)
allocate (a(n, n, n)) ! fails: there is not enough memory to allocate 'a'
