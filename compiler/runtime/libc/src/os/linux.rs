//! Linux, through raw system calls.

use super::native::{self, SIGFPE, SIGILL, SIGSEGV};
use super::{Lock, NANOSECONDS_PER_SECOND, Status};
use crate::time::Time;
use core::arch::{asm, naked_asm};
use core::ffi::{c_char, c_int, c_void};
use core::sync::atomic::AtomicU32;

/// A system call's number on x86-64 and on AArch64.
const fn number(x86_64: i64, aarch64: i64) -> i64 {
    if cfg!(target_arch = "x86_64") { x86_64 } else { aarch64 }
}

const READ: i64 = number(0, 63);
const WRITE: i64 = number(1, 64);
const CLOSE: i64 = number(3, 57);
const LSEEK: i64 = number(8, 62);
const MMAP: i64 = number(9, 222);
const MPROTECT: i64 = number(10, 226);
const MUNMAP: i64 = number(11, 215);
const RT_SIGACTION: i64 = number(13, 134);
const IOCTL: i64 = number(16, 29);
const MADVISE: i64 = number(28, 233);
const NANOSLEEP: i64 = number(35, 101);
const GETPID: i64 = number(39, 172);
const CLONE: i64 = number(56, 220);
const FCNTL: i64 = number(72, 25);
const FSYNC: i64 = number(74, 82);
const FTRUNCATE: i64 = number(77, 46);
const GETCWD: i64 = number(79, 17);
const FCHMOD: i64 = number(91, 52);
const FCHOWN: i64 = number(93, 55);
const GETEUID: i64 = number(107, 175);
const SIGALTSTACK: i64 = number(131, 132);
const FUTEX: i64 = number(202, 98);
const SCHED_GETAFFINITY: i64 = number(204, 123);
const GETDENTS64: i64 = number(217, 61);
const CLOCK_GETTIME: i64 = number(228, 113);
const EXIT_GROUP: i64 = number(231, 94);
const OPENAT: i64 = number(257, 56);
const MKDIRAT: i64 = number(258, 34);
const UNLINKAT: i64 = number(263, 35);
const RENAMEAT: i64 = number(264, 38);
const LINKAT: i64 = number(265, 37);
const SYMLINKAT: i64 = number(266, 36);
const READLINKAT: i64 = number(267, 78);
const FCHMODAT: i64 = number(268, 53);
const FACCESSAT: i64 = number(269, 48);
const UTIMENSAT: i64 = number(280, 88);
const GETRANDOM: i64 = number(318, 278);
const STATX: i64 = number(332, 291);

const AT_FDCWD: i64 = -100;
const READ_WRITE: i64 = 3;
const PRIVATE_ANONYMOUS: i64 = 0x22;

#[unsafe(export_name = "__builtin_syscall6")]
unsafe extern "C" fn system_call(number: i64, a: i64, b: i64, c: i64, d: i64, e: i64, f: i64) -> i64 {
    let result;
    #[cfg(target_arch = "x86_64")]
    asm!("syscall", inlateout("rax") number => result, in("rdi") a, in("rsi") b, in("rdx") c, in("r10") d,
        in("r8") e, in("r9") f, lateout("rcx") _, lateout("r11") _, options(nostack));
    #[cfg(target_arch = "aarch64")]
    asm!("svc 0", in("x8") number, inlateout("x0") a => result, in("x1") b, in("x2") c, in("x3") d, in("x4") e,
        in("x5") f, options(nostack));
    result
}

#[inline(always)]
unsafe fn call<const N: usize>(number: i64, arguments: [i64; N]) -> i64 {
    let at = |index: usize| arguments.get(index).copied().unwrap_or(0);
    system_call(number, at(0), at(1), at(2), at(3), at(4), at(5))
}

/// The entry point. The kernel leaves the argument count, the arguments and the environment on the stack.
#[unsafe(naked)]
#[unsafe(export_name = "_terrace_linux_start")]
unsafe extern "C" fn entry() -> ! {
    #[cfg(target_arch = "x86_64")]
    naked_asm!("mov rdi, rsp", "call {}", sym start);
    #[cfg(target_arch = "aarch64")]
    naked_asm!("mov x0, sp", "b {}", sym start);
}

unsafe extern "C" fn start(stack: *mut *mut c_char) -> ! {
    let count = stack.read().addr();
    native::start(count as c_int, stack.add(1), stack.add(count + 2))
}

#[unsafe(export_name = "_terrace_linux_read")]
unsafe extern "C" fn read(descriptor: c_int, data: *mut u8, size: usize) -> i64 {
    call(READ, [descriptor.into(), data as i64, size as i64])
}

#[unsafe(export_name = "_terrace_linux_write")]
unsafe extern "C" fn write(descriptor: c_int, data: *const u8, size: usize) -> i64 {
    call(WRITE, [descriptor.into(), data as i64, size as i64])
}

#[unsafe(export_name = "_terrace_linux_open")]
unsafe extern "C" fn open(path: *const c_char, flags: c_int, mode: c_int) -> i64 {
    call(OPENAT, [AT_FDCWD, path as i64, flags.into(), mode.into()])
}

#[unsafe(export_name = "_terrace_linux_close")]
unsafe extern "C" fn close(descriptor: c_int) -> i64 {
    call(CLOSE, [descriptor.into()])
}

#[unsafe(export_name = "_terrace_linux_seek")]
unsafe extern "C" fn seek(descriptor: c_int, offset: i64, whence: c_int) -> i64 {
    call(LSEEK, [descriptor.into(), offset, whence.into()])
}

#[unsafe(export_name = "_terrace_linux_truncate")]
unsafe extern "C" fn truncate(descriptor: c_int, size: i64) -> i64 {
    call(FTRUNCATE, [descriptor.into(), size])
}

#[unsafe(export_name = "_terrace_linux_unlink")]
unsafe extern "C" fn unlink(path: *const c_char) -> i64 {
    call(UNLINKAT, [AT_FDCWD, path as i64])
}

#[unsafe(export_name = "_terrace_linux_rename")]
unsafe extern "C" fn rename(from: *const c_char, to: *const c_char) -> i64 {
    call(RENAMEAT, [AT_FDCWD, from as i64, AT_FDCWD, to as i64])
}

/// `struct statx`, which unlike `struct stat` is the same on every CPU.
#[repr(C)]
#[derive(Default)]
struct ExtendedStatus {
    mask: u32,
    block_size: u32,
    attributes: u64,
    links: u32,
    user: u32,
    group: u32,
    mode: u16,
    inode: u64,
    size: i64,
    blocks: i64,
    attributes_mask: u64,
    /// Of the last access, the birth, the last change and the last modification.
    times: [[i64; 2]; 4],
    special_device: u64,
    device: u64,
    rest: [u64; 14],
}

#[unsafe(export_name = "_terrace_linux_status")]
unsafe extern "C" fn status(descriptor: c_int, path: *const c_char, follow_link: bool, status: *mut Status) -> i64 {
    const AT_SYMLINK_NOFOLLOW: i64 = 0x100;
    const AT_EMPTY_PATH: i64 = 0x1000;
    const BASIC_FIELDS: i64 = 0x7ff;
    let (folder, path, flags) = match path.is_null() {
        true => (descriptor.into(), c"".as_ptr(), AT_EMPTY_PATH),
        false => (AT_FDCWD, path, if follow_link { 0 } else { AT_SYMLINK_NOFOLLOW }),
    };
    let mut found = ExtendedStatus::default();
    let result = call(STATX, [folder, path as i64, flags, BASIC_FIELDS, &raw mut found as i64]);
    let ExtendedStatus { device, inode, links, user, group, size, blocks, .. } = found;
    let times = [0, 3, 2].map(|at| Time { seconds: found.times[at][0], fraction: found.times[at][1] });
    let (mode, block_size) = (found.mode.into(), found.block_size.into());
    *status = Status { device, inode, mode, links, user, group, size, block_size, blocks, times };
    result
}

#[unsafe(export_name = "_terrace_linux_access")]
unsafe extern "C" fn access(path: *const c_char, mode: c_int) -> i64 {
    call(FACCESSAT, [AT_FDCWD, path as i64, mode.into()])
}

#[unsafe(export_name = "_terrace_linux_make_folder")]
unsafe extern "C" fn make_folder(path: *const c_char, mode: u32) -> i64 {
    call(MKDIRAT, [AT_FDCWD, path as i64, mode.into()])
}

#[unsafe(export_name = "_terrace_linux_remove_folder")]
unsafe extern "C" fn remove_folder(path: *const c_char) -> i64 {
    const AT_REMOVEDIR: i64 = 0x200;
    call(UNLINKAT, [AT_FDCWD, path as i64, AT_REMOVEDIR])
}

#[unsafe(export_name = "_terrace_linux_current_folder")]
unsafe extern "C" fn current_folder(path: *mut u8, size: usize) -> i64 {
    call(GETCWD, [path as i64, size as i64])
}

#[unsafe(export_name = "_terrace_linux_read_link")]
unsafe extern "C" fn read_link(path: *const c_char, target: *mut u8, size: usize) -> i64 {
    call(READLINKAT, [AT_FDCWD, path as i64, target as i64, size as i64])
}

#[unsafe(export_name = "_terrace_linux_make_link")]
unsafe extern "C" fn make_link(target: *const c_char, path: *const c_char, is_symbolic: bool) -> i64 {
    match is_symbolic {
        true => call(SYMLINKAT, [target as i64, AT_FDCWD, path as i64]),
        false => call(LINKAT, [AT_FDCWD, target as i64, AT_FDCWD, path as i64]),
    }
}

#[unsafe(export_name = "_terrace_linux_list_folder")]
unsafe extern "C" fn list_folder(path: *const c_char, visit: native::Visit, context: *mut c_void) -> i64 {
    /// `struct linux_dirent64`.
    #[repr(C)]
    struct Entry {
        inode: u64,
        next: i64,
        size: u16,
        kind: u8,
        name: c_char,
    }
    let (descriptor, mut entries) = (open(path, super::O_RDONLY | super::O_NONBLOCK, 0), [0u64; 1024]);
    let mut result = if descriptor < 0 { descriptor } else { 1 };
    while result > 0 {
        result = call(GETDENTS64, [descriptor, entries.as_mut_ptr() as i64, size_of_val(&entries) as i64]);
        let mut offset = 0;
        while offset < result {
            let entry = entries.as_ptr().byte_add(offset as usize).cast::<Entry>();
            offset += i64::from((*entry).size);
            if !visit(context, &raw const (*entry).name, (*entry).inode, (*entry).kind) {
                result = (-crate::errno::ENOMEM).into();
            }
        }
    }
    close(descriptor as c_int);
    result
}

#[unsafe(export_name = "_terrace_linux_set_times")]
unsafe extern "C" fn set_times(path: *const c_char, accessed: i64, modified: i64) -> i64 {
    let times = [accessed, modified].map(Time::of_nanoseconds);
    call(UTIMENSAT, [AT_FDCWD, path as i64, times.as_ptr() as i64])
}

#[unsafe(export_name = "_terrace_linux_set_mode")]
unsafe extern "C" fn set_mode(descriptor: c_int, path: *const c_char, mode: u32) -> i64 {
    if path.is_null() {
        call(FCHMOD, [descriptor.into(), mode.into()])
    } else {
        call(FCHMODAT, [AT_FDCWD, path as i64, mode.into()])
    }
}

#[unsafe(export_name = "_terrace_linux_set_owner")]
unsafe extern "C" fn set_owner(descriptor: c_int, user: u32, group: u32) -> i64 {
    call(FCHOWN, [descriptor.into(), user.into(), group.into()])
}

#[unsafe(export_name = "_terrace_linux_user_id")]
unsafe extern "C" fn user_id() -> u32 {
    call(GETEUID, []) as u32
}

#[unsafe(export_name = "_terrace_linux_sync")]
unsafe extern "C" fn sync(descriptor: c_int) -> i64 {
    call(FSYNC, [descriptor.into()])
}

#[unsafe(export_name = "_terrace_linux_control")]
unsafe extern "C" fn control(descriptor: c_int, command: c_int, flags: c_int) -> i64 {
    call(FCNTL, [descriptor.into(), command.into(), flags.into()])
}

#[unsafe(export_name = "_terrace_linux_lock")]
unsafe extern "C" fn lock(descriptor: c_int, command: c_int, lock: *mut Lock) -> i64 {
    call(FCNTL, [descriptor.into(), command.into(), lock as i64])
}

#[unsafe(export_name = "_terrace_linux_map_file")]
unsafe extern "C" fn map_file(size: usize, protection: c_int, flags: c_int, descriptor: c_int, offset: i64) -> i64 {
    call(MMAP, [0, size as i64, protection.into(), flags.into(), descriptor.into(), offset])
}

#[unsafe(export_name = "_terrace_linux_unmap")]
unsafe extern "C" fn unmap(start: *mut u8, size: usize) -> i64 {
    call(MUNMAP, [start as i64, size as i64])
}

#[unsafe(export_name = "_terrace_linux_is_terminal")]
unsafe extern "C" fn is_terminal(descriptor: c_int) -> bool {
    const TCGETS: i64 = 0x5401;
    let mut settings = [0u64; 8];
    call(IOCTL, [descriptor.into(), TCGETS, settings.as_mut_ptr() as i64]) == 0
}

#[unsafe(export_name = "_terrace_linux_now")]
unsafe extern "C" fn now(clock: c_int) -> i64 {
    let mut time = [0i64; 2];
    match call(CLOCK_GETTIME, [clock.into(), time.as_mut_ptr() as i64]) {
        0 => time[0] * NANOSECONDS_PER_SECOND + time[1],
        error => error,
    }
}

#[unsafe(export_name = "_terrace_linux_exit")]
unsafe extern "C" fn exit(status: c_int) -> ! {
    loop {
        call(EXIT_GROUP, [status.into()]);
    }
}

#[unsafe(export_name = "_terrace_linux_map")]
unsafe extern "C" fn map(size: usize) -> *mut u8 {
    call(MMAP, [0, size as i64, READ_WRITE, PRIVATE_ANONYMOUS, -1]).max(0) as *mut u8
}

#[unsafe(export_name = "_terrace_linux_reserve")]
unsafe extern "C" fn reserve(wanted: *mut u8, size: usize) -> *mut u8 {
    const NO_RESERVE: i64 = 0x4000;
    call(MMAP, [wanted as i64, size as i64, 0, PRIVATE_ANONYMOUS | NO_RESERVE, -1]).max(0) as *mut u8
}

#[unsafe(export_name = "_terrace_linux_allow")]
unsafe extern "C" fn allow(start: *mut u8, size: usize) -> i64 {
    call(MPROTECT, [start as i64, size as i64, READ_WRITE])
}

#[unsafe(export_name = "_terrace_linux_prefer_large_pages")]
unsafe extern "C" fn prefer_large_pages(start: *mut u8, size: usize) {
    const LARGE_PAGE: usize = 2 << 20;
    const MADV_HUGEPAGE: i64 = 14;
    let (first, end) = (start.addr().next_multiple_of(LARGE_PAGE), (start.addr() + size) / LARGE_PAGE * LARGE_PAGE);
    if first < end {
        call(MADVISE, [first as i64, (end - first) as i64, MADV_HUGEPAGE]);
    }
}

#[unsafe(export_name = "_terrace_linux_forbid")]
unsafe extern "C" fn forbid(start: *mut u8, size: usize) {
    call(MPROTECT, [start as i64, size as i64]);
}

#[unsafe(export_name = "_terrace_linux_catch_faults")]
unsafe extern "C" fn catch_faults(stack: *mut u8, size: usize) {
    const SIGBUS: c_int = 7;
    const SA_SIGINFO: usize = 4;
    const SA_ONSTACK: usize = 0x0800_0000;
    /// x86-64 insists on this flag, though the handler never returns.
    const SA_RESTORER: usize = 0x0400_0000;

    unsafe extern "C" fn handler(signal: c_int, information: *const usize) {
        native::report_fault(signal, information.add(2).read())
    }

    let alternate_stack = [stack as usize, 0, size];
    call(SIGALTSTACK, [alternate_stack.as_ptr() as i64]);
    let action = [handler as *const () as usize, SA_SIGINFO | SA_ONSTACK | SA_RESTORER, 0, 0];
    for signal in [SIGILL, SIGBUS, SIGFPE, SIGSEGV] {
        call(RT_SIGACTION, [signal.into(), action.as_ptr() as i64, 0, size_of::<u64>() as i64]);
    }
}

#[unsafe(export_name = "_terrace_linux_sleep")]
unsafe extern "C" fn sleep(nanoseconds: i64) -> i64 {
    let length = [nanoseconds / NANOSECONDS_PER_SECOND, nanoseconds % NANOSECONDS_PER_SECOND];
    call(NANOSLEEP, [length.as_ptr() as i64])
}

#[unsafe(export_name = "_terrace_linux_process_id")]
unsafe extern "C" fn process_id() -> c_int {
    call(GETPID, []) as c_int
}

#[unsafe(export_name = "_terrace_linux_random")]
unsafe extern "C" fn random(data: *mut u8, size: usize) -> i64 {
    call(GETRANDOM, [data as i64, size as i64])
}

pub unsafe fn usable_cpus() -> usize {
    let mut mask = [0u64; 16];
    call(SCHED_GETAFFINITY, [0, size_of_val(&mask) as i64, mask.as_mut_ptr() as i64]);
    mask.iter().map(|word| word.count_ones() as usize).sum::<usize>().max(1)
}

/// Starts a thread, if the system allows.
pub unsafe fn spawn(run: unsafe extern "C" fn(usize) -> !, argument: usize) {
    /// Kernels have no arrays of their own, and call nothing that recurses.
    const STACK_SIZE: usize = 1 << 20;
    /// `CLONE_VM`, `CLONE_FS`, `CLONE_FILES`, `CLONE_SIGHAND`, `CLONE_THREAD` and `CLONE_SYSVSEM`.
    const SHARE_ALL: i64 = 0x5_0f00;
    let stack = map(STACK_SIZE);
    if stack.is_null() {
        return;
    }
    let top = stack.add(STACK_SIZE);
    #[cfg(target_arch = "x86_64")]
    asm!("syscall", "test rax, rax", "jnz 2f", "xor ebp, ebp", "mov rdi, r12", "call r13", "2:",
        inout("rax") CLONE => _, in("rdi") SHARE_ALL, in("rsi") top, in("r12") argument, in("r13") run,
        out("rcx") _, out("r11") _);
    #[cfg(target_arch = "aarch64")]
    asm!("svc 0", "cbnz x0, 2f", "mov x29, xzr", "mov x0, x9", "blr x10", "2:",
        in("x8") CLONE, inout("x0") SHARE_ALL => _, in("x1") top, in("x9") argument, in("x10") run);
}

/// Sleeps until woken, unless `word` no longer holds `value`.
pub unsafe fn sleep_while(word: &AtomicU32, value: u32) {
    const FUTEX_WAIT_PRIVATE: i64 = 128;
    call(FUTEX, [word.as_ptr() as i64, FUTEX_WAIT_PRIVATE, value.into()]);
}

pub unsafe fn wake_all(word: &AtomicU32) {
    const FUTEX_WAKE_PRIVATE: i64 = 129;
    call(FUTEX, [word.as_ptr() as i64, FUTEX_WAKE_PRIVATE, i32::MAX.into()]);
}
