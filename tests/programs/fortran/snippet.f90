x = 1.5
n = 4
print '(f0.2)', x**n
