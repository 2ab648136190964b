! What the optimiser and the library take a shorter way for gives the same results as the long way.
module helpers
  implicit none
contains
  recursive integer function paths(rows, columns) result(count)
    integer, intent(in) :: rows, columns
    count = 1
    if (min(rows, columns) > 0) count = paths(rows - 1, columns) + paths(rows, columns - 1)
  end function

  recursive subroutine halve(n, steps, floor)
    integer :: n, steps
    integer, optional :: floor
    if (n + steps <= 1) return
    if (present(floor)) then
      if (n < floor) return
    end if
    if (n == 0) return
    steps = steps + 1
    call halve(n/2, steps, floor)
  end subroutine

  recursive integer function twice(n) result(total)
    integer, intent(in) :: n
    total = n
    if (n > 0) total = 2 + twice(n - 1)
  end function

  integer function apply(f, n)
    procedure(twice) :: f
    integer, intent(in) :: n
    apply = f(n)
  end function

  subroutine number(whole, fractions, words, waves)
    integer :: whole(6)
    real :: fractions(2)
    character(3) :: words(2)
    complex :: waves(2)
    whole = whole + [10, 20, 30, 40, 50, 60]
    fractions(2) = 0.5
    words = words(2:1:-1)
    waves(1) = (1, 2)
  end subroutine

  pure logical function is_square(n)
    integer, intent(in) :: n
    is_square = nint(sqrt(real(n)))**2 == n
  end function
end module

program shortcuts
  use helpers
  implicit none
  integer :: i, j, k, steps, status, grid(3, 4), back(4, 4)
  real :: turn(3, 3), point(3)
  complex :: waves(2) = 0, heard(2)
  character(3) :: words(3) = ['one', 'two', 'six']

  ! Arguments that are passed as values, and those that must not be.
  steps = 0
  call halve(1000, steps)
  call halve(1000, steps, 100)
  print '(*(i0, 1x))', paths(6, 7), steps, twice(5), apply(twice, 6)

  ! Short loops, with branches, steps and counters that outlive them.
  grid = 0
  do j = 4, 1, -1
    do i = 1, 3, 2
      if (mod(i + j, 2) == 0) then
        grid(i, j) = i*j
      else
        grid(i, j) = grid(i, min(j + 1, 4)) - 1
      end if
    end do
    do k = 2, 2
      grid(k, j) = i + k
    end do
  end do
  print '(*(i0, 1x))', grid, i, j, k
  turn = reshape([0, 1, 0, -1, 0, 0, 0, 0, 2], [3, 3])
  point = [1, 2, 3]
  do i = 1, 9
    point = matmul(turn, point) + maxval(point)/4
  end do
  print '(3f12.3)', point

  ! Remainders by constants, on both sides of zero.
  print '(*(i0, 1x))', [(modulo(i, 4), modulo(i, 3), modulo(i, -4), modulo(i, 1), i = -5, 5, 2)]
  print '(*(l1))', [(mod(i, 4) == 0, mod(i, 2) /= 0, mod(i, 2) == 1, i = -8, 8)]

  ! A costly right operand.
  print '(*(l1))', [(i > 3 .and. is_square(i), i < 3 .or. exp(real(i)) > 500, 1 == i .or. any(grid == i), i = 0, 9)]

  ! Powers of -1 and 2, and squares.
  print '(*(i0, 1x))', [((-1)**i, 2**i, int(2_8**(i + 40)/2_8**38), nint((-1.0)**i*abs(i/2.0)**2.0*4), i = -3, 3)]

  ! Searches that end early, late and never.
  print '(*(l1))', [(any(grid == i), all(grid(:, 2:) /= i), any(grid(:i/3, :) > 7), all(grid(2, :i/3) == 7), i = -1, 11)]
  print '(*(i0, 1x))', [(findloc(grid, i), findloc(grid, i, back=.true.), findloc(grid, i, mask=grid > 2), i = 1, 7, 2)]
  print '(*(i0, 1x))', [(findloc([grid], i, 1), findloc(grid, i, 2), i = 1, 7, 2)]

  ! Sections that are copied in and out, with elements of each size.
  call number(grid(3:1:-2, 2:), point(::2), words(::2), waves(2:1:-1))
  print '(12(i0, 1x), f4.1, 1x, 3a, 4f4.1)', grid, point(3), words, waves

  ! Unformatted arrays move in runs, in either byte order, and a short record fills what it can.
  waves = [(1, 2), (3, 4)]
  do k = 1, 2
    open (9, status='scratch', form='unformatted', convert=trim(merge('big_endian   ', 'little_endian', k == 1)))
    write (9) grid, waves
    write (9) grid(:, 4:1:-2), grid(2:3, :), grid(:, 3:2)
    rewind (9)
    back = 99
    read (9) back(:3, :), heard
    print '(16(i0, 1x), 4f4.1)', back, heard
    read (9, iostat=status) back
    print '(l1, *(1x, i0))', status /= 0, back(:, :3)
    close (9)
  end do
end program
