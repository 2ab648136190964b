! terrace check -O2 --remarks
subroutine product(n, a, b, c)
  real(8) :: a(n, n), b(n, n), c(n, n)
  do j = 1, n
    do i = 1, n
      do k = 1, n
        c(i, j) = c(i, j) + a(i, k)*b(k, j)
      end do
    end do
  end do
end

subroutine wavefront(n, a)
  real(8) :: a(100, 100)
  do i = 2, n
    do j = 2, n
      a(i, j) = a(i - 1, j) + a(i, j - 1)
    end do
  end do
end

subroutine backwards(n, x, y)
  real :: x(n), y(n)
  do i = n, 1, -1
    x(i) = 2*y(i)
  end do
  do i = 2, n
    x(i) = x(i - 1) + y(i)
  end do
end

subroutine unrolled(n, a, x, y)
  real(8) :: a, x(*), y(*)
  do i = 1, n, 2
    y(i) = y(i) + a*x(i)
    y(i + 1) = y(i + 1) + a*x(i + 1)
  end do
  do i = 1, n, 2
    y(i + 1) = y(i) + a*x(i)
    y(i + 2) = y(i + 1) + a*x(i + 1)
  end do
end
