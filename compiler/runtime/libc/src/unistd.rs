//! Files by descriptor.

use crate::errno::{self, check};
use crate::os;
use crate::variadic::Arguments;
use core::ffi::{c_char, c_int};
use core::ptr::null;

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

/// Runs `transfer` at `offset`, and goes back to where the file was.
pub unsafe fn at_offset(descriptor: c_int, offset: i64, transfer: impl FnOnce() -> i64) -> i64 {
    let position = os::seek(descriptor, 0, os::SEEK_CUR);
    let result = match os::seek(descriptor, offset, os::SEEK_SET) {
        0.. => transfer(),
        error => error,
    };
    os::seek(descriptor, position, os::SEEK_SET);
    result
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pread(descriptor: c_int, data: *mut u8, size: usize, offset: i64) -> isize {
    check(at_offset(descriptor, offset, || os::read(descriptor, data, size))) as isize
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pwrite(descriptor: c_int, data: *const u8, size: usize, offset: i64) -> isize {
    check(at_offset(descriptor, offset, || os::write(descriptor, data, size))) as isize
}

#[unsafe(no_mangle)]
unsafe extern "C" fn creat(path: *const c_char, mode: c_int) -> c_int {
    check(os::open(path, os::O_WRONLY | os::O_CREAT | os::O_TRUNC, mode)) as c_int
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fsync(descriptor: c_int) -> c_int {
    check(os::sync(descriptor)) as c_int
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fdatasync(descriptor: c_int) -> c_int {
    fsync(descriptor)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fstat(descriptor: c_int, status: *mut os::Status) -> c_int {
    check(os::status(descriptor, null(), true, status)) as c_int
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fchmod(descriptor: c_int, mode: u32) -> c_int {
    check(os::set_mode(descriptor, null(), mode)) as c_int
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fchown(descriptor: c_int, user: u32, group: u32) -> c_int {
    check(os::set_owner(descriptor, user, group)) as c_int
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fcntl(descriptor: c_int, command: c_int, mut rest: Arguments) -> c_int {
    check(match command {
        os::F_GETFD | os::F_GETFL => os::control(descriptor, command, 0),
        os::F_GETFD..os::F_GETLK => os::control(descriptor, command, rest.next()),
        os::F_GETLK..=os::F_SETLKW => os::lock(descriptor, command, rest.next()),
        _ => (-errno::EINVAL).into(),
    }) as c_int
}
