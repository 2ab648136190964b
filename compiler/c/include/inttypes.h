#ifndef _INTTYPES_H
#define _INTTYPES_H
#include <stdint.h>
#ifdef __LP64__
#define __PRI64 "l"
#else
#define __PRI64 "ll"
#endif
#define PRId8 "d"
#define PRIdLEAST8 PRId8
#define PRIdFAST8 PRId8
#define PRId16 "d"
#define PRIdLEAST16 PRId16
#define PRIdFAST16 PRId16
#define PRId32 "d"
#define PRIdLEAST32 PRId32
#define PRIdFAST32 PRId32
#define PRId64 __PRI64 "d"
#define PRIdLEAST64 PRId64
#define PRIdFAST64 PRId64
#define PRIdMAX __PRI64 "d"
#define PRIdPTR "ld"
#define PRIi8 "i"
#define PRIi16 "i"
#define PRIi32 "i"
#define PRIi64 __PRI64 "i"
#define PRIiMAX __PRI64 "i"
#define PRIiPTR "li"
#define PRIo8 "o"
#define PRIo16 "o"
#define PRIo32 "o"
#define PRIo64 __PRI64 "o"
#define PRIoMAX __PRI64 "o"
#define PRIoPTR "lo"
#define PRIu8 "u"
#define PRIuLEAST8 PRIu8
#define PRIuFAST8 PRIu8
#define PRIu16 "u"
#define PRIuLEAST16 PRIu16
#define PRIuFAST16 PRIu16
#define PRIu32 "u"
#define PRIuLEAST32 PRIu32
#define PRIuFAST32 PRIu32
#define PRIu64 __PRI64 "u"
#define PRIuLEAST64 PRIu64
#define PRIuFAST64 PRIu64
#define PRIuMAX __PRI64 "u"
#define PRIuPTR "lu"
#define PRIx8 "x"
#define PRIxLEAST8 PRIx8
#define PRIxFAST8 PRIx8
#define PRIx16 "x"
#define PRIxLEAST16 PRIx16
#define PRIxFAST16 PRIx16
#define PRIx32 "x"
#define PRIxLEAST32 PRIx32
#define PRIxFAST32 PRIx32
#define PRIx64 __PRI64 "x"
#define PRIxLEAST64 PRIx64
#define PRIxFAST64 PRIx64
#define PRIxMAX __PRI64 "x"
#define PRIxPTR "lx"
#define PRIX8 "X"
#define PRIX16 "X"
#define PRIX32 "X"
#define PRIX64 __PRI64 "X"
#define PRIXMAX __PRI64 "X"
#define PRIXPTR "lX"
#define SCNd8 "hhd"
#define SCNd16 "hd"
#define SCNd32 "d"
#define SCNd64 __PRI64 "d"
#define SCNdMAX __PRI64 "d"
#define SCNdPTR "ld"
#define SCNi8 "hhi"
#define SCNi16 "hi"
#define SCNi32 "i"
#define SCNi64 __PRI64 "i"
#define SCNiMAX __PRI64 "i"
#define SCNiPTR "li"
#define SCNu8 "hhu"
#define SCNu16 "hu"
#define SCNu32 "u"
#define SCNu64 __PRI64 "u"
#define SCNuMAX __PRI64 "u"
#define SCNuPTR "lu"
#define SCNx8 "hhx"
#define SCNx16 "hx"
#define SCNx32 "x"
#define SCNx64 __PRI64 "x"
#define SCNxMAX __PRI64 "x"
#define SCNxPTR "lx"
#define imaxabs(value) ((intmax_t)__builtin_llabs(value))
#define strtoimax(text, end, base) ((intmax_t)__builtin_strtoll(text, end, base))
#define strtoumax(text, end, base) ((uintmax_t)__builtin_strtoull(text, end, base))
#endif
