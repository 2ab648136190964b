//! Kernels in the page, whose runner (`www/src/kernels`) lends threads and a GPU through imports of its own.
//!
//! The GPU has a buffer that mirrors memory. A piece of memory that has been sent there stays, for any kernels that
//! follow, until the program is about to look at something that a kernel touches.

use crate::global::Global;
use crate::heap::{free, malloc};
use crate::kernels::Task;
use core::ffi::{CStr, c_char};
use core::slice::{from_raw_parts, from_raw_parts_mut};

const MAX_PIECES: usize = 256;

mod page {
    #[link(wasm_import_module = "terrace")]
    unsafe extern "C" {
        pub fn run_chunks(task: super::Task, context: *mut u8, chunks: usize);
        /// Where the mirror ends; 0 if there is no GPU.
        pub fn device_limit() -> usize;
        pub fn device_send(start: usize, bytes: usize);

        pub fn device_run(shader: *const u8, length: usize, given: *const u32, words: usize);
        pub fn device_receive(start: usize, bytes: usize, into: *mut u32);
    }
}

#[repr(C)]
#[derive(Clone, Copy)]
struct Range {
    start: usize,
    end: usize,
    is_written: u32,
}

/// A range that is on the GPU. If it is written there, `before` has what was sent, and room for what comes back.
#[derive(Clone, Copy)]
struct Piece {
    start: usize,
    end: usize,
    before: *mut u32,
}

/// They do not overlap.
static PIECES: Global<[Piece; MAX_PIECES]> =
    Global::new([Piece { start: 0, end: 0, before: core::ptr::null_mut() }; MAX_PIECES]);
static COUNT: Global<usize> = Global::new(0);

#[unsafe(no_mangle)]
unsafe extern "C" fn _terrace_run_hosted_chunks(task: Task, context: *mut u8, chunks: usize) {
    page::run_chunks(task, context, chunks);
}

/// `record` has `words` for the shader, then `ranges`. Gives whether the GPU has taken the kernel.
#[unsafe(no_mangle)]
unsafe extern "C" fn _terrace_device_launch(
    shader: *const c_char,
    record: *const u32,
    words: usize,
    ranges: usize,
) -> i32 {
    let (ranges, limit) = (from_raw_parts(record.add(words).cast::<Range>(), ranges), page::device_limit());
    let fits =
        |range: &Range| range.start < range.end && range.end <= limit && (range.start | range.end).is_multiple_of(4);
    if !ranges.iter().all(fits) {
        return 0;
    }
    // Sending a range at worst doubles the number of pieces.
    if *COUNT.get() > MAX_PIECES / 4 {
        _terrace_device_fetch();
    }
    let shader = CStr::from_ptr(shader).to_bytes();
    let is_sent = ranges.iter().all(|&range| send(range));
    if is_sent {
        page::device_run(shader.as_ptr(), shader.len(), record, words);
    }
    is_sent.into()
}

/// Fails for want of memory.
unsafe fn send(range: Range) -> bool {
    let mut start = range.start;
    while start < range.end {
        let (pieces, count) = (PIECES.get(), *COUNT.get());
        let index = pieces[..count].iter().position(|piece| (piece.start..piece.end).contains(&start)).unwrap_or(count);
        if index == MAX_PIECES {
            return false;
        }
        if index == count {
            let later = pieces[..count].iter().map(|piece| piece.start).filter(|&other| other > start);
            pieces[index] = Piece { start, end: later.fold(range.end, usize::min), before: core::ptr::null_mut() };
            *COUNT.get() += 1;
            page::device_send(start, pieces[index].end - start);
        }
        let piece = &mut pieces[index];
        if range.is_written != 0 && piece.before.is_null() {
            piece.before = malloc(2 * (piece.end - piece.start)).cast();
            if piece.before.is_null() {
                return false;
            }
            piece.before.cast::<u8>().copy_from_nonoverlapping(piece.start as *const u8, piece.end - piece.start);
        }
        start = piece.end;
    }
    true
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _terrace_device_fetch() {
    for piece in PIECES.get()[..core::mem::take(COUNT.get())].iter().filter(|piece| !piece.before.is_null()) {
        let words = (piece.end - piece.start) / 4;
        page::device_receive(piece.start, 4 * words, piece.before.add(words));
        let (before, after) = from_raw_parts(piece.before, 2 * words).split_at(words);
        // The CPU may have changed what lies between the elements, such as the other fields of a struct.
        let changes = before.iter().zip(after).zip(from_raw_parts_mut(piece.start as *mut u32, words));
        changes.filter(|((before, after), _)| before != after).for_each(|((_, &after), word)| *word = after);
        free(piece.before.cast());
    }
}
