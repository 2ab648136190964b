//! The C library as this layer sees it. Nothing variadic belongs here: Terrace's convention is not the system's.

use core::ffi::{c_char, c_int, c_long, c_void};
use core::fmt;

/// C's `FILE`.
pub type File = c_void;

#[repr(C)]
#[derive(Default)]
pub struct Timespec {
    pub seconds: i64,
    pub nanoseconds: c_long,
}

pub const CLOCK_REALTIME: c_int = 0;
pub const SEEK_SET: c_int = 0;
pub const SEEK_END: c_int = 2;

#[allow(suspicious_runtime_symbol_definitions, reason = "`*mut u8` is passed as `void *` is")]
unsafe extern "C" {
    pub safe static stdin: *mut File;
    pub safe fn malloc(size: usize) -> *mut u8;
    pub fn realloc(block: *mut u8, size: usize) -> *mut u8;
    pub fn free(block: *mut u8);
    pub fn fopen(path: *const u8, mode: *const c_char) -> *mut File;
    pub safe fn tmpfile() -> *mut File;
    pub fn fclose(file: *mut File) -> c_int;
    pub fn remove(path: *const u8) -> c_int;
    pub fn fread(data: *mut u8, size: usize, count: usize, file: *mut File) -> usize;
    pub fn getc(file: *mut File) -> c_int;
    pub fn fseeko(file: *mut File, offset: i64, origin: c_int) -> c_int;
    pub fn ftello(file: *mut File) -> i64;
    pub fn fileno(file: *mut File) -> c_int;
    pub fn ftruncate(descriptor: c_int, length: i64) -> c_int;
    pub fn getenv(name: *const u8) -> *const c_char;
    pub safe fn strerror(number: c_int) -> *const c_char;
    pub safe fn __errno_location() -> *mut c_int;
    pub safe fn clock() -> c_long;
    pub safe fn atexit(handler: unsafe extern "C" fn()) -> c_int;
    pub safe static stdout: *mut File;
    pub safe static stderr: *mut File;
    pub safe fn exit(status: c_int) -> !;
    pub fn fwrite(data: *const u8, size: usize, count: usize, file: *mut File) -> usize;
    pub fn fputs(text: *const c_char, file: *mut File) -> c_int;
    pub fn fflush(file: *mut File) -> c_int;
    pub fn strtod(text: *const u8, end: *mut *const u8) -> f64;
    pub fn gcvt(value: f64, digits: c_int, text: *mut c_char) -> *mut c_char;
    pub fn clock_gettime(clock: c_int, time: *mut Timespec) -> c_int;
}

/// An open `FILE` that `write!` can print to.
pub struct Stream(pub *mut File);

impl Stream {
    pub fn put(&self, bytes: &[u8]) {
        unsafe { fwrite(bytes.as_ptr(), 1, bytes.len(), self.0) };
    }
}

impl fmt::Write for Stream {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.put(text.as_bytes());
        Ok(())
    }
}
