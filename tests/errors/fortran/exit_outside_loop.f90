exit ! error: EXIT is not inside a DO loop
