//! Files and folders by name.

use crate::errno::{self, check};
use crate::heap;
use crate::os::{self, NANOSECONDS_PER_SECOND};
use crate::string::bytes;
use crate::time::Time;
use core::ffi::{c_char, c_int};
use core::ptr::{null, null_mut};

const PATH_MAX: usize = 4096;

#[unsafe(no_mangle)]
unsafe extern "C" fn unlink(path: *const c_char) -> c_int {
    check(os::unlink(path)) as c_int
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rmdir(path: *const c_char) -> c_int {
    check(os::remove_folder(path)) as c_int
}

#[unsafe(no_mangle)]
unsafe extern "C" fn remove(path: *const c_char) -> c_int {
    let result = os::unlink(path);
    let is_folder = matches!(-result as c_int, errno::EISDIR | errno::EPERM);
    check(if is_folder { os::remove_folder(path) } else { result }) as c_int
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rename(from: *const c_char, to: *const c_char) -> c_int {
    check(os::rename(from, to)) as c_int
}

#[unsafe(no_mangle)]
unsafe extern "C" fn mkdir(path: *const c_char, mode: u32) -> c_int {
    check(os::make_folder(path, mode)) as c_int
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stat(path: *const c_char, status: *mut os::Status) -> c_int {
    check(os::status(0, path, true, status)) as c_int
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lstat(path: *const c_char, status: *mut os::Status) -> c_int {
    check(os::status(0, path, false, status)) as c_int
}

#[unsafe(no_mangle)]
unsafe extern "C" fn access(path: *const c_char, mode: c_int) -> c_int {
    check(os::access(path, mode)) as c_int
}

#[unsafe(no_mangle)]
unsafe extern "C" fn chmod(path: *const c_char, mode: u32) -> c_int {
    check(os::set_mode(0, path, mode)) as c_int
}

#[unsafe(no_mangle)]
unsafe extern "C" fn readlink(path: *const c_char, target: *mut u8, size: usize) -> isize {
    check(os::read_link(path, target, size)) as isize
}

#[unsafe(no_mangle)]
unsafe extern "C" fn utimes(path: *const c_char, times: *const [Time; 2]) -> c_int {
    let count = |time: &Time| time.seconds.wrapping_mul(NANOSECONDS_PER_SECOND) + time.fraction as isize as i64 * 1000;
    let [accessed, modified] =
        times.as_ref().map_or([os::now(os::CLOCK_REALTIME); 2], |times| times.each_ref().map(count));
    check(os::set_times(path, accessed, modified)) as c_int
}

#[unsafe(no_mangle)]
unsafe extern "C" fn utime(path: *const c_char, times: *const [i64; 2]) -> c_int {
    let times = times.as_ref().map(|times| times.map(|seconds| Time { seconds, fraction: 0 }));
    utimes(path, times.as_ref().map_or(null(), |times| times))
}

/// With no buffer, it allocates one.
#[unsafe(no_mangle)]
unsafe extern "C" fn getcwd(given: *mut u8, size: usize) -> *mut u8 {
    let size = if given.is_null() && size == 0 { PATH_MAX } else { size };
    let path = if given.is_null() { heap::malloc(size) } else { given };
    if path.is_null() || check(os::current_folder(path, size)) >= 0 {
        return path;
    }
    if given.is_null() {
        heap::free(path);
    }
    null_mut()
}

/// `path` less the slashes that end it. The root keeps one.
fn without_last_slashes(path: &[u8]) -> &[u8] {
    &path[..path.iter().rposition(|&byte| byte != b'/').map_or(path.len().min(1), |last| last + 1)]
}

/// Ends `path` where its `part` does. An empty one is the current folder.
unsafe fn terminated(path: *mut c_char, part: &[u8]) -> *const u8 {
    if part.is_empty() {
        return c".".as_ptr().cast();
    }
    // Nothing may be written through a pointer that comes from `part`.
    let start = path.cast::<u8>().with_addr(part.as_ptr().addr());
    let end = start.add(part.len());
    if *end != 0 {
        *end = 0;
    }
    start
}

/// The folder of `path`, with its slashes, and the last name.
unsafe fn split<'a>(path: *const c_char) -> (&'a [u8], &'a [u8]) {
    match without_last_slashes(if path.is_null() { &[] } else { bytes(path) }) {
        root @ b"/" => (root, root),
        path => path.split_at(path.iter().rposition(|&byte| byte == b'/').map_or(0, |slash| slash + 1)),
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn basename(path: *mut c_char) -> *const u8 {
    terminated(path, split(path).1)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn dirname(path: *mut c_char) -> *const u8 {
    terminated(path, without_last_slashes(split(path).0))
}
