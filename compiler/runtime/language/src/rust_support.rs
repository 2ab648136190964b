//! What Rust needs of a program without `std`: an allocator and a panic handler.

use crate::c::{free, malloc};
use crate::check::fail;
use core::alloc::{GlobalAlloc, Layout};
use core::panic::PanicInfo;
use core::ptr::null_mut;

const MALLOC_ALIGNMENT: usize = 16;

/// Uses `malloc` and `free` alone, since a program that replaces those two often leaves `realloc` out.
struct Malloc;

#[global_allocator]
static ALLOCATOR: Malloc = Malloc;

unsafe impl GlobalAlloc for Malloc {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let block = if layout.align() <= MALLOC_ALIGNMENT { malloc(layout.size()) } else { null_mut() };
        if block.is_null() {
            fail(c"error: out of memory".as_ptr(), format_args!(""));
        }
        block
    }

    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        free(block);
    }
}

#[panic_handler]
fn panic(info: &PanicInfo) -> ! {
    unsafe { fail(c"internal error in Terrace's runtime: ".as_ptr(), format_args!("{info}")) }
}
