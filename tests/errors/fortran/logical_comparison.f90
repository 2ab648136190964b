print *, .true. == .false. ! error: the operator == does not apply to logical and logical
