module ieee_features
  type :: ieee_features_type
    integer :: code
  end type
  type(ieee_features_type), parameter :: ieee_datatype = ieee_features_type(0), ieee_denormal = ieee_features_type(1), &
    ieee_subnormal = ieee_denormal, ieee_divide = ieee_features_type(2), ieee_inf = ieee_features_type(3), &
    ieee_nan = ieee_features_type(4), ieee_sqrt = ieee_features_type(5)
end module
