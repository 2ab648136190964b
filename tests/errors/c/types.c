#include <stdio.h>
struct Point { int x, y; };
int area(struct Point p);
long area(struct Point p); // error: 'area' is declared as 'long (struct Point)', but was 'int (struct Point)' before
int start = area((struct Point){1, 2}); // error: a static object's initializer must be constant
_Static_assert(sizeof(int) == 3, "odd"); // error: static assertion failed: odd

int main(void) {
  struct Point p, *q = &p;
  const int fixed = 1;
  int n = "text"; // error: this initializer needs the type 'int', not 'char *'
  int n; // error: 'n' is already declared in this scope
  uint8_t byte = 1; // error: 'uint8_t' is not a known type
  double *wrong = &n; // warning: needs the type 'double *', not 'int *'
  p.z = byte; // error: 'struct Point' has no member 'z'
  q.x = 1; // error: use '->' instead of '.'
  fixed = 2; // error: this is const
  n = p + 1; // error: '+' cannot be applied to the types 'struct Point' and 'int'
  n = missing * 2 + missing; // error: 'missing' is not declared
  area(p, 2); // error: 'area' takes 1 argument, but is given 2
  n = strlen("a"); // warning: the function 'strlen' is not declared
  if (p) n++; // error: a condition must be a number or a pointer
  switch (n) {
  case 1:
  case 2 - 1:; // error: this switch already has that label
  }
  goto nowhere; // error: this function has no label 'nowhere'
  goto late; // error: this jump enters the scope of a variable-length array
  int varying[n];
late:
  return 0;
}
