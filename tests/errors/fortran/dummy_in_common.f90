subroutine s(x)
  common x ! error: 'x' cannot be in COMMON or EQUIVALENCE
end subroutine
