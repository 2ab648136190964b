//! The values of number, character and string literals. Errors are messages about the whole literal.

use crate::types::Type;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Int(u64, Type),
    Float(f64, Type),
}

pub fn number(spelling: &str, long_bits: u32) -> Result<Number, String> {
    if spelling.len() < 10
        && !spelling.starts_with('0')
        && let Ok(value) = spelling.parse()
    {
        return Ok(Number::Int(value, Type::INT));
    }
    let text = spelling.to_ascii_lowercase().replace('\'', "");
    let value = match text.strip_prefix("0x") {
        Some(digits) if digits.contains(['.', 'p']) => float(digits, hexadecimal_float),
        Some(digits) => integer(digits, 16, long_bits)?,
        None if text.contains(['.', 'e']) => float(&text, |digits, single| match single {
            true => digits.parse::<f32>().ok().map(f64::from),
            false => digits.parse().ok(),
        }),
        None if text.starts_with("0b") => integer(&text[2..], 2, long_bits)?,
        None => integer(&text, if text.starts_with('0') { 8 } else { 10 }, long_bits)?,
    };
    value.ok_or_else(|| match text.ends_with(['i', 'j']) {
        true => "imaginary constants are not supported yet".to_owned(),
        false => format!("'{spelling}' is not a valid number"),
    })
}

/// An integer has the first type that its suffix allows and that holds its value.
fn integer(text: &str, radix: u32, long_bits: u32) -> Result<Option<Number>, String> {
    let (digits, suffix) = text.split_at(text.find(|c: char| !c.is_digit(radix)).unwrap_or(text.len()));
    let (unsigned, longs) = match suffix {
        _ if digits.is_empty() => return Ok(None),
        "" | "l" | "ll" => (false, suffix.len()),
        "u" | "ul" | "lu" | "ull" | "llu" => (true, suffix.len() - 1),
        _ => return Ok(None),
    };
    let value = u64::from_str_radix(digits, radix).map_err(|_| "this integer is too large for any integer type")?;
    let bits = value.bit_width();
    let ranks = [(32, Type::INT), (long_bits, Type::LONG), (64, Type::LONG_LONG)];
    let ty = ranks[longs..].iter().find_map(|&(width, signed)| match () {
        _ if !unsigned && bits < width => Some(signed),
        _ if (unsigned || radix != 10) && bits <= width => Some(signed.to_unsigned()),
        _ => None,
    });
    Ok(Some(Number::Int(value, ty.unwrap_or(Type::UNSIGNED_LONG_LONG))))
}

fn float(text: &str, parse: impl Fn(&str, bool) -> Option<f64>) -> Option<Number> {
    let (digits, ty) = match (text.strip_suffix('f'), text.strip_suffix('l')) {
        (Some(digits), _) => (digits, Type::FLOAT),
        (_, Some(digits)) => (digits, Type::LONG_DOUBLE),
        _ => (text, Type::DOUBLE),
    };
    Some(Number::Float(parse(digits, ty == Type::FLOAT)?, ty))
}

/// `1.8p3`, rounded once, to nearest even.
fn hexadecimal_float(text: &str, single: bool) -> Option<f64> {
    let (digits, exponent) = text.split_once('p')?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mut exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
    let mut mantissa = 0u128;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u128::from(digit.to_digit(16)?);
        if mantissa >> 100 == 0 {
            mantissa = mantissa << 4 | digit;
        } else {
            (mantissa, exponent) = (mantissa | u128::from(digit != 0), exponent + 4);
        }
    }
    let (precision, least_exponent) = if single { (24, -149) } else { (53, -1074) };
    let excess = (i64::from(mantissa.bit_width()) - precision).max(least_exponent - exponent).clamp(0, 120);
    let (kept, twice_dropped) = (mantissa >> excess, (mantissa & ((1 << excess) - 1)) * 2);
    let round_up = twice_dropped + (kept & 1) > 1 << excess;
    let exponent = (exponent + excess).clamp(-2000, 2000);
    let power_of_two = |exponent: i64| f64::from_bits(((exponent + 1023) as u64) << 52);
    let value =
        (kept + u128::from(round_up)) as f64 * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2);
    Some(if single { f64::from(value as f32) } else { value })
}

/// The character type that a literal's prefix asks for.
pub fn element_type(spelling: &str) -> Type {
    match spelling.as_bytes() {
        [b'L', ..] => Type::INT,
        [b'U', ..] => Type::UNSIGNED,
        [b'u', b'"' | b'\'', ..] => Type::UNSIGNED_SHORT,
        _ => Type::CHAR,
    }
}

/// The value and type of a character constant.
pub fn character(spelling: &str) -> Result<(i64, Type), String> {
    let element = element_type(spelling);
    let mut units = Vec::new();
    decode(spelling, element, &mut units)?;
    match (element, units.as_slice()) {
        (_, []) => Err("a character constant cannot be empty".to_owned()),
        (Type::CHAR, &[unit]) => Ok((i64::from(unit as i8), Type::INT)),
        (Type::CHAR, _) => Ok((i64::from(units.iter().fold(0, |all, &unit| all << 8 | unit & 0xff) as i32), Type::INT)),
        (Type::INT, &[unit]) => Ok((i64::from(unit as i32), element)),
        (_, &[unit]) => Ok((i64::from(unit), element)),
        _ => Err("a wide character constant holds exactly one character".to_owned()),
    }
}

/// Appends the text between a literal's quotes as UTF-8, UTF-16 or UTF-32 code units, according to `element`.
pub fn decode(spelling: &str, element: Type, units: &mut Vec<u32>) -> Result<(), String> {
    let start = spelling.find(['"', '\'']).map_or(0, |quote| quote + 1);
    let mut rest = &spelling[start..spelling.len() - 1];
    while let Some(mut character) = take_character(&mut rest) {
        if character == '\\' {
            if rest.starts_with(|c: char| c.is_digit(8)) {
                units.push(take_digits(&mut rest, 8, 3)?);
                continue;
            }
            character = match take_character(&mut rest).unwrap_or('\\') {
                'x' => {
                    units.push(take_digits(&mut rest, 16, usize::MAX)?);
                    continue;
                }
                letter @ ('u' | 'U') => char::from_u32(take_digits(&mut rest, 16, if letter == 'u' { 4 } else { 8 })?)
                    .ok_or("this escape sequence names no Unicode character")?,
                'a' => '\x07',
                'b' => '\x08',
                'e' | 'E' => '\x1b',
                'f' => '\x0c',
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'v' => '\x0b',
                itself => itself,
            };
        }
        match element {
            Type::CHAR => units.extend(character.encode_utf8(&mut [0; 4]).bytes().map(u32::from)),
            Type::UNSIGNED_SHORT => units.extend(character.encode_utf16(&mut [0; 2]).iter().map(|&u| u32::from(u))),
            _ => units.push(character.into()),
        }
    }
    Ok(())
}

fn take_character(text: &mut &str) -> Option<char> {
    let first = text.chars().next()?;
    *text = &text[first.len_utf8()..];
    Some(first)
}

fn take_digits(text: &mut &str, radix: u32, most: usize) -> Result<u32, String> {
    let (digits, rest) = text.split_at(text.chars().take(most).take_while(|c| c.is_digit(radix)).count());
    *text = rest;
    u32::from_str_radix(digits, radix).map_err(|_| "this escape sequence has no digits, or too many".to_owned())
}

/// `text` as a string literal.
pub fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_take_the_first_type_that_fits() {
        assert_eq!(number("2147483648", 32), Ok(Number::Int(1 << 31, Type::LONG_LONG)));
        assert_eq!(number("2147483648", 64), Ok(Number::Int(1 << 31, Type::LONG)));
        assert_eq!(number("0x8000'0000", 64), Ok(Number::Int(1 << 31, Type::UNSIGNED)));
        assert_eq!(number("0b101uL", 64), Ok(Number::Int(5, Type::UNSIGNED_LONG)));
        assert!(number("089", 64).is_err() && number("0x", 64).is_err() && number("1e", 64).is_err());
    }

    #[test]
    fn hexadecimal_floats_round_to_nearest_even() {
        let value = |text| hexadecimal_float(text, false);
        assert_eq!(value("1.8p3"), Some(12.0));
        assert_eq!(value("1.00000000000008p0"), Some(1.0));
        assert_eq!(value("1.00000000000018p0"), Some(1.0 + 2.0 * f64::EPSILON));
        assert_eq!(value("1.000000000000080000000000000000001p0"), Some(1.0 + f64::EPSILON));
        assert_eq!(value("1p-1074"), Some(f64::from_bits(1)));
        assert_eq!(value("1p-1075"), Some(0.0));
        assert_eq!(value("1.fffffffffffffp1023"), Some(f64::MAX));
    }
}
