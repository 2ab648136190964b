type(missing) :: x ! error: there is no type named 'missing'
