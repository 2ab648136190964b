// Eight queens, by backtracking with bit masks
#include <stdio.h>

enum { SIZE = 8, FULL = (1 << SIZE) - 1 };

static unsigned rows[SIZE];
static int solutions;

static void show(void) {
  for (int row = 0; row < SIZE; row++) {
    for (int column = 0; column < SIZE; column++) printf(" %c", rows[row] >> column & 1 ? 'Q' : '.');
    putchar('\n');
  }
}

static void place(int row, unsigned columns, unsigned left, unsigned right) {
  if (row == SIZE) {
    if (solutions++ == 0) show();
    return;
  }
  for (unsigned safe = FULL & ~(columns | left | right); safe; safe &= safe - 1) {
    unsigned queen = rows[row] = safe & -safe;
    place(row + 1, columns | queen, (left | queen) << 1, (right | queen) >> 1);
  }
}

int main(void) {
  place(0, 0, 0, 0);
  printf("%d solutions\n", solutions);
}
