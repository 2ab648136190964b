// A recursive-descent calculator; give it expressions as arguments
#include <stdio.h>
#include <stdlib.h>

static char *next;
static double sum(void);

static int eat(char wanted) {
  while (*next == ' ') next++;
  return *next == wanted && next++;
}

static double factor(void) {
  if (eat('-')) return -factor();
  if (!eat('(')) return strtod(next, &next);
  double value = sum();
  eat(')');
  return value;
}

static double product(void) {
  double value = factor();
  for (;;) {
    if (eat('*')) value *= factor();
    else if (eat('/')) value /= factor();
    else return value;
  }
}

static double sum(void) {
  double value = product();
  for (;;) {
    if (eat('+')) value += product();
    else if (eat('-')) value -= product();
    else return value;
  }
}

static void evaluate(char *text) {
  next = text;
  printf("%s = %g\n", text, sum());
}

int main(int count, char **arguments) {
  if (count < 2) evaluate("2 * (3 + 4) - 10 / -4");
  for (int i = 1; i < count; i++) evaluate(arguments[i]);
}
