pure subroutine s
  call other ! error: a PURE procedure cannot call 'other'
end subroutine
