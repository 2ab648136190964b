real, pointer :: p
p => x ! error: a pointer can only point at a TARGET or another POINTER
