integer, parameter :: n ! error: 'n' is a PARAMETER, so it needs a value
