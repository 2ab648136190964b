//! Tables of references. Lifted code reads their entries itself for an indirect call.

use super::memory::Segment;
use super::trap;
use crate::heap;
use crate::process::{FAILURE_STATUS, die};

const OUT_OF_BOUNDS: &str = "out of bounds table access";
/// As in browsers.
const MOST_ENTRIES: u32 = 10_000_000;
/// A reference is an address shifted left by this much, plus the number of a type.
const TYPE_BITS: u32 = 16;

#[repr(C)]
struct Table {
    entries: *mut u64,
    size: u32,
    maximum: u32,
}

unsafe fn entries<'a>(table: *const Table, from: u32, count: u32) -> &'a mut [u64] {
    if u64::from(from) + u64::from(count) > (*table).size.into() {
        trap(OUT_OF_BOUNDS);
    }
    core::slice::from_raw_parts_mut((*table).entries.add(from as usize), count as usize)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _terrace_wasm_table_new(table: &mut Table, size: u32, maximum: u32) {
    table.maximum = maximum.min(MOST_ENTRIES);
    if _terrace_wasm_table_grow(table, 0, size) < 0 {
        die(b"error: the module's table is too large\n", FAILURE_STATUS);
    }
}

#[unsafe(no_mangle)]
extern "C" fn _terrace_wasm_table_size(table: &Table) -> u32 {
    table.size
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _terrace_wasm_table_grow(table: &mut Table, reference: u64, count: u32) -> i32 {
    let (before, size) = (table.size, table.size.saturating_add(count));
    if size > table.maximum {
        return -1;
    }
    let moved = heap::realloc(table.entries.cast(), (size as usize + 1).next_power_of_two() * size_of::<u64>());
    if moved.is_null() {
        return -1;
    }
    (table.entries, table.size) = (moved.cast(), size);
    entries(table, before, count).fill(reference);
    before as i32
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _terrace_wasm_table_get(table: &Table, index: u32) -> u64 {
    entries(table, index, 1)[0]
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _terrace_wasm_table_set(table: &Table, index: u32, reference: u64) {
    entries(table, index, 1)[0] = reference;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _terrace_wasm_table_fill(table: &Table, to: u32, reference: u64, count: u32) {
    entries(table, to, count).fill(reference);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _terrace_wasm_table_copy(target: &Table, source: &Table, to: u32, from: u32, count: u32) {
    let source = entries(source, from, count).as_ptr();
    entries(target, to, count).as_mut_ptr().copy_from(source, count as usize);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _terrace_wasm_table_init(
    table: &Table,
    segment: &Segment<[u64; 2]>,
    to: u32,
    from: u32,
    count: u32,
) {
    let elements = segment.get(from, count).unwrap_or_else(|| trap(OUT_OF_BOUNDS));
    for (entry, [address, ty]) in entries(table, to, count).iter_mut().zip(elements) {
        *entry = address << TYPE_BITS | ty;
    }
}

#[unsafe(no_mangle)]
extern "C" fn _terrace_wasm_refuse_call(reference: u64) -> ! {
    trap(if reference == 0 { "uninitialized element" } else { "indirect call type mismatch" })
}
