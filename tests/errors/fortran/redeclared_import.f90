use iso_fortran_env
integer :: int32 ! error: 'int32' is already declared by a module in use
