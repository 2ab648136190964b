print *, sum([1, 2], dim=2) ! error: DIM must be from 1 to 1 here
