//! The host of a WebAssembly module that `terrace-lift` has made native: its memory, its tables, and WASI preview 1.

mod descriptors;
mod files;
mod memory;
mod paths;
mod sandbox;
mod system;
mod tables;

use crate::errno;
use crate::os::{self, SIGILL};
use crate::process::{ABORT_STATUS, die};

fn trap(reason: &str) -> ! {
    for piece in ["error: trap: ", reason] {
        unsafe { os::write(2, piece.as_ptr(), piece.len()) };
    }
    die(b"\n", ABORT_STATUS)
}

/// In the order of the lifter's `Trap`.
#[unsafe(no_mangle)]
extern "C" fn _terrace_wasm_trap(kind: u32) -> ! {
    trap(match kind {
        0 => "integer divide by zero",
        1 => "integer overflow",
        2 => "invalid conversion to integer",
        _ => "undefined element: out of bounds table access",
    })
}

/// Ends the program if it is a lifted one and the fault is one of its traps.
pub unsafe fn explain_fault(signal: i32, address: usize, is_below_stack: bool) {
    match memory::reserved() {
        None => {}
        Some(_) if signal == SIGILL => trap("unreachable code was executed"),
        Some(_) if is_below_stack => trap("call stack exhausted"),
        Some(range) if range.contains(&address) => trap(memory::OUT_OF_BOUNDS),
        Some(_) => {}
    }
}

/// An error, by WASI's number.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Errno(u16);

type Outcome<T = ()> = Result<T, Errno>;

impl Errno {
    const BAD_DESCRIPTOR: Errno = Errno(8);
    const FAULT: Errno = Errno(21);
    const INVALID: Errno = Errno(28);
    const IO: Errno = Errno(29);
    const LOOP: Errno = Errno(32);
    const TOO_MANY_FILES: Errno = Errno(33);
    const NAME_TOO_LONG: Errno = Errno(37);
    const NO_ENTRY: Errno = Errno(44);
    const NOT_A_FOLDER: Errno = Errno(54);
    const NOT_A_SOCKET: Errno = Errno(57);
    const NOT_SUPPORTED: Errno = Errno(58);
    const NOT_PERMITTED: Errno = Errno(63);
}

/// A result of the OS layer.
fn checked(result: i64) -> Outcome<u64> {
    let known = || errno::WASI_NUMBERS.iter().find(|pair| i64::from(pair.0) == -result);
    u64::try_from(result).map_err(|_| known().map_or(Errno::IO, |pair| Errno(pair.1.into())))
}

/// Defines WASI's functions, each from a body that gives an [`Outcome`].
macro_rules! wasi {
    ($($(#[$doc:meta])* fn $name:ident($($parameter:ident: $type:ty),* $(,)?) $body:block)*) => {
        $(
            $(#[$doc])*
            #[unsafe(export_name = concat!("_terrace_wasi_", stringify!($name)))]
            unsafe extern "C" fn $name($($parameter: $type),*) -> u32 {
                let call = || -> super::Outcome { $body };
                call().map_or_else(|error| error.0.into(), |()| 0)
            }
        )*
    };
}
use wasi;
