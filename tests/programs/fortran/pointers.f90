! Pointers, remapping, initial targets, submodules, enumerations, type parameters and C interoperability.
module stacks
  implicit none
  integer, target, save :: origin(3) = [7, 8, 9]
  integer, pointer :: second => origin(2)

  type :: node
    integer :: value
    type(node), pointer :: next => null()
  end type node

  type :: vector(k, n)
    integer, kind :: k = 4
    integer, len :: n
    integer(k) :: items(n)
  end type vector

  enum, bind(c)
    enumerator :: red = 2, green, blue = 9
  end enum

  interface
    module subroutine push(top, value)
      type(node), pointer, intent(inout) :: top
      integer, intent(in) :: value
    end subroutine push
  end interface
end module stacks

submodule(stacks) stack_bodies
contains
  module procedure push
    type(node), pointer :: fresh
    allocate (fresh, source=node(value, top))
    top => fresh
  end procedure push
end submodule stack_bodies

program pointers
  use stacks
  use, intrinsic :: iso_c_binding
  implicit none
  type(node), pointer :: top => null(), old
  type(node), target :: nodes(3)
  integer, target :: flat(6)
  integer, pointer :: view(:), grid(:, :)
  type(vector(8, 3)) :: three
  integer :: i, status

  interface
    integer(c_size_t) function strlen(text) bind(c)
      import
      character(kind=c_char), intent(in) :: text(*)
    end function strlen
    integer(c_int) function c_abs(n) bind(c, name='abs')
      import
      integer(c_int), value :: n
    end function c_abs
  end interface

  do i = 1, 3
    call push(top, i*second)
  end do
  do while (associated(top))
    print '(i0)', top%value
    old => top
    top => top%next
    deallocate (old)
  end do
  deallocate (old, stat=status)
  print '(l1)', status /= 0

  flat = [(i, i=1, 6)]
  grid(0:1, 0:2) => flat
  view(5:) => grid(1, :)
  view = -view
  print '(*(i3))', flat, lbound(view), ubound(grid)
  print '(*(l2))', associated(view, flat(2::2)), associated(view, flat(2:4)), is_contiguous(view)
  nodes%value = [4, 5, 6]
  view => nodes%value
  associate (tail => view(2:), total => sum(view))
    tail = total
  end associate
  print '(*(i3))', nodes%value
  view => flat(2:)
  flat(:5) = view
  call c_f_pointer(c_loc(flat(3)), grid, [2, 2])
  print '(*(i3))', grid(:, 2), strlen('four'//c_null_char), c_abs(-3), green, blue
  three%items = huge(0) + 1_8
  print '(i0, 1x, i0)', three%n, sum(three%items)
end program pointers
