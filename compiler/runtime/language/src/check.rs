//! What a failed run-time check calls.

use crate::c::{self, Stream};
use core::ffi::c_char;
use core::fmt::{Arguments, Write};
use core::ptr::null_mut;

pub const FAILURE_STATUS: i32 = 2;

/// Ends the program with `message` and `details` on a line of standard error, after all that it has printed.
pub unsafe fn fail(message: *const c_char, details: Arguments) -> ! {
    c::fflush(null_mut());
    c::fputs(message, c::stderr);
    let _ = writeln!(Stream(c::stderr), "{details}");
    c::exit(FAILURE_STATUS)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _terrace_fail(message: *const c_char) -> ! {
    fail(message, format_args!(""))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _terrace_index_error(message: *const c_char, index: i64, lower: i64, upper: i64) -> ! {
    fail(message, format_args!(": index {index} is outside the bounds {lower}:{upper}"))
}

/// The trips of a loop after its first two, which must be counted in 32 bits.
#[cfg(target_pointer_width = "32")]
#[unsafe(no_mangle)]
unsafe extern "C" fn _terrace_narrow_trips(further: u64, message: *const c_char) -> u32 {
    if further > u64::from(u32::MAX - 2) { _terrace_fail(message) } else { further as u32 }
}

/// For checks that share their strings, and pass only the line.
#[unsafe(no_mangle)]
unsafe extern "C" fn _terrace_fail_at(file: *const c_char, line: u32, problem: *const c_char) -> ! {
    fail(file, format_args!(":{line}: error: {}", core::ffi::CStr::from_ptr(problem).to_str().unwrap_or_default()))
}

/// Sets `errno` for a maths function of C that gave `result` for one or two operands. If it `can_vanish`, its result
/// is zero only by underflow, unless its first operand is.
#[unsafe(no_mangle)]
unsafe extern "C" fn _terrace_math_error(result: f64, first: f64, last: f64, can_vanish: u32) {
    const EDOM: i32 = 33;
    const ERANGE: i32 = 34;
    let is_out_of_range = result.is_infinite() || (result == 0.0 && first != 0.0 && can_vanish != 0);
    if result.is_nan() && !first.is_nan() && !last.is_nan() {
        *c::__errno_location() = EDOM;
    } else if is_out_of_range && first.is_finite() && last.is_finite() {
        *c::__errno_location() = ERANGE;
    }
}
