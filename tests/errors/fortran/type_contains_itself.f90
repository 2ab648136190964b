type node
  type(node) :: next ! error: contains its own type
end type
