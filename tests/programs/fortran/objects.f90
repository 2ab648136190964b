! Deep copies, polymorphism, bound operators, defined assignment and I/O, and finalisation.
module things
  implicit none

  type :: tree
    integer :: key = 0
    character(len=:), allocatable :: label
    type(tree), allocatable :: left
  end type tree

  type :: animal
    integer :: legs = 4
  contains
    procedure :: sound => silence
    procedure, pass(self) :: scaled
    generic :: operator(*) => scaled
  end type animal

  type, extends(animal) :: bird
    real, allocatable :: wings(:)
  contains
    procedure :: sound => tweet
    procedure :: write_bird
    generic :: write(formatted) => write_bird
  end type bird

  type :: nest
    integer :: eggs
    type(bird) :: parent
  end type nest

  type :: counted
    integer :: copies = 0
  contains
    procedure :: copy_counted
    generic :: assignment(=) => copy_counted
  end type counted

  type :: box
    type(counted) :: inside
    integer :: plain
  end type box

  type :: handle
    integer :: id = 0
  contains
    final :: close_one, close_many
  end type handle

  type, extends(handle) :: fancy_handle
  contains
    final :: close_fancy
  end type fancy_handle

contains

  function silence(self) result(text)
    class(animal), intent(in) :: self
    character(len=:), allocatable :: text
    text = repeat('.', self%legs)
  end function silence

  function tweet(self) result(text)
    class(bird), intent(in) :: self
    character(len=:), allocatable :: text
    text = 'tweet'//self%animal%sound()
  end function tweet

  integer function scaled(n, self)
    integer, intent(in) :: n
    class(animal), intent(in) :: self
    scaled = n*self%legs
  end function scaled

  subroutine write_bird(self, unit, iotype, v_list, iostat, iomsg)
    class(bird), intent(in) :: self
    integer, intent(in) :: unit, v_list(:)
    character(len=*), intent(in) :: iotype
    integer, intent(out) :: iostat
    character(len=*), intent(inout) :: iomsg
    write (unit, '(a, *(i2))', iostat=iostat, iomsg=iomsg) iotype, v_list, size(self%wings)
  end subroutine write_bird

  subroutine copy_counted(to, from)
    class(counted), intent(inout) :: to
    type(counted), intent(in) :: from
    to%copies = from%copies + 1
  end subroutine copy_counted

  subroutine close_one(self)
    type(handle), intent(inout) :: self
    print '(a, i0)', 'close ', self%id
  end subroutine close_one

  subroutine close_many(self)
    type(handle), intent(inout) :: self(:)
    print '(a, i0)', 'close many ', size(self)
  end subroutine close_many

  subroutine close_fancy(self)
    type(fancy_handle), intent(inout) :: self
    print '(a, i0)', 'close fancy ', self%id
  end subroutine close_fancy

  subroutine identify(thing)
    class(*), intent(in) :: thing
    select type (thing)
    type is (integer)
      print '(a, i0)', 'integer ', thing
    type is (character(len=*))
      print '(2a)', 'text ', thing
    class is (animal)
      print '(2a)', 'animal ', thing%sound()
    class default
      print '(a)', 'something'
    end select
  end subroutine identify

end module things

program objects
  use things
  implicit none
  type(tree) :: a, b
  class(animal), allocatable :: pet, other, flock(:)
  type(box) :: first, second
  class(handle), allocatable :: resource, resources(:)
  type(bird) :: robin
  type(nest) :: nests(2)

  a = tree(1, 'root')
  a%left = tree(2, 'leaf')
  b = a
  b%left%label = 'changed'
  print '(*(a, 1x))', a%label, a%left%label, b%left%label

  robin = bird(2, [1.5, 1.5])
  pet = robin
  allocate (other, source=pet)
  pet = animal()
  print '(a, 1x, a, i3, 2l2)', pet%sound(), other%sound(), 3*other, same_type_as(pet, other), extends_type_of(other, pet)
  allocate (flock(3), source=robin)
  flock(2)%legs = 1
  print '(*(i2))', flock%legs
  call move_alloc(other, pet)
  print '(l1, 1x, a)', allocated(other), pet%sound()
  print '(dt"bird"(7))', robin
  nests = [nest(3, robin), nest(4, robin)]
  print '(*(i2, 1x, dt))', nests
  call identify(5)
  call identify('five')
  call identify(pet)
  call identify(5.0)

  first%plain = 9
  second = first
  print '(2i2)', second%inside%copies, second%plain

  allocate (fancy_handle :: resource)
  resource%id = 1
  deallocate (resource)
  scope: block
    type(handle) :: local
    local%id = 2
    if (local%id == 2) exit scope
    print '(a)', 'not reached'
  end block scope
  block
    type(handle) :: several(3)
    several%id = 3
  end block
  allocate (fancy_handle :: resources(2))
  deallocate (resources)
end program objects
