//! The start and the end of a program, and its environment.

use crate::global::Global;
use crate::string::bytes;
use crate::{errno, os, signal, stdio};
use core::ffi::{c_char, c_int};
use core::ptr::null_mut;

/// The status of a failed run-time check.
pub const FAILURE_STATUS: c_int = 2;
/// The status that shells report for `SIGABRT`.
pub const ABORT_STATUS: c_int = 134;

unsafe extern "C" {
    /// The program's `main`; rustc would give that name another symbol on Wasm.
    fn _terrace_main(count: c_int, arguments: *mut *mut c_char) -> c_int;
}

static EXIT_HANDLERS: Global<[Option<extern "C" fn()>; 64]> = Global::new([None; 64]);

pub unsafe extern "C" fn run_main(count: c_int, arguments: *mut *mut c_char) -> ! {
    exit(_terrace_main(count, arguments))
}

/// Ends the program with a message, keeping what it has printed so far.
pub fn die(message: &[u8], status: c_int) -> ! {
    unsafe {
        stdio::flush_all();
        os::write(2, message.as_ptr(), message.len());
        os::exit(status)
    }
}

#[unsafe(export_name = "_terrace_stack_overflow")]
pub extern "C" fn stack_overflow() -> ! {
    die(b"error: stack overflow: the recursion is endless or too deep\n", FAILURE_STATUS)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn exit(status: c_int) -> ! {
    while let Some(handler) = EXIT_HANDLERS.get().iter_mut().rev().find_map(Option::take) {
        handler();
    }
    stdio::flush_all();
    os::exit(status)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _Exit(status: c_int) -> ! {
    os::exit(status)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _exit(status: c_int) -> ! {
    os::exit(status)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn abort() -> ! {
    signal::handle(signal::SIGABRT);
    die(b"Aborted\n", ABORT_STATUS)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn atexit(handler: extern "C" fn()) -> c_int {
    let Some(slot) = EXIT_HANDLERS.get().iter_mut().find(|slot| slot.is_none()) else { return -1 };
    *slot = Some(handler);
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getenv(name: *const c_char) -> *mut c_char {
    let mut entry = os::environment();
    while !(*entry).is_null() {
        if let Some([b'=', value @ ..]) = bytes(*entry).strip_prefix(bytes(name)) {
            return value.as_ptr().cast_mut().cast();
        }
        entry = entry.add(1);
    }
    null_mut()
}

/// There is no command processor, as the standard allows: asking for one gives 0, and any command fails.
#[unsafe(no_mangle)]
extern "C" fn system(command: *const c_char) -> c_int {
    if command.is_null() { 0 } else { errno::check((-errno::ENOSYS).into()) as c_int }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getpid() -> c_int {
    os::process_id()
}
