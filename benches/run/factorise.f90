! LU and Cholesky factorisations of a diagonally dominant matrix, and triangular solves with the factors.
program factorise
  implicit none
  integer, parameter :: dp = kind(1d0), n = 420, repeats = 6
  real(dp), allocatable :: a(:, :), l(:, :), x(:)
  real(dp) :: pivots, diagonal, solution
  integer :: i, j, rep

  allocate (a(n, n), l(n, n), x(n))
  pivots = 0
  diagonal = 0
  solution = 0
  do rep = 1, repeats
    do j = 1, n
      do i = 1, n
        a(i, j) = 1/real(rep + abs(i - j), dp)
      end do
      a(j, j) = a(j, j) + n
      x(j) = mod(j, 7)
    end do
    l = a
    call lu(a)
    call solve(a, x)
    call cholesky(n, l)
    pivots = pivots + a(n, n)
    diagonal = diagonal + l(n, n)
    solution = solution + sum(x)
  end do
  print '(3es14.6)', pivots, diagonal, solution

contains

  subroutine lu(m)
    real(dp), intent(inout) :: m(:, :)
    integer :: row, col, k

    do k = 1, size(m, 1) - 1
      do row = k + 1, size(m, 1)
        m(row, k) = m(row, k)/m(k, k)
      end do
      do col = k + 1, size(m, 2)
        do row = k + 1, size(m, 1)
          m(row, col) = m(row, col) - m(row, k)*m(k, col)
        end do
      end do
    end do
  end subroutine lu

  subroutine solve(m, b)
    real(dp), intent(in) :: m(:, :)
    real(dp), intent(inout) :: b(:)
    integer :: k

    do k = 1, size(b)
      b(k + 1:) = b(k + 1:) - m(k + 1:, k)*b(k)
    end do
    do k = size(b), 1, -1
      b(k) = b(k)/m(k, k)
      b(:k - 1) = b(:k - 1) - m(:k - 1, k)*b(k)
    end do
  end subroutine solve

  subroutine cholesky(order, m)
    integer, intent(in) :: order
    real(dp), intent(inout) :: m(order, order)
    integer :: row, col, k

    do col = 1, order
      do row = col, order
        do k = 1, col - 1
          m(row, col) = m(row, col) - m(row, k)*m(col, k)
        end do
      end do
      m(col, col) = sqrt(m(col, col))
      do row = col + 1, order
        m(row, col) = m(row, col)/m(col, col)
      end do
    end do
  end subroutine cholesky

end program factorise
