//! The exact operations.

use super::super::decimal::{self, Rounding};
use super::Quad;
use core::cmp::Ordering;
use core::ops::{Add, Div, Mul, Neg, Sub};

const FRACTION_BITS: u32 = 112;
const BIAS: i32 = 16383;
const SIGN: u128 = 1 << 127;

/// `mantissa >> count`, with the lowest bit set if anything was lost.
fn shift_sticky(mantissa: u128, count: u32) -> u128 {
    let kept = mantissa.unbounded_shr(count);
    kept | u128::from(kept.unbounded_shl(count) != mantissa)
}

/// The encoding, without a sign, of the number nearest to `mantissa * 2^exponent` in a format with these fields.
fn pack(mantissa: u128, exponent: i32, fraction_bits: u32, exponent_bits: u32) -> u128 {
    let all_ones = (1 << exponent_bits) - 1;
    let Some(top) = mantissa.checked_ilog2() else { return 0 };
    let biased = (top as i32 + exponent + all_ones / 2).max(1);
    // Two more bits than the result has: the half, and whether anything lies below it.
    let excess = biased - all_ones / 2 - fraction_bits as i32 - 2 - exponent;
    let wide = if excess > 0 { shift_sticky(mantissa, excess as u32) } else { mantissa << -excess };
    let rounded = (wide + 1 + (wide >> 2 & 1)) >> 2;
    // The hidden bit, or a carry out of it, adds itself to the exponent.
    ((((biased.min(all_ones) - 1) as u128) << fraction_bits) + rounded).min((all_ones as u128) << fraction_bits)
}

impl Quad {
    pub const ZERO: Quad = Quad(0);
    pub const ONE: Quad = Quad((BIAS as u128) << FRACTION_BITS);
    pub const INFINITY: Quad = Quad(0x7fff << FRACTION_BITS);
    pub const MAX: Quad = Quad(Quad::INFINITY.0 - 1);
    pub const NAN: Quad = Quad(Quad::INFINITY.0 | 1 << (FRACTION_BITS - 1));

    /// An unsigned decimal such as `1.5e-3`, unless it is too large.
    pub fn parse(text: &str) -> Option<Quad> {
        let (number, power) = text.split_once('e').unwrap_or((text, "0"));
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let power = power.parse::<i32>().ok()?.saturating_sub(fraction.len() as i32);
        let digits = [whole.as_bytes(), fraction.as_bytes()].concat();
        Some(Quad(decimal::encode(false, &digits, power, 16, Rounding::Nearest))).filter(|value| value.is_finite())
    }

    fn nearest(is_negative: bool, mantissa: u128, exponent: i32) -> Quad {
        Quad(pack(mantissa, exponent, FRACTION_BITS, 15)).with_sign(is_negative)
    }

    /// A finite magnitude as `mantissa * 2^exponent`. Unless it is zero, the mantissa has exactly 113 bits.
    fn parts(self) -> (u128, i32) {
        let biased = (self.abs().0 >> FRACTION_BITS) as i32;
        let mantissa = self.0 & ((1 << FRACTION_BITS) - 1) | u128::from(biased != 0) << FRACTION_BITS;
        let shift = mantissa.leading_zeros() - 15;
        (mantissa << shift, biased.max(1) - BIAS - (FRACTION_BITS + shift) as i32)
    }

    pub fn is_negative(self) -> bool {
        self.0 & SIGN != 0
    }

    pub fn is_nan(self) -> bool {
        self.abs().0 > Quad::INFINITY.0
    }

    pub fn is_finite(self) -> bool {
        self.abs().0 < Quad::INFINITY.0
    }

    pub fn abs(self) -> Quad {
        Quad(self.0 & !SIGN)
    }

    pub fn with_sign(self, is_negative: bool) -> Quad {
        Quad(self.abs().0 | u128::from(is_negative) << 127)
    }

    pub fn from_integer(value: i128) -> Quad {
        Quad::nearest(value < 0, value.unsigned_abs(), 0)
    }

    pub fn from_f64(value: f64) -> Quad {
        if !value.is_finite() {
            return if value.is_nan() { Quad::NAN } else { Quad::INFINITY.with_sign(value < 0.0) };
        }
        let (biased, fraction) = ((value.to_bits() >> 52 & 0x7ff) as i32, value.to_bits() & ((1 << 52) - 1));
        Quad::nearest(value.is_sign_negative(), (fraction | u64::from(biased != 0) << 52).into(), biased.max(1) - 1075)
    }

    /// The bits of the nearest number in a format with these fields.
    pub fn narrowed(self, fraction_bits: u32, exponent_bits: u32) -> u128 {
        let (mantissa, exponent) = self.parts();
        let magnitude =
            pack(mantissa, exponent, fraction_bits, exponent_bits) | u128::from(self.is_nan()) << (fraction_bits - 1);
        magnitude | u128::from(self.is_negative()) << (fraction_bits + exponent_bits)
    }

    /// Truncates, and wraps if it does not fit.
    pub fn to_integer(self) -> i128 {
        let (mantissa, exponent) = self.parts();
        let magnitude = mantissa.unbounded_shl(exponent.max(0) as u32).unbounded_shr(-exponent.min(0) as u32) as i128;
        if self.is_negative() { magnitude.wrapping_neg() } else { magnitude }
    }

    /// Fortran's `EXPONENT`.
    pub fn exponent(self) -> i32 {
        if self == Quad::ZERO { 0 } else { self.parts().1 + FRACTION_BITS as i32 + 1 }
    }

    pub fn scale(self, twos: i32) -> Quad {
        let (mantissa, exponent) = self.parts();
        if self.is_finite() { Quad::nearest(self.is_negative(), mantissa, exponent + twos) } else { self }
    }

    pub fn trunc(self) -> Quad {
        if self.parts().1 >= 0 { self } else { Quad::from_integer(self.to_integer()).with_sign(self.is_negative()) }
    }

    pub fn floor(self) -> Quad {
        if self.trunc() > self { self.trunc() - Quad::ONE } else { self.trunc() }
    }

    pub fn round(self, halves_to_even: bool) -> Quad {
        let (whole, twice_rest) = (self.trunc(), (self - self.trunc()).abs().scale(1));
        let goes_away =
            twice_rest > Quad::ONE || (twice_rest == Quad::ONE && (!halves_to_even || whole.to_integer() & 1 == 1));
        if goes_away { whole + Quad::ONE.with_sign(self.is_negative()) } else { whole }
    }

    pub fn next_after(self, toward: Quad) -> Quad {
        match self.partial_cmp(&toward) {
            None => Quad::NAN,
            Some(Ordering::Equal) => toward,
            Some(order) if self == Quad::ZERO => Quad(1).with_sign(order.is_gt()),
            Some(order) => Quad(if order.is_gt() == self.is_negative() { self.0 + 1 } else { self.0 - 1 }),
        }
    }

    pub fn fmod(self, divisor: Quad) -> Quad {
        if !self.is_finite() || divisor.is_nan() || divisor == Quad::ZERO {
            return Quad::NAN;
        }
        if self.abs() < divisor.abs() {
            return self;
        }
        let ((mantissa, exponent), (unit, least)) = (self.parts(), divisor.parts());
        let reduce = |rest: u128| if rest >= unit { rest - unit } else { rest };
        Quad::nearest(self.is_negative(), (least..exponent).fold(reduce(mantissa), |rest, _| reduce(rest << 1)), least)
    }

    pub fn modulo(self, divisor: Quad) -> Quad {
        match self.fmod(divisor) {
            rest if rest == Quad::ZERO => rest.with_sign(divisor.is_negative()),
            rest if rest.is_negative() != divisor.is_negative() => rest + divisor,
            rest => rest,
        }
    }

    pub fn remainder(self, divisor: Quad) -> Quad {
        let rest = self.fmod(divisor.scale(1));
        if divisor.is_finite() { rest - divisor * (rest / divisor).round(true) } else { rest }
    }

    pub fn sqrt(self) -> Quad {
        if self <= Quad::ZERO || !self.is_finite() {
            return if self < Quad::ZERO { Quad::NAN } else { self };
        }
        let (mantissa, exponent) = self.parts();
        let (mut digits, mut root, mut rest) = (mantissa << (14 + (exponent & 1)), 0u128, 0u128);
        for _ in 0..116 {
            (rest, digits, root) = (rest << 2 | digits >> 126, digits << 2, root << 1);
            if rest > root << 1 {
                (rest, root) = (rest - (root << 1 | 1), root | 1);
            }
        }
        Quad::nearest(false, root | u128::from(rest != 0), (exponent >> 1) - 59)
    }

    /// The rounded product and what rounding took from it, by Dekker's method.
    pub fn exact_product(self, other: Quad) -> (Quad, Quad) {
        let split = |value: Quad| {
            let spread = value * (Quad::ONE.scale(57) + Quad::ONE);
            let high = spread - (spread - value);
            (high, value - high)
        };
        let (product, (a, b), (c, d)) = (self * other, split(self), split(other));
        let error = a * c - product + a * d + b * c + b * d;
        (product, if error.is_finite() { error } else { Quad::ZERO })
    }

    /// Within one unit in the last place.
    pub fn fma(self, factor: Quad, addend: Quad) -> Quad {
        let (product, error) = self.exact_product(factor);
        product + addend + error
    }
}

impl PartialEq for Quad {
    fn eq(&self, other: &Quad) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Quad {
    fn partial_cmp(&self, other: &Quad) -> Option<Ordering> {
        let key = |value: &Quad| if value.is_negative() { -(value.abs().0 as i128) } else { value.0 as i128 };
        (!self.is_nan() && !other.is_nan()).then(|| key(self).cmp(&key(other)))
    }
}

impl Neg for Quad {
    type Output = Quad;

    fn neg(self) -> Quad {
        Quad(self.0 ^ SIGN)
    }
}

impl Add for Quad {
    type Output = Quad;

    fn add(self, other: Quad) -> Quad {
        let (large, small) = if self.abs().0 >= other.abs().0 { (self, other) } else { (other, self) };
        if large.0 == (-small).0 {
            return if large.is_finite() { Quad::ZERO } else { Quad::NAN };
        }
        if !large.is_finite() || small == Quad::ZERO {
            return large;
        }
        let ((a, exponent), (b, lesser)) = (large.parts(), small.parts());
        let (a, b) = (a << 3, shift_sticky(b << 3, (exponent - lesser) as u32));
        Quad::nearest(
            large.is_negative(),
            if large.is_negative() == small.is_negative() { a + b } else { a - b },
            exponent - 3,
        )
    }
}

impl Sub for Quad {
    type Output = Quad;

    fn sub(self, other: Quad) -> Quad {
        self.add(-other)
    }
}

impl Mul for Quad {
    type Output = Quad;

    fn mul(self, other: Quad) -> Quad {
        let is_negative = self.is_negative() != other.is_negative();
        if !self.is_finite() || !other.is_finite() {
            let is_defined = self.abs() > Quad::ZERO && other.abs() > Quad::ZERO;
            return if is_defined { Quad::INFINITY.with_sign(is_negative) } else { Quad::NAN };
        }
        let ((a, a_exponent), (b, b_exponent)) = (self.parts(), other.parts());
        let (low, high) = (a << 8).carrying_mul(b << 15, 0);
        Quad::nearest(is_negative, high | u128::from(low != 0), a_exponent + b_exponent + 105)
    }
}

impl Div for Quad {
    type Output = Quad;

    fn div(self, other: Quad) -> Quad {
        if !other.is_finite() || other == Quad::ZERO || !self.is_finite() {
            let reciprocal = match other.abs() {
                divisor if divisor == Quad::ZERO => Quad::INFINITY,
                divisor if divisor == Quad::INFINITY => Quad::ZERO,
                divisor => divisor,
            };
            return self.mul(reciprocal.with_sign(other.is_negative()));
        }
        let ((mut rest, exponent), (unit, lesser), mut quotient) = (self.parts(), other.parts(), 0);
        // The mantissas leave room for 14 bits of the quotient at a time.
        for _ in 0..9 {
            (quotient, rest) = (quotient << 14, rest << 14);
            (quotient, rest) = (quotient + rest / unit, rest % unit);
        }
        Quad::nearest(
            self.is_negative() != other.is_negative(),
            quotient | u128::from(rest != 0),
            exponent - lesser - 126,
        )
    }
}
