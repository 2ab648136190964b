real :: a(2), b(2)
equivalence (a(1), b(1)), (a(1), b(2)) ! error: this EQUIVALENCE contradicts another
