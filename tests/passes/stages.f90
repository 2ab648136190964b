! terrace emit ast; emit asr; emit mlir -O2
subroutine scale_column(a, factor)
  real, intent(inout) :: a(:, :)
  real, value :: factor
  if (factor /= 1) a(:, 1) = factor*a(:, 1)
end subroutine scale_column
