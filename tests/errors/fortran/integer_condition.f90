if (1) print *, 'yes' ! error: expected a scalar logical, found integer
