// Complex arithmetic, conversions and functions.
#include <complex.h>
#include <stdarg.h>
#include <stdio.h>

static const double complex roots[] = {1, I, -0.5 + 2.0 * I, (3 + 4 * I) / (1 - 2 * I)};
static struct { char tag; float complex value; } tagged = {'t', 1.5f - 2.0f * I};

static void show(double complex z) { printf("%.4f%+.4fi ", creal(z), cimag(z)); }
static float complex square(float complex z) { return z * z; }

static double complex sum(int count, ...) {
  va_list list;
  va_start(list, count);
  double complex total = 0;
  while (count--) total += va_arg(list, double complex);
  va_end(list);
  return total;
}

int main(void) {
  double complex z = 3 - 4 * I, w = {z}, cells[2] = {0};
  for (int i = 0; i < 4; i++) show(roots[i] * z);
  show(square(tagged.value)), show(z / roots[2]), show(2 / z), show(1 - z), show(-z / 2), show(sum(2, z, roots[1]));
  puts("");
  int at = 0;
  double real = 2;
  cells[at++] += z;
  w *= w;
  real *= z;
  __imag__ cells[1] = 7;
  __auto_type chosen = at ? w : 1;
  show(cells[0]), show(cells[1]), show(chosen), show(z * 1e200 / (roots[2] * 1e200));
  printf("\n%d %g %d %d %d %d %d %g\n", at, real, z == w, z != 3, !cells[1], z && 0, (int)sizeof(tagged), cabs(z));
  double complex (*functions[])(double complex) = {conj,  cexp,  clog,  csqrt, csin,  ccos,   ctan,   csinh,
                                                   ccosh, ctanh, casin, cacos, catan, casinh, cacosh, catanh};
  for (int i = 0; i < 16; i++) show(functions[i](z)), show(functions[i](roots[2])), show(functions[i](-2)), puts("");
  printf("%d %d ", __builtin_classify_type(z), __builtin_classify_type(real));
  show(cpow(z, roots[2]));
  puts("");
}
