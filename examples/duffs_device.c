// Duff's device: a loop with four ways in, which Wasm must restructure
#include <stdio.h>

void copy(char *to, const char *from, int count) {
  int rounds = (count + 3) / 4;
  switch (count % 4) {
  case 0: do { *to++ = *from++;
  case 3:      *to++ = *from++;
  case 2:      *to++ = *from++;
  case 1:      *to++ = *from++;
          } while (--rounds > 0);
  }
}

int main(void) {
  for (int count = 1; count <= 11; count += 5) {
    char text[] = "...........";
    copy(text, "irreducible", count);
    puts(text);
  }
}
