integer, intent(in) :: n ! error: 'n' is not a dummy argument
