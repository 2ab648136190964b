do i = 1, 3, 0 ! error: the step of a loop cannot be zero
end do
