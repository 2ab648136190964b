//! `malloc` and its family.
//!
//! Small blocks are cut from slabs and recycled through a free list for each size; dlmalloc manages the slabs and
//! the large blocks. Every block is 16-byte aligned, and the word before it holds its capacity. A large block has
//! one more word before that: its distance from the start of dlmalloc's block.

use crate::global::Global;
use crate::{errno, os};
use core::ffi::c_int;
use core::ops::Range;
use core::ptr::{self, null_mut};
use dlmalloc::Dlmalloc;

const ALIGNMENT: usize = 16;
const WORD: usize = size_of::<usize>();
const SIZE_CLASSES: usize = 32;
const LARGEST_SMALL: usize = SIZE_CLASSES * ALIGNMENT - WORD;
const SLAB_SIZE: usize = 1 << 16;

struct SmallBlocks {
    free_lists: [*mut u8; SIZE_CLASSES],
    /// The next block of the current slab, and the bytes left there.
    next: *mut u8,
    left: usize,
}

static SMALL: Global<SmallBlocks> =
    Global::new(SmallBlocks { free_lists: [null_mut(); SIZE_CLASSES], next: null_mut(), left: 0 });
static LARGE: Global<Dlmalloc<Pages>> = Global::new(Dlmalloc::new_with_allocator(Pages));

/// The addresses that were mapped last.
static FRESH: Global<Range<usize>> = Global::new(0..0);

/// Memory from the system. It is never handed back: loops that allocate temporaries would fault it in again.
struct Pages;

unsafe impl dlmalloc::Allocator for Pages {
    fn alloc(&self, size: usize) -> (*mut u8, usize, u32) {
        // A native heap that has outgrown its first megabyte grows in steps that hold whole large pages.
        let fresh = unsafe { FRESH.get() };
        let is_small = cfg!(target_arch = "wasm32") || fresh.end == 0 && size < 1 << 20;
        let size = if is_small {
            size.max(1 << 20)
        } else {
            size.max(8 << 20).checked_next_multiple_of(2 << 20).unwrap_or(size)
        };
        let start = unsafe { os::map(size) };
        if !start.is_null() {
            #[cfg(not(target_arch = "wasm32"))]
            unsafe {
                os::prefer_large_pages(start, size)
            };
            *fresh = start.addr()..start.addr().saturating_add(size);
        }
        (start, size, 0)
    }

    fn remap(&self, _: *mut u8, _: usize, _: usize, _: bool) -> *mut u8 {
        null_mut()
    }

    fn free_part(&self, _: *mut u8, _: usize, _: usize) -> bool {
        false
    }

    fn free(&self, _: *mut u8, _: usize) -> bool {
        false
    }

    fn can_release_part(&self, _: u32) -> bool {
        false
    }

    fn allocates_zeros(&self) -> bool {
        true
    }

    fn page_size(&self) -> usize {
        1 << 16
    }
}

unsafe fn capacity(block: *mut u8) -> *mut usize {
    block.cast::<usize>().sub(1)
}

unsafe fn padding(large_block: *mut u8) -> *mut usize {
    large_block.cast::<usize>().sub(2)
}

/// `malloc` for the library's own use, which stays ours when a program replaces that.
#[inline]
pub unsafe fn allocate(size: usize) -> *mut u8 {
    if size > LARGEST_SMALL {
        return allocate_large(size, ALIGNMENT);
    }
    let small = SMALL.get();
    let class = (size + WORD - 1) / ALIGNMENT;
    let recycled = small.free_lists[class];
    if !recycled.is_null() {
        small.free_lists[class] = recycled.cast::<*mut u8>().read();
        return recycled;
    }
    let stride = (class + 1) * ALIGNMENT;
    if small.left < stride {
        return allocate_from_new_slab(size);
    }
    let block = small.next;
    small.next = block.add(stride);
    small.left -= stride;
    *capacity(block) = stride - WORD;
    block
}

#[cold]
#[inline(never)]
unsafe fn allocate_from_new_slab(size: usize) -> *mut u8 {
    let slab = allocate_large(SLAB_SIZE, ALIGNMENT);
    if slab.is_null() {
        return slab;
    }
    let small = SMALL.get();
    (small.next, small.left) = (slab.add(ALIGNMENT), SLAB_SIZE - ALIGNMENT);
    allocate(size)
}

#[inline(never)]
unsafe fn allocate_large(size: usize, alignment: usize) -> *mut u8 {
    let size = size.max(LARGEST_SMALL + 1);
    finish_large(LARGE.get().malloc(size.saturating_add(alignment), alignment), size, alignment)
}

unsafe fn finish_large(start: *mut u8, size: usize, alignment: usize) -> *mut u8 {
    if start.is_null() {
        errno::set(errno::ENOMEM);
        return start;
    }
    let block = start.add(alignment);
    (*padding(block), *capacity(block)) = (alignment, size);
    block
}

/// `free` for blocks from [`allocate`].
#[inline]
pub unsafe fn release(block: *mut u8) {
    if block.is_null() {
        return;
    }
    match SMALL.get().free_lists.get_mut((*capacity(block) + WORD - 1) / ALIGNMENT) {
        Some(list) => block.cast::<*mut u8>().write(core::mem::replace(list, block)),
        None => release_large(block),
    }
}

#[inline(never)]
unsafe fn release_large(block: *mut u8) {
    let alignment = *padding(block);
    LARGE.get().free(block.sub(alignment), *capacity(block) + alignment, alignment);
}

// A program may replace `malloc`, `realloc` and `free`, so calls to them must stay calls.

#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn malloc(size: usize) -> *mut u8 {
    allocate(size)
}

#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn free(block: *mut u8) {
    release(block);
}

#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn realloc(block: *mut u8, size: usize) -> *mut u8 {
    if block.is_null() {
        return allocate(size);
    }
    let old_size = *capacity(block);
    if old_size > LARGEST_SMALL && size > LARGEST_SMALL {
        let alignment = *padding(block);
        let (start, total) = (block.sub(alignment), size.saturating_add(alignment));
        return finish_large(LARGE.get().realloc(start, old_size + alignment, alignment, total), size, alignment);
    }
    if size <= old_size && old_size <= LARGEST_SMALL {
        return block;
    }
    let moved = allocate(size);
    if !moved.is_null() {
        ptr::copy_nonoverlapping(block, moved, size.min(old_size));
        release(block);
    }
    moved
}

#[unsafe(no_mangle)]
unsafe extern "C" fn calloc(count: usize, size: usize) -> *mut u8 {
    let total = count.saturating_mul(size);
    let known = FRESH.get().start;
    // Hidden from the optimiser, which would turn `malloc` and `memset` back into `calloc`.
    let block = core::hint::black_box(malloc(total));
    if block.is_null() {
        return block;
    }
    // Pages that were mapped for this very block are zero already, but for dlmalloc's notes at their ends.
    const NOTES: usize = 256;
    let fresh = FRESH.get();
    let offset =
        |address: usize| if fresh.start == known { 0 } else { address.saturating_sub(block.addr()).min(total) };
    let (zeros, zeros_end) = (offset(fresh.start + NOTES), offset(fresh.end.saturating_sub(NOTES)));
    block.write_bytes(0, zeros);
    block.add(zeros_end).write_bytes(0, total - zeros_end);
    block
}

#[unsafe(no_mangle)]
unsafe extern "C" fn aligned_alloc(alignment: usize, size: usize) -> *mut u8 {
    if !alignment.is_power_of_two() {
        errno::set(errno::EINVAL);
        return null_mut();
    }
    if alignment <= ALIGNMENT { allocate(size) } else { allocate_large(size, alignment) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn memalign(alignment: usize, size: usize) -> *mut u8 {
    aligned_alloc(alignment, size)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn posix_memalign(result: *mut *mut u8, alignment: usize, size: usize) -> c_int {
    let block = aligned_alloc(alignment, size);
    if block.is_null() {
        return errno::get();
    }
    *result = block;
    0
}
