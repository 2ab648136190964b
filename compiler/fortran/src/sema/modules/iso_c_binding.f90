module iso_c_binding
  integer, parameter :: c_intptr_t = kind(loc(0))
  integer, parameter :: c_long = c_intptr_t, c_size_t = c_intptr_t, c_ptrdiff_t = c_intptr_t
  integer, parameter :: c_signed_char = 1, c_short = 2, c_int = 4, c_long_long = 8, c_intmax_t = 8
  integer, parameter :: c_int8_t = 1, c_int16_t = 2, c_int32_t = 4, c_int64_t = 8, c_int128_t = 16
  integer, parameter :: c_int_least8_t = 1, c_int_least16_t = 2, c_int_least32_t = 4, c_int_least64_t = 8
  integer, parameter :: c_int_fast8_t = 1, c_int_fast16_t = c_long, c_int_fast32_t = c_long, c_int_fast64_t = 8
  integer, parameter :: c_float = 4, c_double = 8, c_long_double = 8, c_float128 = 16
  integer, parameter :: c_float_complex = 4, c_double_complex = 8, c_long_double_complex = 8
  integer, parameter :: c_bool = 1, c_char = 1
  character, parameter :: c_null_char = char(0), c_alert = char(7), c_backspace = char(8), c_horizontal_tab = char(9)
  character, parameter :: c_new_line = char(10), c_vertical_tab = char(11), c_form_feed = char(12)
  character, parameter :: c_carriage_return = char(13)

  type, bind(c) :: c_ptr
    integer(c_intptr_t) :: address
  end type
  type, bind(c) :: c_funptr
    integer(c_intptr_t) :: address
  end type
  type(c_ptr), parameter :: c_null_ptr = c_ptr(0)
  type(c_funptr), parameter :: c_null_funptr = c_funptr(0)

  intrinsic :: c_loc, c_funloc, c_associated, c_f_pointer, c_f_procpointer, c_sizeof
end module
