integer :: spare ! warning: 'spare' is never used
print *, 1
