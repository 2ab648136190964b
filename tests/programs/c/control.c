// Switches, jumps, scopes, variable-length arrays and old-style functions.
#include <stdio.h>
#include <stdlib.h>

static const char *describe(long long n) {
  switch (n) {
  default: return "other";
  case 'a' ... 'z': return "letter";
  case 1000 ... 1000000: return "large";
  case -1:
  case 1LL << 40: return "edge";
  }
}

static int unrolled(int count) {
  int steps = 0, rounds = (count + 2) / 3;
  switch (count % 3) {
  case 0: do { steps++;
  case 2:      steps++;
  case 1:      steps++;
          } while (--rounds > 0);
  }
  return steps;
}

static int interpret(const char *code) {
  static void *const operations[] = {&&stop, &&add, &&twice};
  int total = 0;
  goto *operations[*code++];
add: total += 3; goto *operations[*code++];
twice: total *= 2; goto *operations[*code++];
stop: return total;
}

static int trace(int n, int matrix[n][n]) { return n ? matrix[0][0] + matrix[n - 1][n - 1] + (int)sizeof *matrix : 0; }

double average();
double average(a, b) char a; float b; { return (a + b) / 2; }
static int counter(void) { static int count = 5; return count++; }
typedef int T;

int main(void) {
  printf("%s %s %s %s\n", describe('q'), describe(5000), describe(1LL << 40), describe(0));
  printf("%d %d %d\n", unrolled(7), unrolled(9), interpret("\1\2\1\2"));

  int n = 0;
  goto inside;
  for (; n < 20; n++) {
    if (n % 2) continue;
    switch (n) { case 4: continue; case 8: break; }
    if (n > 8) break;
  inside:
    printf("%d ", n);
  }
  puts("");

  long long total = 0;
  for (int size = 1; size < 3000; size++) {
    int matrix[size % 300 + 1][size % 300 + 1], (*row)[size % 300 + 1] = matrix;
    matrix[0][0] = 1, row[size % 300][size % 300] = size;
    if (size % 2) continue;
    total += trace(size % 300 + 1, matrix) + (&matrix[size % 300] - row);
  }
  char *first = alloca(n), *second = alloca(n);
  printf("%lld %zu %d\n", total, sizeof(char[n + 1][3]), first != second);

  { T T = 3; enum { A = 4, B } e = B; n = T + e + ({ int T = 2; T * T; }); }
  T kept = counter();
  printf("%d %d %d %g\n", n, kept, counter(), average(3, 4.5));
}
