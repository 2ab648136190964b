//! `<assert.h>`.

use crate::process::{ABORT_STATUS, die};
use crate::signal;
use crate::stdio::{STDERR, flush_all, vfprintf};
use crate::variadic::Arguments;
use core::ffi::c_uint;

#[unsafe(no_mangle)]
unsafe extern "C" fn __assert_fail(test: *const u8, file: *const u8, line: c_uint, function: *const u8) -> ! {
    let slots = [file as u64, line.into(), function as u64, test as u64];
    flush_all();
    vfprintf(*STDERR.get(), c"%s:%u: error: in %s, the assertion '%s' failed\n".as_ptr(), Arguments(slots.as_ptr()));
    signal::handle(signal::SIGABRT);
    die(b"", ABORT_STATUS)
}
