#ifndef _COMPLEX_H
#define _COMPLEX_H
#define complex _Complex
#define _Complex_I 1.0fi
#define I _Complex_I
#define CMPLX(x, y) __builtin_complex((double)(x), y)
#define CMPLXF(x, y) __builtin_complex((float)(x), y)
#define CMPLXL(x, y) __builtin_complex((long double)(x), y)
// Each function is written once, for 'double'; its 'f' and 'l' forms convert.
#define __FORMS(name, kind, result) \
  static inline double kind name(double complex __z) { \
    double __x = __real__ __z, __y = __imag__ __z; \
    return result; \
  } \
  static inline float kind name##f(float complex __z) { return name(__z); } \
  static inline long double kind name##l(long double complex __z) { return name(__z); }
#define __OVER_I(z) ({ double complex __w = z; CMPLX(__imag__ __w, -__real__ __w); })
__FORMS(creal, , __x)
__FORMS(cimag, , __y)
__FORMS(cabs, , __builtin_hypot(__x, __y))
__FORMS(carg, , __builtin_atan2(__y, __x))
__FORMS(conj, complex, ~__z)
__FORMS(cproj, complex, cabs(__z) == __builtin_inf() ? CMPLX(__builtin_inf(), __builtin_copysign(0, __y)) : __z)
__FORMS(cexp, complex,
        __y ? __builtin_exp(__x) * CMPLX(__builtin_cos(__y), __builtin_sin(__y)) : CMPLX(__builtin_exp(__x), __y))
__FORMS(clog, complex, CMPLX(__builtin_log(cabs(__z)), carg(__z)))
__FORMS(csqrt, complex, ({
  double __large = __builtin_sqrt(cabs(__z) / 2 + __builtin_fabs(__x) / 2);
  double __small = __large ? __builtin_fabs(__y) / (2 * __large) : 0;
  CMPLX(__x < 0 ? __small : __large, __builtin_copysign(__x < 0 ? __large : __small, __y));
}))
__FORMS(csinh, complex, CMPLX(__builtin_sinh(__x) * __builtin_cos(__y), __builtin_cosh(__x) * __builtin_sin(__y)))
__FORMS(ccosh, complex, CMPLX(__builtin_cosh(__x) * __builtin_cos(__y), __builtin_sinh(__x) * __builtin_sin(__y)))
__FORMS(ctanh, complex, ({
  double __t = __builtin_tan(__y), __s = __builtin_sinh(__x), __b = 1 + __t * __t;
  __builtin_fabs(__x) > 300 ? CMPLX(__builtin_copysign(1, __x), 0 * __t)
                            : CMPLX(__b * __builtin_cosh(__x) * __s, __t) / (1 + __b * __s * __s);
}))
__FORMS(csin, complex, __OVER_I(csinh(CMPLX(-__y, __x))))
__FORMS(ccos, complex, ccosh(CMPLX(-__y, __x)))
__FORMS(ctan, complex, __OVER_I(ctanh(CMPLX(-__y, __x))))
// Kahan's formulas for the inverses keep the sign of zero on the branch cuts.
__FORMS(casin, complex, ({
  double complex __a = csqrt(1 - __z), __b = csqrt(1 + __z);
  CMPLX(__builtin_atan2(__x, creal(__a * __b)), __builtin_asinh(cimag(~__a * __b)));
}))
__FORMS(cacos, complex, ({
  double complex __a = csqrt(1 - __z), __b = csqrt(1 + __z);
  CMPLX(2 * __builtin_atan2(creal(__a), creal(__b)), __builtin_asinh(cimag(~__b * __a)));
}))
__FORMS(cacosh, complex, CMPLX(__builtin_fabs(cimag(cacos(__z))), __builtin_copysign(creal(cacos(__z)), __y)))
__FORMS(casinh, complex, __OVER_I(casin(CMPLX(-__y, __x))))
__FORMS(catanh, complex, CMPLX(__builtin_log1p(4 * __x / ((1 - __x) * (1 - __x) + __y * __y)) / 4,
                               __builtin_atan2(2 * __y, (1 - __x) * (1 + __x) - __y * __y) / 2))
__FORMS(catan, complex, __OVER_I(catanh(CMPLX(-__y, __x))))
static inline double complex cpow(double complex __z, double complex __p) {
  return __z ? cexp(__p * clog(__z)) : !__p;
}
static inline float complex cpowf(float complex __z, float complex __p) { return cpow(__z, __p); }
static inline long double complex cpowl(long double complex __z, long double complex __p) { return cpow(__z, __p); }
#undef __FORMS
#undef __OVER_I
#endif
