format (i5) ! error: a FORMAT statement needs a label
