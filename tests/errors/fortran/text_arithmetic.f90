print *, 'a' + 1 ! error: the operator + does not apply to character and integer
