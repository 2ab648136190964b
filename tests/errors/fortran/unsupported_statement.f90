form team (1, t) ! error: the FORM TEAM statement is not supported
call s(%val(1)) ! error: %VAL, %REF and %LOC are not supported
