select case (n)
case (1:5)
case (3) ! error: this case overlaps an earlier one
end select
