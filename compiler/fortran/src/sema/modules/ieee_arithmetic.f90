module ieee_arithmetic
  use, intrinsic :: ieee_exceptions
  private :: same_class, other_class, same_rounding, other_rounding, class_of_4, class_of_8, class_of_16, ieee_class_code

  type :: ieee_class_type
    integer :: code
  end type
  type(ieee_class_type), parameter :: ieee_other_value = ieee_class_type(0), ieee_signaling_nan = ieee_class_type(1), &
    ieee_quiet_nan = ieee_class_type(2), ieee_negative_inf = ieee_class_type(3), &
    ieee_negative_normal = ieee_class_type(4), ieee_negative_denormal = ieee_class_type(5), &
    ieee_negative_zero = ieee_class_type(6), ieee_positive_zero = ieee_class_type(7), &
    ieee_positive_denormal = ieee_class_type(8), ieee_positive_normal = ieee_class_type(9), &
    ieee_positive_inf = ieee_class_type(10), ieee_negative_subnormal = ieee_negative_denormal, &
    ieee_positive_subnormal = ieee_positive_denormal

  type :: ieee_round_type
    integer :: code
  end type
  type(ieee_round_type), parameter :: ieee_other = ieee_round_type(0), ieee_down = ieee_round_type(1), &
    ieee_nearest = ieee_round_type(2), ieee_to_zero = ieee_round_type(3), ieee_up = ieee_round_type(4), &
    ieee_away = ieee_round_type(5)

  intrinsic :: ieee_is_nan, ieee_is_finite, ieee_is_normal, ieee_is_negative, ieee_signbit, ieee_unordered, &
    ieee_copy_sign, ieee_logb, ieee_next_after, ieee_next_up, ieee_next_down, ieee_rem, ieee_rint, ieee_scalb, &
    ieee_fma, ieee_max_num, ieee_min_num, ieee_selected_real_kind, ieee_value, ieee_class_code, &
    ieee_support_datatype, ieee_support_denormal, ieee_support_subnormal, ieee_support_divide, ieee_support_inf, &
    ieee_support_io, ieee_support_nan, ieee_support_sqrt, ieee_support_standard, ieee_support_underflow_control, &
    ieee_support_rounding

  interface operator(==)
    procedure same_class, same_rounding
  end interface
  interface operator(/=)
    procedure other_class, other_rounding
  end interface
  interface ieee_class
    procedure class_of_4, class_of_8, class_of_16
  end interface

contains

  elemental logical function same_class(a, b)
    type(ieee_class_type), intent(in) :: a, b
    same_class = a%code == b%code
  end function

  elemental logical function other_class(a, b)
    type(ieee_class_type), intent(in) :: a, b
    other_class = a%code /= b%code
  end function

  elemental logical function same_rounding(a, b)
    type(ieee_round_type), intent(in) :: a, b
    same_rounding = a%code == b%code
  end function

  elemental logical function other_rounding(a, b)
    type(ieee_round_type), intent(in) :: a, b
    other_rounding = a%code /= b%code
  end function

  elemental type(ieee_class_type) function class_of_4(x)
    real(4), intent(in) :: x
    class_of_4%code = ieee_class_code(x)
  end function

  elemental type(ieee_class_type) function class_of_8(x)
    real(8), intent(in) :: x
    class_of_8%code = ieee_class_code(x)
  end function

  elemental type(ieee_class_type) function class_of_16(x)
    real(16), intent(in) :: x
    class_of_16%code = ieee_class_code(x)
  end function

  subroutine ieee_get_underflow_mode(gradual)
    logical, intent(out) :: gradual
    gradual = .true.
  end subroutine

  subroutine ieee_set_underflow_mode(gradual)
    logical, intent(in) :: gradual
    if (.not. gradual) error stop 'only gradual underflow is supported'
  end subroutine

  subroutine ieee_get_rounding_mode(round_value)
    type(ieee_round_type), intent(out) :: round_value
    round_value = ieee_nearest
  end subroutine

  subroutine ieee_set_rounding_mode(round_value)
    type(ieee_round_type), intent(in) :: round_value
    if (round_value /= ieee_nearest) error stop 'only IEEE_NEAREST rounding is supported'
  end subroutine
end module
