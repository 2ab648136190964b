program p
  if (.true.) then ! error: this IF has no matching END IF
end program
