integer :: a(2, 0:3)
n = 4
a(:, 1:n) = 1 ! fails: index 4 of dimension 2 of array 'a' is outside its bounds 0:3
