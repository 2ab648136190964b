! Kernels on 32-bit values, which can run on WebGPU, and one on doubles, which cannot.
module kernels
  implicit none
  type particle
    real :: x
    integer :: tag
  end type
contains
  subroutine sweep(old, new)
    real, intent(in) :: old(:, :)
    real, intent(inout) :: new(:, :)
    integer :: i, j
    do j = 2, size(old, 2) - 1
      do i = 2, size(old, 1) - 1
        new(i, j) = 0.25*(old(i - 1, j) + old(i + 1, j) + old(i, j - 1) + old(i, j + 1))
      end do
    end do
  end subroutine

  subroutine multiply(n, a, b, c)
    integer :: n, i, j, k
    real :: a(n, n), b(n, n), c(n, n), total
    do j = 1, n
      do i = 1, n
        total = 0
        do k = 1, n
          total = total + a(i, k)*b(k, j)
        end do
        c(i, j) = total
      end do
    end do
  end subroutine
end module

use kernels
implicit none
integer, parameter :: n = 200, long = 60000
real, allocatable :: u(:, :), v(:, :), w(:, :), x(:)
real(8), allocatable :: precise(:)
type(particle), allocatable :: particles(:)
integer, allocatable :: steps(:)
integer :: i, j
allocate (u(n, n), v(n, n), w(n, n), x(long), precise(long), particles(long), steps(long))
do j = 1, n
  do i = 1, n
    u(i, j) = mod(i*j, 7)
    v(i, j) = u(i, j)
  end do
end do
do i = 1, 50
  call sweep(u, v)
  call sweep(v, u)
end do
call multiply(n, u, v, w)
print '(2es11.3)', w(7, 9), maxval(w)

do i = 1, long
  x(i) = exp(-1e-4*i)*sqrt(1.0*i)
  if (mod(i, 3) == 0) x(i) = max(0.5, log(1 + x(i)))
  steps(i) = ieor(ishft(i, -2), i/5)
end do
do i = 1, long - 1, 2
  x(i) = x(i + 1) - 2.0**(-1e-4*i)
end do
print '(es11.3, 1x, i0)', sum(x*x), sum(mod(steps, 1000))

do i = 1, long
  particles(i)%x = 0.5*i + abs(x(i))
end do
particles(5)%tag = 77
print '(f0.2, 1x, i0)', particles(long)%x, particles(5)%tag

do i = 1, long
  precise(i) = 1 + i*1d-13
end do
print '(f0.13)', precise(3)
end
