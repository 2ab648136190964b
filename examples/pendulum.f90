! A damped pendulum by Runge-Kutta, saved as columns to plot
program pendulum
  use, intrinsic :: iso_fortran_env, only: dp => real64
  implicit none
  real(dp), parameter :: dt = 0.05_dp, damping = 0.25_dp
  real(dp) :: state(2) = [3.0_dp, 0.0_dp], k1(2), k2(2), k3(2), k4(2)
  integer :: step, unit

  open (newunit=unit, file='pendulum.dat', status='replace')
  do step = 0, 500
    write (unit, '(3f10.4)') step*dt, state
    k1 = slope(state)
    k2 = slope(state + dt/2*k1)
    k3 = slope(state + dt/2*k2)
    k4 = slope(state + dt*k3)
    state = state + dt/6*(k1 + 2*k2 + 2*k3 + k4)
  end do
  close (unit)
  print '(a, f7.4, a, f7.4)', 'Final angle ', state(1), ', speed ', state(2)

contains

  pure function slope(y)
    real(dp), intent(in) :: y(2)
    real(dp) :: slope(2)
    slope = [y(2), -sin(y(1)) - damping*y(2)]
  end function slope

end program pendulum
