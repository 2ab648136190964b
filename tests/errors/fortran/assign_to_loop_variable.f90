do i = 1, 3
  i = 5 ! error: 'i' is the variable of an enclosing DO loop
end do
