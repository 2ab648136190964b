! Argument association, results of every kind, and procedures as values.
module tools
  implicit none

  abstract interface
    integer function mapping(n)
      integer, intent(in) :: n
    end function mapping
  end interface

  interface describe
    module procedure describe_integer, describe_text, describe_reals
  end interface

  interface operator(.cross.)
    module procedure cross
  end interface

contains

  function describe_integer(n) result(text)
    integer, intent(in) :: n
    character(len=:), allocatable :: text
    character(len=12) :: buffer
    write (buffer, '(i0)') n
    text = 'integer '//trim(buffer)
  end function describe_integer

  function describe_text(s) result(text)
    character(len=*), intent(in) :: s
    character(len=len(s) + 2) :: text
    text = '"'//s//'"'
  end function describe_text

  function describe_reals(x) result(text)
    real, intent(in) :: x(:)
    character(len=5) :: text
    text = repeat('r', size(x))
  end function describe_reals

  pure function cross(a, b)
    integer, intent(in) :: a(3), b(3)
    integer :: cross(3)
    cross = cshift(a, 1)*cshift(b, 2) - cshift(a, 2)*cshift(b, 1)
  end function cross

  function countdown(n) result(values)
    integer, intent(in) :: n
    integer :: values(n), i
    values = [(i, i=n, 1, -1)]
  end function countdown

  elemental integer function clipped(n, limit)
    integer, intent(in) :: n
    integer, intent(in), optional :: limit
    clipped = n
    if (present(limit)) clipped = min(n, limit)
  end function clipped

  subroutine show(values, limit)
    integer, intent(in) :: values(0:)
    integer, intent(in), optional :: limit
    print '(*(i4))', ubound(values), clipped(values, limit)
  end subroutine show

  subroutine double_all(values, n)
    integer :: n, values(2, n/2)
    values = 2*values
  end subroutine double_all

  subroutine any_rank(a)
    integer, intent(in) :: a(..)
    select rank (a)
    rank (0)
      print '(a, i0)', 'scalar ', a
    rank (1)
      print '(a, i0)', 'vector ', sum(a)
    rank default
      print '(a, *(i2))', 'shape', shape(a)
    end select
  end subroutine any_rank

  integer function apply_twice(f, n)
    procedure(mapping) :: f
    integer, value :: n
    n = f(n)
    apply_twice = f(n)
  end function apply_twice

  ! Each level passes on a procedure that sees that level's own variables.
  recursive subroutine nest(depth, outer)
    integer, intent(in) :: depth
    procedure(mapping), optional :: outer
    integer :: table(depth)
    table = depth
    if (depth < 3) then
      call nest(depth + 1, add_table)
    else
      print '(i0)', apply_twice(add_table, 0)
    end if
  contains
    recursive integer function add_table(n)
      integer, intent(in) :: n
      add_table = n + sum(table)
      if (present(outer)) add_table = outer(add_table)
    end function add_table
  end subroutine nest

  integer function next_ticket()
    integer :: last = 0
    last = last + 1
    next_ticket = last
  end function next_ticket

end module tools

program procedures
  use tools
  implicit none
  integer :: a(8), i
  integer, allocatable :: unset
  procedure(mapping), pointer :: f => null()
  procedure(real), pointer :: g
  intrinsic :: cos

  print '(a)', describe(42), describe('hi'), describe([1.0, 2.0])
  print '(*(i4))', [1, 0, 0].cross. [0, 1, 0], countdown(4)
  a = [(i, i=1, 8)]
  call show(a(2::2))
  call show(limit=3, values=a(:5))
  call show(a(:2), unset)
  call double_all(a(1::2), 4)
  call double_all(a(7), 2)
  print '(*(i4))', a
  call any_rank(7)
  call any_rank(a)
  call any_rank(reshape(a, [2, 1, 4]))
  print '(l1)', associated(f)
  f => square
  i = 3
  print '(i0, 1x, i0)', apply_twice(f, i), i
  g => cos
  print '(f6.3)', g(0.0)
  call nest(1)
  i = next_ticket()
  print '(i0)', next_ticket()

contains

  integer function square(n)
    integer, intent(in) :: n
    square = n*n
  end function square

end program procedures
