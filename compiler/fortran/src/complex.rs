//! Complex arithmetic on pairs of `f64`, for constant folding and for the run-time library.
//!
//! This file needs only `libm` and `abi`, so that the `no_std` library can include it by path.

use super::abi::ComplexFunction;
use libm::{atan2, copysign, cos, cosh, exp, fabs, hypot, log, log1p, sin, sinh, sqrt};

pub type Complex = (f64, f64);

pub fn multiply((a, b): Complex, (c, d): Complex) -> Complex {
    (a * c - b * d, a * d + b * c)
}

/// Smith's method, which does not overflow on large parts.
pub fn divide((a, b): Complex, (c, d): Complex) -> Complex {
    if fabs(c) < fabs(d) {
        let ratio = c / d;
        let scale = c * ratio + d;
        ((a * ratio + b) / scale, (b * ratio - a) / scale)
    } else {
        let ratio = d / c;
        let scale = d * ratio + c;
        ((b * ratio + a) / scale, (b - a * ratio) / scale)
    }
}

/// Whole exponents use repeated squaring.
pub fn power(mut base: Complex, exponent: Complex) -> Complex {
    let whole = exponent.0 as i32;
    if exponent != (f64::from(whole), 0.0) {
        let logarithm = apply(ComplexFunction::Log, base);
        return if base == (0.0, 0.0) { base } else { apply(ComplexFunction::Exp, multiply(exponent, logarithm)) };
    }
    let (mut result, mut bits) = ((1.0, 0.0), whole.unsigned_abs());
    while bits != 0 {
        if bits & 1 == 1 {
            result = multiply(result, base);
        }
        (base, bits) = (multiply(base, base), bits >> 1);
    }
    if whole < 0 { divide((1.0, 0.0), result) } else { result }
}

/// The inverse functions follow Kahan's formulas, which keep the sign of zero on branch cuts.
pub fn apply(function: ComplexFunction, (x, y): Complex) -> Complex {
    use ComplexFunction::*;
    // f(z) = -i g(iz) relates each circular function to its hyperbolic twin, and the reverse.
    let rotated = |twin| {
        let (re, im) = apply(twin, (-y, x));
        (im, -re)
    };
    match function {
        Sqrt if (x, y) == (0.0, 0.0) => (0.0, y),
        Sqrt => {
            let larger = sqrt(0.5 * fabs(x) + 0.5 * hypot(x, y));
            let smaller = 0.5 * y / larger;
            if x >= 0.0 { (larger, smaller) } else { (fabs(smaller), copysign(larger, y)) }
        }
        Exp if y == 0.0 => (exp(x), y),
        Exp => (exp(x) * cos(y), exp(x) * sin(y)),
        Log => (log(hypot(x, y)), atan2(y, x)),
        Sinh => (sinh(x) * cos(y), cosh(x) * sin(y)),
        Cosh => (cosh(x) * cos(y), sinh(x) * sin(y)),
        Tanh if fabs(x) > 22.0 => (copysign(1.0, x), 4.0 * sin(y) * cos(y) * exp(-2.0 * fabs(x))),
        Tanh => {
            let scale = sinh(x) * sinh(x) + cos(y) * cos(y);
            (sinh(x) * cosh(x) / scale, sin(y) * cos(y) / scale)
        }
        Asin | Acos => {
            let (a, b) = (apply(Sqrt, (1.0 - x, -y)), apply(Sqrt, (1.0 + x, y)));
            let im = libm::asinh(a.0 * b.1 - a.1 * b.0);
            if function == Asin { (atan2(x, a.0 * b.0 - a.1 * b.1), im) } else { (2.0 * atan2(a.0, b.0), -im) }
        }
        Acosh => {
            let (a, b) = (apply(Sqrt, (x - 1.0, y)), apply(Sqrt, (x + 1.0, y)));
            (libm::asinh(a.0 * b.0 + a.1 * b.1), 2.0 * atan2(a.1, b.0))
        }
        Atanh => {
            let re = 0.25 * log1p(4.0 * fabs(x) / ((1.0 - fabs(x)) * (1.0 - fabs(x)) + y * y));
            (copysign(re, x), 0.5 * atan2(2.0 * y, (1.0 - x) * (1.0 + x) - y * y))
        }
        Cos => apply(Cosh, (-y, x)),
        Sin => rotated(Sinh),
        Tan => rotated(Tanh),
        Asinh => rotated(Asin),
        Atan => rotated(Atanh),
    }
}
