implicit none
integer :: counter
conuter = 1 ! error: 'conuter' is not declared; did you mean 'counter'?
