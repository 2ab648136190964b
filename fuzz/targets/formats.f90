! Writes items of every type with a format, and reads them from some text: with that format, as a list and as a
! namelist, from a string and from a file. `first` chooses the type that each list starts with.
subroutine try_formats(first, format_bytes, format_length, text_bytes, text_length, bits) bind(c)
  use iso_c_binding
  implicit none
  integer(c_int), value :: first, format_length, text_length
  character(c_char), intent(in) :: format_bytes(format_length), text_bytes(text_length)
  integer(c_int64_t), value :: bits
  type pair
    integer :: n(2)
    character(3) :: s
  end type
  character(format_length) :: format
  character(text_length) :: text
  character(60) :: records(4)
  character(7) :: s, words(2)
  integer :: status, unit, i, a(-1:2, 3)
  integer(1) :: small
  integer(16) :: wide
  real :: x
  real(8) :: y
  real(16) :: q
  complex :: z
  logical :: l
  type(pair) :: p(2)
  namelist /g/ i, a, x, y, z, l, s, words, p

  format = transfer(format_bytes, format)
  text = transfer(text_bytes, text)
  s = 'it''s'; words = 'word'; a = 1; p = pair(2, 'abc'); l = bits < 0
  i = int(shiftr(bits, 32)); small = -128_1; wide = bits * 2_16**60
  x = transfer(i, x); y = transfer(bits, y); q = y / 3.0_16; z = (1.5, -1e-20)
  select case (first)
  case (0)
    write (records, format, iostat=status) i, small, wide, a, x, s
    read (text, format, iostat=status) i, small, wide, a, x, s
  case (1)
    write (records, format, iostat=status) y, x, z, q, i, l
    read (text, format, iostat=status) y, x, z, q, i, l
  case (2)
    write (records, format, iostat=status) s, words, l, i, y
    read (text, format, iostat=status) s, words, l, i, y
  case (3)
    read (text, *, iostat=status) i, y, z, l, s, a, q, wide
    read (text, *, iostat=status, decimal='comma') x, words, z, small
  case (4)
    read (text, g, iostat=status)
    write (records, g, iostat=status)
  case default
    open (newunit=unit, status='scratch', access='stream', form='formatted')
    write (unit, '(a)', advance='no') text
    rewind (unit)
    read (unit, format, iostat=status, advance='no') s, i, y
    read (unit, *, iostat=status) l, x, words
    read (unit, g, iostat=status)
    close (unit)
  end select
end subroutine
