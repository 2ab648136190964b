#ifndef _STDDEF_H
#define _STDDEF_H
typedef unsigned long size_t;
#define NULL ((void *)0)
typedef long ptrdiff_t;
typedef int wchar_t;
typedef __int128 max_align_t;
#define offsetof(type, member) __builtin_offsetof(type, member)
#endif
