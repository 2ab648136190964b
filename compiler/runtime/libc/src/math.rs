//! `<math.h>`: the `libm` crate, and our own exponentials and large angles, under C's names. `long double` is `double`.

use core::ffi::{c_char, c_int, c_long};

mod functions {
    pub use crate::exponential::{exp, expf, log, log2, log2f, log10, log10f, logf, pow, powf};
    pub use crate::trigonometry::{cos, cosf, sin, sincos, sinf};
    pub use libm::*;
}

/// Exports `NAME`, `NAMEl` and `NAMEf`. In the signature and the body, `Real` is the floating-point type, and `f` is
/// the function of that precision.
macro_rules! export {
    ($($name:ident = $double:ident / $single:ident),+; $parameters:tt -> $result:ty, |$f:ident| $body:expr) => {
        $(
            export!(@one $name, "", f64, $double, $parameters, $result, $f, $body);
            export!(@one $name, "l", f64, $double, $parameters, $result, $f, $body);
            export!(@one $name, "f", f32, $single, $parameters, $result, $f, $body);
        )+
    };
    ($($name:ident / $single:ident),+; $($rest:tt)+) => {
        export!($($name = $name / $single),+; $($rest)+);
    };
    (@one $name:ident, $suffix:literal, $real:ty, $function:ident, $parameters:tt, $result:ty, $f:ident, $body:expr) => {
        const _: () = {
            type Real = $real;
            #[unsafe(export_name = concat!(stringify!($name), $suffix))]
            unsafe extern "C" fn exported $parameters -> $result {
                let $f = functions::$function;
                $body
            }
        };
    };
}

export! {
    acos / acosf, acosh / acoshf, asin / asinf, asinh / asinhf, atan / atanf, atanh / atanhf, cbrt / cbrtf,
    ceil / ceilf, cos / cosf, cosh / coshf, erf / erff, erfc / erfcf, exp / expf, exp10 / exp10f, exp2 / exp2f,
    expm1 / expm1f, fabs / fabsf, floor / floorf, j0 / j0f, j1 / j1f, lgamma / lgammaf, log / logf, log10 / log10f,
    log1p / log1pf, log2 / log2f, rint / rintf, round / roundf, roundeven / roundevenf, sin / sinf, sinh / sinhf,
    sqrt / sqrtf, tan / tanf, tanh / tanhf, tgamma / tgammaf, trunc / truncf, y0 / y0f, y1 / y1f;
    (x: Real) -> Real, |f| f(x)
}
export! {
    atan2 / atan2f, copysign / copysignf, fdim / fdimf, fmax / fmaxf, fmin / fminf, fmod / fmodf, hypot / hypotf,
    nextafter / nextafterf, pow / powf, remainder / remainderf;
    (x: Real, y: Real) -> Real, |f| f(x, y)
}
export!(fma / fmaf; (x: Real, y: Real, z: Real) -> Real, |f| f(x, y, z));
export!(jn / jnf, yn / ynf; (order: c_int, x: Real) -> Real, |f| f(order, x));
export!(ldexp / ldexpf, scalbn / scalbnf; (x: Real, exponent: c_int) -> Real, |f| f(x, exponent));
export!(ilogb / ilogbf; (x: Real) -> c_int, |f| f(x));
export!(nearbyint = rint / rintf; (x: Real) -> Real, |f| f(x));
export!(lrint = rint / rintf, lround = round / roundf; (x: Real) -> c_long, |f| f(x) as c_long);
export!(llrint = rint / rintf, llround = round / roundf; (x: Real) -> i64, |f| f(x) as i64);
export!(frexp / frexpf; (x: Real, exponent: *mut c_int) -> Real, |f| store_second(f(x), exponent));
export!(modf / modff; (x: Real, whole: *mut Real) -> Real, |f| store_second(f(x), whole));
export!(remquo / remquof; (x: Real, y: Real, quotient: *mut c_int) -> Real, |f| store_second(f(x, y), quotient));
export!(sincos / sincosf; (x: Real, sine: *mut Real, cosine: *mut Real) -> (), |f| (*sine, *cosine) = f(x));
export!(nan = fabs / fabsf; (_payload: *const c_char) -> Real, |f| f(Real::NAN));
export! {
    scalbln = scalbn / scalbnf;
    (x: Real, exponent: isize) -> Real, |f| f(x, exponent.clamp(-(1 << 20), 1 << 20) as c_int)
}
export! {
    logb = ilogb / ilogbf;
    (x: Real) -> Real, |f| if x == 0.0 { Real::NEG_INFINITY } else if x.is_finite() { f(x) as Real } else { x * x }
}

export! {
    nexttoward = nextafter / nextafterf;
    (x: Real, y: f64) -> Real, |f| match y.partial_cmp(&widened(x)) {
        Some(order) if order.is_ne() => f(x, Real::INFINITY * order as i8 as Real),
        _ => f(x, y as Real),
    }
}

fn widened(x: impl Into<f64>) -> f64 {
    x.into()
}

unsafe fn store_second<A, B>((first, second): (A, B), place: *mut B) -> A {
    place.write(second);
    first
}
