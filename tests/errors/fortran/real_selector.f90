select case (x) ! error: expected a scalar integer, logical or character, found real
end select
