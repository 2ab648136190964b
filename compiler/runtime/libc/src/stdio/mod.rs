//! `<stdio.h>`: opening, reading, writing and positioning streams.

mod err;
mod file;
mod float;
mod format;
mod printf;
mod scanf;
mod wide;

pub use file::flush_all;
pub use format::format;
pub use printf::vfprintf;

use crate::global::Global;
use crate::string::bytes;
use crate::{errno, heap, memory, os, temporary};
use core::ffi::{c_char, c_int, c_long};
use core::ptr::{copy_nonoverlapping, null_mut};
use file::{Buffering, File};

const EOF: c_int = -1;
/// Read and write for everyone, less the user's mask.
const NEW_FILE_MODE: c_int = 0o666;

#[unsafe(export_name = "stdin")]
static STDIN: Global<*mut File> = Global::new(file::INPUT.pointer());
#[unsafe(export_name = "stdout")]
static STDOUT: Global<*mut File> = Global::new(file::OUTPUT.pointer());
#[unsafe(export_name = "stderr")]
pub static STDERR: Global<*mut File> = Global::new(file::ERRORS.pointer());

fn status(succeeded: bool) -> c_int {
    if succeeded { 0 } else { EOF }
}

/// The `O_*` flags for a mode such as `"r+"`.
unsafe fn open_flags(mode: *const c_char) -> Option<c_int> {
    let mode = bytes(mode);
    let (access, creation) = match mode.first() {
        Some(b'r') => (os::O_RDONLY, 0),
        Some(b'w') => (os::O_WRONLY, os::O_CREAT | os::O_TRUNC),
        Some(b'a') => (os::O_WRONLY, os::O_CREAT | os::O_APPEND),
        _ => {
            errno::set(errno::EINVAL);
            return None;
        }
    };
    let access = if mode.contains(&b'+') { os::O_RDWR } else { access };
    Some(access | creation | if mode.contains(&b'x') { os::O_EXCL } else { 0 })
}

/// Opens a file, giving its descriptor and flags.
unsafe fn open(path: *const c_char, mode: *const c_char) -> Option<(c_int, c_int)> {
    let flags = open_flags(mode)?;
    let descriptor = errno::check(os::open(path, flags, NEW_FILE_MODE)) as c_int;
    if descriptor >= 0 && flags & (os::O_APPEND | os::O_ACCMODE) == os::O_APPEND | os::O_WRONLY {
        os::seek(descriptor, 0, os::SEEK_END);
    }
    (descriptor >= 0).then_some((descriptor, flags))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fopen(path: *const c_char, mode: *const c_char) -> *mut File {
    open(path, mode).map_or(null_mut(), |(descriptor, flags)| File::create(descriptor, flags))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fdopen(descriptor: c_int, mode: *const c_char) -> *mut File {
    open_flags(mode).map_or(null_mut(), |flags| File::create(descriptor, flags))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn freopen(path: *const c_char, mode: *const c_char, file: *mut File) -> *mut File {
    if !path.is_null() {
        (*file).flush();
        let Some((descriptor, flags)) = open(path, mode) else { return null_mut() };
        (*file).replace(descriptor, flags);
    }
    file
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tmpfile() -> *mut File {
    match temporary::nameless_file() {
        ..0 => null_mut(),
        descriptor => File::create(descriptor, os::O_RDWR),
    }
}

/// There is no command processor.
#[unsafe(no_mangle)]
unsafe extern "C" fn popen(_command: *const c_char, _mode: *const c_char) -> *mut File {
    errno::set(errno::ENOSYS);
    null_mut()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pclose(_file: *mut File) -> c_int {
    errno::check((-errno::EINVAL).into()) as c_int
}

/// The one thread owns every stream.
#[unsafe(no_mangle)]
unsafe extern "C" fn flockfile(_file: *mut File) {}

#[unsafe(no_mangle)]
unsafe extern "C" fn funlockfile(_file: *mut File) {}

#[unsafe(no_mangle)]
unsafe extern "C" fn fclose(file: *mut File) -> c_int {
    status(File::destroy(file))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fflush(file: *mut File) -> c_int {
    status(if file.is_null() { flush_all() } else { (*file).flush() })
}

/// Sets the kind of buffering. The stream keeps its own buffer.
#[unsafe(no_mangle)]
unsafe extern "C" fn setvbuf(file: *mut File, _buffer: *mut u8, mode: c_int, _size: usize) -> c_int {
    let Some(&buffering) = [Buffering::Full, Buffering::Line, Buffering::None].get(mode as usize) else { return EOF };
    (*file).buffering = buffering;
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn setbuf(file: *mut File, buffer: *mut u8) {
    (*file).buffering = if buffer.is_null() { Buffering::None } else { Buffering::Full };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fileno(file: *mut File) -> c_int {
    (*file).descriptor
}

#[unsafe(no_mangle)]
unsafe extern "C" fn feof(file: *mut File) -> c_int {
    (*file).at_end.into()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ferror(file: *mut File) -> c_int {
    (*file).failed.into()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clearerr(file: *mut File) {
    ((*file).at_end, (*file).failed) = (false, false);
}

#[inline(always)]
unsafe fn write(file: *mut File, bytes: &[u8]) -> bool {
    (*file).append(bytes) && (*file).finish_writing()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fwrite(data: *const u8, size: usize, count: usize, file: *mut File) -> usize {
    if size * count != 0 && write(file, core::slice::from_raw_parts(data, size * count)) { count } else { 0 }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fputc(byte: c_int, file: *mut File) -> c_int {
    if write(file, &[byte as u8]) { byte & 0xff } else { EOF }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn putc(byte: c_int, file: *mut File) -> c_int {
    fputc(byte, file)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn putchar(byte: c_int) -> c_int {
    fputc(byte, *STDOUT.get())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fputs(text: *const c_char, file: *mut File) -> c_int {
    if write(file, bytes(text)) { 1 } else { EOF }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn puts(text: *const c_char) -> c_int {
    let (file, text) = (*STDOUT.get(), bytes(text));
    if (*file).append(text) && write(file, b"\n") { (text.len() as c_int).saturating_add(1) } else { EOF }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn perror(context: *const c_char) {
    let (file, reason) = (*STDERR.get(), bytes(errno::strerror(errno::get())));
    if !context.is_null() && *context != 0 {
        (*file).append(bytes(context));
        (*file).append(b": ");
    }
    (*file).append(reason);
    write(file, b"\n");
}

/// Reads up to `size` bytes, stopping after `delimiter`. Returns how many it read.
unsafe fn read(file: *mut File, data: *mut u8, size: usize, delimiter: Option<c_int>) -> usize {
    let mut done = 0;
    while done < size {
        let available = (*file).available();
        let (start, limit) = (available.as_ptr(), available.len().min(size - done));
        let stop = delimiter.map_or(null_mut(), |delimiter| memory::memchr(start, delimiter, limit));
        let count = if stop.is_null() { limit } else { stop.offset_from_unsigned(start) + 1 };
        copy_nonoverlapping(start, data.add(done), count);
        (*file).consume(count);
        done += count;
        if count == 0 || !stop.is_null() {
            break;
        }
    }
    done
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fread(data: *mut u8, size: usize, count: usize, file: *mut File) -> usize {
    read(file, data, size * count, None).checked_div(size).unwrap_or(0)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fgets(line: *mut u8, size: c_int, file: *mut File) -> *mut u8 {
    let length = read(file, line, (size.max(1) - 1) as usize, Some(b'\n'.into()));
    if length == 0 && size != 1 {
        return null_mut();
    }
    *line.add(length) = 0;
    line
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getdelim(line: *mut *mut u8, capacity: *mut usize, delimiter: c_int, file: *mut File) -> isize {
    let mut length = 0;
    if (*line).is_null() {
        *capacity = 0;
    }
    loop {
        if *capacity < length + 2 {
            let size = (2 * *capacity).max(120);
            let grown = heap::realloc(*line, size);
            if grown.is_null() {
                return -1;
            }
            (*line, *capacity) = (grown, size);
        }
        let count = read(file, (*line).add(length), *capacity - length - 1, Some(delimiter));
        length += count;
        if count == 0 || *(*line).add(length - 1) == delimiter as u8 {
            *(*line).add(length) = 0;
            return if length == 0 { -1 } else { length as isize };
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getline(line: *mut *mut u8, capacity: *mut usize, file: *mut File) -> isize {
    getdelim(line, capacity, b'\n'.into(), file)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fgetc(file: *mut File) -> c_int {
    let Some(&byte) = (*file).available().first() else { return EOF };
    (*file).consume(1);
    byte.into()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getc(file: *mut File) -> c_int {
    fgetc(file)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getchar() -> c_int {
    fgetc(*STDIN.get())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ungetc(byte: c_int, file: *mut File) -> c_int {
    if byte != EOF && (*file).push_back(byte as u8) { byte & 0xff } else { EOF }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fseeko(file: *mut File, offset: i64, whence: c_int) -> c_int {
    status((*file).seek(offset, whence))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fseek(file: *mut File, offset: isize, whence: c_int) -> c_int {
    fseeko(file, offset as i64, whence)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ftello(file: *mut File) -> i64 {
    (*file).position()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ftell(file: *mut File) -> c_long {
    (*file).position() as c_long
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fgetpos(file: *mut File, position: *mut i64) -> c_int {
    *position = (*file).position();
    status(*position >= 0)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fsetpos(file: *mut File, position: *const i64) -> c_int {
    fseeko(file, *position, os::SEEK_SET)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rewind(file: *mut File) {
    (*file).seek(0, os::SEEK_SET);
    clearerr(file);
}
