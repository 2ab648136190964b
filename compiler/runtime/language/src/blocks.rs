//! Locals whose size is only known at run time: heap blocks, on lists that their function frees.

use crate::check;
use core::ptr::null_mut;

use crate::c::{free, malloc};

/// A block starts with its link to the next, padded to keep `malloc`'s alignment.
const HEADER_SIZE: usize = 16;

#[unsafe(no_mangle)]
unsafe extern "C" fn _terrace_push_block(list: *mut *mut u8, size: usize) -> *mut u8 {
    let block = if (size as isize) < 0 { null_mut() } else { malloc(size + HEADER_SIZE) };
    if block.is_null() {
        check::fail(c"error: cannot make a local array".as_ptr(), format_args!(" of {} bytes", size as isize));
    }
    block.cast::<*mut u8>().write_unaligned(list.replace(block));
    block.add(HEADER_SIZE)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _terrace_free_blocks(list: *mut *mut u8) {
    while !(*list).is_null() {
        free(list.replace((*list).cast::<*mut u8>().read_unaligned()));
    }
}
