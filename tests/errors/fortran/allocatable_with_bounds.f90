real, allocatable :: a(10) ! error: its bounds must be written ':'
