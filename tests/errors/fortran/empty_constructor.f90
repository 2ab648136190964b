print *, [] ! error: an empty array constructor needs a type
