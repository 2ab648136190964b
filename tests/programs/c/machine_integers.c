// Every integer op at every width on awkward values, and switches that need tables, searches and both.
#include <stdio.h>

typedef __int128 Wide;
typedef unsigned __int128 UnsignedWide;
static unsigned long long hash;

static void absorb(UnsignedWide value) { hash = (hash * 1000003 + (unsigned long long)value) * 31 + (unsigned long long)(value >> 64); }

static volatile unsigned long long halves[] = {0, 1, 5, 127, 128, 255, 0x7fff, 0x8001, 0x80000000, 0x123456789abcdef, 1ULL << 63, -7ULL, -1ULL};
enum { COUNT = sizeof halves / sizeof *halves };

#define EXERCISE(Type, Unsigned) \
    for (int i = 0; i < COUNT; i++) \
        for (int j = 0; j < COUNT; j++) { \
            Type a = (UnsignedWide)halves[(i + j) % COUNT] << 64 | halves[i], b = (UnsignedWide)halves[i * j % COUNT] << 64 | halves[j]; \
            int shift = (i * 11 + j) % (8 * sizeof a); \
            Type results[] = {(Unsigned)a + b, (Unsigned)a - b, 1u * (Unsigned)a * (Unsigned)b, a & b, a | ~b, a ^ b, 1u * (Unsigned)a << shift, \
                              a >> shift, a < b, a <= b, a == b, a > b ? a : b, b && b != (Type)-1 ? a / b : 0, \
                              b && b != (Type)-1 ? a % b : 0, (Type)((double)a / 3), (Type)((float)(a >> 1) / 4)}; \
            for (int k = 0; k < 16; k++) absorb(results[k]); \
        } \
    printf("%s %llu\n", #Type, hash);

static int classify(long long value) {
    switch (value) {
    case -9223372036854775807LL - 1: return 1;
    case -7: case -6: case -4: case -3: return 2;
    case 0: case 1: return 3;
    case 2: case 3: case 5: return 4;
    case 126: case 127: case 128: case 130: return 5;
    case 0x80000000: return 6;
    case 0x123456789abcdef: return 7;
    default: return 0;
    }
}

int main(void) {
    EXERCISE(signed char, unsigned char)
    EXERCISE(unsigned char, unsigned char)
    EXERCISE(short, unsigned short)
    EXERCISE(unsigned short, unsigned short)
    EXERCISE(int, unsigned)
    EXERCISE(unsigned, unsigned)
    EXERCISE(long long, unsigned long long)
    EXERCISE(unsigned long long, unsigned long long)
    EXERCISE(Wide, UnsignedWide)
    EXERCISE(UnsignedWide, UnsignedWide)
    for (int i = 0; i < COUNT; i++) printf("%d%d%d ", classify(halves[i]), classify(halves[i] + 1), classify(halves[i] + (1ULL << 32)));
    printf("%llx %x %x\n", (unsigned long long)__builtin_bswap64(halves[9]), __builtin_bswap32(halves[9]), __builtin_bswap16(halves[9]));
}
