//! `<signal.h>`. Handlers run for `raise` and `abort`; signals from outside keep their default action.

use crate::global::Global;
use crate::{errno, process};
use core::ffi::c_int;

pub const SIGABRT: c_int = 6;
const SIGKILL: c_int = 9;
const SIGSTOP: c_int = 19;
/// `SIGCHLD`, `SIGCONT`, `SIGURG` and `SIGWINCH`.
const HARMLESS: [c_int; 4] = [17, 18, 23, 28];

/// A function's address, or one of the values below. They are negative because 1 is a function's address on Wasm.
type Handler = isize;
const DEFAULT: Handler = 0;
const ERROR: Handler = -1;
const IGNORE: Handler = -2;

static HANDLERS: Global<[Handler; 32]> = Global::new([DEFAULT; 32]);

#[unsafe(no_mangle)]
unsafe extern "C" fn signal(number: c_int, handler: Handler) -> Handler {
    match HANDLERS.get().get_mut(number as usize) {
        Some(slot) if !matches!(number, 0 | SIGKILL | SIGSTOP) => core::mem::replace(slot, handler),
        _ => {
            errno::set(errno::EINVAL);
            ERROR
        }
    }
}

/// Runs the signal's handler; false if it has the default action.
pub unsafe fn handle(number: c_int) -> bool {
    match HANDLERS.get().get(number as usize).copied() {
        None | Some(DEFAULT) => return false,
        Some(IGNORE) => {}
        Some(handler) => core::mem::transmute::<Handler, extern "C" fn(c_int)>(handler)(number),
    }
    true
}

#[unsafe(no_mangle)]
unsafe extern "C" fn raise(number: c_int) -> c_int {
    match number {
        ..0 | 32.. => errno::check((-errno::EINVAL).into()) as c_int,
        _ if number == 0 || handle(number) || HARMLESS.contains(&number) => 0,
        _ => process::die(b"error: the program raised a signal that it does not handle\n", 128 + number),
    }
}
