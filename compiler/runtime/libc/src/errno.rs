//! `errno`, with Linux's numbers on every target.

use crate::global::Global;
use core::ffi::{CStr, c_char, c_int};

pub const EPERM: c_int = 1;
pub const EBADF: c_int = 9;
pub const ENOMEM: c_int = 12;
pub const EEXIST: c_int = 17;
pub const EISDIR: c_int = 21;
pub const EINVAL: c_int = 22;
pub const ERANGE: c_int = 34;
pub const ENOSYS: c_int = 38;
pub const EOVERFLOW: c_int = 75;
pub const EILSEQ: c_int = 84;

/// The errors of files: our number for each beside WASI's.
pub const WASI_NUMBERS: [(u8, u8); 27] = [
    (1, 63),
    (2, 44),
    (4, 27),
    (5, 29),
    (9, 8),
    (11, 6),
    (12, 48),
    (13, 2),
    (16, 10),
    (17, 20),
    (18, 75),
    (20, 54),
    (21, 31),
    (22, 28),
    (23, 41),
    (24, 33),
    (27, 22),
    (28, 51),
    (29, 70),
    (30, 69),
    (31, 34),
    (32, 64),
    (36, 37),
    (38, 52),
    (39, 55),
    (40, 32),
    (13, 76),
];

static ERRNO: Global<c_int> = Global::new(0);

pub fn get() -> c_int {
    unsafe { *ERRNO.get() }
}

pub fn set(code: c_int) {
    unsafe { *ERRNO.get() = code }
}

/// Turns a result of the OS layer, where an error is its negated number, into C's -1 and `errno`.
pub fn check(result: i64) -> i64 {
    if result >= 0 {
        return result;
    }
    set(-result as c_int);
    -1
}

#[unsafe(no_mangle)]
extern "C" fn __errno_location() -> *mut c_int {
    ERRNO.pointer()
}

#[unsafe(no_mangle)]
pub extern "C" fn strerror(code: c_int) -> *const c_char {
    let text: &CStr = match code {
        0 => c"Success",
        EPERM => c"Operation not permitted",
        2 => c"No such file or directory",
        4 => c"Interrupted system call",
        5 => c"Input/output error",
        EBADF => c"Bad file descriptor",
        11 => c"Resource temporarily unavailable",
        ENOMEM => c"Cannot allocate memory",
        13 => c"Permission denied",
        14 => c"Bad address",
        16 => c"Device or resource busy",
        EEXIST => c"File exists",
        19 => c"No such device",
        20 => c"Not a directory",
        EISDIR => c"Is a directory",
        EINVAL => c"Invalid argument",
        24 => c"Too many open files",
        28 => c"No space left on device",
        29 => c"Illegal seek",
        30 => c"Read-only file system",
        32 => c"Broken pipe",
        33 => c"Numerical argument out of domain",
        ERANGE => c"Numerical result out of range",
        36 => c"File name too long",
        ENOSYS => c"Function not implemented",
        39 => c"Directory not empty",
        40 => c"Too many levels of symbolic links",
        EOVERFLOW => c"Value too large for defined data type",
        EILSEQ => c"Invalid or incomplete multibyte or wide character",
        _ => c"Unknown error",
    };
    text.as_ptr()
}
