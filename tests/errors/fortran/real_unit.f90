write (1.5, *) 1 ! error: a unit must be an integer
