//! Julia: arrays that count their references, and printing.

use crate::c::{self, File, Stream};
use crate::check::{FAILURE_STATUS, fail};
use crate::fortran::decimal::{Real, Rounding, encode};
use core::ffi::c_char;
use core::fmt::{Arguments, Write};
use core::ptr::null_mut;

/// An array's count lies this far before its first element, which keeps `malloc`'s alignment.
const HEADER_SIZE: usize = 16;

/// A product of sizes, or -1 if it is not one.
#[unsafe(no_mangle)]
extern "C" fn _terrace_julia_size(bytes: i64, extent: i64) -> i64 {
    bytes.checked_mul(extent).filter(|_| bytes >= 0 && extent >= 0).unwrap_or(-1)
}

/// An array with one reference.
#[unsafe(no_mangle)]
unsafe extern "C" fn _terrace_julia_new(bytes: i64, extent: i64, place: *const c_char) -> *mut u8 {
    let size = usize::try_from(_terrace_julia_size(bytes, extent)).ok().and_then(|size| size.checked_add(HEADER_SIZE));
    let block = size.map_or(null_mut(), |size| c::malloc(size));
    if block.is_null() {
        fail(place, format_args!("an array's extents must not be negative, nor too large for memory"));
    }
    block.cast::<usize>().write(1);
    block.add(HEADER_SIZE)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _terrace_julia_retain(array: *mut u8) {
    if !array.is_null() {
        *array.sub(HEADER_SIZE).cast::<usize>() += 1;
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _terrace_julia_release(array: *mut u8) {
    if !array.is_null() {
        let count = array.sub(HEADER_SIZE).cast::<usize>();
        *count -= 1;
        if *count == 0 {
            c::free(count.cast());
        }
    }
}

/// Whether the message of an `error` is being printed.
static mut IS_FAILING: bool = false;

fn stream() -> *mut File {
    if unsafe { IS_FAILING } { c::stderr } else { c::stdout }
}

fn print(text: Arguments) {
    let _ = Stream(stream()).write_fmt(text);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _terrace_julia_begin_error(place: *const c_char) {
    c::fflush(null_mut());
    IS_FAILING = true;
    _terrace_julia_print_text(place);
}

#[unsafe(no_mangle)]
extern "C" fn _terrace_julia_end_error() {
    c::exit(FAILURE_STATUS)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _terrace_julia_print_text(text: *const c_char) {
    c::fputs(text, stream());
}

/// The styles of a number: for `print`, for `show`, and in an array whose type has been printed.
const PLAIN: u32 = 0;
const SHOWN: u32 = 1;
const IN_ARRAY: u32 = 2;

#[unsafe(no_mangle)]
extern "C" fn _terrace_julia_print_signed(value: i64, _bits: u32, _style: u32) {
    print(format_args!("{value}"));
}

/// A `Bool` has one bit.
#[unsafe(no_mangle)]
extern "C" fn _terrace_julia_print_unsigned(value: u64, bits: u32, style: u32) {
    match (bits, style) {
        (1, PLAIN | SHOWN) => print(format_args!("{}", if value == 0 { "false" } else { "true" })),
        (1, _) | (_, PLAIN) => print(format_args!("{value}")),
        _ => print(format_args!("0x{value:0width$x}", width = bits as usize / 4)),
    }
}

/// The fewest digits that read back as the same number.
#[unsafe(no_mangle)]
extern "C" fn _terrace_julia_print_float(value: f64, bits: u32, style: u32) {
    let (size, is_single) = (value.abs(), bits == 32);
    let (sign, is_marked) =
        (if value.is_sign_negative() && !value.is_nan() { "-" } else { "" }, is_single && style == SHOWN);
    if !size.is_finite() {
        return print(format_args!(
            "{sign}{}{}",
            if size.is_nan() { "NaN" } else { "Inf" },
            if is_marked { "32" } else { "" }
        ));
    }
    let (encoding, bytes) =
        (if is_single { (size as f32).to_bits().into() } else { size.to_bits().into() }, bits as usize / 8);
    let digits = |count: usize| Real::decode(encoding, bytes).significant_digits(count, Rounding::Nearest);
    let (mut least, mut most) = (1, 17);
    while least < most {
        let count = (least + most) / 2;
        let (digits, exponent) = digits(count);
        let reads_back = encode(false, &digits, exponent - count as i32, bytes, Rounding::Nearest) == encoding;
        (least, most) = if reads_back { (least, count) } else { (count + 1, most) };
    }
    let (digits, point) = digits(most);
    let (digits, suffix) = (unsafe { str::from_utf8_unchecked(&digits) }, if is_marked { "f0" } else { "" });
    match point {
        -3..=0 => {
            print(format_args!("{sign}0.{digits:0>width$}{suffix}", width = most + point.unsigned_abs() as usize))
        }
        1..=6 => {
            let (whole, fraction) = digits.split_at(most.min(point as usize));
            print(format_args!("{sign}{whole:0<width$}.{fraction:0<1}{suffix}", width = point as usize));
        }
        _ => {
            let letter = if is_single && matches!(style, SHOWN | IN_ARRAY) { 'f' } else { 'e' };
            print(format_args!("{sign}{}.{:0<1}{letter}{}", &digits[..1], &digits[1..], point - 1));
        }
    }
}
