print *, (1 + 2 ! error: expected ')', but the statement ends here
