error stop 'gave up' ! fails: gave up
