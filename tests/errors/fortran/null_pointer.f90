real, pointer :: p => null()
p = 0 ! fails: 'p' is not associated
