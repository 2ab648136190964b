//! BSD's `<err.h>`: messages that start with the program's name.

use super::{STDERR, perror, vfprintf, write};
use crate::errno;
use crate::process::{PROGRAM_PATH, exit};
use crate::string::bytes;
use crate::variadic::Arguments;
use core::ffi::{c_char, c_int};

unsafe fn report(template: *const c_char, arguments: Arguments, with_reason: bool) {
    let (file, path, reason) = (*STDERR.get(), *PROGRAM_PATH.get(), errno::get());
    (*file)
        .append(if path.is_null() { b"" } else { bytes(path) }.rsplit(|&byte| byte == b'/').next().unwrap_or_default());
    (*file).append(b": ");
    if !template.is_null() {
        vfprintf(file, template, arguments);
        (*file).append(if with_reason { b": " } else { b"" });
    }
    errno::set(reason);
    if with_reason { perror(core::ptr::null()) } else { _ = write(file, b"\n") }
}

/// A variadic function receives its arguments as a `va_list`, so it is the same as its `v` form.
macro_rules! reporters {
    ($($warn:ident $fail:ident: $with_reason:literal;)*) => {
        $(
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $warn(template: *const c_char, arguments: Arguments) {
                report(template, arguments, $with_reason);
            }

            #[unsafe(no_mangle)]
            unsafe extern "C" fn $fail(status: c_int, template: *const c_char, arguments: Arguments) -> ! {
                report(template, arguments, $with_reason);
                exit(status)
            }
        )*
    };
}

reporters! {
    warn err: true;
    vwarn verr: true;
    warnx errx: false;
    vwarnx verrx: false;
}
