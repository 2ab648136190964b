print *, sqrt(4) ! error: the argument 'x' of 'sqrt' must be real or complex, not integer
