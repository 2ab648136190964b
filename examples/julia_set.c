// A Julia set, drawn in characters
#include <stdio.h>

typedef struct {
  double re, im;
} Complex;

static Complex square_plus(Complex z, Complex c) {
  return (Complex){z.re * z.re - z.im * z.im + c.re, 2 * z.re * z.im + c.im};
}

// How many steps the orbit of z stays near the origin.
static int escape_time(Complex z, int limit) {
  const Complex c = {-0.8, 0.156};
  int steps = 0;
  while (steps < limit && z.re * z.re + z.im * z.im < 4) {
    z = square_plus(z, c);
    steps++;
  }
  return steps;
}

int main(void) {
  const char shades[] = " .:-=+*#%@";
  for (int row = -9; row <= 9; row++) {
    for (int column = -32; column <= 32; column++) {
      Complex z = {column / 20.0, row / 10.0};
      putchar(shades[escape_time(z, 72) / 8]);
    }
    putchar('\n');
  }
  return 0;
}
