real, target :: y
x => y ! error: 'x' is not a POINTER
