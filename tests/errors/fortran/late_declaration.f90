print *, 1
integer :: i ! error: declarations must come before the first executable statement
