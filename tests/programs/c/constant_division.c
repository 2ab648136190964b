// Division by a constant, which -O2 does by multiplying, must agree with division by a variable. Likewise rotations,
// and recursion that becomes a loop.
#include <limits.h>
#include <stdio.h>

static int wrong;
static unsigned long long seed = 1;

static unsigned long long next(int round) {
  static const unsigned long long edges[] = {0, 1, -1, INT_MAX, INT_MIN, UINT_MAX, LLONG_MAX, LLONG_MIN, LLONG_MIN + 1, -2};
  seed = seed * 6364136223846793005 + 1442695040888963407;
  return round < 10 ? edges[round] : (long long)seed >> round % 60;
}

#define BY(T, constant)                                                                  \
  for (int round = 0; round < 400; round++) {                                            \
    volatile T divisor = (T)(constant);                                                  \
    T x = next(round);                                                                   \
    if (round % 3 == 2) x = (unsigned long long)(x / divisor * divisor) - (round & 1);   \
    wrong += x / (T)(constant) != x / divisor || x % (T)(constant) != x % divisor;       \
  }
#define ALL(constant) BY(int, constant) BY(unsigned, constant) BY(long long, constant) BY(unsigned long long, constant)

static long long sum_to(int n) { return n == 0 ? 5 : n + sum_to(n - 1); }
static unsigned power(unsigned x, int n) { return n == 0 ? 1 : n % 2 ? x * power(x, n - 1) : power(x * x, n / 2); }
static int mixed(int n) { return n < 2 ? n : n % 3 ? mixed(n - 1) + mixed(n - 2) : 2 * mixed(n - 1); }
static int nested(int *outer, int n) {
  int own = n + (outer ? *outer : 0);
  return n ? nested(&own, n - 1) : *outer + own;
}

int main(int count, char **words) {
  ALL(2) ALL(3) ALL(7) ALL(-7) ALL(10) ALL(-16) ALL(641) ALL(32749) ALL(INT_MAX) ALL(INT_MIN) ALL(-2)
  BY(long long, LLONG_MIN) BY(long long, LLONG_MAX) BY(unsigned long long, 0x8000000000000001) BY(long long, 1000000007000000009)
  unsigned x = 0x80000001u * count;
  printf("%d %x %x %x\n", wrong, x << 5 | x >> 27, x >> (count + 2) | x << (32 - (count + 2)), x << 5 ^ x >> 26);
  printf("%lld %u %d %d\n", sum_to(1000 * count), power(3, 20 + count), mixed(20 + count), nested(0, 4 + count));
}
