//! WASI preview 1.

use super::{F_GETFL, Lock, MAP_ANONYMOUS, Status};
use super::{O_ACCMODE, O_APPEND, O_CREAT, O_EXCL, O_RDONLY, O_RDWR, O_TRUNC, O_WRONLY};
use crate::global::Global;
use crate::string::bytes;
use crate::time::Time;
use crate::{errno, heap, process};
use core::arch::wasm32;
use core::ffi::{c_char, c_int};
use core::mem::MaybeUninit;
use core::ptr::null_mut;

const PAGE_SIZE: usize = 1 << 16;
const MONOTONIC: c_int = 1;
const FOLLOW_LINKS: c_int = 1;
const RIGHT_TO_READ: u64 = 1 << 1;
const RIGHT_TO_WRITE: u64 = 1 << 6;

#[link(wasm_import_module = "wasi_snapshot_preview1")]
unsafe extern "C" {
    fn args_sizes_get(count: *mut usize, size: *mut usize) -> c_int;
    fn args_get(list: *mut *mut c_char, text: *mut u8) -> c_int;
    fn environ_sizes_get(count: *mut usize, size: *mut usize) -> c_int;
    fn environ_get(list: *mut *mut c_char, text: *mut u8) -> c_int;
    fn clock_time_get(clock: c_int, precision: i64, time: *mut i64) -> c_int;
    fn fd_close(descriptor: c_int) -> c_int;
    fn fd_fdstat_get(descriptor: c_int, status: *mut [u64; 3]) -> c_int;
    fn fd_filestat_get(descriptor: c_int, status: *mut [i64; 8]) -> c_int;
    fn fd_filestat_set_size(descriptor: c_int, size: i64) -> c_int;
    fn fd_prestat_get(descriptor: c_int, status: *mut [usize; 2]) -> c_int;
    fn fd_prestat_dir_name(descriptor: c_int, name: *mut u8, size: usize) -> c_int;
    fn fd_read(descriptor: c_int, pieces: *const [usize; 2], count: usize, done: *mut usize) -> c_int;
    fn fd_write(descriptor: c_int, pieces: *const [usize; 2], count: usize, done: *mut usize) -> c_int;
    fn fd_seek(descriptor: c_int, offset: i64, whence: c_int, position: *mut i64) -> c_int;
    fn fd_sync(descriptor: c_int) -> c_int;
    fn path_create_directory(folder: c_int, path: *const u8, length: usize) -> c_int;
    fn path_filestat_get(folder: c_int, lookup: c_int, path: *const u8, length: usize, status: *mut [i64; 8]) -> c_int;
    fn path_filestat_set_times(
        folder: c_int,
        lookup: c_int,
        path: *const u8,
        length: usize,
        accessed: i64,
        modified: i64,
        which: c_int,
    ) -> c_int;
    fn path_readlink(
        folder: c_int,
        path: *const u8,
        length: usize,
        target: *mut u8,
        size: usize,
        used: *mut usize,
    ) -> c_int;
    fn path_remove_directory(folder: c_int, path: *const u8, length: usize) -> c_int;
    fn path_open(
        folder: c_int,
        lookup: c_int,
        path: *const u8,
        length: usize,
        how: c_int,
        rights: u64,
        inherited_rights: u64,
        flags: c_int,
        opened: *mut c_int,
    ) -> c_int;
    fn path_rename(folder: c_int, from: *const u8, length: usize, into: c_int, to: *const u8, size: usize) -> c_int;
    fn path_unlink_file(folder: c_int, path: *const u8, length: usize) -> c_int;
    fn poll_oneoff(subscriptions: *const [i64; 6], events: *mut [i64; 4], count: usize, done: *mut usize) -> c_int;
    fn proc_exit(status: c_int) -> !;
    fn random_get(data: *mut u8, size: usize) -> c_int;
}

/// `value` if WASI reported no error, else the negated `errno` value for it.
fn checked(error: c_int, value: i64) -> i64 {
    const EIO: u8 = 5;
    let known = || errno::WASI_NUMBERS.iter().find(|pair| c_int::from(pair.1) == error).map_or(EIO, |pair| pair.0);
    if error == 0 { value } else { -i64::from(known()) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _start() {
    let (count, arguments) = string_list(args_sizes_get, args_get);
    process::run_main(count as c_int, arguments)
}

/// Fetches the arguments or the environment as a null-terminated list.
#[inline(always)]
unsafe fn string_list(
    measure: unsafe extern "C" fn(*mut usize, *mut usize) -> c_int,
    fetch: unsafe extern "C" fn(*mut *mut c_char, *mut u8) -> c_int,
) -> (usize, *mut *mut c_char) {
    let (mut count, mut size) = (0, 0);
    measure(&mut count, &mut size);
    let list = map((count + 1) * size_of::<usize>() + size).cast::<*mut c_char>();
    if list.is_null() {
        process::die(b"error: out of memory\n", process::FAILURE_STATUS);
    }
    fetch(list, list.add(count + 1).cast());
    (count, list)
}

pub unsafe fn environment() -> *mut *mut c_char {
    static ENVIRONMENT: Global<*mut *mut c_char> = Global::new(null_mut());
    if ENVIRONMENT.get().is_null() {
        *ENVIRONMENT.get() = string_list(environ_sizes_get, environ_get).1;
    }
    *ENVIRONMENT.get()
}

/// The folder that the host opened for `path`, and the path from there. The current folder is `/`.
unsafe fn locate<'a>(path: *const c_char) -> (c_int, &'a [u8]) {
    const FIRST_FOLDER: c_int = 3;
    let path = bytes(path);
    let mut best = (FIRST_FOLDER, path);
    let mut status = [0; 2];
    for folder in FIRST_FOLDER.. {
        if fd_prestat_get(folder, &mut status) != 0 {
            break;
        }
        let name = heap::allocate(status[1]);
        if !name.is_null() && fd_prestat_dir_name(folder, name, status[1]) == 0 {
            let rest = match core::slice::from_raw_parts(name, status[1]) {
                b"." if !path.starts_with(b"/") => Some(path),
                b"." if best.1 == path => Some(&path[1..]),
                b"/" => path.strip_prefix(b"/"),
                name => path.strip_prefix(name).and_then(|rest| rest.strip_prefix(b"/")),
            };
            if let Some(rest) = rest.filter(|rest| rest.len() <= best.1.len()) {
                best = (folder, rest);
            }
        }
        heap::release(name);
    }
    (best.0, if best.1.is_empty() && !path.is_empty() { b"." } else { best.1 })
}

pub unsafe fn read(descriptor: c_int, data: *mut u8, size: usize) -> i64 {
    let mut done = 0;
    checked(fd_read(descriptor, &[data as usize, size], 1, &mut done), done as i64)
}

pub unsafe fn write(descriptor: c_int, data: *const u8, size: usize) -> i64 {
    let mut done = 0;
    checked(fd_write(descriptor, &[data as usize, size], 1, &mut done), done as i64)
}

pub unsafe fn open(path: *const c_char, flags: c_int, _mode: c_int) -> i64 {
    const SEEK_SYNC_TELL_STAT: u64 = 1 << 2 | 1 << 4 | 1 << 5 | 1 << 21;
    const WRITE_RESIZE: u64 = RIGHT_TO_WRITE | 1 << 22;
    let rights = match flags & O_ACCMODE {
        O_RDONLY => RIGHT_TO_READ,
        O_WRONLY => WRITE_RESIZE,
        _ => RIGHT_TO_READ | WRITE_RESIZE,
    } | SEEK_SYNC_TELL_STAT;
    let has = |flag: c_int| c_int::from(flags & flag != 0);
    let how = has(O_CREAT) | has(O_EXCL) << 2 | has(O_TRUNC) << 3;
    let (folder, path) = locate(path);
    let mut opened = 0;
    let error = path_open(folder, FOLLOW_LINKS, path.as_ptr(), path.len(), how, rights, 0, has(O_APPEND), &mut opened);
    checked(error, opened.into())
}

pub unsafe fn close(descriptor: c_int) -> i64 {
    checked(fd_close(descriptor), 0)
}

pub unsafe fn seek(descriptor: c_int, offset: i64, whence: c_int) -> i64 {
    let mut position = 0;
    checked(fd_seek(descriptor, offset, whence, &mut position), position)
}

pub unsafe fn truncate(descriptor: c_int, size: i64) -> i64 {
    checked(fd_filestat_set_size(descriptor, size), 0)
}

pub unsafe fn unlink(path: *const c_char) -> i64 {
    let (folder, path) = locate(path);
    checked(path_unlink_file(folder, path.as_ptr(), path.len()), 0)
}

pub unsafe fn rename(from: *const c_char, to: *const c_char) -> i64 {
    let ((from_folder, from), (to_folder, to)) = (locate(from), locate(to));
    checked(path_rename(from_folder, from.as_ptr(), from.len(), to_folder, to.as_ptr(), to.len()), 0)
}

/// WASI has neither owners nor permissions: every file is the program's own.
pub unsafe fn status(descriptor: c_int, path: *const c_char, follow_link: bool, status: *mut Status) -> i64 {
    /// The `S_IF*` bits and permissions for each of WASI's kinds of file.
    const MODES: [u32; 8] = [0o010644, 0o060644, 0o020644, 0o040755, 0o100644, 0o140644, 0o140644, 0o120777];
    let mut found = [0; 8];
    let error = if path.is_null() {
        fd_filestat_get(descriptor, &mut found)
    } else {
        let (folder, path) = locate(path);
        path_filestat_get(folder, follow_link.into(), path.as_ptr(), path.len(), &mut found)
    };
    let [device, inode, kind, links, size, times @ ..] = found;
    *status = Status {
        device: device as u64,
        inode: inode as u64,
        mode: MODES[kind as usize % 8],
        // The browser's file system counts no links.
        links: (links as u32).max(1),
        user: 0,
        group: 0,
        size,
        block_size: 4096,
        blocks: (size + 511) / 512,
        times: times.map(Time::of_nanoseconds),
    };
    checked(error, 0)
}

unsafe fn exists(descriptor: c_int, path: *const c_char) -> i64 {
    status(descriptor, path, true, MaybeUninit::uninit().as_mut_ptr())
}

pub unsafe fn access(path: *const c_char, _mode: c_int) -> i64 {
    exists(0, path)
}

pub unsafe fn make_folder(path: *const c_char, _mode: u32) -> i64 {
    let (folder, path) = locate(path);
    checked(path_create_directory(folder, path.as_ptr(), path.len()), 0)
}

pub unsafe fn remove_folder(path: *const c_char) -> i64 {
    let (folder, path) = locate(path);
    checked(path_remove_directory(folder, path.as_ptr(), path.len()), 0)
}

pub unsafe fn current_folder(path: *mut u8, size: usize) -> i64 {
    if size < 2 {
        return (-errno::ERANGE).into();
    }
    path.copy_from(c"/".as_ptr().cast(), 2);
    0
}

pub unsafe fn read_link(path: *const c_char, target: *mut u8, size: usize) -> i64 {
    let ((folder, path), mut used) = (locate(path), 0);
    checked(path_readlink(folder, path.as_ptr(), path.len(), target, size, &mut used), used as i64)
}

pub unsafe fn set_times(path: *const c_char, accessed: i64, modified: i64) -> i64 {
    const BOTH: c_int = 0b101;
    let (folder, path) = locate(path);
    checked(path_filestat_set_times(folder, FOLLOW_LINKS, path.as_ptr(), path.len(), accessed, modified, BOTH), 0)
}

pub unsafe fn set_mode(descriptor: c_int, path: *const c_char, _mode: u32) -> i64 {
    exists(descriptor, path)
}

pub unsafe fn set_owner(descriptor: c_int, _user: u32, _group: u32) -> i64 {
    exists(descriptor, null_mut())
}

pub unsafe fn user_id() -> u32 {
    0
}

pub unsafe fn sync(descriptor: c_int) -> i64 {
    checked(fd_sync(descriptor), 0)
}

/// Nothing is ever executed, so `FD_CLOEXEC` is accepted and means nothing. The flags of `open` cannot change.
pub unsafe fn control(descriptor: c_int, command: c_int, _flags: c_int) -> i64 {
    let mut status = [0; 3];
    let error = fd_fdstat_get(descriptor, &mut status);
    let access = match status[1] & (RIGHT_TO_READ | RIGHT_TO_WRITE) {
        RIGHT_TO_READ => O_RDONLY,
        RIGHT_TO_WRITE => O_WRONLY,
        _ => O_RDWR,
    };
    match command {
        ..F_GETFL => checked(error, 0),
        F_GETFL => checked(error, (access | if status[0] >> 16 & 1 == 0 { 0 } else { O_APPEND }).into()),
        _ => (-errno::ENOSYS).into(),
    }
}

/// WASI has no locks, and a program that cannot exclude others must not believe that it has.
pub unsafe fn lock(_descriptor: c_int, _command: c_int, _lock: *mut Lock) -> i64 {
    (-errno::ENOSYS).into()
}

/// Wasm maps no files, so a private mapping is a copy. Its memory never shrinks, so a mapping is a block of the heap.
pub unsafe fn map_file(size: usize, protection: c_int, flags: c_int, descriptor: c_int, offset: i64) -> i64 {
    const PROT_WRITE: c_int = 2;
    const MAP_SHARED: c_int = 1;
    let is_file = flags & MAP_ANONYMOUS == 0;
    if is_file && flags & MAP_SHARED != 0 && protection & PROT_WRITE != 0 {
        return (-errno::ENOSYS).into();
    }
    let block = size.checked_add(crate::mapping::PAGE_SIZE + 16).map_or(null_mut(), |size| heap::allocate(size));
    if block.is_null() {
        return (-errno::ENOMEM).into();
    }
    let start = block.map_addr(|at| (at + 16).next_multiple_of(crate::mapping::PAGE_SIZE));
    start.cast::<[usize; 3]>().sub(1).write([block.addr(), start.addr(), size]);
    start.write_bytes(0, size);
    match if is_file { crate::unistd::at_offset(descriptor, offset, || read(descriptor, start, size)) } else { 0 } {
        0.. => start.addr() as i64,
        error => {
            heap::release(block);
            error
        }
    }
}

/// Only a whole mapping is given back.
pub unsafe fn unmap(start: *mut u8, size: usize) -> i64 {
    if let Some(before) = start.addr().checked_sub(size_of::<[usize; 3]>())
        && let [block, whole, whole_size] = (before as *const [usize; 3]).read_unaligned()
        && (whole, whole_size) == (start.addr(), size)
    {
        (before as *mut [usize; 3]).write_unaligned([0; 3]);
        heap::release(block as *mut u8);
    }
    0
}

pub unsafe fn is_terminal(descriptor: c_int) -> bool {
    const CHARACTER_DEVICE: u8 = 2;
    let mut status = [0; 3];
    fd_fdstat_get(descriptor, &mut status) == 0 && status[0] as u8 == CHARACTER_DEVICE
}

pub unsafe fn now(clock: c_int) -> i64 {
    let mut time = 0;
    // Browsers have no CPU clock: they fail or answer zero.
    let error = match clock_time_get(clock, 1, &mut time) {
        _ if time == 0 && clock == super::CLOCK_PROCESS_CPUTIME_ID => clock_time_get(MONOTONIC, 1, &mut time),
        error => error,
    };
    checked(error, time)
}

pub unsafe fn sleep(nanoseconds: i64) -> i64 {
    // A subscription to a clock: user data, tag, clock, timeout, precision and flags.
    let subscription = [0, 0, MONOTONIC.into(), nanoseconds, 0, 0];
    checked(poll_oneoff(&subscription, &mut [0; 4], 1, &mut 0), 0)
}

pub unsafe fn random(data: *mut u8, size: usize) -> i64 {
    checked(random_get(data, size), 0)
}

/// WASI runs one process.
pub unsafe fn process_id() -> c_int {
    1
}

pub unsafe fn exit(status: c_int) -> ! {
    proc_exit(status & 0xff)
}

pub unsafe fn map(size: usize) -> *mut u8 {
    match memory_grow(0, size.div_ceil(PAGE_SIZE)) {
        usize::MAX => null_mut(),
        first_page => (first_page * PAGE_SIZE) as *mut u8,
    }
}

#[unsafe(export_name = "__builtin_wasm_memory_size")]
extern "C" fn memory_size(_memory: c_int) -> usize {
    wasm32::memory_size(0)
}

#[unsafe(export_name = "__builtin_wasm_memory_grow")]
extern "C" fn memory_grow(_memory: c_int, pages: usize) -> usize {
    wasm32::memory_grow(0, pages)
}
