module shapes
  type point
    integer :: x
  end type
contains
  subroutine plain(points)
    type(point) :: points(*)
  end subroutine
  subroutine general(points)
    class(point) :: points(*)
    call plain(points) ! error: an array of known size, or one that is not polymorphic
  end subroutine
end module
