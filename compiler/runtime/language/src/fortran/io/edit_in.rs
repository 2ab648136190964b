//! Reads one value from its text, under a data edit descriptor or in a list.

use super::format::{Data, Letter};
use super::item::Item;
use super::transfer::Transfer;
use super::unit::Modes;
use super::{Outcome, code, edit_out, error};
use crate::fortran::decimal::{self, Class};
use alloc::vec::Vec;

pub unsafe fn read(transfer: &mut Transfer, data: Data, item: Item) -> Outcome {
    let (record, modes) = (&mut transfer.unit().record, transfer.modes);
    let width = data.width.unwrap_or(if data.letter == Letter::A {
        item.length()
    } else {
        edit_out::full_precision(item.kind)[0]
    });
    let rest = record.bytes.get(record.column..).unwrap_or_default();
    // A comma ends a number's field early.
    let comma = rest.iter().take(width).position(|&byte| byte == modes.separator() && data.letter != Letter::A);
    let field = &rest[..comma.unwrap_or(width.min(rest.len()))];
    let is_short = comma.is_none() && field.len() < width;
    transfer.size += field.len();
    record.column += comma.map_or(width, |comma| comma + 1);
    if !is_short || modes.pads() {
        let text = |radix: u32| integer(&without_blanks(field, &modes), radix, item);
        let (is_good, what) = match data.letter {
            Letter::A => {
                item.set_text(field.get(width.saturating_sub(item.length())..).unwrap_or_default());
                (true, "")
            }
            Letter::L => (logical(field.trim_ascii_start(), item), "Bad logical value"),
            Letter::I => (text(10), "Bad value during integer read"),
            Letter::B => (text(2), "Bad value during integer read"),
            Letter::O => (text(8), "Bad value during integer read"),
            Letter::Z => (text(16), "Bad value during integer read"),
            _ => (
                real(&without_blanks(field, &modes), data.digits.unwrap_or(0), &modes, item),
                "Bad value during floating point read",
            ),
        };
        if !is_good {
            return error(code::BAD_VALUE, what);
        }
    }
    if is_short && !(transfer.advances && modes.pads()) { error(code::END_OF_RECORD, "End of record") } else { Ok(()) }
}

fn without_blanks(field: &[u8], modes: &Modes) -> Vec<u8> {
    let blank = modes.blanks_are_zeros().then_some(b'0');
    field
        .trim_ascii_start()
        .iter()
        .filter_map(|&byte| if matches!(byte, b' ' | b'\t') { blank } else { Some(byte) })
        .collect()
}

fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [sign @ (b'+' | b'-'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, text),
    }
}

/// Each of these stores the value, or gives false if the text is not one that fits.
pub unsafe fn integer(text: &[u8], radix: u32, item: Item) -> bool {
    let (negative, digits) = split_sign(text);
    let value = digits.iter().try_fold(0u128, |value, &digit| {
        value.checked_mul(radix.into())?.checked_add(char::from(digit).to_digit(radix)?.into())
    });
    let all_ones = u128::MAX >> (128 - 8 * item.bytes.clamp(1, 16));
    let most = if radix == 10 { all_ones / 2 + u128::from(negative) } else { all_ones };
    let value = value.filter(|&value| value <= most && (text.is_empty() || !digits.is_empty()));
    value.inspect(|&value| item.set_bits(if negative { value.wrapping_neg() } else { value })).is_some()
}

pub unsafe fn logical(text: &[u8], item: Item) -> bool {
    let letter = text.trim_prefix(b".").first().map(u8::to_ascii_uppercase);
    letter.filter(|letter| b"TF".contains(letter)).inspect(|&letter| item.set_bits((letter == b'T').into())).is_some()
}

/// With no point in the text, its last `decimals` digits are the fraction.
pub unsafe fn real(text: &[u8], decimals: usize, modes: &Modes, item: Item) -> bool {
    let (negative, text) = split_sign(text);
    let is = |word: &str| text.eq_ignore_ascii_case(word.as_bytes());
    let is_nan = is("nan") || text.len() > 4 && text[..4].eq_ignore_ascii_case(b"nan(") && text.ends_with(b")");
    if is_nan || is("inf") || is("infinity") {
        item.set_bits(decimal::encode_special(
            negative,
            if is_nan { Class::NotANumber } else { Class::Infinite },
            item.bytes,
        ));
        return true;
    }
    let (number, suffix) =
        text.split_at(text.iter().take_while(|&&byte| byte.is_ascii_digit() || byte == modes.point()).count());
    let digits: Vec<u8> = number.iter().copied().filter(u8::is_ascii_digit).collect();
    let decimals = number.iter().rev().position(|&byte| byte == modes.point()).unwrap_or(decimals);
    let exponent = match suffix {
        [] => Some(-modes.scale),
        [b'e' | b'E' | b'd' | b'D' | b'q' | b'Q', rest @ ..] | rest @ [b'+' | b'-', ..] => {
            let (negative, digits) = split_sign(rest);
            let value = digits.iter().try_fold(0, |value: i32, digit| {
                digit.is_ascii_digit().then(|| (value * 10 + i32::from(digit - b'0')).min(1 << 20))
            });
            value.filter(|_| !digits.is_empty()).map(|value| if negative { -value } else { value })
        }
        _ => None,
    };
    let exponent = exponent.filter(|_| number.len() <= digits.len() + 1);
    exponent
        .inspect(|exponent| {
            item.set_bits(decimal::encode(negative, &digits, exponent - decimals as i32, item.bytes, modes.rounding()))
        })
        .is_some()
}
