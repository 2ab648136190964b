use iso_fortran_evn ! error: did you mean 'iso_fortran_env'?
