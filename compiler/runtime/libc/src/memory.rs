//! `memcpy` and its family. Short lengths take a few overlapping loads and stores, with no loop.

use crate::chunk::{CHUNK_SIZE, Chunk, first_marked, scan};
use core::ffi::c_int;
use core::ptr::null_mut;

#[inline(always)]
unsafe fn load<T>(from: *const u8, offset: usize) -> T {
    from.add(offset).cast::<T>().read_unaligned()
}

#[inline(always)]
unsafe fn store<T>(to: *mut u8, offset: usize, value: T) {
    to.add(offset).cast::<T>().write_unaligned(value);
}

/// Copies between one and two `T`s' worth of bytes.
#[inline(always)]
unsafe fn copy_ends<T>(to: *mut u8, from: *const u8, size: usize) {
    let last = size - size_of::<T>();
    let (head, tail) = (load::<T>(from, 0), load::<T>(from, last));
    store(to, 0, head);
    store(to, last, tail);
}

/// Fills between one and two `T`s' worth of bytes.
#[inline(always)]
unsafe fn fill_ends<T: Copy>(to: *mut u8, pattern: T, size: usize) {
    store(to, 0, pattern);
    store(to, size - size_of::<T>(), pattern);
}

#[cfg(target_arch = "wasm32")]
mod long {
    pub unsafe fn copy(to: *mut u8, from: *const u8, size: usize) {
        core::ptr::copy(from, to, size); // One `memory.copy`.
    }

    pub unsafe fn fill(to: *mut u8, pattern: super::Chunk, size: usize) {
        to.write_bytes(pattern.first(), size); // One `memory.fill`.
    }
}

#[cfg(not(target_arch = "wasm32"))]
mod long {
    use super::{Chunk, load, store};
    use core::arch::asm;

    /// The size from which x86's string instructions beat a loop.
    #[cfg(target_arch = "x86_64")]
    const STRING_INSTRUCTION_SIZE: usize = 2048;
    const STEP: usize = 32;

    /// Keeps the optimiser from replacing a loop with a call to the function that it implements.
    #[inline(always)]
    unsafe fn keep_loop() {
        asm!("", options(nostack, preserves_flags));
    }

    #[inline(always)]
    unsafe fn load_step(from: *const u8, offset: usize) -> (Chunk, Chunk) {
        (load(from, offset), load(from, offset + STEP / 2))
    }

    #[inline(always)]
    unsafe fn store_step(to: *mut u8, offset: usize, (low, high): (Chunk, Chunk)) {
        store(to, offset, low);
        store(to, offset + STEP / 2, high);
        keep_loop();
    }

    #[inline(always)]
    pub unsafe fn copy(to: *mut u8, from: *const u8, size: usize) {
        #[cfg(target_arch = "x86_64")]
        if size >= STRING_INSTRUCTION_SIZE && to.addr().abs_diff(from.addr()) >= size {
            return asm!("rep movsb", inout("rdi") to => _, inout("rsi") from => _, inout("rcx") size => _);
        }
        let last = size - STEP;
        if to.addr().wrapping_sub(from.addr()) >= size {
            let tail = load_step(from, last);
            (0..last).step_by(STEP).for_each(|offset| store_step(to, offset, load_step(from, offset)));
            store_step(to, last, tail);
        } else {
            let head = load_step(from, 0);
            (0..last).step_by(STEP).for_each(|back| store_step(to, last - back, load_step(from, last - back)));
            store_step(to, 0, head);
        }
    }

    #[inline(always)]
    pub unsafe fn fill(to: *mut u8, pattern: Chunk, size: usize) {
        #[cfg(target_arch = "x86_64")]
        if size >= STRING_INSTRUCTION_SIZE {
            return asm!("rep stosb", inout("rdi") to => _, in("al") pattern.first(), inout("rcx") size => _);
        }
        (0..size - STEP).step_by(STEP).for_each(|offset| store_step(to, offset, (pattern, pattern)));
        store_step(to, size - STEP, (pattern, pattern));
    }
}

#[inline(always)]
unsafe fn copy(to: *mut u8, from: *const u8, size: usize) -> *mut u8 {
    match size {
        33.. => long::copy(to, from, size),
        16.. => copy_ends::<Chunk>(to, from, size),
        8.. => copy_ends::<u64>(to, from, size),
        4.. => copy_ends::<u32>(to, from, size),
        2.. => copy_ends::<u16>(to, from, size),
        1 => *to = *from,
        0 => {}
    }
    to
}

#[unsafe(no_mangle)]
unsafe extern "C" fn memcpy(to: *mut u8, from: *const u8, size: usize) -> *mut u8 {
    copy(to, from, size)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn memmove(to: *mut u8, from: *const u8, size: usize) -> *mut u8 {
    copy(to, from, size)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn memset(to: *mut u8, byte: c_int, size: usize) -> *mut u8 {
    let (word, chunk) = (u64::from_ne_bytes([byte as u8; 8]), Chunk::repeated(byte as u8));
    match size {
        33.. => long::fill(to, chunk, size),
        16.. => fill_ends(to, chunk, size),
        8.. => fill_ends(to, word, size),
        4.. => fill_ends(to, word as u32, size),
        2.. => fill_ends(to, word as u16, size),
        1 => *to = byte as u8,
        0 => {}
    }
    to
}

#[unsafe(no_mangle)]
unsafe extern "C" fn memcmp(left: *const u8, right: *const u8, size: usize) -> c_int {
    let mut at = 0;
    while at + CHUNK_SIZE <= size {
        if let Some(found) = first_marked(Chunk::read(left.add(at)).unequal(Chunk::read(right.add(at)))) {
            at += found;
            break;
        }
        at += CHUNK_SIZE;
    }
    (at..size).map(|at| c_int::from(*left.add(at)) - c_int::from(*right.add(at))).find(|&order| order != 0).unwrap_or(0)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn bcmp(left: *const u8, right: *const u8, size: usize) -> c_int {
    memcmp(left, right, size)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn memchr(start: *const u8, byte: c_int, size: usize) -> *mut u8 {
    let at = scan(start, size, |chunk| chunk.equal(Chunk::repeated(byte as u8)));
    if at < size { start.add(at).cast_mut() } else { null_mut() }
}
