#ifndef _STDLIB_H
#define _STDLIB_H
typedef unsigned long size_t;
#define NULL ((void *)0)
typedef int wchar_t;
typedef struct { int quot, rem; } div_t;
typedef struct { long quot, rem; } ldiv_t;
typedef struct { long long quot, rem; } lldiv_t;
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX 2147483647
#define MB_CUR_MAX 4UL
#define alloca(size) __builtin_alloca(size)
void *malloc(size_t);
void *calloc(size_t, size_t);
void *realloc(void *, size_t);
void *aligned_alloc(size_t, size_t);
int posix_memalign(void **, size_t, size_t);
void free(void *);
_Noreturn void exit(int);
_Noreturn void _Exit(int);
_Noreturn void abort(void);
int atexit(void (*)(void));
_Noreturn void quick_exit(int);
int at_quick_exit(void (*)(void));
int mkstemp(char *);
int rand_r(unsigned *);
int setenv(const char *, const char *, int);
int unsetenv(const char *);
char *getenv(const char *);
int system(const char *);
int atoi(const char *);
long atol(const char *);
long long atoll(const char *);
double atof(const char *);
long strtol(const char *, char **, int);
long long strtoll(const char *, char **, int);
unsigned long strtoul(const char *, char **, int);
unsigned long long strtoull(const char *, char **, int);
float strtof(const char *, char **);
double strtod(const char *, char **);
long double strtold(const char *, char **);
int abs(int);
long labs(long);
long long llabs(long long);
int rand(void);
void srand(unsigned);
long random(void);
void srandom(unsigned);
unsigned arc4random(void);
unsigned arc4random_uniform(unsigned);
void srand48(long);
double drand48(void);
long lrand48(void);
long mrand48(void);
unsigned short *seed48(unsigned short *);
double erand48(unsigned short *);
long nrand48(unsigned short *);
long jrand48(unsigned short *);
int mblen(const char *, size_t);
int mbtowc(wchar_t *, const char *, size_t);
int wctomb(char *, wchar_t);
size_t mbstowcs(wchar_t *, const char *, size_t);
size_t wcstombs(char *, const wchar_t *, size_t);
void qsort(void *, size_t, size_t, int (*)(const void *, const void *));
void *bsearch(const void *, const void *, size_t, size_t, int (*)(const void *, const void *));
static inline div_t div(int __n, int __d) { return (div_t){__n / __d, __n % __d}; }
static inline ldiv_t ldiv(long __n, long __d) { return (ldiv_t){__n / __d, __n % __d}; }
static inline lldiv_t lldiv(long long __n, long long __d) { return (lldiv_t){__n / __d, __n % __d}; }
#endif
