// Each op of a vectorised loop takes its operands from any address.
#include <stdio.h>

#define LOOP(T, name, value)                                                               \
  __attribute__((noinline)) void name##_##T(T *restrict out, const T *x, const T *y, T k, int n) { \
    for (int i = 0; i < n; i++) out[i] = value;                                            \
  }
#define EACH(DO, T)                                                                        \
  DO(T, above, x[i] > 20 ? k : 1) DO(T, below, x[i] < k ? k : 1) DO(T, same, k == x[i] ? k : 1) \
  DO(T, differs, x[i] != y[i] ? k : 1) DO(T, least, k <= y[i] ? k : 1) DO(T, lesser, x[i] < k ? x[i] : k) \
  DO(T, sum, k + x[i]) DO(T, difference, k - x[i]) DO(T, product, k * x[i]) DO(T, ratio, x[i] / 4) DO(T, negative, -x[i])
#define CALL(T, name, value)                                                               \
  name##_##T(out + 1, data + 1, data + 3, 16, 40);                                         \
  for (int i = 1; i <= 40; i++) total += out[i] * i;
#define CHECK(T)                                                                           \
  EACH(LOOP, T)                                                                            \
  double check_##T(void) {                                                                 \
    _Alignas(16) T data[44], out[44];                                                      \
    double total = 0;                                                                      \
    for (int i = 0; i < 44; i++) data[i] = i * i % 32;                                     \
    EACH(CALL, T)                                                                          \
    return total;                                                                          \
  }

CHECK(float) CHECK(double) CHECK(int) CHECK(short)

int main(void) { printf("%.2f %.2f %.2f %.2f\n", check_float(), check_double(), check_int(), check_short()); }
