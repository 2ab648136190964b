! Heat in a plate: a stencil in array syntax
program heat_plate
  use, intrinsic :: iso_fortran_env, only: dp => real64
  implicit none
  integer, parameter :: width = 60, height = 20
  character(len=*), parameter :: shades = ' .:-=+*#%@'
  real(dp) :: t(0:width + 1, 0:height + 1), next(width, height)
  integer :: step, i, j

  t = 0
  t(0, 5:16) = 100
  t(35:50, height + 1) = 80
  do step = 1, 10000
    next = (t(:width - 1, 1:height) + t(2:, 1:height) + t(1:width, :height - 1) + t(1:width, 2:))/4
    if (maxval(abs(next - t(1:width, 1:height))) < 1e-3_dp) exit
    t(1:width, 1:height) = next
  end do

  do j = 1, height
    print '(*(a))', '|', (shade(t(i, j)), i=1, width), '|'
  end do
  print '(a, i0, a, f0.2)', 'Settled after ', step, ' steps; mean temperature ', sum(next)/size(next)

contains

  pure character function shade(temperature)
    real(dp), intent(in) :: temperature
    integer :: level

    level = 1 + int(sqrt(temperature/100)*(len(shades) - 1))
    shade = shades(level:level)
  end function shade

end program heat_plate
