// A loop that becomes SIMD: choose -O2, and open wat or asm
#include <stdio.h>

void saxpy(int n, float a, const float *restrict x, float *restrict y) {
  for (int i = 0; i < n; i++) y[i] += a * x[i];
}

int main(void) {
  float x[100], y[100];
  for (int i = 0; i < 100; i++) {
    x[i] = i;
    y[i] = 100 - i;
  }
  saxpy(100, 1.5f, x, y);
  printf("%g %g ... %g\n", y[0], y[1], y[99]);
}
