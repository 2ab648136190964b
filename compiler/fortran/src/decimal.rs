//! Exact conversion between binary reals of any kind and decimal digits, in any rounding mode.
//!
//! This file needs only `alloc`, so that the `no_std` library can include it by path.

use alloc::vec::Vec;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    Nearest,
    /// To the nearest, with halves away from zero.
    Compatible,
    Up,
    Down,
    Zero,
}

/// A finite real is `mantissa * 2^exponent`.
#[derive(Clone, Copy)]
pub struct Real {
    pub negative: bool,
    pub class: Class,
    mantissa: u128,
    exponent: i32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Finite,
    Infinite,
    NotANumber,
}

/// The widths of the fraction and exponent fields of a real of this many bytes.
fn fields(bytes: usize) -> (u32, u32) {
    match bytes {
        4 => (23, 8),
        8 => (52, 11),
        _ => (112, 15),
    }
}

/// A whole number, least significant limb first, and whether division has dropped anything from it.
struct Big {
    limbs: Vec<u32>,
    inexact: bool,
}

impl Big {
    fn multiply_add(&mut self, factor: u32, addend: u32) {
        let carry = self.limbs.iter_mut().fold(addend, |carry, limb| {
            let wide = u64::from(*limb) * u64::from(factor) + u64::from(carry);
            *limb = wide as u32;
            (wide >> 32) as u32
        });
        self.limbs.extend((carry != 0).then_some(carry));
    }

    #[inline]
    fn divide(&mut self, divisor: u32) -> u32 {
        let remainder = self.limbs.iter_mut().rev().fold(0, |remainder, limb| {
            let wide = remainder << 32 | u64::from(*limb);
            *limb = (wide / u64::from(divisor)) as u32;
            wide % u64::from(divisor)
        });
        while self.limbs.pop_if(|top| *top == 0).is_some() {}
        remainder as u32
    }

    /// Multiplies by `2^twos * 5^fives`, rounding down.
    fn scale(&mut self, twos: i32, fives: i32) {
        let steps =
            |total: i32, most: i32| (0..total).step_by(most as usize).map(move |done| (total - done).min(most) as u32);
        steps(fives, 13).for_each(|count| self.multiply_add(5u32.pow(count), 0));
        steps(twos, 31).for_each(|count| self.multiply_add(1 << count, 0));
        steps(-fives, 13).for_each(|count| self.inexact |= self.divide(5u32.pow(count)) != 0);
        if twos < 0 {
            // Shifting up to a limb boundary first makes the shift down a matter of dropping limbs.
            self.multiply_add(1 << twos.rem_euclid(32), 0);
            let dropped = (twos.unsigned_abs().div_ceil(32) as usize).min(self.limbs.len());
            self.inexact |= self.limbs.drain(..dropped).any(|limb| limb != 0);
        }
    }

    /// Halves it, rounding as told.
    fn round_last_bit(&mut self, rounding: Rounding, negative: bool) {
        let has_half = self.divide(2) == 1;
        let goes_away = match rounding {
            Rounding::Nearest => has_half && (self.inexact || self.limbs.first().is_some_and(|low| low & 1 == 1)),
            Rounding::Compatible => has_half,
            Rounding::Up | Rounding::Down => (has_half || self.inexact) && negative == (rounding == Rounding::Down),
            Rounding::Zero => false,
        };
        self.multiply_add(1, goes_away.into());
    }

    fn bits(&self) -> i32 {
        self.limbs.last().map_or(0, |top| (self.limbs.len() as u32 * 32 - top.leading_zeros()) as i32)
    }
}

impl Real {
    /// The real whose IEEE encoding, `bytes` long, is `bits`.
    pub fn decode(bits: u128, bytes: usize) -> Real {
        let (fraction_bits, exponent_bits) = fields(bytes);
        let (fraction, all_ones) = (bits & ((1 << fraction_bits) - 1), (1 << exponent_bits) - 1);
        let biased = (bits >> fraction_bits) as i32 & all_ones;
        Real {
            negative: bits >> (fraction_bits + exponent_bits) & 1 == 1,
            class: if biased < all_ones {
                Class::Finite
            } else if fraction == 0 {
                Class::Infinite
            } else {
                Class::NotANumber
            },
            mantissa: fraction | u128::from(biased != 0) << fraction_bits,
            exponent: biased.max(1) - all_ones / 2 - fraction_bits as i32,
        }
    }

    pub fn is_zero(&self) -> bool {
        self.mantissa == 0
    }

    /// The digits of the magnitude times `10^power`, rounded to a whole number: none if that is zero.
    pub fn scaled_digits(&self, power: i32, rounding: Rounding) -> Vec<u8> {
        let mut big = Big { limbs: Vec::with_capacity(16), inexact: false };
        big.limbs.extend((0..self.mantissa.bit_width().div_ceil(32)).map(|limb| (self.mantissa >> (32 * limb)) as u32));
        // Once the product is whole, a higher power only adds zeros.
        let zeros = (power + self.exponent.min(0)).max(0);
        big.scale(self.exponent + power - zeros + 1, power - zeros);
        big.round_last_bit(rounding, self.negative);
        let mut digits = Vec::with_capacity(48);
        while !big.limbs.is_empty() {
            let chunk = big.divide(1_000_000_000);
            digits.extend(
                core::iter::successors(Some(chunk), |rest| Some(rest / 10))
                    .take(9)
                    .map(|rest| b'0' + (rest % 10) as u8),
            );
        }
        while digits.pop_if(|digit| *digit == b'0').is_some() {}
        digits.reverse();
        digits.resize(if digits.is_empty() { 0 } else { digits.len() + zeros as usize }, b'0');
        digits
    }

    /// `count` digits and an exponent, such that the magnitude rounds to `0.digits * 10^exponent`. Zero has exponent 0.
    pub fn significant_digits(&self, count: usize, rounding: Rounding) -> (Vec<u8>, i32) {
        if self.is_zero() {
            return (alloc::vec![b'0'; count], 0);
        }
        // The first guess is never too high.
        let binary = i64::from(self.exponent) + i64::from(self.mantissa.ilog2());
        let mut exponent = ((binary * 1_292_913_986 - 20_000) >> 32) as i32 + 1;
        loop {
            let digits = self.scaled_digits(count as i32 - exponent, rounding);
            if digits.len() <= count {
                return (digits, exponent);
            }
            exponent += 1;
        }
    }
}

/// The encoding, `bytes` long, of `digits * 10^power`.
pub fn encode(negative: bool, digits: &[u8], power: i32, bytes: usize, rounding: Rounding) -> u128 {
    let (fraction_bits, exponent_bits) = fields(bytes);
    let (all_ones, sign) = ((1 << exponent_bits) - 1, u128::from(negative) << (fraction_bits + exponent_bits));
    // Where a double holds both the digits and the power of ten exactly, one operation rounds as it must.
    if bytes == 8 && rounding == Rounding::Nearest && digits.len() <= 15 && (-18..=18).contains(&power) {
        let whole = digits.iter().fold(0, |whole, digit| whole * 10 + i64::from(digit - b'0')) as f64;
        let factor = 10i64.pow(power.unsigned_abs()) as f64;
        return sign | u128::from(if power < 0 { whole / factor } else { whole * factor }.to_bits());
    }
    let mut big = Big { limbs: Vec::new(), inexact: false };
    digits.iter().for_each(|digit| big.multiply_add(10, u32::from(digit - b'0')));
    if big.limbs.is_empty() {
        return sign;
    }
    // Beyond these powers, everything overflows or is zero.
    let power = power.clamp(-5000 - digits.len() as i32, 5000);
    let extra = 128 + 3 * (-power).max(0);
    big.scale(extra, power);
    let biased = (big.bits() - 1 + power - extra + all_ones / 2).max(1);
    big.scale(power - extra - (biased - all_ones / 2 - fraction_bits as i32) + 1, 0);
    big.round_last_bit(rounding, negative);
    let mantissa = big.limbs.iter().rev().fold(0, |mantissa: u128, &limb| mantissa << 32 | u128::from(limb));
    // The hidden bit, or a carry out of it, adds itself to the exponent.
    sign | ((((biased.min(all_ones) - 1) as u128) << fraction_bits) + mantissa).min((all_ones as u128) << fraction_bits)
}

/// The encoding of an infinity or a quiet NaN.
pub fn encode_special(negative: bool, class: Class, bytes: usize) -> u128 {
    let (fraction_bits, exponent_bits) = fields(bytes);
    ((u128::from(negative) + 1) << (fraction_bits + exponent_bits)) - (1 << fraction_bits)
        + (u128::from(class == Class::NotANumber) << (fraction_bits - 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn doubles_agree_with_the_standard_library_both_ways() {
        let scattered = (1..3000u64).map(|index| f64::from_bits(index.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 1));
        for value in scattered.chain([5e-324, f64::MAX, 1.0, 0.1, 9.5, 1e23]).filter(|value| value.is_finite()) {
            let (digits, exponent) = Real::decode(value.to_bits().into(), 8).significant_digits(17, Rounding::Nearest);
            let text = String::from_utf8(digits.clone()).unwrap();
            assert_eq!(format!("{}.{}e{}", &text[..1], &text[1..], exponent - 1), format!("{value:.16e}"));
            assert_eq!(encode(false, &digits, exponent - 17, 8, Rounding::Nearest), value.to_bits().into());
        }
    }

    #[test]
    fn halves_follow_the_mode() {
        let real = Real::decode((-2.5f32).to_bits().into(), 4);
        let modes = [Rounding::Nearest, Rounding::Compatible, Rounding::Up, Rounding::Down, Rounding::Zero];
        assert_eq!(modes.map(|mode| real.scaled_digits(0, mode)[0]), *b"23232");
    }
}
