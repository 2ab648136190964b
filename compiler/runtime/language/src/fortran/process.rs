//! Starting, stopping and failing; memory; clocks, arguments and the environment.

use super::strings::{assign, trimmed};
use super::{Global, c_text, shown, slice, slice_mut};
use crate::c::{self, Stream};
use crate::check::fail;
use alloc::format;
use alloc::vec::Vec;
use core::ffi::c_char;
use core::fmt::Write;
use core::ptr::null_mut;

static ARGUMENTS: Global<&[*const c_char]> = Global::new(&[]);

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_start(count: i32, vector: *const *const c_char) {
    *ARGUMENTS.get() = slice(vector, count as isize);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_finish() {
    c::fflush(null_mut());
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_stop(mode: i32, code: i32, text: *const u8, length: isize) -> ! {
    let [is_error, has_code, is_quiet] = [1, 2, 4].map(|bit| mode & bit != 0);
    c::fflush(null_mut());
    if !is_quiet && (is_error || has_code || !text.is_null()) {
        let mut errors = Stream(c::stderr);
        errors.put(if is_error { b"ERROR STOP " } else { b"STOP " });
        errors.put(slice(text, if text.is_null() { 0 } else { length }));
        let _ = if has_code { writeln!(errors, "{code}") } else { writeln!(errors) };
    }
    c::exit(if has_code { code } else { is_error.into() })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_fail(file: *const c_char, line: i32, message: *const c_char) -> ! {
    fail(file, format_args!(":{line}: error: {}", shown(c_text(message))))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_fail_bounds(
    subject: *const c_char,
    line: i32,
    position: isize,
    lower: isize,
    extent: isize,
) -> ! {
    let (dimension, name) = (*subject, c_text(subject.add(1)));
    let (file, name) = (subject.add(name.len() + 2), shown(name));
    let (index, upper) = (lower.wrapping_add(position), lower.wrapping_add(extent).wrapping_sub(1));
    if dimension == 0 {
        fail(
            file,
            format_args!(
                ":{line}: error: position {index} of a substring of '{name}' is outside its bounds {lower}:{upper}"
            ),
        )
    }
    fail(
        file,
        format_args!(
            ":{line}: error: index {index} of dimension {dimension} of array '{name}' is outside its bounds {lower}:{upper}"
        ),
    )
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_fail_shape(
    file: *const c_char,
    line: i32,
    dimension: i32,
    left: isize,
    right: isize,
) -> ! {
    fail(file, format_args!(":{line}: error: array shapes differ in dimension {dimension}: extents {left} and {right}"))
}

unsafe fn allocated(block: *mut u8, bytes: isize) -> *mut u8 {
    if block.is_null() {
        fail(c"error".as_ptr(), format_args!(": out of memory: {} bytes were asked for", bytes as usize))
    } else {
        block
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn _fortran_allocate(bytes: isize) -> *mut u8 {
    allocated(c::malloc((bytes as usize).max(1)), bytes)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_reallocate(block: *mut u8, bytes: isize) -> *mut u8 {
    allocated(c::realloc(block, (bytes as usize).max(1)), bytes)
}

#[unsafe(no_mangle)]
extern "C" fn _fortran_cpu_time() -> f64 {
    c::clock() as f64 * 1e-6
}

/// This is the one clock whose number is the same in every C library. Steps of it are hidden, to keep it monotonic.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn _fortran_clock() -> i64 {
    static LATEST: Global<i64> = Global::new(0);
    let mut now = c::Timespec::default();
    c::clock_gettime(c::CLOCK_REALTIME, &mut now);
    *LATEST.get() = (now.seconds * 1_000_000_000 + i64::from(now.nanoseconds as i32)).max(*LATEST.get());
    *LATEST.get()
}

/// In UTC: programs have no time zone.
#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_date_and_time(values: *mut [i32; 8], text: *mut u8) {
    let milliseconds = _fortran_clock() / 1_000_000;
    let (mut day, time) = ((milliseconds / 86_400_000) as i32, (milliseconds % 86_400_000) as i32);
    let (mut year, mut month) = (1970, 1);
    loop {
        let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        let length = [31, 28 + i32::from(is_leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month as usize - 1];
        if day < length {
            break;
        }
        (day, year, month) = (day - length, year + month / 12, month % 12 + 1);
    }
    let (day, hour, minute, second, fraction) =
        (day + 1, time / 3_600_000, time / 60_000 % 60, time / 1000 % 60, time % 1000);
    *values = [year, month, day, 0, hour, minute, second, fraction];
    assign(
        slice_mut(text, 23),
        format!("{year:04}{month:02}{day:02}{hour:02}{minute:02}{second:02}.{fraction:03}+0000").bytes(),
    );
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_argument_count() -> i32 {
    ARGUMENTS.get().len().saturating_sub(1) as i32
}

unsafe fn answer(value: Option<&[u8]>, text: *mut u8, length: isize) -> isize {
    assign(slice_mut(text, length), value.unwrap_or_default().iter().copied());
    value.map_or(-1, |value| value.len() as isize)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_get_argument(number: i32, text: *mut u8, length: isize) -> isize {
    answer(ARGUMENTS.get().get(number as usize).map(|&argument| c_text(argument)), text, length)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_get_command(text: *mut u8, length: isize) -> isize {
    answer(
        Some(&ARGUMENTS.get().iter().map(|&argument| c_text(argument)).collect::<Vec<&[u8]>>().join(&b' ')),
        text,
        length,
    )
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_get_environment(
    name: *const u8,
    name_length: isize,
    text: *mut u8,
    length: isize,
) -> isize {
    let value = c::getenv([trimmed(slice(name, name_length)), &[0]].concat().as_ptr());
    answer((!value.is_null()).then(|| c_text(value)), text, length)
}
