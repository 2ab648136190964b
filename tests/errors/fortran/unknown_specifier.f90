open (10, name='data') ! error: NAME= is not a specifier of this statement
