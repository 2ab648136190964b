//! `qsort` and `bsearch`. The sort is a merge sort, so equal elements keep their order, as programs written against
//! glibc tend to assume.

use crate::{heap, process};
use core::ffi::c_int;
use core::hint::select_unpredictable;
use core::ptr::{copy_nonoverlapping, null_mut};

type Compare = unsafe extern "C" fn(*const u8, *const u8) -> c_int;

#[unsafe(no_mangle)]
unsafe extern "C" fn qsort(base: *mut u8, count: usize, size: usize, compare: Compare) {
    let scratch = heap::allocate(count / 2 * size);
    if scratch.is_null() {
        process::die(b"error: out of memory in qsort\n", process::FAILURE_STATUS);
    }
    match size {
        4 => merge_sort::<4>(base, count, size, scratch, compare),
        8 => merge_sort::<8>(base, count, size, scratch, compare),
        16 => merge_sort::<16>(base, count, size, scratch, compare),
        _ => merge_sort::<0>(base, count, size, scratch, compare),
    }
    heap::release(scratch);
}

/// `SIZE` repeats `size` for the common sizes, whose elements then move without a call; otherwise it is 0.
unsafe fn merge_sort<const SIZE: usize>(base: *mut u8, count: usize, size: usize, scratch: *mut u8, compare: Compare) {
    let size = if SIZE == 0 { size } else { SIZE };
    if count < 2 {
        return;
    }
    let half = count / 2;
    let (mut right, right_end) = (base.add(half * size), base.add(count * size));
    if count > 2 {
        merge_sort::<SIZE>(base, half, size, scratch, compare);
        merge_sort::<SIZE>(right, count - half, size, scratch, compare);
    }
    copy_nonoverlapping(base, scratch, half * size);
    let (mut left, left_end, mut out) = (scratch, scratch.add(half * size), base);
    while left < left_end && right < right_end {
        let take_right = compare(left, right) > 0;
        copy_nonoverlapping(select_unpredictable(take_right, right, left), out, size);
        right = right.add(size * usize::from(take_right));
        left = left.add(size * usize::from(!take_right));
        out = out.add(size);
    }
    copy_nonoverlapping(left, out, left_end.offset_from_unsigned(left));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn bsearch(key: *const u8, base: *mut u8, count: usize, size: usize, compare: Compare) -> *mut u8 {
    let (mut low, mut high) = (0, count);
    while low < high {
        let middle = low + (high - low) / 2;
        match compare(key, base.add(middle * size)) {
            0 => return base.add(middle * size),
            ..0 => high = middle,
            1.. => low = middle + 1,
        }
    }
    null_mut()
}
