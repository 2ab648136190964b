x = ) ! error: expected an expression
y = 2
call f(1,,2) ! error: expected an expression, found ','
