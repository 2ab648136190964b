//! `FILE`: a descriptor and one buffer, which holds either unread input or unwritten output.

use crate::global::Global;
use crate::{errno, heap, os};
use core::ffi::c_int;
use core::ptr::{copy_nonoverlapping, null_mut};

const BUFFER_SIZE: usize = 1 << 14;
/// Input starts this far into the buffer, so that `ungetc` always has room.
const PUSHBACK_SIZE: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Buffering {
    /// By line on a terminal and full elsewhere, found out at the first write.
    Undecided,
    Full,
    Line,
    None,
}

pub struct File {
    pub descriptor: c_int,
    pub buffering: Buffering,
    pub at_end: bool,
    pub failed: bool,
    /// The `O_*` flags that it was opened with.
    flags: c_int,
    buffer: *mut u8,
    /// `buffer[read_at..read_end]` is unread input.
    read_at: usize,
    read_end: usize,
    /// `buffer[..written]` is unwritten output, which may grow to `write_end`; that is zero unless writing.
    written: usize,
    write_end: usize,
    next_open: *mut File,
}

static BUFFERS: Global<[[u8; BUFFER_SIZE]; 3]> = Global::new([[0; BUFFER_SIZE]; 3]);
pub static INPUT: Global<File> = standard(0, os::O_RDONLY, Buffering::Full, null_mut());
pub static OUTPUT: Global<File> = standard(1, os::O_WRONLY, Buffering::Undecided, INPUT.pointer());
pub static ERRORS: Global<File> = standard(2, os::O_WRONLY, Buffering::None, OUTPUT.pointer());
static OPEN_FILES: Global<*mut File> = Global::new(ERRORS.pointer());

const fn standard(descriptor: c_int, flags: c_int, buffering: Buffering, next_open: *mut File) -> Global<File> {
    let buffer = BUFFERS.pointer().cast::<u8>().wrapping_add(descriptor as usize * BUFFER_SIZE);
    Global::new(File { buffering, ..File::new(descriptor, flags, buffer, next_open) })
}

/// Writes out what every open file holds. Returns whether all of it was written.
pub unsafe fn flush_all() -> bool {
    let (mut file, mut succeeded) = (*OPEN_FILES.get(), true);
    while !file.is_null() {
        succeeded &= (*file).flush();
        file = (*file).next_open;
    }
    succeeded
}

impl File {
    const fn new(descriptor: c_int, flags: c_int, buffer: *mut u8, next_open: *mut File) -> File {
        File {
            descriptor,
            buffering: Buffering::Undecided,
            at_end: false,
            failed: false,
            flags,
            buffer,
            read_at: 0,
            read_end: 0,
            written: 0,
            write_end: 0,
            next_open,
        }
    }

    /// A new stream on an open descriptor, or null.
    pub unsafe fn create(descriptor: c_int, flags: c_int) -> *mut File {
        let file = heap::allocate(size_of::<File>() + BUFFER_SIZE).cast::<File>();
        if !file.is_null() {
            file.write(File::new(descriptor, flags, file.add(1).cast(), *OPEN_FILES.get()));
            *OPEN_FILES.get() = file;
        }
        file
    }

    /// Closes the descriptor and starts afresh on another. Returns whether everything was written.
    pub unsafe fn replace(&mut self, descriptor: c_int, flags: c_int) -> bool {
        let succeeded = self.flush() & (errno::check(os::close(self.descriptor)) == 0);
        *self = File::new(descriptor, flags, self.buffer, self.next_open);
        succeeded
    }

    pub unsafe fn destroy(file: *mut File) -> bool {
        let succeeded = (*file).replace(-1, os::O_RDONLY);
        if ![INPUT.pointer(), OUTPUT.pointer(), ERRORS.pointer()].contains(&file) {
            let mut link = OPEN_FILES.pointer();
            while *link != file {
                link = &raw mut (**link).next_open;
            }
            *link = (*file).next_open;
            heap::release(file.cast());
        }
        succeeded
    }

    fn fail(&mut self, code: c_int) -> bool {
        errno::set(code);
        self.failed = true;
        false
    }

    unsafe fn write_through(&mut self, mut bytes: &[u8]) -> bool {
        while !bytes.is_empty() {
            match os::write(self.descriptor, bytes.as_ptr(), bytes.len()) {
                error @ ..=0 => return self.fail(-error as c_int),
                done => bytes = bytes.get(done as usize..).unwrap_or_default(),
            }
        }
        true
    }

    pub unsafe fn flush(&mut self) -> bool {
        let pending = core::slice::from_raw_parts(self.buffer, self.written);
        (self.written, self.write_end) = (0, 0);
        self.write_through(pending)
    }

    /// Adds to the output. A C function calls [`File::finish_writing`] after its last piece.
    #[inline]
    pub unsafe fn append(&mut self, bytes: &[u8]) -> bool {
        if bytes.len() > self.write_end - self.written {
            return self.append_after_flush(bytes);
        }
        copy_nonoverlapping(bytes.as_ptr(), self.buffer.add(self.written), bytes.len());
        self.written += bytes.len();
        true
    }

    #[inline(never)]
    unsafe fn append_after_flush(&mut self, bytes: &[u8]) -> bool {
        if self.flags & os::O_ACCMODE == os::O_RDONLY {
            return self.fail(errno::EBADF);
        }
        if self.buffering == Buffering::Undecided {
            self.buffering = if os::is_terminal(self.descriptor) { Buffering::Line } else { Buffering::Full };
        }
        if self.descriptor == 2 && !core::ptr::eq(self, OUTPUT.pointer()) {
            OUTPUT.get().flush(); // Where both streams are shown together, they keep their order.
        }
        if self.read_at < self.read_end {
            self.seek(0, os::SEEK_CUR);
        }
        if !self.flush() {
            return false;
        }
        self.write_end = BUFFER_SIZE;
        if bytes.len() > BUFFER_SIZE { self.write_through(bytes) } else { self.append(bytes) }
    }

    #[inline]
    pub unsafe fn finish_writing(&mut self) -> bool {
        match self.buffering {
            Buffering::Full | Buffering::Undecided => true,
            Buffering::Line if crate::memory::memchr(self.buffer, b'\n'.into(), self.written).is_null() => true,
            Buffering::Line | Buffering::None => self.flush(),
        }
    }

    /// The unread input, after reading more if there was none. Empty at the end of the file, or on an error.
    #[inline]
    pub unsafe fn available(&mut self) -> &[u8] {
        if self.read_at == self.read_end {
            self.refill();
        }
        core::slice::from_raw_parts(self.buffer.add(self.read_at), self.read_end - self.read_at)
    }

    pub fn consume(&mut self, count: usize) {
        self.read_at += count;
    }

    #[inline(never)]
    unsafe fn refill(&mut self) {
        if self.at_end || !self.flush() {
            return;
        }
        if self.descriptor == 0 && !core::ptr::eq(self, OUTPUT.pointer()) {
            OUTPUT.get().flush(); // A prompt shows before the program waits.
        }
        match os::read(self.descriptor, self.buffer.add(PUSHBACK_SIZE), BUFFER_SIZE - PUSHBACK_SIZE) {
            0 => self.at_end = true,
            error @ ..0 => _ = self.fail(-error as c_int),
            count => (self.read_at, self.read_end) = (PUSHBACK_SIZE, PUSHBACK_SIZE + count as usize),
        }
    }

    pub unsafe fn push_back(&mut self, byte: u8) -> bool {
        if self.read_at == self.read_end {
            self.flush();
            (self.read_at, self.read_end) = (PUSHBACK_SIZE, PUSHBACK_SIZE);
        }
        if self.read_at == 0 {
            return false;
        }
        self.read_at -= 1;
        *self.buffer.add(self.read_at) = byte;
        self.at_end = false;
        true
    }

    fn unread(&self) -> i64 {
        (self.read_end - self.read_at) as i64
    }

    pub unsafe fn seek(&mut self, offset: i64, whence: c_int) -> bool {
        let offset = if whence == os::SEEK_CUR { offset - self.unread() } else { offset };
        if !self.flush() || errno::check(os::seek(self.descriptor, offset, whence)) < 0 {
            return false;
        }
        (self.read_at, self.read_end, self.at_end) = (0, 0, false);
        true
    }

    pub unsafe fn position(&self) -> i64 {
        let appending = self.flags & os::O_APPEND != 0 && self.written > 0;
        match errno::check(os::seek(self.descriptor, 0, if appending { os::SEEK_END } else { os::SEEK_CUR })) {
            -1 => -1,
            position => position - self.unread() + self.written as i64,
        }
    }
}
