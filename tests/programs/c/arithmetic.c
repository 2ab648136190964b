// Promotions, conversions and every operator, folded by the compiler and computed at run time.
#include <float.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define KIND(x) _Generic((x), bool: "bool", char: "char", int: "int", unsigned: "unsigned", long long: "long long", \
    unsigned long long: "unsigned long long", float: "float", double: "double", char *: "char *", default: "other")
#define OPERATORS(a, b) a + b, a - b, a * b, a / b, a % b, a & b, a | b, a ^ b, a >> 2, -a, ~a, !a, a < b, a >= b
#define BOTH_WAYS(type, x, y) do { \
    static const int64_t folded[] = {OPERATORS((type)(x), (type)(y))}; \
    volatile type a = (type)(x), b = (type)(y); \
    int64_t computed[] = {OPERATORS(a, b)}; \
    printf("%s:", #type); \
    for (size_t i = 0; i < sizeof folded / sizeof *folded; i++) \
      printf(folded[i] == computed[i] ? " %" PRId64 : " DIFFERS %" PRId64, computed[i]); \
    puts(""); \
  } while (0)

static int calls;
static int count(int value) { return calls++, value; }

int main(void) {
  BOTH_WAYS(signed char, -100, 7);
  BOTH_WAYS(unsigned char, 200, 77);
  BOTH_WAYS(short, -30000, 123);
  BOTH_WAYS(int, -1000003, 97);
  BOTH_WAYS(unsigned, 4000000000u, 97);
  BOTH_WAYS(long long, -12345678901234, 1009);
  BOTH_WAYS(unsigned long long, -5, 1009);
  printf("%s, %s, %s, %s, %s, %s\n", KIND('a'), KIND((char)1 + 1u), KIND(1u + 1LL), KIND(1.f * 2), KIND("text"), KIND(0xffffffff));

  unsigned char small = 250;
  small += 10, small <<= 6, small -= 1.5;
  bool flag = 0.25;
  flag++;
  printf("%d %d %d %d\n", small, flag, -1 < 1u, (bool)256);

  volatile double big = 3e9, negative = -2.75, nan = NAN;
  volatile uint64_t huge = UINT64_MAX;
  printf("%u %d %" PRIu64 " %.1f %.1f\n", (unsigned)big, (int)negative, (uint64_t)(big * 5e9), (double)huge, (float)huge);
  printf("%d %d %d %d %d %d\n", nan == nan, nan != nan, !nan, nan < 1, !!isnan(nan), !!signbit(-0.0));
  printf("%g %g %g %g %a %d\n", sqrt(big), floor(negative), fabsf(negative), pow(2, 10), DBL_EPSILON, abs((int)negative));
  printf("%d %d %d %d %d\n", 0b101, 017, '\377', '\x41', div(7, -2).rem);

  int chosen = (count(0) && count(1)) || count(2) ? count(3) ?: 9 : count(4);
  printf("%d after %d calls\n", chosen, calls);

  int sum;
  long long product;
  printf("%d %d", __builtin_add_overflow(INT_MAX, calls, &sum), __builtin_mul_overflow(INT_MAX, calls, &product));
  printf(" %d %lld\n", sum, product);
  printf("%d %d %d %x\n", __builtin_clz(calls), __builtin_ctzll(huge << 40), __builtin_popcount(small), __builtin_bswap32(calls));
  unsigned __int128 wide = (unsigned __int128)huge * huge / 7;
  printf("%" PRIx64 " %" PRIx64 "\n", (uint64_t)(wide >> 64), (uint64_t)wide);
}
