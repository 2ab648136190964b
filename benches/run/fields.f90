! Two time-stepping stencils: heat in a cube, and an electromagnetic wave on a plane.
program fields
  implicit none
  integer, parameter :: dp = kind(1d0), n = 48, side = 260
  real(dp) :: old(n, n, n), new(n, n, n)
  real, allocatable :: ex(:, :), ey(:, :), hz(:, :)
  integer :: i, j, k, step

  forall (i=1:n, j=1:n, k=1:n) old(i, j, k) = mod(i*j + k, 11)
  new = old
  do step = 1, 600
    call diffuse(old, new)
    call diffuse(new, old)
  end do

  allocate (ex(side, side), ey(side, side), hz(side, side), source=0.25)
  do step = 1, 1500
    ey(1, :) = sin(0.1*step)
    do j = 1, side
      do i = 2, side
        ey(i, j) = ey(i, j) - 0.5*(hz(i, j) - hz(i - 1, j))
      end do
    end do
    ex(:, 2:) = ex(:, 2:) - 0.5*(hz(:, 2:) - hz(:, :side - 1))
    do j = 1, side - 1
      do i = 1, side - 1
        hz(i, j) = hz(i, j) - 0.7*(ex(i, j + 1) - ex(i, j) + ey(i + 1, j) - ey(i, j))
      end do
    end do
  end do
  print '(2es12.4)', sum(old)/size(old), sum(real(hz, dp)**2)

contains

  subroutine diffuse(from, to)
    real(dp), intent(in) :: from(:, :, :)
    real(dp), intent(inout) :: to(:, :, :)
    integer :: x, y, z

    do z = 2, size(from, 3) - 1
      do y = 2, size(from, 2) - 1
        do x = 2, size(from, 1) - 1
          to(x, y, z) = 0.25_dp*from(x, y, z) + 0.125_dp*(from(x - 1, y, z) + from(x + 1, y, z) &
                        + from(x, y - 1, z) + from(x, y + 1, z) + from(x, y, z - 1) + from(x, y, z + 1))
        end do
      end do
    end do
  end subroutine diffuse

end program fields
