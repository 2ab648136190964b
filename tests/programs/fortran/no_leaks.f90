! Every temporary and allocation below holds about a megabyte. A leak of any one would exhaust Wasm's 4 GiB.
module big
  implicit none
  integer, parameter :: bytes = 2**20

  type :: holder
    character(len=:), allocatable :: text
    class(*), allocatable :: anything
  end type holder

contains

  function blank(n) result(text)
    integer, intent(in) :: n
    character(len=:), allocatable :: text
    allocate (character(len=n) :: text)
    text(1:1) = 'x'
  end function blank

  function held(n) result(h)
    integer, intent(in) :: n
    type(holder) :: h
    allocate (character(len=n) :: h%text)
  end function held

  subroutine refill(h, n)
    type(holder), intent(out) :: h
    integer, intent(in) :: n
    real :: automatic(n)
    real, allocatable :: local(:)
    allocate (local(n))
    allocate (character(len=n) :: h%anything)
    automatic(1) = n
    if (automatic(1) > 0) return
    local = 0
  end subroutine refill

end module big

program no_leaks
  use big
  implicit none
  type(holder) :: h
  integer :: i, total

  total = 0
  do i = 1, 4500
    call refill(h, bytes)
    total = total + len(blank(bytes))/bytes
    associate (temporary => held(bytes))
      if (len(temporary%text) == bytes) cycle
    end associate
    total = -1
  end do
  do i = 1, 4500
    block
      integer, allocatable :: scratch(:)
      allocate (scratch(bytes))
      if (i > 0) cycle
    end block
  end do
  print '(i0)', total
end program no_leaks
