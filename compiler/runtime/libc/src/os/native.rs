//! What Linux and macOS share: the interface that both implement, and the program's stack.
//!
//! `main` runs on a stack of our own, whose size the compiler chooses to fit the program's frames. Below it lies a
//! guard that is wider than the distance between stack probes, and faults are handled on a second, small stack.

use super::{Lock, Status};
use crate::global::Global;
use crate::kernels::Task;
use crate::process;
use core::arch::asm;
use core::ffi::{c_char, c_int, c_void};

macro_rules! os_interface {
    ($($(#[$doc:meta])* fn $name:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        unsafe extern "C" {
            $(
                $(#[$doc])*
                #[link_name = concat!("_terrace_os_", stringify!($name))]
                pub fn $name($($parameter: $type),*) $(-> $result)?;
            )*
        }
    };
}

/// Hears an entry's name, inode and `d_type`, and gives false if it is out of memory.
pub type Visit = unsafe extern "C" fn(context: *mut c_void, name: *const c_char, inode: u64, kind: u8) -> bool;

os_interface! {
    fn read(descriptor: c_int, data: *mut u8, size: usize) -> i64;
    fn write(descriptor: c_int, data: *const u8, size: usize) -> i64;
    fn open(path: *const c_char, flags: c_int, mode: c_int) -> i64;
    fn close(descriptor: c_int) -> i64;
    fn seek(descriptor: c_int, offset: i64, whence: c_int) -> i64;
    fn truncate(descriptor: c_int, size: i64) -> i64;
    fn unlink(path: *const c_char) -> i64;
    fn rename(from: *const c_char, to: *const c_char) -> i64;
    /// Of the file at `path`, or if that is null, of the open one.
    fn status(descriptor: c_int, path: *const c_char, follow_link: bool, status: *mut Status) -> i64;
    fn access(path: *const c_char, mode: c_int) -> i64;
    fn make_folder(path: *const c_char, mode: u32) -> i64;
    fn remove_folder(path: *const c_char) -> i64;
    fn current_folder(path: *mut u8, size: usize) -> i64;
    fn read_link(path: *const c_char, target: *mut u8, size: usize) -> i64;
    /// Makes `path` another name for `target`, or a symbolic link that holds it.
    fn make_link(target: *const c_char, path: *const c_char, is_symbolic: bool) -> i64;
    fn list_folder(path: *const c_char, visit: Visit, context: *mut c_void) -> i64;
    /// The times of the last access and modification are in nanoseconds.
    fn set_times(path: *const c_char, accessed: i64, modified: i64) -> i64;
    /// Of the file at `path`, or if that is null, of the open one.
    fn set_mode(descriptor: c_int, path: *const c_char, mode: u32) -> i64;
    fn set_owner(descriptor: c_int, user: u32, group: u32) -> i64;
    fn user_id() -> u32;
    fn sync(descriptor: c_int) -> i64;
    /// The commands of `fcntl` that get and set flags.
    fn control(descriptor: c_int, command: c_int, flags: c_int) -> i64;
    /// The commands of `fcntl` for locks.
    fn lock(descriptor: c_int, command: c_int, lock: *mut Lock) -> i64;
    fn map_file(size: usize, protection: c_int, flags: c_int, descriptor: c_int, offset: i64) -> i64;
    fn unmap(start: *mut u8, size: usize) -> i64;
    fn is_terminal(descriptor: c_int) -> bool;
    /// A clock's reading in nanoseconds.
    fn now(clock: c_int) -> i64;
    fn sleep(nanoseconds: i64) -> i64;
    /// Fills at most 256 bytes.
    fn random(data: *mut u8, size: usize) -> i64;
    fn process_id() -> c_int;
    fn exit(status: c_int) -> !;
    /// Fresh zeroed pages, or null.
    fn map(size: usize) -> *mut u8;
    /// Pages that fault until they are allowed, at `wanted` if that is free; or null.
    fn reserve(wanted: *mut u8, size: usize) -> *mut u8;
    fn allow(start: *mut u8, size: usize) -> i64;
    /// Hints that the memory will be used densely, so that large pages would pay.
    fn prefer_large_pages(start: *mut u8, size: usize);
    /// Makes any access to the pages fault.
    fn forbid(start: *mut u8, size: usize);
    /// Has [`report_fault`] called, on the given stack, when the program faults.
    fn catch_faults(stack: *mut u8, size: usize);
    /// Does each chunk once, on any threads, and returns when all are done.
    fn run_chunks(task: Task, context: *mut u8, chunks: usize);
}

unsafe extern "C" {
    /// Defined by the compiler: a multiple of 64 KiB.
    static _terrace_stack_size: usize;
    /// Likewise: the start and the end of the large static arrays.
    static _terrace_large_arrays: [*mut u8; 2];
}

const GUARD_SIZE: usize = 1 << 20;
const FAULT_STACK_SIZE: usize = 1 << 17;

pub const SIGILL: c_int = 4;
pub const SIGFPE: c_int = 8;
pub const SIGSEGV: c_int = 11;

static GUARD_START: Global<usize> = Global::new(0);
static ENVIRONMENT: Global<*mut *mut c_char> = Global::new(core::ptr::null_mut());

/// The null-terminated list of `NAME=value` strings.
pub unsafe fn environment() -> *mut *mut c_char {
    *ENVIRONMENT.get()
}

/// Moves to the program's stack and runs it.
pub unsafe fn start(count: c_int, arguments: *mut *mut c_char, environment: *mut *mut c_char) -> ! {
    *ENVIRONMENT.get() = environment;
    let size = FAULT_STACK_SIZE + GUARD_SIZE + _terrace_stack_size;
    let base = map(size);
    if base.is_null() {
        process::die(b"error: not enough memory for the program's stack\n", process::FAILURE_STATUS);
    }
    let guard = base.add(FAULT_STACK_SIZE);
    *GUARD_START.get() = guard.addr();
    forbid(guard, GUARD_SIZE);
    catch_faults(base, FAULT_STACK_SIZE);
    let [arrays, arrays_end] = _terrace_large_arrays;
    prefer_large_pages(arrays, arrays_end.addr() - arrays.addr());
    let top = base.add(size);
    #[cfg(target_arch = "x86_64")]
    asm!("mov rsp, rax", "xor ebp, ebp", "call {}", sym process::run_main,
        in("rax") top, in("edi") count, in("rsi") arguments, options(noreturn));
    #[cfg(target_arch = "aarch64")]
    asm!("mov sp, x2", "mov x29, xzr", "bl {}", sym process::run_main,
        in("x2") top, in("x0") count, in("x1") arguments, options(noreturn));
}

/// Says why the program died, and exits as a shell would report the signal.
pub unsafe fn report_fault(signal: c_int, address: usize) -> ! {
    let is_below_stack = address.wrapping_sub(*GUARD_START.get()) < GUARD_SIZE;
    crate::lifted::explain_fault(signal, address, is_below_stack);
    let message: &[u8] = match signal {
        SIGFPE => b"error: integer division by zero, or overflow in a division\n",
        SIGILL => b"error: the program trapped: it divided by zero, or reached code marked unreachable\n",
        _ if is_below_stack => process::stack_overflow(),
        _ if address < 4096 => b"error: segmentation fault: a null pointer was used\n",
        _ => b"error: segmentation fault: invalid memory access\n",
    };
    process::die(message, 128 + signal)
}
