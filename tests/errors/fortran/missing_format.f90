write (*, 10) 1 ! error: there is no FORMAT statement with label 10
