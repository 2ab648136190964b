//! `%e`, `%f`, `%g` and `%a`. The decimal digits come from `core`, which rounds the exact value.

use super::format::{Conversion, Field, Output};
use core::fmt::{self, Write};
use core::mem::MaybeUninit;

/// No `double` has a nonzero digit further than this after the point.
const EXACT_DIGITS: usize = 1074;
/// Room for that many digits after the 309 of the largest number.
const LONGEST: usize = 1400;

struct Text<const CAPACITY: usize> {
    buffer: [MaybeUninit<u8>; CAPACITY],
    length: usize,
}

impl<const CAPACITY: usize> Text<CAPACITY> {
    fn new() -> Self {
        Text { buffer: [MaybeUninit::uninit(); CAPACITY], length: 0 }
    }

    fn bytes(&mut self) -> &mut [u8] {
        unsafe { self.buffer[..self.length].assume_init_mut() }
    }
}

impl<const CAPACITY: usize> Write for Text<CAPACITY> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.buffer
            .get_mut(self.length..self.length + text.len())
            .ok_or(fmt::Error)?
            .write_copy_of_slice(text.as_bytes());
        self.length += text.len();
        Ok(())
    }
}

pub fn format(output: &mut Output, mut conversion: Conversion, value: f64) {
    let (mut body, mut suffix) = (Text::<LONGEST>::new(), Text::<8>::new());
    let mut field = Field { sign: conversion.sign(value.is_sign_negative()), ..Field::default() };
    if value.is_finite() {
        field.trailing_zeros = finite(&conversion, value.abs(), &mut body, &mut suffix).unwrap_or(0);
        field.prefix = match conversion.letter {
            b'a' => b"0x",
            b'A' => b"0X",
            _ => b"",
        };
    } else {
        conversion.zero_padded = false;
        let _ = body.write_str(if value.is_nan() { "nan" } else { "inf" });
    }
    if conversion.letter.is_ascii_uppercase() {
        body.bytes().make_ascii_uppercase();
        suffix.bytes().make_ascii_uppercase();
    }
    output.field(&conversion, Field { body: body.bytes(), suffix: suffix.bytes(), ..field });
}

/// Writes the digits and the exponent, and returns how many zeros go between them.
fn finite(
    conversion: &Conversion,
    value: f64,
    body: &mut Text<LONGEST>,
    suffix: &mut Text<8>,
) -> Result<usize, fmt::Error> {
    let mut precision = conversion.precision.unwrap_or(6);
    let style = conversion.letter.to_ascii_lowercase();
    let mut limit = EXACT_DIGITS;
    if style == b'a' {
        (precision, limit) = (hexadecimal(value, conversion.precision, body, suffix)?, FRACTION_DIGITS);
    } else if style == b'f' {
        write!(body, "{value:.*}", precision.min(limit))?;
    } else {
        precision = precision.saturating_sub(usize::from(style == b'g'));
        let exponent = scientific(value, precision.min(limit), body)?;
        if style == b'g' && (-4..=precision as i64).contains(&exponent) {
            precision = (precision as i64 - exponent) as usize;
            body.length = 0;
            write!(body, "{value:.*}", precision.min(limit))?;
        } else {
            write!(suffix, "e{exponent:+03}")?;
        }
    }
    if style == b'g' && !conversion.alternate {
        if precision > 0 {
            body.length -= body.bytes().iter().rev().take_while(|&&digit| digit == b'0').count();
            body.length -= usize::from(body.bytes().ends_with(b"."));
        }
        return Ok(0);
    }
    if precision == 0 && conversion.alternate {
        body.write_str(".")?;
    }
    Ok(precision.saturating_sub(limit))
}

/// Writes `d.ddd` and returns the power of ten.
fn scientific(value: f64, precision: usize, body: &mut Text<LONGEST>) -> Result<i64, fmt::Error> {
    write!(body, "{value:.precision$e}")?;
    let marker = 1 + precision + usize::from(precision > 0);
    let magnitude = |digits: &[u8]| digits.iter().fold(0, |sum, digit| sum * 10 + i64::from(digit - b'0'));
    let exponent = match &body.bytes()[marker + 1..] {
        [b'-', digits @ ..] => -magnitude(digits),
        digits => magnitude(digits),
    };
    body.length = marker;
    Ok(exponent)
}

/// The hexadecimal digits in a `double`'s fraction.
const FRACTION_DIGITS: usize = 13;

/// Writes `h.hhh` and the binary exponent. Returns the precision, which by default is just enough to be exact.
fn hexadecimal(
    value: f64,
    precision: Option<usize>,
    body: &mut Text<LONGEST>,
    suffix: &mut Text<8>,
) -> Result<usize, fmt::Error> {
    let biased = (value.to_bits() >> 52) as i64;
    let significand = value.to_bits() & ((1 << 52) - 1) | u64::from(biased != 0) << 52;
    let precision = precision.unwrap_or(FRACTION_DIGITS.saturating_sub(significand.trailing_zeros() as usize / 4));
    let digits = precision.min(FRACTION_DIGITS);
    let dropped = 4 * (FRACTION_DIGITS - digits);
    let rounded = match dropped {
        0 => significand,
        _ => (significand + (1 << (dropped - 1)) - 1 + (significand >> dropped & 1)) >> dropped,
    };
    write!(body, "{:x}", rounded >> (4 * digits))?;
    if digits > 0 {
        write!(body, ".{:0digits$x}", rounded & ((1 << (4 * digits)) - 1))?;
    }
    write!(suffix, "p{:+}", if value == 0.0 { 0 } else { biased.max(1) - 1023 })?;
    Ok(precision)
}
