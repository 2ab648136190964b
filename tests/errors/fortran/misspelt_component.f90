type point
  real :: height
end type
type(point) :: p
p%heigth = 1 ! error: type 'point' has no component 'heigth'; did you mean 'height'?
