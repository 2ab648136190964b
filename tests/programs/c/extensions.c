// GNU C: wide bit-fields, aligned typedefs, casts to unions, old designators and builtins.
#include <stddef.h>
#include <stdio.h>

struct { unsigned long long u : 40, v : 33; long long s : 41; } wide = {0xff00000001, 1, -3};

typedef int __attribute__((aligned(32))) Spacious;
typedef long long Loose __attribute__((aligned(1)));
typedef char Buffer[3] __attribute__((aligned(64)));
struct Mixed { char tag; Loose loose; Spacious *pointer, spacious; };
union Number { int whole; double real; };
const Buffer buffer = "ab";

int main(void) {
  printf("%llx %llx %llx\n", 0ULL + (wide.u << 8), 0ULL + (wide.v - 2), 0ULL + -wide.u);
  printf("%llx %lld %d %d\n", 0ULL + (wide.u * wide.u >> 4), 0LL + wide.s * wide.v, wide.v - 2 == -1, wide.u > -1LL);
  Spacious local = 5;
  int *plain = &local;
  printf("%d %d %d %d %d\n", (int)_Alignof(Spacious), (int)offsetof(struct Mixed, loose), (int)sizeof(struct Mixed),
         (int)((size_t)plain % 32 + (size_t)buffer % 64), _Generic(local, int: *plain));
  struct Mixed mixed = {spacious: 7, tag: 1};
  printf("%g %d\n", ((union Number)2.5).real, mixed.spacious + mixed.tag);
  volatile double zero = 0;
  unsigned sum;
  printf("%d %d %d %d %d\n", __builtin_parity(7), __builtin_clrsb(-2), __builtin_clrsb(0), __builtin_clrsbll(255), __builtin_uadd_overflow(-1, 1, &sum));
  printf("%d %d %d\n", __builtin_isnan(zero / zero), !!__builtin_isinf(1 / zero), __builtin_isfinite(zero));
}
