// Attributes that change what a program does, empty assembly, and atomics.
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>

__attribute__((constructor)) static void second(void) { puts("second"); }
__attribute__((constructor(200))) static void first(void) { puts("first"); }
__attribute__((destructor(200))) static void last(void) { puts("last"); }
__attribute__((destructor)) static void ending(void) { puts("ending"); }

int twice(int n) { return 2 * n; }
int doubled(int) __attribute__((alias("twice")));
int fallback(int) __attribute__((weak, alias("twice")));
__attribute__((weak)) int level = 3;
extern int height __attribute__((alias("level")));
typedef unsigned Byte __attribute__((mode(QI)));

static void done(int *n) { printf("~%d ", *n), *n = -1; }
#define SCOPED __attribute__((cleanup(done))) int

static int scopes(void) {
  SCOPED outer = 1;
  for (SCOPED i = 0; i < 4; i++) {
    SCOPED inner = 10 + i;
    switch (i) {
    case 0: continue;
    case 1: { SCOPED deep = 20; break; }
    }
    if (i == 2) break;
  }
  int rounds = 0;
again:;
  SCOPED repeated = 30 + rounds;
  if (!rounds++) goto again;
  { SCOPED skipped = 40; goto out; }
out:
  return outer + ({ SCOPED value = 50; value; });
}

static void atomics(void) {
  atomic_int count = INT_MAX;
  int expected = 0, cells[3], plain = 6;
  _Atomic(int *) cursor = cells;
  atomic_flag flag = ATOMIC_FLAG_INIT;
  printf("%d ", atomic_fetch_add(&count, 1));
  printf("%d ", atomic_exchange(&count, 5));
  for (int i = 0; i < 2; i++) printf("%d ", atomic_compare_exchange_strong(&count, &expected, 9));
  for (int i = 0; i < 2; i++) printf("%d ", atomic_flag_test_and_set(&flag));
  atomic_fetch_add(&cursor, 2);
  atomic_thread_fence(memory_order_seq_cst);
  printf("%d %d %d ", expected, atomic_load(&count), (int)(atomic_load(&cursor) - cells));
  printf("%d ", __sync_val_compare_and_swap(&plain, 6, 7));
  printf("%d\n", __atomic_xor_fetch(&plain, 2, __ATOMIC_RELAXED));
}

int main(void) {
  int copy;
  __asm__ volatile("" : [out] "=r"(copy) : "0"(level + 1) : "memory");
  printf("%d %d %d %d %d\n", doubled(2), fallback(3), height, (Byte)300, copy);
  printf("= %d\n", scopes());
  atomics();
}
