//! Numbers from text: `strtol`, `strtod` and their relatives.

use crate::ctype::isspace;
use crate::string::strncasecmp;
use crate::{errno, heap};
use core::ffi::{c_int, c_long, c_ulong};
use core::ptr::null_mut;
use core::str::FromStr;

/// A place in a null-terminated string.
#[derive(Clone, Copy)]
struct Cursor(*const u8);

impl Cursor {
    /// Takes `word`, in either case.
    unsafe fn eat(&mut self, word: &[u8]) -> bool {
        let found = strncasecmp(self.0, word.as_ptr(), word.len()) == 0;
        self.0 = self.0.add(if found { word.len() } else { 0 });
        found
    }

    unsafe fn digit(&mut self, base: u32) -> Option<u32> {
        let digit = char::from(*self.0).to_digit(base)?;
        self.0 = self.0.add(1);
        Some(digit)
    }

    /// Takes an optional sign, and says whether it is a minus.
    unsafe fn sign(&mut self) -> bool {
        !self.eat(b"+") && self.eat(b"-")
    }

    unsafe fn skip_space(&mut self) {
        while isspace((*self.0).into()) != 0 {
            self.0 = self.0.add(1);
        }
    }

    /// Takes `0x` if a hexadecimal number follows it.
    unsafe fn hexadecimal_prefix(&mut self, allow_point: bool) -> bool {
        let mut ahead = *self;
        let found = ahead.eat(b"0x") && {
            let _ = allow_point && ahead.eat(b".");
            ahead.digit(16).is_some()
        };
        found && self.eat(b"0x")
    }

    /// Takes `marker` and a signed exponent, if both are there.
    unsafe fn exponent(&mut self, marker: &[u8]) -> i32 {
        let mut ahead = *self;
        if !ahead.eat(marker) {
            return 0;
        }
        let (negative, mut exponent) = (ahead.sign(), 0);
        while let Some(digit) = ahead.digit(10) {
            exponent = (exponent * 10 + digit as i32).min(1 << 24);
            *self = ahead;
        }
        if negative { -exponent } else { exponent }
    }

    unsafe fn report(self, end: *mut *const u8) {
        if !end.is_null() {
            *end = self.0;
        }
    }
}

/// Whether the integer at `text` is negative, and its magnitude unless that needs more than 64 bits.
unsafe fn integer(text: *const u8, end: *mut *const u8, base: c_int) -> (bool, Option<u64>) {
    let mut cursor = Cursor(text);
    cursor.report(end);
    cursor.skip_space();
    let negative = cursor.sign();
    let base = match base {
        0 | 16 if cursor.hexadecimal_prefix(false) => 16,
        0 if *cursor.0 == b'0' => 8,
        0 => 10,
        2..=36 => base as u32,
        _ => {
            errno::set(errno::EINVAL);
            return (false, Some(0));
        }
    };
    let mut magnitude = Some(0u64);
    while let Some(digit) = cursor.digit(base) {
        magnitude = magnitude.and_then(|sum| sum.checked_mul(base.into())?.checked_add(digit.into()));
        cursor.report(end);
    }
    (negative, magnitude)
}

fn out_of_range<T>(nearest: T) -> T {
    errno::set(errno::ERANGE);
    nearest
}

fn signed(parsed: (bool, Option<u64>), bits: u32) -> i64 {
    let largest = i64::MAX >> (64 - bits);
    match parsed {
        (false, Some(magnitude)) if magnitude <= largest as u64 => magnitude as i64,
        (true, Some(magnitude)) if magnitude <= largest as u64 + 1 => magnitude.wrapping_neg() as i64,
        (negative, _) => out_of_range(if negative { !largest } else { largest }),
    }
}

fn unsigned(parsed: (bool, Option<u64>), bits: u32) -> u64 {
    let largest = u64::MAX >> (64 - bits);
    match parsed {
        (false, Some(magnitude)) if magnitude <= largest => magnitude,
        (true, Some(magnitude)) if magnitude <= largest => magnitude.wrapping_neg(),
        _ => out_of_range(largest),
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn strtoll(text: *const u8, end: *mut *const u8, base: c_int) -> i64 {
    signed(integer(text, end, base), 64)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn strtoull(text: *const u8, end: *mut *const u8, base: c_int) -> u64 {
    unsigned(integer(text, end, base), 64)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strtol(text: *const u8, end: *mut *const u8, base: c_int) -> c_long {
    signed(integer(text, end, base), c_long::BITS) as c_long
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strtoul(text: *const u8, end: *mut *const u8, base: c_int) -> c_ulong {
    unsigned(integer(text, end, base), c_ulong::BITS) as c_ulong
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn atoi(text: *const u8) -> c_int {
    strtoll(text, null_mut(), 10) as c_int
}

#[unsafe(no_mangle)]
unsafe extern "C" fn atol(text: *const u8) -> c_long {
    strtol(text, null_mut(), 10)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn atoll(text: *const u8) -> i64 {
    strtoll(text, null_mut(), 10)
}

/// The number at `text`. Decimals are rounded once, to the precision of `T`.
unsafe fn real<T: FromStr + Into<f64>>(text: *const u8, end: *mut *const u8) -> f64 {
    let mut cursor = Cursor(text);
    cursor.report(end);
    cursor.skip_space();
    let negative = cursor.sign();
    let magnitude = if cursor.eat(b"infinity") || cursor.eat(b"inf") {
        f64::INFINITY
    } else if cursor.eat(b"nan") {
        f64::NAN
    } else if cursor.hexadecimal_prefix(true) {
        hexadecimal_real(&mut cursor)
    } else {
        let Some(value) = decimal_real::<T>(&mut cursor) else { return 0.0 };
        value
    };
    cursor.report(end);
    if negative { -magnitude } else { magnitude }
}

/// Calls `visit` with each digit, and whether it follows the point.
unsafe fn mantissa(cursor: &mut Cursor, base: u32, mut visit: impl FnMut(u32, bool)) {
    for in_fraction in [false, true] {
        if in_fraction && !cursor.eat(b".") {
            return;
        }
        while let Some(digit) = cursor.digit(base) {
            visit(digit, in_fraction);
        }
    }
}

fn range_checked(value: f64, has_nonzero_digit: bool) -> f64 {
    if has_nonzero_digit && !value.is_normal() { out_of_range(value) } else { value }
}

unsafe fn decimal_real<T: FromStr + Into<f64>>(cursor: &mut Cursor) -> Option<f64> {
    let (start, mut has_nonzero_digit) = (cursor.0, false);
    mantissa(cursor, 10, |digit, _| has_nonzero_digit |= digit != 0);
    cursor.exponent(b"e");
    let text = str::from_utf8_unchecked(core::slice::from_raw_parts(start, cursor.0.offset_from_unsigned(start)));
    Some(range_checked(text.parse::<T>().ok()?.into(), has_nonzero_digit))
}

unsafe fn hexadecimal_real(cursor: &mut Cursor) -> f64 {
    let (mut bits, mut scale) = (0u64, 0i32);
    mantissa(cursor, 16, |digit, in_fraction| {
        if bits >> 60 == 0 {
            bits = bits << 4 | u64::from(digit);
        } else {
            bits |= u64::from(digit != 0); // Dropped digits still decide the rounding.
            scale += 4;
        }
        scale -= 4 * i32::from(in_fraction);
    });
    range_checked(libm::scalbn(bits as f64, scale.saturating_add(cursor.exponent(b"p"))), bits != 0)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn strtod(text: *const u8, end: *mut *const u8) -> f64 {
    real::<f64>(text, end)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strtold(text: *const u8, end: *mut *const u8) -> f64 {
    strtod(text, end)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn strtof(text: *const u8, end: *mut *const u8) -> f32 {
    real::<f32>(text, end) as f32
}

#[unsafe(no_mangle)]
unsafe extern "C" fn atof(text: *const u8) -> f64 {
    strtod(text, null_mut())
}

/// Runs `parse` on a narrow copy of the part of `text` that could be a number.
unsafe fn from_wide<T>(text: *const u32, end: *mut *const u32, parse: impl Fn(*const u8, *mut *const u8) -> T) -> T {
    let spaces = (0..).take_while(|&at| matches!(*text.add(at), 9..=13 | 32)).count();
    let length = spaces + (spaces..).take_while(|&at| matches!(*text.add(at), 33..128)).count();
    let narrow = heap::allocate(length + 1);
    if narrow.is_null() {
        crate::process::die(b"error: out of memory\n", crate::process::FAILURE_STATUS);
    }
    (0..length).for_each(|at| *narrow.add(at) = *text.add(at) as u8);
    *narrow.add(length) = 0;
    let mut stop = narrow.cast_const();
    let value = parse(narrow, &mut stop);
    if !end.is_null() {
        *end = text.offset(stop.offset_from(narrow));
    }
    heap::release(narrow);
    value
}

macro_rules! wide_forms {
    ($($name:ident = $narrow:ident($($base:ident)?) -> $result:ty;)*) => {
        $(
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $name(text: *const u32, end: *mut *const u32 $(, $base: c_int)?) -> $result {
                from_wide(text, end, |text, end| $narrow(text, end $(, $base)?))
            }
        )*
    };
}

wide_forms! {
    wcstol = strtol(base) -> c_long;
    wcstoll = strtoll(base) -> i64;
    wcstoul = strtoul(base) -> c_ulong;
    wcstoull = strtoull(base) -> u64;
    wcstof = strtof() -> f32;
    wcstod = strtod() -> f64;
    wcstold = strtod() -> f64;
}
