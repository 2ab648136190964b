real(10) :: x ! error: real(kind=10) is not supported
