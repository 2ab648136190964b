character(len=3) :: s
n = 4
s(2:n) = 'x' ! fails: outside its bounds 1:3
