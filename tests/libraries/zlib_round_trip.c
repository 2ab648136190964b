// Compresses text and noise at each level, in memory and through a file, and expands them again.
#include "zlib.h"
#include <stdio.h>
#include <string.h>

enum { SIZE = 200000 };
static unsigned char original[SIZE], packed[2 * SIZE], again[SIZE];

int main(void) {
  static const char *words[] = {"terrace ", "compiles ", "zlib ", "in ", "a ", "page.\n"};
  unsigned state = 1;
  for (int at = 0; at < SIZE - 16;) {
    state = state * 1664525 + 1013904223;
    if (at % 50000 < 5000) original[at++] = state >> 24;
    else at += sprintf((char *)original + at, "%s", words[(state >> 20) % 6]);
  }
  for (int level = 0; level <= 9; level += 3) {
    uLongf packed_size = sizeof packed, size = SIZE;
    int status = compress2(packed, &packed_size, original, SIZE, level);
    memset(again, 0, SIZE);
    status |= uncompress(again, &size, packed, packed_size);
    printf("level %d: status %d, %lu bytes, crc %08lx, adler %08lx, same %d\n", level, status, packed_size,
           crc32(0, packed, packed_size), adler32(1, again, size), !memcmp(original, again, SIZE));
    packed[packed_size / 2] ^= 1;
    printf("damaged: %s\n", zError(uncompress(again, &size, packed, packed_size)));
  }
  char line[64];
  gzFile file = gzopen("text.gz", "wb");
  gzprintf(file, "%d bytes follow\n", SIZE);
  gzwrite(file, original, SIZE);
  gzclose(file);
  file = gzopen("text.gz", "rb");
  fputs(gzgets(file, line, sizeof line), stdout);
  int size = gzread(file, again, SIZE);
  printf("%d read, same %d\n", size, !memcmp(original, again, SIZE));
  return gzclose(file);
}
