n = 'five' ! error: cannot convert character to integer
