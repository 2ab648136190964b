//! Writes one value under a data edit descriptor.

use super::Outcome;
use super::format::{Data, Letter};
use super::item::Item;
use super::unit::{Modes, Unit};
use crate::fortran::decimal::{Class, Real, Rounding};
use alloc::vec::Vec;
use core::iter::repeat_n;

/// The field width, significant digits and exponent digits that show every bit of a real of this kind.
pub fn full_precision(kind: usize) -> [usize; 3] {
    match kind {
        4 => [16, 9, 2],
        8 => [25, 17, 3],
        _ => [44, 36, 4],
    }
}

/// The width that any integer of this kind fits in.
pub fn integer_width(kind: usize) -> usize {
    [4, 6, 11, 20, 40][kind.ilog2() as usize]
}

/// `text` at the right of a field, or stars if it does not fit. A width of 0 takes what is needed.
pub fn justify(unit: &mut Unit, width: usize, text: &[u8]) -> Outcome {
    let field = unit.field(if width == 0 { text.len() } else { width })?;
    match field.len().checked_sub(text.len()) {
        None => field.fill(b'*'),
        Some(spare) => {
            field[..spare].fill(b' ');
            field[spare..].copy_from_slice(text);
        }
    }
    Ok(())
}

pub unsafe fn write(unit: &mut Unit, modes: &Modes, data: Data, item: Item) -> Outcome {
    let least = data.digits.unwrap_or(1);
    let (text, default_width) = match data.letter {
        Letter::A => {
            let width = data.width.unwrap_or(item.length());
            unit.field(width.saturating_sub(item.length()))?.fill(b' ');
            return unit.put(&item.text(width, modes.is_utf8()));
        }
        Letter::L => (logical(item).to_vec(), 1),
        Letter::I => (integer(item.integer(), least, modes), integer_width(item.bytes) + 1),
        Letter::B => (digits(b"", item.bits(), 2, least), 0),
        Letter::O => (digits(b"", item.bits(), 8, least), 0),
        Letter::Z => (digits(b"", item.bits(), 16, least), 0),
        _ => {
            let [width, digits, exponent] = full_precision(item.kind);
            let data = match (data.width, data.digits) {
                (None, _) => {
                    Data { width: Some(width - 1), digits: Some(digits - 1), exponent: Some(exponent), ..data }
                }
                (Some(0), None) => Data { digits: Some(digits), ..data },
                _ => data,
            };
            return justify(unit, data.width.unwrap_or(0), &real(item.real(), data, modes));
        }
    };
    justify(unit, data.width.unwrap_or(default_width).max(text.is_empty().into()), &text)
}

pub unsafe fn logical(item: Item) -> &'static [u8] {
    if item.bits() != 0 { b"T" } else { b"F" }
}

pub fn integer(value: i128, least: usize, modes: &Modes) -> Vec<u8> {
    digits(if value == 0 && least == 0 { b"" } else { modes.sign(value < 0) }, value.unsigned_abs(), 10, least)
}

/// `sign`, then at least `least` digits.
#[inline]
fn digits(sign: &[u8], mut value: u128, radix: u8, least: usize) -> Vec<u8> {
    let mut text = Vec::with_capacity(24);
    while value != 0 || text.len() < least {
        let quotient =
            u64::try_from(value).map_or_else(|_| value / u128::from(radix), |small| (small / u64::from(radix)).into());
        text.push(b"0123456789ABCDEF"[(value - quotient * u128::from(radix)) as usize]);
        value = quotient;
    }
    text.extend(sign);
    text.reverse();
    text
}

/// The text of a real, which is longer than the field if it does not fit.
pub fn real(value: Real, data: Data, modes: &Modes) -> Vec<u8> {
    let (width, decimals) = (data.width.unwrap_or(0), data.digits.unwrap_or(0));
    match (value.class, data.letter) {
        (Class::NotANumber, _) => b"NaN".to_vec(),
        (Class::Infinite, _) => {
            let sign = modes.sign(value.negative).get(..usize::from(value.negative || width != 3)).unwrap_or_default();
            [sign, if width >= 8 + sign.len() { b"Infinity" } else { b"Inf" }].concat()
        }
        (_, Letter::F) => {
            fixed(value, &value.scaled_digits(decimals as i32 + modes.scale, modes.rounding()), decimals, width, modes)
        }
        (_, Letter::G) => {
            general(value, data, modes).unwrap_or_else(|| exponential(value, Data { letter: Letter::E, ..data }, modes))
        }
        _ => exponential(value, data, modes),
    }
}

/// The `F` form of `G` editing, for a value of a size that has one.
pub fn general(value: Real, data: Data, modes: &Modes) -> Option<Vec<u8>> {
    let (width, count) = (data.width.unwrap_or(0), data.digits.filter(|&count| count > 0)?);
    let (digits, exponent) = value.significant_digits(count, modes.rounding());
    let decimals = count.checked_sub(usize::try_from(exponent).ok()? + usize::from(value.is_zero()))?;
    let blanks = if width == 0 { 0 } else { data.exponent.map_or(4, |digits| digits + 2) };
    let mut text =
        fixed(value, &digits, decimals, if width == 0 { usize::MAX } else { width.saturating_sub(blanks) }, modes);
    text.extend(repeat_n(b' ', blanks));
    Some(text)
}

/// `digits` with a point before the last `decimals` of them. A lone zero before the point is there if `room` allows.
fn fixed(value: Real, digits: &[u8], decimals: usize, room: usize, modes: &Modes) -> Vec<u8> {
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(decimals));
    let sign = modes.sign(value.negative);
    let has_zero = whole.is_empty() && (decimals == 0 || room > sign.len() + 1 + decimals);
    let mut text = Vec::with_capacity(digits.len().max(decimals) + 12);
    text.extend(sign.iter().chain(&b"0"[..has_zero.into()]).chain(whole));
    text.push(modes.point());
    text.extend(repeat_n(&b'0', decimals - fraction.len()).chain(fraction));
    text
}

fn exponential(value: Real, data: Data, modes: &Modes) -> Vec<u8> {
    let (width, decimals, rounding) = (data.width.unwrap_or(0), data.digits.unwrap_or(0), modes.rounding());
    let too_wide = || alloc::vec![b'*'; width + 1];
    // How many digits come before the point; if negative, how many zeros come after it.
    let thousands = |exponent: i32| (exponent - 1).rem_euclid(3) + 1;
    let (mut before, decimals) = match (data.letter, modes.scale) {
        (Letter::Es, _) => (1, decimals),
        (Letter::En, _) if value.is_zero() => (1, decimals),
        (Letter::En, _) => (thousands(value.significant_digits(1, Rounding::Zero).1), decimals),
        (_, scale) if scale <= -(decimals as i32) || scale > decimals as i32 + 1 => return too_wide(),
        (_, scale @ 1..) => (scale, decimals + 1 - scale as usize),
        (_, scale) => (scale, decimals),
    };
    let (mut digits, exponent) = value.significant_digits((decimals as i32 + before) as usize, rounding);
    if data.letter == Letter::En && !value.is_zero() {
        // Rounding may have carried up to a power of ten.
        before = thousands(exponent);
        digits.resize(decimals + before as usize, b'0');
    }
    let exponent = if value.is_zero() { 0 } else { exponent - before };
    let least = data.exponent.unwrap_or(if width == 0 { 1 } else { 2 });
    let mut suffix =
        self::digits(if exponent < 0 { b"-" } else { b"+" }, exponent.unsigned_abs().into(), 10, least.max(1));
    match (data.exponent, suffix.len() - 1) {
        (Some(most @ 1..), length) if length > most => return too_wide(),
        (None, 4..) if width > 0 => return too_wide(),
        (None, 3) if width > 0 => {}
        (None, _) if width == 0 && exponent == 0 => suffix.clear(),
        _ => suffix.insert(0, if data.letter == Letter::D { b'D' } else { b'E' }),
    }
    let digits =
        if value.is_zero() { &digits[..decimals.min(digits.len()) + usize::from(before > 0)] } else { &digits };
    let mut text =
        fixed(value, digits, decimals, if width == 0 { usize::MAX } else { width.saturating_sub(suffix.len()) }, modes);
    text.extend(suffix);
    text
}
