// The conversions of scanf, and what it returns when input runs out or does not match.
#include <stdio.h>

int main(void) {
  int a = 0, b = 0, c = 0, used = 0;
  char word[8], rest[16], letter;
  signed char tiny[2] = {0, 9};
  long long big;
  float single;
  double real, special;
  int count = sscanf(" -12 0x1f 017,abcdefg hi", "%d %i %i,%5s%c%*s%n", &a, &b, &c, word, &letter, &used);
  printf("%d: %d %d %d %s %c %d\n", count, a, b, c, word, letter, used);
  count = sscanf("-3 9000000000 1.5e2 .25% -INF", "%hhd %lld %f %lf%% %lg", tiny, &big, &single, &real, &special);
  printf("%d: %d %d %lld %g %g %g\n", count, tiny[0], tiny[1], big, single, real, special);
  count = sscanf("a-c]9=two words\n12345", "%[]a-c-]%*d=%[^\n]%2d%x", word, rest, &a, &b);
  printf("%d: %s|%s|%d|%d\n", count, word, rest, a, b);
  printf("%d %d %d\n", sscanf("  ", "%d", &a), sscanf("x", "%d", &a), sscanf("1 x", "%d %d", &a, &b));
}
