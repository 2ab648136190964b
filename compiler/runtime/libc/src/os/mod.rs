//! The operating system, reduced to a few calls. A failed call returns its `errno` value, negated.
//!
//! One native object serves Linux and macOS, so it holds both implementations: the linker resolves each
//! `_terrace_os_NAME` to `_terrace_linux_NAME` or `_terrace_macos_NAME`, and drops the other.

use core::ffi::c_int;

#[cfg(not(target_arch = "wasm32"))]
mod linux;
#[cfg(not(target_arch = "wasm32"))]
mod macos;
#[cfg(not(target_arch = "wasm32"))]
mod native;
#[cfg(target_arch = "wasm32")]
mod wasi;

#[cfg(not(target_arch = "wasm32"))]
pub use native::*;
#[cfg(target_arch = "wasm32")]
pub use wasi::*;

pub const O_RDONLY: c_int = 0;
pub const O_WRONLY: c_int = 1;
pub const O_RDWR: c_int = 2;
pub const O_ACCMODE: c_int = 3;
pub const O_CREAT: c_int = 0o100;
pub const O_EXCL: c_int = 0o200;
pub const O_TRUNC: c_int = 0o1000;
pub const O_APPEND: c_int = 0o2000;

pub const SEEK_SET: c_int = 0;
pub const SEEK_CUR: c_int = 1;
pub const SEEK_END: c_int = 2;

pub const CLOCK_REALTIME: c_int = 0;
pub const CLOCK_PROCESS_CPUTIME_ID: c_int = 2;

pub const NANOSECONDS_PER_SECOND: i64 = 1_000_000_000;
