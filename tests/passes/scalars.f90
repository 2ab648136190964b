! terrace emit optimized -O2
! The loops over three coordinates disappear, and d with them.
real function squared_distance(a, b)
  real :: a(3), b(3), d(3)
  d = a - b
  squared_distance = sum(d*d)
end

! The inner subroutine takes n as a value. It writes `total`, and reads `limit` only on some paths, so those stay addresses.
subroutine outer(n, limit, total)
  call inner(n, limit, total)
contains
  subroutine inner(n, limit, total)
    total = total + n
    do while (total < n)
      total = 2*total + limit
    end do
  end subroutine
end
