! A correlation matrix, and power iteration on the data and its transpose, with loops in the order of a textbook.
program statistics
  implicit none
  integer, parameter :: dp = kind(1d0), samples = 600, features = 400
  real(dp), allocatable :: table(:, :), correlation(:, :), x(:), y(:)
  real(dp) :: mean, deviation, total
  integer :: i, j, k, rep

  allocate (table(samples, features), correlation(features, features), x(features), y(samples))
  total = 0
  do rep = 1, 4
    do i = 1, samples
      do j = 1, features
        table(i, j) = mod(i*j + rep, 31) + 0.01_dp*i
      end do
    end do
    do j = 1, features
      mean = sum(table(:, j))/samples
      deviation = sqrt(sum((table(:, j) - mean)**2))
      table(:, j) = (table(:, j) - mean)/deviation
    end do
    do i = 1, features
      do j = i, features
        correlation(i, j) = 0
        do k = 1, samples
          correlation(i, j) = correlation(i, j) + table(k, i)*table(k, j)
        end do
        correlation(j, i) = correlation(i, j)
      end do
    end do
    total = total + sum(correlation)
  end do

  x = 1
  do rep = 1, 400
    do i = 1, samples
      y(i) = 0
      do j = 1, features
        y(i) = y(i) + table(i, j)*x(j)
      end do
    end do
    do j = 1, features
      x(j) = 0
      do i = 1, samples
        x(j) = x(j) + table(i, j)*y(i)
      end do
    end do
    deviation = norm2(x)
    x = x/deviation
  end do
  print '(2es14.6)', total, deviation
end program statistics
