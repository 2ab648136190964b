//! macOS, through libSystem: its system calls are not a stable interface.

use super::native::{self, SIGFPE, SIGILL, SIGSEGV};
use super::{NANOSECONDS_PER_SECOND, O_ACCMODE, O_APPEND, O_CREAT, O_EXCL, O_TRUNC};
use core::ffi::{c_char, c_int};
use core::ptr::null_mut;

/// Declares functions of libSystem. The linker imports `_terrace_system_NAME` as `NAME`, which keeps them apart from
/// our own functions of those names.
macro_rules! lib_system {
    ($(fn $name:ident($($type:ty),*) -> $result:ty;)*) => {
        mod system {
            use super::*;
            unsafe extern "C" {
                $(
                    #[link_name = concat!("_terrace_system_", stringify!($name))]
                    pub fn $name($(_: $type),*) -> $result;
                )*
            }
        }
    };
}

lib_system! {
    fn __error() -> *mut c_int;
    fn _exit(c_int) -> !;
    fn clock_gettime(c_int, *mut [i64; 2]) -> c_int;
    fn close(c_int) -> c_int;
    fn ftruncate(c_int, i64) -> c_int;
    fn getpid() -> c_int;
    fn isatty(c_int) -> c_int;
    fn lseek(c_int, i64, c_int) -> i64;
    fn mmap(*mut u8, usize, c_int, c_int, c_int, i64) -> isize;
    fn mprotect(*mut u8, usize, c_int) -> c_int;
    fn nanosleep(*const [i64; 2], *mut [i64; 2]) -> c_int;
    fn open(*const c_char, c_int, c_int, usize, usize, usize, usize, usize, c_int) -> c_int;
    fn read(c_int, *mut u8, usize) -> i64;
    fn rename(*const c_char, *const c_char) -> c_int;
    fn sigaction(c_int, *const SignalAction, *mut SignalAction) -> c_int;
    fn sigaltstack(*const [usize; 3], *mut [usize; 3]) -> c_int;
    fn unlink(*const c_char) -> c_int;
    fn write(c_int, *const u8, usize) -> i64;
}

#[repr(C)]
struct SignalAction {
    handler: unsafe extern "C" fn(c_int, *const usize),
    mask: u32,
    flags: c_int,
}

/// Follows the OS layer's convention for errors. The two systems number the common ones alike.
unsafe fn checked(result: impl Into<i64>) -> i64 {
    match result.into() {
        -1 => match *system::__error() {
            35 => -11, // EAGAIN
            63 => -36, // ENAMETOOLONG
            66 => -39, // ENOTEMPTY
            78 => -38, // ENOSYS
            code => -i64::from(code),
        },
        result => result,
    }
}

/// The entry point, which dyld calls as it would `main`.
#[unsafe(export_name = "_terrace_macos_start")]
unsafe extern "C" fn start(count: c_int, arguments: *mut *mut c_char, environment: *mut *mut c_char) -> ! {
    native::start(count, arguments, environment)
}

#[unsafe(export_name = "_terrace_macos_read")]
unsafe extern "C" fn read(descriptor: c_int, data: *mut u8, size: usize) -> i64 {
    checked(system::read(descriptor, data, size.min(c_int::MAX as usize)))
}

#[unsafe(export_name = "_terrace_macos_write")]
unsafe extern "C" fn write(descriptor: c_int, data: *const u8, size: usize) -> i64 {
    checked(system::write(descriptor, data, size.min(c_int::MAX as usize)))
}

#[unsafe(export_name = "_terrace_macos_open")]
unsafe extern "C" fn open(path: *const c_char, flags: c_int, mode: c_int) -> i64 {
    let translated = [(O_APPEND, 0x8), (O_CREAT, 0x200), (O_TRUNC, 0x400), (O_EXCL, 0x800)]
        .into_iter()
        .filter(|(ours, _)| flags & ours != 0)
        .fold(flags & O_ACCMODE, |all, (_, theirs)| all | theirs);
    // `mode` is variadic: x86-64 reads it from the third register, and arm64 from where a ninth argument goes.
    checked(system::open(path, translated, mode, 0, 0, 0, 0, 0, mode))
}

#[unsafe(export_name = "_terrace_macos_close")]
unsafe extern "C" fn close(descriptor: c_int) -> i64 {
    checked(system::close(descriptor))
}

#[unsafe(export_name = "_terrace_macos_seek")]
unsafe extern "C" fn seek(descriptor: c_int, offset: i64, whence: c_int) -> i64 {
    checked(system::lseek(descriptor, offset, whence))
}

#[unsafe(export_name = "_terrace_macos_truncate")]
unsafe extern "C" fn truncate(descriptor: c_int, size: i64) -> i64 {
    checked(system::ftruncate(descriptor, size))
}

#[unsafe(export_name = "_terrace_macos_unlink")]
unsafe extern "C" fn unlink(path: *const c_char) -> i64 {
    checked(system::unlink(path))
}

#[unsafe(export_name = "_terrace_macos_rename")]
unsafe extern "C" fn rename(from: *const c_char, to: *const c_char) -> i64 {
    checked(system::rename(from, to))
}

#[unsafe(export_name = "_terrace_macos_is_terminal")]
unsafe extern "C" fn is_terminal(descriptor: c_int) -> bool {
    system::isatty(descriptor) == 1
}

#[unsafe(export_name = "_terrace_macos_now")]
unsafe extern "C" fn now(clock: c_int) -> i64 {
    /// Real time, monotonic time, and the CPU time of the process and of the thread.
    const CLOCKS: [c_int; 4] = [0, 6, 12, 16];
    let mut time = [0; 2];
    match checked(system::clock_gettime(CLOCKS.get(clock as usize).copied().unwrap_or(-1), &mut time)) {
        0 => time[0] * NANOSECONDS_PER_SECOND + time[1],
        error => error,
    }
}

#[unsafe(export_name = "_terrace_macos_exit")]
unsafe extern "C" fn exit(status: c_int) -> ! {
    system::_exit(status)
}

#[unsafe(export_name = "_terrace_macos_map")]
unsafe extern "C" fn map(size: usize) -> *mut u8 {
    const READ_WRITE: c_int = 3;
    const PRIVATE_ANONYMOUS: c_int = 0x1002;
    system::mmap(null_mut(), size, READ_WRITE, PRIVATE_ANONYMOUS, -1, 0).max(0) as *mut u8
}

/// macOS takes no such hint.
#[unsafe(export_name = "_terrace_macos_prefer_large_pages")]
extern "C" fn prefer_large_pages(_start: *mut u8, _size: usize) {}

#[unsafe(export_name = "_terrace_macos_forbid")]
unsafe extern "C" fn forbid(start: *mut u8, size: usize) {
    system::mprotect(start, size, 0);
}

#[unsafe(export_name = "_terrace_macos_catch_faults")]
unsafe extern "C" fn catch_faults(stack: *mut u8, size: usize) {
    const SIGBUS: c_int = 10;
    const SA_ONSTACK: c_int = 1;
    const SA_SIGINFO: c_int = 0x40;

    unsafe extern "C" fn handler(signal: c_int, information: *const usize) {
        native::report_fault(signal, information.add(3).read())
    }

    system::sigaltstack(&[stack as usize, size, 0], null_mut());
    for signal in [SIGILL, SIGBUS, SIGFPE, SIGSEGV] {
        system::sigaction(signal, &SignalAction { handler, mask: 0, flags: SA_ONSTACK | SA_SIGINFO }, null_mut());
    }
}

#[unsafe(export_name = "_terrace_macos_sleep")]
unsafe extern "C" fn sleep(nanoseconds: i64) -> i64 {
    checked(system::nanosleep(
        &[nanoseconds / NANOSECONDS_PER_SECOND, nanoseconds % NANOSECONDS_PER_SECOND],
        null_mut(),
    ))
}

#[unsafe(export_name = "_terrace_macos_process_id")]
unsafe extern "C" fn process_id() -> c_int {
    system::getpid()
}
