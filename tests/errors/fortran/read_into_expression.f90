read *, n + 1 ! error: this must be a variable
