pointer (p, x) ! error: Cray pointers are not supported
