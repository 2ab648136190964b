! Conway's Life in whole-array operations
program game_of_life
  implicit none
  integer :: cells(12, 7), neighbours(12, 7), generation, i, j

  cells = 0
  cells(1:3, 1:3) = reshape([0, 1, 0, 0, 0, 1, 1, 1, 1], [3, 3])

  do generation = 0, 12
    if (mod(generation, 6) == 0) then
      print '(a, i0)', 'Generation ', generation
      print '(12a2)', merge('#', '.', cells == 1)
    end if
    neighbours = -cells
    do j = -1, 1
      do i = -1, 1
        neighbours = neighbours + cshift(cshift(cells, i, dim=1), j, dim=2)
      end do
    end do
    where (neighbours == 3)
      cells = 1
    elsewhere (neighbours /= 2)
      cells = 0
    end where
  end do
end program game_of_life
