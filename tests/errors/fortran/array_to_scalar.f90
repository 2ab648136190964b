n = [1, 2] ! error: cannot assign a rank-1 array of integer to a scalar
