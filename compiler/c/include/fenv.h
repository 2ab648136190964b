#ifndef _FENV_H
#define _FENV_H
// C lets a library name only the rounding modes and exceptions that it supports. Wasm has one mode and no flags, and
// a program prints the same digits on every target, so that is all that any target offers.
typedef int fenv_t, fexcept_t;
#define FE_TONEAREST 0
#define FE_ALL_EXCEPT 0
#define FE_DFL_ENV ((const fenv_t *)-1)
static inline int fegetround(void) { return FE_TONEAREST; }
static inline int fesetround(int __mode) { return __mode != FE_TONEAREST; }
static inline int fetestexcept(int __flags) { return 0; }
static inline int feclearexcept(int __flags) { return __flags != 0; }
static inline int feraiseexcept(int __flags) { return __flags != 0; }
static inline int fegetexceptflag(fexcept_t *__saved, int __flags) { return *__saved = 0, __flags != 0; }
static inline int fesetexceptflag(const fexcept_t *__saved, int __flags) { return __flags != 0; }
static inline int fegetenv(fenv_t *__saved) { return *__saved = 0; }
static inline int feholdexcept(fenv_t *__saved) { return *__saved = 0; }
static inline int fesetenv(const fenv_t *__saved) { return 0; }
static inline int feupdateenv(const fenv_t *__saved) { return 0; }
#endif
