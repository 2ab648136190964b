prnt *, 1 ! error: expected a statement, found 'prnt'
