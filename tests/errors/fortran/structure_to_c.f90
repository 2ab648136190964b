type, bind(c) :: pair
  integer :: a, b
end type
interface
  subroutine take(p) bind(c)
    import
    type(pair), value :: p
  end subroutine
end interface
call take(pair(1, 2)) ! error: calling C with a structure passed by value is not supported
