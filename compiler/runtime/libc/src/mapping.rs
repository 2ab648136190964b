//! `<sys/mman.h>`, and the facts that programs ask of the machine.

use crate::errno::{self, check};
use crate::os;
use core::ffi::{c_int, c_long};

/// A multiple of the page size of every system that this CPU runs, which is all that a mapping's offset needs.
pub const PAGE_SIZE: usize = if cfg!(target_arch = "aarch64") { 1 << 16 } else { 1 << 12 };

#[unsafe(no_mangle)]
unsafe extern "C" fn mmap(
    _hint: *mut u8,
    size: usize,
    protection: c_int,
    flags: c_int,
    descriptor: c_int,
    offset: i64,
) -> isize {
    check(os::map_file(size, protection, flags, descriptor, offset)) as isize
}

#[unsafe(no_mangle)]
unsafe extern "C" fn munmap(start: *mut u8, size: usize) -> c_int {
    check(os::unmap(start, size)) as c_int
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getpagesize() -> c_int {
    PAGE_SIZE as c_int
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sysconf(name: c_int) -> c_long {
    const PAGESIZE: c_int = 30;
    const NPROCESSORS_ONLN: c_int = 84;
    match name {
        PAGESIZE => PAGE_SIZE as c_long,
        // A program has one thread.
        NPROCESSORS_ONLN => 1,
        _ => check((-errno::EINVAL).into()) as c_long,
    }
}
