real :: a(*) ! error: 'a' has assumed size, so it must be a dummy argument
