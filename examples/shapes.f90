! Shapes: type extension and polymorphism
module geometry
  implicit none
  real, parameter :: pi = acos(-1.0)

  type, abstract :: shape
    character(len=:), allocatable :: name
  contains
    procedure(measure), deferred :: area
  end type shape

  abstract interface
    pure real function measure(self)
      import :: shape
      class(shape), intent(in) :: self
    end function measure
  end interface

  type, extends(shape) :: circle
    real :: radius
  contains
    procedure :: area => circle_area
  end type circle

  type, extends(shape) :: rectangle
    real :: width, height
  contains
    procedure :: area => rectangle_area
  end type rectangle

  type :: slot
    class(shape), allocatable :: item
  end type slot

contains

  pure real function circle_area(self)
    class(circle), intent(in) :: self
    circle_area = pi*self%radius**2
  end function circle_area

  pure real function rectangle_area(self)
    class(rectangle), intent(in) :: self
    rectangle_area = self%width*self%height
  end function rectangle_area

end module geometry

program shapes
  use geometry
  implicit none
  type(slot) :: shelf(3)
  integer :: i

  shelf(1)%item = circle('coin', 1.2)
  shelf(2)%item = rectangle('card', 8.5, 5.5)
  shelf(3)%item = circle('plate', 13.0)

  do i = 1, size(shelf)
    associate (item => shelf(i)%item)
      write (*, '(a6, f9.2)', advance='no') item%name, item%area()
      select type (item)
      type is (circle)
        print '(a, f0.1)', '  round, across ', 2*item%radius
      class default
        print '(a)', '  with corners'
      end select
    end associate
  end do
end program shapes
