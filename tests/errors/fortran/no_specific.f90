module m
  interface show
    module procedure show_real
  end interface
contains
  subroutine show_real(x)
  end subroutine
end module
use m
call show('text') ! error: no specific procedure of 'show' takes (character)
