#ifndef _UCHAR_H
#define _UCHAR_H
#include <wchar.h>
typedef unsigned short char16_t;
typedef unsigned char32_t;
#define mbrtoc32(result, text, size, state) mbrtowc((wchar_t *)(result), text, size, state)
#define c32rtomb wcrtomb
#endif
