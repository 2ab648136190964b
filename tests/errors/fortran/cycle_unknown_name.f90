do i = 1, 2
  cycle outer ! error: CYCLE is not inside a DO loop named 'outer'
end do
