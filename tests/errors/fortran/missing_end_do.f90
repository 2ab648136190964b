program p
  do i = 1, 3 ! error: this DO has no matching END DO
    print *, i
end program
