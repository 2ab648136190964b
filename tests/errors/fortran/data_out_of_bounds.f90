integer :: a(2)
data a(3) /1/ ! error: index 3 is outside the bounds 1:2
