character(len=:) :: s ! error: 's' has deferred length
