//! Fuzzes the formats that programs interpret as they run: Fortran's, with list and namelist input, and `printf`'s.
//! An input is a byte that chooses the statements, eight bytes for the values, a line of format, and text to read.

#![no_main]
#![allow(unsafe_op_in_unsafe_fn, reason = "as in the C library, whose files these are")]

// The C library as a whole cannot be linked beside the system's.
#[path = "../../compiler/runtime/libc/src/stdio/float.rs"]
mod float;
#[path = "../../compiler/runtime/libc/src/stdio/format.rs"]
#[allow(dead_code, reason = "the wide functions use the rest")]
mod format;
#[path = "../../compiler/runtime/libc/src/variadic.rs"]
mod variadic;

mod string {
    use std::ffi::{CStr, c_char};

    unsafe extern "C" {
        pub fn strnlen(text: *const c_char, limit: usize) -> usize;
    }

    pub unsafe fn bytes<'a>(text: *const c_char) -> &'a [u8] {
        CStr::from_ptr(text).to_bytes()
    }
}

use terrace_language as _;

unsafe extern "C" {
    fn try_formats(first: i32, format: *const u8, format_length: i32, text: *const u8, text_length: i32, bits: u64);
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&[choice, ref bits @ ..], rest)) = bytes.split_first_chunk::<9>() else { return };
    let (format, text) = rest.split_at(rest.iter().position(|&byte| byte == b'\n').unwrap_or(rest.len()));
    let (text, bits) = (text.get(1..).unwrap_or_default(), u64::from_le_bytes(*bits));
    match choice % 7 {
        6 => try_printf(format, bits),
        first => unsafe {
            try_formats(first.into(), format.as_ptr(), format.len() as i32, text.as_ptr(), text.len() as i32, bits)
        },
    }
});

fn try_printf(template: &[u8], bits: u64) {
    // `%n` would store through any value, and `%s` read through any but null.
    let template: Vec<u8> = template.iter().copied().filter(|&byte| byte != b'n').chain([0]).collect();
    let slots = vec![if template.contains(&b's') { 0 } else { bits }; template.len()];
    let mut written = 0;
    let mut sink = |piece: &[u8]| written += piece.len();
    let length = unsafe { format::format(&mut sink, template.as_ptr().cast(), variadic::Arguments(slots.as_ptr())) };
    assert_eq!(length, written);
}
