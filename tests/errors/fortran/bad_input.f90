character(len=3) :: text = 'abc'
read (text, *) n ! fails: Bad integer
