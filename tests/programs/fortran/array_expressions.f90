! Sections, vector subscripts, constructors, overlap, WHERE, FORALL and reallocation.
program array_expressions
  implicit none
  integer :: a(10), m(3, 4), i, j, order(4)
  integer, allocatable :: v(:), w(:, :)
  real :: x(-2:2)
  character(len=3) :: words(3)

  a = [(i*i, i=1, 10)]
  a(2:) = a(:9)
  print '(*(i4))', a
  a = a(10:1:-1)
  print '(*(i4))', a
  a(:) = a(3) + a
  print '(*(i4))', a(::3), a(9:2:-4), a(5:4)
  order = [3, 1, 4, 2]
  a(order) = a(1:4)
  order = order(order)
  print '(*(i4))', a(1:4), order
  m = reshape([((10*i + j, i=1, 3), j=1, 4)], shape(m))
  m(2, :) = m(2, :) - 2*m(1, :)
  m(:, 1:3) = transpose(m(:, 2:4))
  print '(4i4)', (m(i, :), i=1, 3)
  print '(*(i4))', m([3, 1], [4, 4, 2])

  x = [-4.0, -1.0, 0.0, 1.0, 4.0]
  where (x > 0)
    x = sqrt(x)
    where (x > 1.5) x = x + 10
  elsewhere (x < -2)
    x = x(2:-2:-1)
  elsewhere
    x = 7
  end where
  print '(*(f6.1))', x
  print '(*(i3))', lbound(x), ubound(x), lbound(x(:)), ubound(x + 1)

  a = [(i, i=1, 10)]
  forall (i=2:10, mod(a(i), 2) == 0) a(i) = a(i - 1) + a(11 - i)
  print '(*(i4))', a
  forall (i=1:3, j=1:3) m(i, j) = m(j, i)
  do concurrent(i=1:3, j=1:4, i /= j)
    m(i, j) = -m(i, j)
  end do
  print '(*(i4))', m

  v = [integer ::]
  do i = 1, 4
    v = [v, (i*j, j=1, i)]
  end do
  v = v(3:)
  v = pack(v, mod(v, 2) == 0)
  print '(*(i4))', size(v), v
  allocate (w(0:1, -1:1), source=5)
  w = w + 1
  print '(*(i3))', lbound(w), w
  w = m(1:2, 1:2)
  print '(*(i4))', lbound(w), shape(w), w

  words = ['one', 'two', 'six']
  words(:)(2:2) = '*'
  words = words(3:1:-1)
  print '(*(a, 1x))', words//'!', merge(words, '---', [.true., .false., .true.])
end program array_expressions
