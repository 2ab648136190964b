print *, size(1) ! error: the argument 'array' of 'size' must be an array
