#ifndef _WCHAR_H
#define _WCHAR_H
typedef unsigned long size_t;
#define NULL ((void *)0)
typedef int wchar_t;
typedef unsigned wint_t;
typedef struct __file FILE;
typedef struct { unsigned __bytes, __length; } mbstate_t;
#define WEOF 0xffffffffU
#ifndef WCHAR_MAX
#define WCHAR_MIN (-2147483647 - 1)
#define WCHAR_MAX 2147483647
#endif
#define putwc fputwc
#define getwc fgetwc
#define wcscoll wcscmp
size_t wcslen(const wchar_t *);
size_t wcsnlen(const wchar_t *, size_t);
wchar_t *wcscpy(wchar_t *, const wchar_t *);
wchar_t *wcsncpy(wchar_t *, const wchar_t *, size_t);
wchar_t *wcscat(wchar_t *, const wchar_t *);
wchar_t *wcsncat(wchar_t *, const wchar_t *, size_t);
wchar_t *wcsdup(const wchar_t *);
int wcscmp(const wchar_t *, const wchar_t *);
int wcsncmp(const wchar_t *, const wchar_t *, size_t);
wchar_t *wcschr(const wchar_t *, wchar_t);
wchar_t *wcsrchr(const wchar_t *, wchar_t);
wchar_t *wcsstr(const wchar_t *, const wchar_t *);
size_t wcsspn(const wchar_t *, const wchar_t *);
size_t wcscspn(const wchar_t *, const wchar_t *);
wchar_t *wcstok(wchar_t *, const wchar_t *, wchar_t **);
wchar_t *wmemcpy(wchar_t *, const wchar_t *, size_t);
wchar_t *wmemmove(wchar_t *, const wchar_t *, size_t);
wchar_t *wmemset(wchar_t *, wchar_t, size_t);
wchar_t *wmemchr(const wchar_t *, wchar_t, size_t);
int wmemcmp(const wchar_t *, const wchar_t *, size_t);
size_t mbrtowc(wchar_t *, const char *, size_t, mbstate_t *);
size_t wcrtomb(char *, wchar_t, mbstate_t *);
size_t mbsrtowcs(wchar_t *, const char **, size_t, mbstate_t *);
size_t wcsrtombs(char *, const wchar_t **, size_t, mbstate_t *);
wchar_t *wcspbrk(const wchar_t *, const wchar_t *);
long wcstol(const wchar_t *, wchar_t **, int);
long long wcstoll(const wchar_t *, wchar_t **, int);
unsigned long wcstoul(const wchar_t *, wchar_t **, int);
unsigned long long wcstoull(const wchar_t *, wchar_t **, int);
float wcstof(const wchar_t *, wchar_t **);
double wcstod(const wchar_t *, wchar_t **);
long double wcstold(const wchar_t *, wchar_t **);
int wprintf(const wchar_t *, ...);
int fwprintf(FILE *, const wchar_t *, ...);
int swprintf(wchar_t *, size_t, const wchar_t *, ...);
int vwprintf(const wchar_t *, __builtin_va_list);
int vfwprintf(FILE *, const wchar_t *, __builtin_va_list);
int vswprintf(wchar_t *, size_t, const wchar_t *, __builtin_va_list);
wint_t putwchar(wchar_t);
wint_t fputwc(wchar_t, FILE *);
int fputws(const wchar_t *, FILE *);
wint_t getwchar(void);
wint_t fgetwc(FILE *);
wchar_t *fgetws(wchar_t *, int, FILE *);
static inline size_t mbrlen(const char *__s, size_t __n, mbstate_t *__p) { return mbrtowc(0, __s, __n, __p); }
static inline int mbsinit(const mbstate_t *__p) { return !__p || !__p->__length; }
static inline wint_t btowc(int __c) { return (unsigned)__c < 128 ? __c : WEOF; }
static inline int wctob(wint_t __c) { return __c < 128 ? (int)__c : -1; }
#endif
