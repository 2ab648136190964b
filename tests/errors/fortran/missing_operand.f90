x = 1 + * 2 ! error: expected an expression, found '*'
