integer :: a = 1
integer :: b = a ! error: this must be a constant expression
