//! The start and the end of a program.

use crate::global::Global;
use crate::{errno, os, signal, stdio};
use core::ffi::{c_char, c_int};

/// The status of a failed run-time check.
pub const FAILURE_STATUS: c_int = 2;
/// The status that shells report for `SIGABRT`.
pub const ABORT_STATUS: c_int = 134;

unsafe extern "C" {
    /// The program's `main`; rustc would give that name another symbol on Wasm.
    fn _terrace_main(count: c_int, arguments: *mut *mut c_char) -> c_int;
}

/// `argv[0]`, which may be null.
pub static PROGRAM_PATH: Global<*const c_char> = Global::new(core::ptr::null());

type Handlers = Global<[Option<extern "C" fn()>; 64]>;

static EXIT_HANDLERS: Handlers = Global::new([None; _]);
static QUICK_EXIT_HANDLERS: Handlers = Global::new([None; _]);

unsafe fn add_handler(handlers: &'static Handlers, handler: extern "C" fn()) -> c_int {
    let Some(slot) = handlers.get().iter_mut().find(|slot| slot.is_none()) else { return -1 };
    *slot = Some(handler);
    0
}

unsafe fn run_handlers(handlers: &'static Handlers) {
    while let Some(handler) = handlers.get().iter_mut().rev().find_map(Option::take) {
        handler();
    }
}

pub unsafe extern "C" fn run_main(count: c_int, arguments: *mut *mut c_char) -> ! {
    *PROGRAM_PATH.get() = *arguments;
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
pub unsafe extern "C" fn exit(status: c_int) -> ! {
    run_handlers(&EXIT_HANDLERS);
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
    add_handler(&EXIT_HANDLERS, handler)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn at_quick_exit(handler: extern "C" fn()) -> c_int {
    add_handler(&QUICK_EXIT_HANDLERS, handler)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn quick_exit(status: c_int) -> ! {
    run_handlers(&QUICK_EXIT_HANDLERS);
    os::exit(status)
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

#[unsafe(no_mangle)]
unsafe extern "C" fn geteuid() -> u32 {
    os::user_id()
}
