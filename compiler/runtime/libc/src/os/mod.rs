//! The operating system, reduced to a few calls. A failed call returns its `errno` value, negated.
//!
//! One native object serves Linux and macOS, so it holds both implementations: the linker resolves each
//! `_terrace_os_NAME` to `_terrace_linux_NAME` or `_terrace_macos_NAME`, and drops the other.

use crate::time::Time;
use core::ffi::{c_int, c_short};

#[cfg(not(target_arch = "wasm32"))]
mod linux;
#[cfg(not(target_arch = "wasm32"))]
mod macos;
#[cfg(not(target_arch = "wasm32"))]
mod native;
#[cfg(not(target_arch = "wasm32"))]
mod pool;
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
#[cfg(not(target_arch = "wasm32"))]
pub const O_NONBLOCK: c_int = 0o4000;
#[cfg(not(target_arch = "wasm32"))]
pub const O_CLOEXEC: c_int = 0o2000000;

pub const SEEK_SET: c_int = 0;
pub const SEEK_CUR: c_int = 1;
pub const SEEK_END: c_int = 2;

pub const CLOCK_REALTIME: c_int = 0;
pub const CLOCK_PROCESS_CPUTIME_ID: c_int = 2;

pub const NANOSECONDS_PER_SECOND: i64 = 1_000_000_000;

pub const F_GETFD: c_int = 1;
pub const F_GETFL: c_int = 3;
pub const F_GETLK: c_int = 5;
pub const F_SETLKW: c_int = 7;

pub const MAP_ANONYMOUS: c_int = 0x20;

/// `struct stat`.
#[repr(C)]
pub struct Status {
    pub device: u64,
    pub inode: u64,
    pub mode: u32,
    pub links: u32,
    pub user: u32,
    pub group: u32,
    pub size: i64,
    pub block_size: i64,
    pub blocks: i64,
    /// Of the last access, modification and change.
    pub times: [Time; 3],
}

/// `struct flock`.
#[repr(C)]
pub struct Lock {
    pub kind: c_short,
    pub whence: c_short,
    pub start: i64,
    pub length: i64,
    pub process: c_int,
}
