// Structures whose fields share a register keep their values, whether or not a call is inlined.
#include <stdio.h>

typedef struct { float x, y, z; } Vector;
typedef struct { signed char r, g, b; } Colour;
typedef struct { char tag; int count; short low, high; float weight; } Mixed;
typedef union { struct { short low, high; } halves; int whole; } Word;
typedef struct __attribute__((packed)) { char tag; int count; short low; int rest; } Packed;

#define FUNCTIONS(kind, suffix)                                                                                       \
  kind Vector turn##suffix(Vector a, Vector b) { return (Vector){a.y - b.z, 2, a.x * b.y}; }                          \
  kind Colour dim##suffix(Colour c) { return (Colour){-c.b, c.r / 2, -1}; }                                           \
  kind Mixed swap##suffix(Mixed m) { return (Mixed){m.tag + 1, -m.count, m.high, m.low, m.weight / 2}; }              \
  kind Word flip##suffix(Word w) { return (Word){{w.halves.high, w.whole >> 4}}; }                                    \
  kind Packed shift##suffix(Packed p) { return (Packed){p.low, p.rest, p.tag, p.count}; }                             \
  void check##suffix(int rounds) {                                                                                    \
    Vector v = {1.5f, -2, 0};                                                                                         \
    Colour c = {-100, 3, 77};                                                                                         \
    Mixed m = {'a', -70000, -3, 300, -5};                                                                             \
    Word w = {.whole = -123456789};                                                                                   \
    Packed p = {9, -1000000, -7, 2000000};                                                                            \
    for (int i = 0; i < rounds; i++) {                                                                                \
      v = turn##suffix(v, (Vector){0, -0.5f, i}), c = dim##suffix(c), m = swap##suffix(m);                            \
      w = flip##suffix(w), p = shift##suffix(p);                                                                      \
      printf("%g %g %g, %d %d %d, %c %d %d %d %g, ", v.x, v.y, v.z, c.r, c.g, c.b, m.tag, m.count, m.low, m.high, m.weight); \
      printf("%d, %d %d %d %d\n", w.whole, p.tag, p.count, p.low, p.rest);                                            \
    }                                                                                                                 \
  }

FUNCTIONS(static, _inlined)
FUNCTIONS(__attribute__((noinline)), _called)

int main(void) {
  check_inlined(3);
  check_called(3);
}
