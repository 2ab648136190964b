integer :: a(3) = 0
if (a == 0) stop ! error: expected a scalar logical, found a rank-1 array of logical
