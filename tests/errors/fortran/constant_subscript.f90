integer :: a(3)
a(4) = 0 ! warning: index 4 is outside the bounds 1:3 of 'a'
