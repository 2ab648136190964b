! Wasm has no exception flags or traps, and a program behaves alike on every target: so no flag is supported,
! as ieee_support_flag and ieee_support_halting report, and the procedures that use them are left out.
module ieee_exceptions
  type :: ieee_flag_type
    integer :: code
  end type
  type :: ieee_status_type
    integer :: code = 0
  end type
  type(ieee_flag_type), parameter :: ieee_invalid = ieee_flag_type(1), ieee_overflow = ieee_flag_type(2), &
    ieee_divide_by_zero = ieee_flag_type(3), ieee_underflow = ieee_flag_type(4), ieee_inexact = ieee_flag_type(5)
  type(ieee_flag_type), parameter :: ieee_usual(3) = [ieee_overflow, ieee_divide_by_zero, ieee_invalid]
  type(ieee_flag_type), parameter :: ieee_all(5) = [ieee_usual, ieee_underflow, ieee_inexact]
  intrinsic :: ieee_support_flag, ieee_support_halting
end module
