integer(3) :: i ! error: integer(kind=3) is not supported
