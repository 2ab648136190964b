print *, “hello” ! error: expected an expression, in plain ASCII characters
