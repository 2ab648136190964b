// Compresses generated text at two levels, and expands it again.
#include "zlib.h"
#include <stdio.h>
#include <string.h>

enum { BYTES = 6 << 20 };
static unsigned char text[BYTES + 16], packed[BYTES], unpacked[BYTES];

int main(void) {
  unsigned seed = 1;
  for (int at = 0; at < BYTES;) {
    seed = seed * 1664525 + 1013904223;
    for (unsigned word = (seed >> 20) * (seed >> 8 & 0xfff) / 4096 * 2654435761u; word; word /= 61) text[at++] = 'a' + word % 23;
    text[at++] = ' ';
  }
  for (int level = 1; level <= 6; level += 5) {
    uLongf size = BYTES, length = BYTES;
    if (compress2(packed, &size, text, BYTES, level) != Z_OK) return 1;
    for (int round = 0; round < 3; round++)
      if (uncompress(unpacked, &length, packed, size) != Z_OK || memcmp(text, unpacked, BYTES)) return 1;
    printf("%d %lu %lx\n", level, size, crc32(0, packed, size));
  }
}
