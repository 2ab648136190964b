// A heap that never reuses a block, and spoils each as it is freed. It reports what `run` leaves allocated.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Alignas(16) char heap[1 << 20];
static size_t used;
static int live;

void *malloc(size_t size) {
  size_t *block = (size_t *)(heap + used);
  used += 16 + (size + 15) / 16 * 16;
  block[0] = size;
  live++;
  return (char *)block + 16;
}

void free(void *pointer) {
  if (!pointer) return;
  size_t *block = (size_t *)((char *)pointer - 16);
  if (block[1]++) abort();
  memset(pointer, 0x55, block[0]);
  live--;
}

void run(void);

int main(void) {
  printf("start\n");
  int before = live;
  run();
  printf("%d blocks left\n", live - before);
  return 0;
}
