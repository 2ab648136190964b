integer :: k = 8
real(k) :: x ! error: this must be a constant expression
