integer :: a(10)
n = 11
a(n) = 1 ! fails: index_out_of_bounds.f90:3: error: index 11 of dimension 1 of array 'a' is outside its bounds 1:10
