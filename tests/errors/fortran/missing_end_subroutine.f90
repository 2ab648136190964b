subroutine s ! error: this SUBROUTINE has no matching END SUBROUTINE
  print *, 1
