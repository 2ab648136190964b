select type (x) ! error: SELECT TYPE needs a polymorphic selector
end select
