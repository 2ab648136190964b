//! Files by descriptor and by name.

use crate::errno::check;
use crate::os;
use crate::variadic::Arguments;
use core::ffi::{c_char, c_int};

#[unsafe(no_mangle)]
unsafe extern "C" fn open(path: *const c_char, flags: c_int, mut rest: Arguments) -> c_int {
    check(os::open(path, flags, if flags & os::O_CREAT == 0 { 0 } else { rest.next() })) as c_int
}

#[unsafe(no_mangle)]
unsafe extern "C" fn close(descriptor: c_int) -> c_int {
    check(os::close(descriptor)) as c_int
}

#[unsafe(no_mangle)]
unsafe extern "C" fn read(descriptor: c_int, data: *mut u8, size: usize) -> isize {
    check(os::read(descriptor, data, size)) as isize
}

#[unsafe(no_mangle)]
unsafe extern "C" fn write(descriptor: c_int, data: *const u8, size: usize) -> isize {
    check(os::write(descriptor, data, size)) as isize
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lseek(descriptor: c_int, offset: i64, whence: c_int) -> i64 {
    check(os::seek(descriptor, offset, whence))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ftruncate(descriptor: c_int, size: i64) -> c_int {
    check(os::truncate(descriptor, size)) as c_int
}

#[unsafe(no_mangle)]
unsafe extern "C" fn isatty(descriptor: c_int) -> c_int {
    os::is_terminal(descriptor).into()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn unlink(path: *const c_char) -> c_int {
    check(os::unlink(path)) as c_int
}

#[unsafe(no_mangle)]
unsafe extern "C" fn remove(path: *const c_char) -> c_int {
    unlink(path)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rename(from: *const c_char, to: *const c_char) -> c_int {
    check(os::rename(from, to)) as c_int
}
