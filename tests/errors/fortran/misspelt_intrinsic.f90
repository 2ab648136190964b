implicit none
print *, sqrtt(2.0) ! error: did you mean 'sqrt'?
