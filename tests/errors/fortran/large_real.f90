print *, 1e50 ! error: this constant is too large for real
