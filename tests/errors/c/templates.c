#include <stdio.h>
__attribute__((format(printf, 2, 3))) void report(int level, const char *template, ...);

int main(void) {
  int n = 0;
  double x = 0;
  char name[8];
  printf("%-*.*f %s %c %zu %p %hhx 100%%\n", n, n, x, name, name[0], sizeof n, &x, n);
  scanf("%d %*d %lf %7[^]%]", &n, &x, name);
  printf("%d\n", x); // warning: '%d' needs 'int', not 'double'
  printf("%s\n", n); // warning: '%s' needs 'char *', not 'int'
  printf("%d %d\n", n); // warning: '%d' has no argument
  printf("done\n", n); // warning: the template has no conversion for this argument
  printf("100%\n"); // warning: is not a known conversion
  scanf("%d", n); // warning: '%d' needs 'int *', not 'int'
  scanf("%f", &x); // warning: '%f' needs 'float *', not 'double *'
  report(1, "%lld", n); // warning: '%lld' needs 'long long', not 'int'
  return name; // error: this function returns the type 'int'
}
