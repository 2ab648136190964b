// setjmp and longjmp: through recursion, pointers, no-return functions and the library's callbacks.
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

static jmp_buf *handler;
static _Noreturn void raise_error(int code) { longjmp(*handler, code); }
static double dive(int depth, void (*fail)(int)) { return depth ? dive(depth - 1, fail) + puts("unreachable") : (fail(7), 0); }

static int comparisons;
static int compare(const void *a, const void *b) {
  if (++comparisons == 3) raise_error(0);
  return *(const int *)a - *(const int *)b;
}

static void nest(int level) {
  jmp_buf here, *outer = handler;
  handler = &here;
  if (0 == setjmp(here)) level ? nest(level - 1) : raise_error(1);
  printf("level %d\n", level);
  handler = outer;
  if (level < 2) raise_error(2);
}

// Counts the blocks that are in use, through the allocator that local arrays come from.
static int live;
void *malloc(size_t size) {
  static _Alignas(16) char pool[1 << 16], *next = pool;
  return live++, (next += size + 15 & -16) - (size + 15 & -16);
}
void free(void *block) { live -= !!block; }

static void with_arrays(int length) {
  volatile char array[length];
  array[0] = 1;
  length > 3 ? raise_error(1) : with_arrays(length + 1);
}

int main(void) {
  jmp_buf buffer;
  volatile int tries = 0;
  handler = &buffer;
  switch (setjmp(buffer)) {
  case 0: puts("first");
  case 7: if (++tries < 3) dive(10, raise_error);
  }
  int values[] = {5, 3, 8, 1, 9, 2, 7}, code = setjmp(buffer);
  if (!code) qsort(values, 7, sizeof *values, compare);
  printf("%d tries, code %d, %d comparisons\n", tries, code, comparisons);
  int before = live;
  if (!setjmp(buffer)) with_arrays(1);
  printf("%d blocks leaked\n", live - before);
  nest(2);
}
