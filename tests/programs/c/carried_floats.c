// Floats that loops carry reach the calls around those loops, by every way in and out.
#include <stdio.h>

__attribute__((noinline)) double noted(double x) {
  printf("%.6f ", x);
  return x;
}

int main(void) {
  double x = noted(1), v = 0;
  float sum = 0.5f, before = 0;
  for (int round = 0; round < 6; round++) {
    for (int i = 0; i < 40 * round; i++) {
      v -= x / 16;
      if (v > 0.9) break;
      for (int j = 0; j < i; j++) before = sum, sum += x / 64;
      if (sum < -3) goto low;
      x += v / 16;
    }
    // A second loop starts from what the first has left.
    while (x * x < 0.5) x = x * 1.25 + v / 8;
    noted(x), noted(v), noted(before);
    continue;
  low:
    sum = noted(sum + before) / -8;
  }
  printf("%.6f %.6f %.6f\n", x, v, sum);
}
