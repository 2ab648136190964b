real :: a(2, 3)
print *, matmul(a, a) ! error: 'matmul' needs the last extent of its first argument
