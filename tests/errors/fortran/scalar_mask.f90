real :: a(2)
where (.true.) a = 0 ! error: a mask must be a logical array
