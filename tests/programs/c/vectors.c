// GNU vectors, and labels local to a block.
#include <stdio.h>

typedef int Ints __attribute__((vector_size(16)));
typedef __attribute__((vector_size(16))) float Floats;
typedef unsigned char Bytes __attribute__((vector_size(8)));

static Ints table[] = {{1, -2, 3, 4}, {5, 6}};

static void show(Ints v) { printf("%d %d %d %d\n", v[0], v[1], v[2], v[3]); }
static Floats scaled(Floats v, float by) { return v * by + 0.5f; }

#define FIND(v, wanted) \
  ({ __label__ found; int at = 0; for (; at < 4; at++) if (v[at] == wanted) goto found; found:; at; })

int main(void) {
  Ints v = table[0], *cursor = table;
  show(v * table[1] - 1), show(10 / v), show(~v << 2), show(v < table[1]);
  *cursor++ += v;
  v[1] = 9;
  show(cursor[-1]), show(-v % 3);
  Floats f = scaled((Floats){1, 2, 3, 4}, 1.5f);
  show((Ints)f), show(f > 4.0f);
  Bytes bytes = (Bytes)0x01020304050607ffLL + 1;
  printf("%llx %d %d %d\n", (long long)bytes, (int)sizeof bytes, FIND(v, 9), FIND(v, 7));
}
