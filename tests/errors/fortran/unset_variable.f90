integer :: n
print *, n ! warning: 'n' is used but never given a value
