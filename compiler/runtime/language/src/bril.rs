//! Bril: printing as its interpreter does, the arguments of `main`, and checked memory.

use crate::c::{self, Stream};
use crate::check::fail;
use crate::fortran::decimal::{Real, Rounding};
use alloc::vec::Vec;
use core::ffi::{CStr, c_char};
use core::fmt::{Arguments, Write};

/// Each value is followed by `end`: a space or a line feed.
fn print(value: Arguments, end: u32) {
    let _ = write!(Stream(c::stdout), "{value}{}", char::from(end as u8));
}

#[unsafe(no_mangle)]
extern "C" fn _terrace_bril_print_int(value: i64, end: u32) {
    print(format_args!("{value}"), end);
}

#[unsafe(no_mangle)]
extern "C" fn _terrace_bril_print_bool(value: u32, end: u32) {
    print(format_args!("{}", if value == 0 { "false" } else { "true" }), end);
}

#[unsafe(no_mangle)]
extern "C" fn _terrace_bril_print_char(code: u32, end: u32) {
    print(format_args!("{}", char::from_u32(code).unwrap_or_default()), end);
}

#[unsafe(no_mangle)]
extern "C" fn _terrace_bril_print_pointer(value: u64, end: u32) {
    print(format_args!("<pointer {value}>"), end);
}

/// Seventeen decimals, with an exponent if the magnitude is at least 10^10 or at most 10^-10.
#[unsafe(no_mangle)]
extern "C" fn _terrace_bril_print_float(value: f64, end: u32) {
    const DECIMALS: usize = 17;
    let (real, sign) = (Real::decode(value.to_bits().into(), 8), if value.is_sign_negative() { "-" } else { "" });
    let (mut digits, exponent) = match value.abs() {
        _ if value.is_nan() => return print(format_args!("NaN"), end),
        f64::INFINITY => return print(format_args!("{sign}Infinity"), end),
        size if size == 0.0 || (size > 1e-10 && size < 1e10) => {
            (real.scaled_digits(DECIMALS as i32, Rounding::Compatible), None)
        }
        _ => {
            let (digits, exponent) = real.significant_digits(DECIMALS + 1, Rounding::Compatible);
            (digits, Some(exponent - 1))
        }
    };
    while digits.len() <= DECIMALS {
        digits.insert(0, b'0');
    }
    digits.insert(digits.len() - DECIMALS, b'.');
    let digits = unsafe { str::from_utf8_unchecked(&digits) };
    match exponent {
        Some(exponent) => print(format_args!("{sign}{digits}e{exponent:+}"), end),
        None => print(format_args!("{sign}{digits}"), end),
    }
}

unsafe fn read<T>(word: *const c_char, kind: &str, parse: fn(&str) -> Option<T>) -> T {
    let text = CStr::from_ptr(word).to_str().unwrap_or_default();
    parse(text).unwrap_or_else(|| fail(c"error: ".as_ptr(), format_args!("@main needs {kind}, not '{text}'")))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _terrace_bril_read_int(word: *const c_char) -> i64 {
    read(word, "an int", |text| text.parse().ok())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _terrace_bril_read_bool(word: *const c_char) -> u32 {
    read(word, "'true' or 'false'", |text| text.parse::<bool>().ok()).into()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _terrace_bril_read_char(word: *const c_char) -> u32 {
    read(word, "one character", |text| text.parse::<char>().ok()).into()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _terrace_bril_read_float(word: *const c_char) -> f64 {
    read(word, "a float", |text| {
        let mut end = text.as_ptr();
        let value = unsafe { c::strtod(text.as_ptr(), &mut end) };
        (!text.is_empty() && end == text.as_bytes().as_ptr_range().end).then_some(value)
    })
}

struct Region {
    /// The upper half of the handles that are valid. It changes when the region is freed, and its place reused.
    generation: u32,
    count: usize,
    size: usize,
    /// The values, then a byte for each that says whether it was written.
    bytes: Vec<u8>,
}

struct Heap {
    regions: Vec<Region>,
    vacant: Vec<u32>,
}

/// Checked programs have one thread.
unsafe fn heap() -> &'static mut Heap {
    static mut HEAP: Heap = Heap { regions: Vec::new(), vacant: Vec::new() };
    (&raw mut HEAP).as_mut().unwrap_unchecked()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _terrace_bril_alloc(count: usize, size: usize) -> u64 {
    let Heap { regions, vacant } = heap();
    let index = vacant.pop().unwrap_or_else(|| {
        regions.push(Region { generation: 1, count: 0, size: 0, bytes: Vec::new() });
        regions.len() as u32 - 1
    });
    let region = &mut regions[index as usize];
    (region.count, region.size, region.bytes) = (count, size, alloc::vec![0; count * (size + 1)]);
    u64::from(region.generation) << 32 | u64::from(index)
}

unsafe fn region(handle: u64, offset: i64, place: *const c_char) -> &'static mut Region {
    match heap().regions.get_mut(handle as u32 as usize) {
        Some(region) if u64::from(region.generation) == handle >> 32 => {
            if offset as u64 >= region.count as u64 {
                fail(place, format_args!("the offset {offset} is outside a region of {} values", region.count));
            }
            region
        }
        _ => fail(place, format_args!("this pointer's region was freed, or never allocated")),
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _terrace_bril_load(handle: u64, offset: i64, place: *const c_char) -> *mut u8 {
    let (Region { count, size, bytes, .. }, at) = (region(handle, offset, place), offset as usize);
    if bytes[*count * *size + at] == 0 {
        fail(place, format_args!("nothing has been stored at the offset {offset} of this region"));
    }
    bytes.as_mut_ptr().add(at * *size)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _terrace_bril_store(handle: u64, offset: i64, place: *const c_char) -> *mut u8 {
    let (Region { count, size, bytes, .. }, at) = (region(handle, offset, place), offset as usize);
    bytes[*count * *size + at] = 1;
    bytes.as_mut_ptr().add(at * *size)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _terrace_bril_free(handle: u64, offset: i64, place: *const c_char) {
    let region = region(handle, 0, place);
    if offset != 0 {
        fail(place, format_args!("'free' needs the start of a region, not the offset {offset}"));
    }
    (region.generation, region.bytes) = (region.generation.wrapping_add(1), Vec::new());
    heap().vacant.push(handle as u32);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _terrace_bril_finish() {
    let left = heap().regions.len() - heap().vacant.len();
    if left > 0 {
        fail(c"error: ".as_ptr(), format_args!("regions of memory were never freed: {left}"));
    }
}
