! A statement runs on through an #include.
program spliced_list
  print '(3i4)', 1, &
#include "spliced_list.inc"
    + 5
end program spliced_list
