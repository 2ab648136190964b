pure subroutine s
  print *, 1 ! error: a PURE procedure cannot do input or output
end subroutine
