! Macros and conditions; Fortran's own // and quotes aren't disturbed.
#define SIZE 3
#define SQUARE(x) ((x)*(x))
#define CHECK(test) if (test) \
  print '(a, i0)', "test holds on line ", __LINE__
program preprocessed
  implicit none
  integer :: a(SIZE)
  a = SQUARE(SIZE + max(1, 0))
#if defined(SIZE) && SIZE*2 > 5 && !defined MISSING
  print '(a, 3i3)', 'SIZE'//' is', a
#elif 1
  this is never read
#else
#error nor is this
#endif
#undef SIZE
#ifndef SIZE
  CHECK(a(1) > 0)
#endif
end program preprocessed
