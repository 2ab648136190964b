! Rules that are easy to get wrong: aliasing of arguments, bounds after conversion, absent arguments, and scoping.
module corner_tools
  public :: implied

  type :: cell
    integer :: value
  end type cell

  type :: named
    character(len=:), allocatable :: name
  end type named

  interface assignment(=)
    module procedure doubled
  end interface

  integer :: hidden = 1

contains

  elemental subroutine doubled(to, from)
    type(cell), intent(out) :: to
    type(cell), intent(in) :: from
    to%value = 2*from%value
  end subroutine doubled

  pure integer function digits_joined(a, b)
    integer, intent(in) :: a, b
    digits_joined = 10*a + b
  end function digits_joined

end module corner_tools

program corners
  use corner_tools, only: shown => hidden
  use corner_tools
  use, intrinsic :: iso_c_binding
  type(cell) :: cells(3)
  type(named) :: item
  integer(8) :: wide(5:6) = [1, 2]
  integer, allocatable :: narrow(:)
  character(len=8) :: text = 'abcdef'
  real(8), target :: number
  integer(8), pointer :: bits
  real :: zero = 0, times(2)

  cells%value = [1, 2, 3]
  cells = cells([2, 3, 1])
  cells(2:) = cells(:2)
  print '(*(i3))', cells%value
  item = named('constant')
  narrow = wide
  print '(a, 2i2)', item%name, lbound(narrow), lbound(int(wide))
  call overwrite(trim(text), text)
  hidden = 2.5
  implied = 4
  print '(a, f4.1, 2i2)', text, hidden, shown, implied
  call with_absent()
  call c_f_pointer(c_loc(number), bits)
  bits = 0
  number = 1
  print '(z0)', bits
  print '(f5.1, 3l2)', maxval([-1/zero]), out_of_range(300, 0_1), out_of_range(127.6, 0_1, .true.), etime(times) >= 0
  print '(*(i4))', reduce([1, 2, 3], digits_joined), reduce(reshape([1, 2, 3, 4], [2, 2]), digits_joined, 2), &
    reduce([1], digits_joined, .false., identity=-1)
  x = 1
  call with_own_x()
  print '(f3.1)', x

contains

  subroutine overwrite(from, to)
    character(len=*), intent(in) :: from
    character(len=*), intent(out) :: to
    to = ''
    to = from(2:)
  end subroutine overwrite

  subroutine with_absent(n)
    integer, optional :: n
    print '(2f4.1, *(i3))', cmplx(1, n), ishftc(3, 1, n), eoshift([1, 2], 1, n), max(1, 2, n)
  end subroutine with_absent

  subroutine with_own_x()
    equivalence(x, y)
    y = 2
  end subroutine with_own_x

end program corners
