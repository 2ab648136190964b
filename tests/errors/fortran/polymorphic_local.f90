class(*) :: x ! error: 'x' is polymorphic
