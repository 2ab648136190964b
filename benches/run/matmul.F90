! The MATMUL intrinsic on 512 by 512 matrices. Built with -DLOOPS, it is the triple loop that MATMUL is timed against.
program product
  implicit none
  integer, parameter :: dp = kind(1d0), n = 512
  real(dp), allocatable :: a(:, :), b(:, :), c(:, :)
  real(dp) :: total
  integer :: i, j, k, rep

  allocate (a(n, n), b(n, n), c(n, n))
  total = 0
  do rep = 1, 6
    do j = 1, n
      do i = 1, n
        a(i, j) = mod(3*i + j + rep, 13)
        b(i, j) = mod(i + 5*j, 17)
      end do
    end do
#ifdef LOOPS
    do j = 1, n
      do i = 1, n
        c(i, j) = 0
        do k = 1, n
          c(i, j) = c(i, j) + a(i, k)*b(k, j)
        end do
      end do
    end do
#else
    c = matmul(a, b)
#endif
    total = total + sum(c)
  end do
  print '(f16.0)', total
end program product
