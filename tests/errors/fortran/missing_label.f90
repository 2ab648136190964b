goto 10 ! error: there is no statement with label 10
