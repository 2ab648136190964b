use iso_fortran_env, only: real46 ! error: has no public 'real46'; did you mean 'real64'?
