//! Interprets a `printf` template.

use super::float;
use crate::string::{bytes, strnlen};
use crate::variadic::Arguments;
use core::ffi::{c_char, c_int};

/// One conversion: `%[flags][width][.precision][length]letter`.
#[derive(Default)]
pub struct Conversion {
    left_aligned: bool,
    pub zero_padded: bool,
    pub alternate: bool,
    /// What stands before a number that is not negative.
    positive_sign: &'static [u8],
    width: usize,
    pub precision: Option<usize>,
    integer_bits: u32,
    wide: bool,
    pub letter: u8,
}

impl Conversion {
    pub fn sign(&self, negative: bool) -> &'static [u8] {
        if negative { b"-" } else { self.positive_sign }
    }
}

/// A converted value, in the order printed. Padding zeros go after the prefix.
#[derive(Default)]
pub struct Field<'a> {
    pub sign: &'a [u8],
    pub prefix: &'a [u8],
    pub leading_zeros: usize,
    pub body: &'a [u8],
    pub trailing_zeros: usize,
    pub suffix: &'a [u8],
}

/// What the widths and precisions of text count.
#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Byte,
    Character,
}

impl Unit {
    fn measure(self, text: &[u8]) -> usize {
        match self {
            Unit::Byte => text.len(),
            Unit::Character => text.iter().filter(|&&byte| byte & 0xc0 != 0x80).count(),
        }
    }
}

pub struct Output<'a> {
    unit: Unit,
    sink: &'a mut dyn FnMut(&[u8]),
    length: usize,
}

impl Output<'_> {
    fn put(&mut self, bytes: &[u8]) {
        if !bytes.is_empty() {
            (self.sink)(bytes);
            self.length += bytes.len();
        }
    }

    fn repeat(&mut self, byte: u8, mut count: usize) {
        while count > 0 {
            let piece = count.min(32);
            self.put(&[byte; 32][..piece]);
            count -= piece;
        }
    }

    #[inline(never)]
    pub fn field(&mut self, conversion: &Conversion, field: Field) {
        let text = field.sign.len() + field.prefix.len() + field.body.len() + field.suffix.len();
        let padding = conversion.width.saturating_sub(text + field.leading_zeros + field.trailing_zeros);
        let (before, zeros, after) = match (conversion.left_aligned, conversion.zero_padded) {
            (true, _) => (0, 0, padding),
            (false, true) => (0, padding, 0),
            (false, false) => (padding, 0, 0),
        };
        self.repeat(b' ', before);
        self.put(field.sign);
        self.put(field.prefix);
        self.repeat(b'0', zeros + field.leading_zeros);
        self.put(field.body);
        self.repeat(b'0', field.trailing_zeros);
        self.put(field.suffix);
        self.repeat(b' ', after);
    }

    fn text(&mut self, conversion: &mut Conversion, body: &[u8]) {
        conversion.zero_padded = false;
        conversion.width += body.len() - self.unit.measure(body);
        self.field(conversion, Field { body, ..Field::default() });
    }
}

/// Gives the formatted text to `sink` in pieces, and returns its length.
pub unsafe fn format(sink: &mut dyn FnMut(&[u8]), template: *const c_char, arguments: Arguments) -> usize {
    format_in(Unit::Byte, sink, template, arguments)
}

#[inline(never)]
pub unsafe fn format_in(
    unit: Unit,
    sink: &mut dyn FnMut(&[u8]),
    template: *const c_char,
    mut arguments: Arguments,
) -> usize {
    let mut output = Output { unit, sink, length: 0 };
    let mut rest = bytes(template);
    while let Some(percent) = rest.iter().position(|&byte| byte == b'%') {
        output.put(&rest[..percent]);
        let start = &rest[percent..];
        rest = &start[1..];
        let mut conversion = parse(&mut rest, &mut arguments);
        match conversion.letter {
            b'%' => output.put(b"%"),
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' | b'b' => integer(&mut output, conversion, arguments.next()),
            b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G' => {
                float::format(&mut output, conversion, arguments.next());
            }
            b'c' if conversion.wide => output.text(&mut conversion, utf8(arguments.next(), &mut [0; 4])),
            b'c' => output.text(&mut conversion, &[arguments.next()]),
            b's' => string(&mut output, conversion, arguments.next()),
            b'p' => match arguments.next::<usize>() {
                0 => output.text(&mut conversion, b"(nil)"),
                address => {
                    let conversion = Conversion { alternate: true, integer_bits: 64, letter: b'x', ..conversion };
                    integer(&mut output, conversion, address as u64);
                }
            },
            b'n' => {
                let count = (output.length as u64).to_le_bytes();
                arguments.next::<*mut u8>().copy_from(count.as_ptr(), conversion.integer_bits as usize / 8);
            }
            _ => output.put(&start[..start.len() - rest.len()]),
        }
    }
    output.put(rest);
    output.length
}

fn eat(rest: &mut &[u8], byte: u8) -> bool {
    rest.first() == Some(&byte) && rest.split_off_first().is_some()
}

/// A width or a precision: digits, or `*` for the next argument.
unsafe fn amount(rest: &mut &[u8], arguments: &mut Arguments) -> c_int {
    if eat(rest, b'*') {
        return arguments.next();
    }
    let mut amount: c_int = 0;
    while let [digit @ b'0'..=b'9', tail @ ..] = *rest {
        amount = amount.saturating_mul(10).saturating_add((digit - b'0').into());
        *rest = tail;
    }
    amount
}

unsafe fn parse(rest: &mut &[u8], arguments: &mut Arguments) -> Conversion {
    let mut conversion = Conversion::default();
    while let [flag, tail @ ..] = *rest {
        match flag {
            b'-' => conversion.left_aligned = true,
            b'0' => conversion.zero_padded = true,
            b'#' => conversion.alternate = true,
            b'+' => conversion.positive_sign = b"+",
            b' ' if conversion.positive_sign.is_empty() => conversion.positive_sign = b" ",
            b' ' | b'\'' => {}
            _ => break,
        }
        *rest = tail;
    }
    let width = amount(rest, arguments);
    conversion.left_aligned |= width < 0;
    conversion.width = width.unsigned_abs() as usize;
    if eat(rest, b'.') {
        conversion.precision = amount(rest, arguments).try_into().ok();
    }
    conversion.wide = rest.first() == Some(&b'l');
    (conversion.integer_bits, *rest) = match *rest {
        [b'h', b'h', tail @ ..] => (8, tail),
        [b'h', tail @ ..] => (16, tail),
        [b'l', b'l', tail @ ..] | [b'j' | b'L' | b'q', tail @ ..] => (64, tail),
        [b'l' | b'z' | b't', tail @ ..] => (usize::BITS, tail),
        tail => (32, tail),
    };
    conversion.letter = rest.split_off_first().copied().unwrap_or(0);
    conversion
}

/// Writes the digits of `value`, none for zero, at the end of `buffer`.
#[inline(always)]
fn digits<'a>(mut value: u64, alphabet: &[u8], buffer: &'a mut [u8; 64]) -> &'a [u8] {
    let (base, mut start) = (alphabet.len() as u64, buffer.len());
    while value > 0 {
        start -= 1;
        buffer[start] = alphabet[(value % base) as usize];
        value /= base;
    }
    &buffer[start..]
}

fn integer(output: &mut Output, mut conversion: Conversion, slot: u64) {
    let unused_bits = 64 - conversion.integer_bits;
    let (sign, magnitude) = if matches!(conversion.letter, b'd' | b'i') {
        let value = (slot << unused_bits) as i64 >> unused_bits;
        (conversion.sign(value < 0), value.unsigned_abs())
    } else {
        (&b""[..], slot << unused_bits >> unused_bits)
    };
    let buffer = &mut [0; 64];
    let (prefix, body): (&[u8], _) = match conversion.letter {
        b'b' => (b"0b", digits(magnitude, b"01", buffer)),
        b'o' => (b"", digits(magnitude, b"01234567", buffer)),
        b'x' => (b"0x", digits(magnitude, b"0123456789abcdef", buffer)),
        b'X' => (b"0X", digits(magnitude, b"0123456789ABCDEF", buffer)),
        _ => (b"", digits(magnitude, b"0123456789", buffer)),
    };
    let prefix = if conversion.alternate && magnitude != 0 { prefix } else { b"" };
    let octal_mark = usize::from(conversion.alternate && conversion.letter == b'o');
    let leading_zeros = conversion.precision.unwrap_or(1).saturating_sub(body.len()).max(octal_mark);
    conversion.zero_padded &= conversion.precision.is_none();
    output.field(&conversion, Field { sign, prefix, leading_zeros, body, ..Field::default() });
}

fn utf8(character: u32, buffer: &mut [u8; 4]) -> &[u8] {
    char::from_u32(character).unwrap_or(char::REPLACEMENT_CHARACTER).encode_utf8(buffer).as_bytes()
}

unsafe fn string(output: &mut Output, mut conversion: Conversion, text: *const c_char) {
    let limit = conversion.precision.unwrap_or(usize::MAX);
    if text.is_null() {
        return output.text(&mut conversion, b"(null)");
    }
    if !conversion.wide {
        return output.text(&mut conversion, core::slice::from_raw_parts(text.cast(), strnlen(text, limit)));
    }
    let characters = text.cast::<u32>();
    let (mut count, mut length) = (0, 0);
    while length < limit && *characters.add(count) != 0 {
        let longer = length + output.unit.measure(utf8(*characters.add(count), &mut [0; 4]));
        if longer > limit {
            break;
        }
        (count, length) = (count + 1, longer);
    }
    let padding = conversion.width.saturating_sub(length);
    output.repeat(b' ', if conversion.left_aligned { 0 } else { padding });
    (0..count).for_each(|at| output.put(utf8(*characters.add(at), &mut [0; 4])));
    output.repeat(b' ', if conversion.left_aligned { padding } else { 0 });
}
