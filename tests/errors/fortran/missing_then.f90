if (.true.) ! error: expected THEN or a statement
