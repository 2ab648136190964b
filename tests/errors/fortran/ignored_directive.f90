#define N 3 ! warning: this preprocessor line is ignored
print *, 1
