n = 0
print *, 1/n ! fails: division_by_zero.f90:2: error: integer division by zero
