//! The C library of compiled programs, over a small layer for each operating system.
//!
//! It is the same on every target: `errno` values, `O_*` flags and clock ids are Linux's, `time_t` and `off_t` have
//! 64 bits, and a variadic function takes a pointer to its extra arguments (see [`variadic`]). Programs have one
//! thread. The linkers bind this library's references to its own definitions, so a program may reuse any name; only
//! the `malloc` family can be replaced for the library too.

#![no_std]
#![allow(unsafe_op_in_unsafe_fn, reason = "nearly every function here takes raw pointers from C")]
#![allow(suspicious_runtime_symbol_definitions, reason = "`*mut u8` is passed as `void *` is")]

mod assert;
mod calendar;
mod chunk;
mod ctype;
mod environment;
mod errno;
mod exponential;
mod folders;
mod getopt;
mod global;
mod heap;
#[cfg(target_arch = "wasm32")]
mod hosted;
mod kernels;
#[cfg(not(target_arch = "wasm32"))]
mod lifted;
mod locale;
mod mapping;
mod math;
mod memory;
mod multibyte;
mod number;
mod os;
mod process;
mod signal;
mod sort;
mod stdio;
mod stdlib;
mod string;
mod temporary;
mod time;
mod trigonometry;
mod unistd;
mod variadic;
mod wide;
mod wide_string;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    process::die(b"internal error in Terrace's C library\n", process::ABORT_STATUS)
}
