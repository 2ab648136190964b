character(len=*) :: s ! error: 's' has assumed length
