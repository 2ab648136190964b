real, pointer :: p
integer, target :: n
p => n ! error: a pointer to real cannot point at integer
