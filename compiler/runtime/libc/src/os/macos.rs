//! macOS, through libSystem: its system calls are not a stable interface.

use super::native::{self, SIGFPE, SIGILL, SIGSEGV};
use super::{F_GETFL, F_GETLK, Lock, MAP_ANONYMOUS, NANOSECONDS_PER_SECOND, Status};
use super::{O_ACCMODE, O_APPEND, O_CLOEXEC, O_CREAT, O_EXCL, O_NONBLOCK, O_TRUNC};
use crate::kernels::Task;
use crate::time::Time;
use core::ffi::{c_char, c_int, c_void};
use core::ptr::null_mut;

/// Declares functions of libSystem. The linker imports `_terrace_system_NAME` as `NAME`, which keeps them apart from
/// our own functions of those names.
macro_rules! lib_system {
    ($(fn $name:ident($($type:ty),*) -> $result:ty $(, on x86_64 $suffix:literal)?;)*) => {
        mod system {
            use super::*;
            unsafe extern "C" {
                $(
                    #[cfg_attr(target_arch = "x86_64", link_name = concat!("_terrace_system_", stringify!($name) $(, $suffix)?))]
                    #[cfg_attr(target_arch = "aarch64", link_name = concat!("_terrace_system_", stringify!($name)))]
                    pub fn $name($(_: $type),*) -> $result;
                )*
            }
        }
    };
}

lib_system! {
    fn __error() -> *mut c_int;
    fn _exit(c_int) -> !;
    fn access(*const c_char, c_int) -> c_int;
    fn chmod(*const c_char, u32) -> c_int;
    fn clock_gettime(c_int, *mut [i64; 2]) -> c_int;
    fn close(c_int) -> c_int;
    fn closedir(*mut c_void) -> c_int;
    fn dispatch_apply_f(usize, *mut u8, *mut u8, Task) -> ();
    fn fchmod(c_int, u32) -> c_int;
    fn fchown(c_int, u32, u32) -> c_int;
    fn fcntl(c_int, c_int, usize, usize, usize, usize, usize, usize, usize) -> c_int;
    fn fstat(c_int, *mut SystemStatus) -> c_int, on x86_64 "$INODE64";
    fn fsync(c_int) -> c_int;
    fn ftruncate(c_int, i64) -> c_int;
    fn getcwd(*mut u8, usize) -> isize;
    fn getentropy(*mut u8, usize) -> c_int;
    fn geteuid() -> u32;
    fn getpid() -> c_int;
    fn isatty(c_int) -> c_int;
    fn link(*const c_char, *const c_char) -> c_int;
    fn lseek(c_int, i64, c_int) -> i64;
    fn lstat(*const c_char, *mut SystemStatus) -> c_int, on x86_64 "$INODE64";
    fn mkdir(*const c_char, u32) -> c_int;
    fn mmap(*mut u8, usize, c_int, c_int, c_int, i64) -> isize;
    fn mprotect(*mut u8, usize, c_int) -> c_int;
    fn munmap(*mut u8, usize) -> c_int;
    fn nanosleep(*const [i64; 2], *mut [i64; 2]) -> c_int;
    fn open(*const c_char, c_int, c_int, usize, usize, usize, usize, usize, c_int) -> c_int;
    fn opendir(*const c_char) -> *mut c_void, on x86_64 "$INODE64";
    fn read(c_int, *mut u8, usize) -> i64;
    fn readdir(*mut c_void) -> *const SystemEntry, on x86_64 "$INODE64";
    fn readlink(*const c_char, *mut u8, usize) -> i64;
    fn rename(*const c_char, *const c_char) -> c_int;
    fn rmdir(*const c_char) -> c_int;
    fn sigaction(c_int, *const SignalAction, *mut SignalAction) -> c_int;
    fn sigaltstack(*const [usize; 3], *mut [usize; 3]) -> c_int;
    fn stat(*const c_char, *mut SystemStatus) -> c_int, on x86_64 "$INODE64";
    fn symlink(*const c_char, *const c_char) -> c_int;
    fn unlink(*const c_char) -> c_int;
    fn utimes(*const c_char, *const [Time; 2]) -> c_int;
    fn write(c_int, *const u8, usize) -> i64;
}

#[repr(C)]
struct SignalAction {
    handler: unsafe extern "C" fn(c_int, *const usize),
    mask: u32,
    flags: c_int,
}

/// `struct stat`, with 64-bit inode numbers.
#[repr(C)]
#[derive(Default)]
struct SystemStatus {
    device: u32,
    mode: u16,
    links: u16,
    inode: u64,
    user: u32,
    group: u32,
    special_device: u32,
    /// Of the last access, modification and change, and of the birth.
    times: [[i64; 2]; 4],
    size: i64,
    blocks: i64,
    block_size: i32,
    rest: [u32; 7],
}

/// `struct dirent`, likewise.
#[repr(C)]
struct SystemEntry {
    inode: u64,
    position: u64,
    size: u16,
    name_length: u16,
    kind: u8,
    name: c_char,
}

/// `struct flock`.
#[repr(C)]
struct SystemLock {
    start: i64,
    length: i64,
    process: c_int,
    kind: i16,
    whence: i16,
}

/// Our flags of `open` beside the system's.
const OPEN_FLAGS: [[c_int; 2]; 6] =
    [[O_NONBLOCK, 0x4], [O_APPEND, 0x8], [O_CREAT, 0x200], [O_TRUNC, 0x400], [O_EXCL, 0x800], [O_CLOEXEC, 0x100_0000]];
const READ_WRITE: c_int = 3;
const PRIVATE_ANONYMOUS: c_int = 0x1002;
const OURS: usize = 0;
const THEIRS: usize = 1;

/// Turns flags of `open` from one side's numbering to the other's.
fn translate(flags: c_int, from: usize) -> c_int {
    let present = OPEN_FLAGS.iter().filter(|pair| flags & pair[from] != 0);
    present.fold(flags & O_ACCMODE, |all, pair| all | pair[1 - from])
}

/// Follows the OS layer's convention for errors. The two systems number the common ones alike.
unsafe fn checked(result: impl Into<i64>) -> i64 {
    match result.into() {
        -1 => match *system::__error() {
            35 => -11, // EAGAIN
            62 => -40, // ELOOP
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
    // `mode` is variadic: x86-64 reads it from the third register, and arm64 from where a ninth argument goes.
    checked(system::open(path, translate(flags, OURS), mode, 0, 0, 0, 0, 0, mode))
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

#[unsafe(export_name = "_terrace_macos_status")]
unsafe extern "C" fn status(descriptor: c_int, path: *const c_char, follow_link: bool, status: *mut Status) -> i64 {
    let mut found = SystemStatus::default();
    let result = checked(match path.is_null() {
        true => system::fstat(descriptor, &mut found),
        false if follow_link => system::stat(path, &mut found),
        false => system::lstat(path, &mut found),
    });
    let SystemStatus { inode, user, group, size, blocks, .. } = found;
    let times = [0, 1, 2].map(|at| Time { seconds: found.times[at][0], fraction: found.times[at][1] });
    let (device, mode, links) = (found.device.into(), found.mode.into(), found.links.into());
    *status =
        Status { device, inode, mode, links, user, group, size, block_size: found.block_size.into(), blocks, times };
    result
}

#[unsafe(export_name = "_terrace_macos_access")]
unsafe extern "C" fn access(path: *const c_char, mode: c_int) -> i64 {
    checked(system::access(path, mode))
}

#[unsafe(export_name = "_terrace_macos_make_folder")]
unsafe extern "C" fn make_folder(path: *const c_char, mode: u32) -> i64 {
    checked(system::mkdir(path, mode))
}

#[unsafe(export_name = "_terrace_macos_remove_folder")]
unsafe extern "C" fn remove_folder(path: *const c_char) -> i64 {
    checked(system::rmdir(path))
}

#[unsafe(export_name = "_terrace_macos_current_folder")]
unsafe extern "C" fn current_folder(path: *mut u8, size: usize) -> i64 {
    checked(if system::getcwd(path, size) == 0 { -1 } else { 0 })
}

#[unsafe(export_name = "_terrace_macos_read_link")]
unsafe extern "C" fn read_link(path: *const c_char, target: *mut u8, size: usize) -> i64 {
    checked(system::readlink(path, target, size))
}

#[unsafe(export_name = "_terrace_macos_make_link")]
unsafe extern "C" fn make_link(target: *const c_char, path: *const c_char, is_symbolic: bool) -> i64 {
    checked(if is_symbolic { system::symlink(target, path) } else { system::link(target, path) })
}

#[unsafe(export_name = "_terrace_macos_list_folder")]
unsafe extern "C" fn list_folder(path: *const c_char, visit: native::Visit, context: *mut c_void) -> i64 {
    let folder = system::opendir(path);
    if folder.is_null() {
        return checked(-1);
    }
    let mut entries = core::iter::repeat_with(|| system::readdir(folder)).take_while(|entry| !entry.is_null());
    let is_whole = entries.all(|entry| visit(context, &raw const (*entry).name, (*entry).inode, (*entry).kind));
    system::closedir(folder);
    if is_whole { 0 } else { (-crate::errno::ENOMEM).into() }
}

#[unsafe(export_name = "_terrace_macos_set_times")]
unsafe extern "C" fn set_times(path: *const c_char, accessed: i64, modified: i64) -> i64 {
    let times = [accessed, modified].map(Time::of_nanoseconds);
    checked(system::utimes(path, &times.map(|time| Time { fraction: time.fraction / 1000, ..time })))
}

#[unsafe(export_name = "_terrace_macos_set_mode")]
unsafe extern "C" fn set_mode(descriptor: c_int, path: *const c_char, mode: u32) -> i64 {
    checked(if path.is_null() { system::fchmod(descriptor, mode) } else { system::chmod(path, mode) })
}

#[unsafe(export_name = "_terrace_macos_set_owner")]
unsafe extern "C" fn set_owner(descriptor: c_int, user: u32, group: u32) -> i64 {
    checked(system::fchown(descriptor, user, group))
}

#[unsafe(export_name = "_terrace_macos_user_id")]
unsafe extern "C" fn user_id() -> u32 {
    system::geteuid()
}

#[unsafe(export_name = "_terrace_macos_sync")]
unsafe extern "C" fn sync(descriptor: c_int) -> i64 {
    checked(system::fsync(descriptor))
}

/// The last argument is variadic, as that of `open` is.
unsafe fn fcntl(descriptor: c_int, command: c_int, argument: usize) -> i64 {
    checked(system::fcntl(descriptor, command, argument, 0, 0, 0, 0, 0, argument))
}

#[unsafe(export_name = "_terrace_macos_control")]
unsafe extern "C" fn control(descriptor: c_int, command: c_int, flags: c_int) -> i64 {
    // `FD_CLOEXEC` lies among the bits of the access mode, so translation keeps it.
    match fcntl(descriptor, command, translate(flags, OURS) as usize) {
        flags @ 0.. if command == F_GETFL => translate(flags as c_int, THEIRS).into(),
        result => result,
    }
}

#[unsafe(export_name = "_terrace_macos_lock")]
unsafe extern "C" fn lock(descriptor: c_int, command: c_int, lock: *mut Lock) -> i64 {
    /// The system's numbers for `F_RDLCK`, `F_WRLCK` and `F_UNLCK`.
    const KINDS: [i16; 3] = [1, 3, 2];
    const SYSTEM_GETLK: c_int = 7;
    let Lock { kind, whence, start, length, process } = *lock;
    let mut theirs =
        SystemLock { start, length, process, kind: KINDS.get(kind as usize).copied().unwrap_or(0), whence };
    let result = fcntl(descriptor, command - F_GETLK + SYSTEM_GETLK, &raw mut theirs as usize);
    if command == F_GETLK {
        let SystemLock { start, length, process, kind, whence } = theirs;
        let kind = KINDS.iter().position(|&known| known == kind).unwrap_or(0) as i16;
        *lock = Lock { kind, whence, start, length, process };
    }
    result
}

#[unsafe(export_name = "_terrace_macos_map_file")]
unsafe extern "C" fn map_file(size: usize, protection: c_int, flags: c_int, descriptor: c_int, offset: i64) -> i64 {
    const MAP_ANON: c_int = 0x1000;
    let flags = flags & !MAP_ANONYMOUS | if flags & MAP_ANONYMOUS == 0 { 0 } else { MAP_ANON };
    checked(system::mmap(null_mut(), size, protection, flags, descriptor, offset) as i64)
}

#[unsafe(export_name = "_terrace_macos_unmap")]
unsafe extern "C" fn unmap(start: *mut u8, size: usize) -> i64 {
    checked(system::munmap(start, size))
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
    system::mmap(null_mut(), size, READ_WRITE, PRIVATE_ANONYMOUS, -1, 0).max(0) as *mut u8
}

#[unsafe(export_name = "_terrace_macos_reserve")]
unsafe extern "C" fn reserve(wanted: *mut u8, size: usize) -> *mut u8 {
    system::mmap(wanted, size, 0, PRIVATE_ANONYMOUS, -1, 0).max(0) as *mut u8
}

#[unsafe(export_name = "_terrace_macos_allow")]
unsafe extern "C" fn allow(start: *mut u8, size: usize) -> i64 {
    checked(system::mprotect(start, size, READ_WRITE))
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

#[unsafe(export_name = "_terrace_macos_random")]
unsafe extern "C" fn random(data: *mut u8, size: usize) -> i64 {
    checked(system::getentropy(data, size))
}

#[unsafe(export_name = "_terrace_macos_run_chunks")]
unsafe extern "C" fn run_chunks(task: Task, context: *mut u8, chunks: usize) {
    /// The system's own pool of threads.
    const DISPATCH_APPLY_AUTO: *mut u8 = null_mut();
    system::dispatch_apply_f(chunks, DISPATCH_APPLY_AUTO, context, task);
}
