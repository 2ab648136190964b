// Layout, bit-fields, and structures passed and returned in each way that the ABIs have.
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

struct Bits { char tag; unsigned a : 3; int b : 7; unsigned : 0; unsigned long long wide : 40; _Bool on : 1; };
struct __attribute__((packed)) Packed { char tag; int value; unsigned a : 5; long long b : 62; };
#pragma pack(push, 2)
struct Pragma { char tag; double value; };
#pragma pack(pop)
struct Aligned { char tag; _Alignas(16) short value; };

typedef struct { char a, b, c; } Bytes;
typedef struct { float a, b, c; } Floats;
typedef struct { double a; int b; char c; } Mixed;
typedef struct { double a, b, c, d; } Doubles;
typedef struct { long long a, b; short c; int rest[20]; } Large;

#define ROUND_TRIP(T) \
  static T bump##T(T v) { v.a++, v.b++, v.c++; return v; } \
  static T crowded##T(int i, T p, T q, T r, double d, T s, T t, T u, T v, int j) { \
    return (T){p.a + q.a + i, r.b + s.b + d, t.c + u.c + v.c + j}; \
  } \
  static T last##T(int count, ...) { \
    va_list list; \
    va_start(list, count); \
    T v = {0}; \
    while (count--) v = va_arg(list, T); \
    va_end(list); \
    return v; \
  } \
  static void try##T(void) { \
    T (*volatile bump)(T) = bump##T; \
    T v = {1, 2, 3}, w = bump(bump##T(v)), x = crowded##T(1, v, w, v, 2, w, v, w, v, 3); \
    printf("%d %d %d %d %d %d\n", (int)v.a, (int)w.c, (int)x.a, (int)x.b, (int)x.c, (int)last##T(2, v, v.a ? x : w).c); \
  }
ROUND_TRIP(Bytes) ROUND_TRIP(Floats) ROUND_TRIP(Mixed) ROUND_TRIP(Doubles) ROUND_TRIP(Large)

int main(void) {
  printf("%zu %zu %zu %zu %zu\n", sizeof(struct Bits), sizeof(struct Packed), sizeof(struct Pragma),
         offsetof(struct Aligned, value), _Alignof(struct Aligned));
  struct Bits bits = {'t'};
  volatile int nine = 9;
  int stored = bits.a = nine;
  bits.b = 63, bits.b++, bits.wide = -1, bits.on = nine - 1;
  printf("%c %d %d %d %llx %d\n", bits.tag, stored, bits.a - 2 < 0, bits.b, (unsigned long long)bits.wide, bits.on);
  struct Packed packed[2] = {{1, 2, 3, -4}, {5}};
  packed->a += 30, packed->b *= 1LL << 50;
  printf("%d %d %lld %d\n", packed->value, packed->a, (long long)packed->b, packed[1].tag);
  union { float real; unsigned pattern; } pun = {1.5f};
  printf("%x\n", pun.pattern);
  tryBytes(), tryFloats(), tryMixed(), tryDoubles(), tryLarge();
}
