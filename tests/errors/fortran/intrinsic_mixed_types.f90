print *, mod(5, 2.0) ! error: the argument 'p' of 'mod' must be integer, not real
