print *, ['a', 'bc'] ! error: these strings differ in length (1 and 2)
