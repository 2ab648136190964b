! A loop marked `kernel` must become one, and one marked `serial` must not. One marked `tested` may, behind a test
! that fails when it runs. Every real is a small multiple of 1/8, so that sums are exact in any order.
module loops
  implicit none
  integer, parameter :: n = 70
  real(8) :: a(n, n), b(n, n), x(0:4*n), y(0:4*n)
  integer :: order(n), counts(8), calls = 0
contains

  subroutine reset
    integer :: i
    x = [(mod(7*i, 23)/8d0, i=0, 4*n)]
    y = x(4*n:0:-1)
    a = reshape([(mod(5*i, 17)/8d0, i=1, n*n)], [n, n])
    b = transpose(a)
    order = [(1 + mod(i*i, 9), i=1, n)]
    counts = 0
  end subroutine

  subroutine show(value)
    real(8), intent(in) :: value
    integer :: i
    print '(4(1x, f0.3), 1x, i0)', value, sum([(x(i)*i, i=0, 4*n)]), sum(y*x), sum(a*spread(order, 1, n) + a*b), sum(counts**2)
    call reset
  end subroutine

  recursive integer function noted(i) result(r)
    integer, intent(in) :: i
    calls = calls + 1
    r = calls
    if (i < 0) r = noted(-i)
  end function

  subroutine independent(m)
    integer, intent(in) :: m
    real(8) :: s, t, p
    integer :: i, j, k, most
    do i = 1, m ! kernel
      x(i) = 2*y(i) + y(i + 1)
    end do
    do i = m, 1, -3 ! kernel
      y(i) = y(i) + i
    end do
    call show(1d0*i)
    do j = 2, m - 1 ! kernel
      do i = 2, m - 1
        a(i, j) = b(i - 1, j) + b(i, j + 1)
      end do
    end do
    do i = 1, m ! kernel
      do j = 2, m
        b(i, j) = b(i, j - 1) + 1
      end do
    end do
    call show(0d0)
    do j = 1, m ! kernel
      t = 0
      do k = 1, m
        t = t + a(k, j)*y(k)
      end do
      x(j) = t
    end do
    call show(0d0)
    s = 3
    p = 1
    t = -1
    most = 0
    do i = 1, m ! kernel
      s = s - x(i)*y(i)
      p = p*merge(2d0, 0.5d0, x(i) > 1.2d0)
      t = max(t, x(i) + i)
      most = max(most, order(i)*i)
    end do
    call show(s + 1024*p + t + most)
    s = 1
    do j = 1, m ! kernel
      do i = 1, m
        if (a(i, j) > 1) s = s + a(i, j)
      end do
    end do
    do i = 1, m ! kernel
      t = x(order(i))
      if (t > 1) y(i) = t
    end do
    call show(s + t)
    order = [(1 + mod(3*i, n), i=1, n)]
    do concurrent(i=1:m) ! kernel
      x(order(i)) = y(i)
    end do
    call show(0d0)
  end subroutine

  subroutine recurrences(m)
    integer, intent(in) :: m
    real(8) :: s, t
    integer :: i, j, k
    do i = 1, m ! serial
      x(i) = x(i - 1) + y(i)
    end do
    do i = 1, m ! serial
      y(i) = y(i + 1) + 1
    end do
    do i = m, 1, -1 ! serial
      x(i) = x(i + 2) + 1
    end do
    do i = 1, m ! tested
      y(i + 40) = y(i) + 1
    end do
    call show(0d0)
    do i = 1, m ! tested
      x(2*i) = x(i) + 1
    end do
    do i = 1, m ! tested
      y(i) = y(m + 1 - i) + 1
    end do
    call show(0d0)
    do i = 1, m ! tested
      x(i) = x(i) + x(3)
    end do
    do i = 1, m ! serial
      y(2*i) = x(i)
      y(2*i + 2) = 1
    end do
    call show(0d0)
    s = 0
    do i = 1, m ! serial
      s = s + x(i)
      y(i) = s
    end do
    do i = 1, m ! serial
      s = x(i) - s
    end do
    do i = 1, m ! serial
      s = min(s + x(i), 9d0) - 1
    end do
    t = 0
    do i = 1, m ! serial
      x(i) = t
      t = y(i)
    end do
    do i = 1, m ! serial
      if (x(i) > 20) t = y(i)
    end do
    call show(s + t)
    k = 0
    do i = 1, m ! serial
      if (x(i) > 1) then
        k = k + 1
        y(k) = x(i)
      end if
    end do
    j = 1
    do i = 1, m ! serial
      j = mod(j*75 + 74, 65537)
      x(i) = mod(j, 8)
    end do
    s = -1
    do i = 1, m ! serial
      if (y(i) > s) then
        s = y(i)
        k = i
      end if
    end do
    do i = 1, m ! serial
      j = ieor(2*mod(j, 1000), i)
    end do
    call show(s + k + j)
    do j = 2, m ! serial
      do i = 2, m ! serial
        a(i, j) = min(a(i - 1, j), a(i, j - 1)) + 1
      end do
    end do
    do j = 1, m ! tested
      do i = 1, m
        b(i, j) = b(j, i) + 1
      end do
    end do
    call show(0d0)
    do j = 1, m ! serial
      do i = 1, m
        x(i) = x(i) + a(i, j)
      end do
    end do
    do j = 1, m ! tested
      do i = 1, m
        y(i + j) = a(i, j)
      end do
    end do
    call show(0d0)
  end subroutine

  subroutine effects(m)
    integer, intent(in) :: m
    character(8) :: text
    real(8), allocatable :: scratch(:)
    integer :: i, j
    do i = 1, m ! serial
      x(order(i)) = i
    end do
    do i = 1, m ! serial
      counts(1 + mod(order(i), 8)) = counts(1 + mod(order(i), 8)) + i
    end do
    do i = 1, m ! serial
      y(i) = y(order(i)) + 1
    end do
    do i = 1, m ! serial
      x(i/2 + 20) = y(i)
    end do
    call show(0d0)
    do i = 1, m ! serial
      if (x(i) > 2.5d0) exit
      y(i) = 0
    end do
    j = 0
    do while (x(j) < 2.7d0) ! serial
      j = j + 1
    end do
    call show(1d0*i + j)
    do i = 1, m ! serial
      if (x(i) < 0) stop
      x(i) = 1
    end do
    do i = 1, m ! serial
      if (i > m - 2) print '(i0)', i
    end do
    do i = 1, m ! serial
      write (text, '(i0)') i
    end do
    do i = 1, m ! serial
      y(i) = noted(i)
    end do
    do i = 1, m ! serial
      call random_number(a(i, 1))
    end do
    a(:, 1) = 0
    do i = 1, m ! serial
      scratch = x(1:i)
      y(i + m) = sum(scratch)
    end do
    call show(1d0*len_trim(text))
  end subroutine

  subroutine overlapping(m, p, q, step)
    integer, intent(in) :: m, step
    real(8), pointer :: p(:), q(:)
    integer :: i
    do i = 1, m ! tested
      p(i) = q(i) + 1
    end do
    do i = 1, m ! tested
      q(1 + i*step) = i
    end do
    call show(sum(p*[(i, i=1, size(p))]) + sum(q))
  end subroutine
end module

use loops
real(8), target :: memory(200) = 0
real(8), pointer :: p(:), q(:)
call reset
call independent(n - command_argument_count())
call recurrences(n - command_argument_count())
call effects(n - command_argument_count())
p => memory(2:)
q => memory
call overlapping(n, p, q, command_argument_count())
end
