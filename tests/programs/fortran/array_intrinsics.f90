! Each transformation is applied to a constant, which folds, and to a variable, which does not.
program array_intrinsics
  implicit none
  integer, parameter :: c(2, 3) = reshape([4, -1, 7, 7, 0, 2], [2, 3])
  integer, parameter :: folded(*) = [sum(c), product(c, 1), maxval(c, 2), minval(c, mask=c > 0), count(c > 0, 1), &
                                     maxloc(c), maxloc(c, back=.true.), minloc(c, 2), findloc(c, 7), iall(c), iany(c), iparity(c)]
  integer, parameter :: moved(*) = [cshift(c, 1, 2), cshift(c, [1, 0, -1]), eoshift(c, -1, 9, 2), transpose(c), &
                                    spread(c(:, 1), 1, 2), pack(c, c > 1), unpack([8, 9], c == 7, c), &
                                    reshape(c, [2, 4], [5], [2, 1]), matmul(c, [1, 2, 3]), matmul(transpose(c), c)]
  integer :: v(2, 3), d
  real :: r(3)

  v = c
  d = 2
  print '(*(i4))', folded
  print '(*(i4))', sum(v), product(v, 1), maxval(v, d), minval(v, mask=v > 0), count(v > 0, d - 1), &
    maxloc(v), maxloc(v, back=.true.), minloc(v, d), findloc(v, 7), iall(v), iany(v), iparity(v)
  print '(20i4)', moved
  print '(20i4)', cshift(v, 1, d), cshift(v, [1, 0, -1]), eoshift(v, -1, 9, d), transpose(v), &
    spread(v(:, 1), d - 1, 2), pack(v, v > 1), unpack([8, 9], v == 7, v), &
    reshape(v, [2, 4], [5], [d, 1]), matmul(v, [1, 2, 3]), matmul(transpose(v), v)
  print '(*(l2))', any(v < 0), all(v < 0), any(v == 7, 1), parity(v > 0)
  print '(*(i12))', maxval(v(:, 3:2)), maxloc(v(1, 3:2)), sum(v, mask=.false.)
  r = [3.0, 4.0, 12.0]
  print '(*(f8.2))', norm2(r), dot_product(r, r), dot_product([(1, 2), (0, 1)], cmplx(r(:2), 1))
  print '(*(i12))', transfer(r(1), 0), transfer('abcdefgh', [0]), size(transfer(r, [0_2]))
  print '(a)', maxval(['pear ', 'apple', 'fig  ']), transfer(v(1, 1) + 65, 'x')
end program array_intrinsics
