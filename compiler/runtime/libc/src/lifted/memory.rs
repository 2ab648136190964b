//! Linear memory. It lies at the start of more address space than any address and offset reach, and the rest faults.

use super::{Errno, Outcome, trap};
use crate::global::Global;
use crate::os;
use crate::process::{FAILURE_STATUS, die};
use core::ops::Range;
use core::ptr::null_mut;

pub const OUT_OF_BOUNDS: &str = "out of bounds memory access";
const PAGE_SIZE: usize = 1 << 16;
const RESERVED_SIZE: usize = (8 << 30) + PAGE_SIZE;

struct Memory {
    start: *mut u8,
    size: usize,
    most_pages: u32,
}

static MEMORY: Global<Memory> = Global::new(Memory { start: null_mut(), size: 0, most_pages: 0 });

/// Bytes for memory, or elements for a table.
#[repr(C)]
pub struct Segment<T> {
    start: *const T,
    length: usize,
}

impl<T> Segment<T> {
    pub unsafe fn get(&self, from: u32, count: u32) -> Option<&[T]> {
        core::slice::from_raw_parts(self.start, self.length).get(from as usize..from as usize + count as usize)
    }
}

pub unsafe fn reserved() -> Option<Range<usize>> {
    let start = MEMORY.get().start.addr();
    (start != 0).then_some(start..start + RESERVED_SIZE)
}

unsafe fn place(address: u32, size: usize) -> Option<*mut u8> {
    let memory = MEMORY.get();
    (address as usize + size <= memory.size).then(|| memory.start.add(address as usize))
}

unsafe fn place_or_trap(address: u32, size: u32) -> *mut u8 {
    place(address, size as usize).unwrap_or_else(|| trap(OUT_OF_BOUNDS))
}

/// `count` values, which need not be aligned.
pub unsafe fn list<T>(address: u32, count: u32) -> Outcome<impl Iterator<Item = T> + Clone> {
    let start = place(address, size_of::<T>() * count as usize).ok_or(Errno::FAULT)?.cast::<T>();
    Ok((0..count as usize).map(move |index| start.add(index).read_unaligned()))
}

pub unsafe fn bytes<'a>(address: u32, size: u32) -> Outcome<&'a mut [u8]> {
    Ok(core::slice::from_raw_parts_mut(place(address, size as usize).ok_or(Errno::FAULT)?, size as usize))
}

pub unsafe fn put<T>(address: u32, value: T) -> Outcome {
    place(address, size_of::<T>()).ok_or(Errno::FAULT)?.cast::<T>().write_unaligned(value);
    Ok(())
}

/// The code depends on getting the address `wanted`, unless that is null.
#[unsafe(no_mangle)]
unsafe extern "C" fn _terrace_wasm_memory_new(wanted: *mut u8, pages: u32, most_pages: u32) -> *mut u8 {
    let start = os::reserve(wanted, RESERVED_SIZE);
    *MEMORY.get() = Memory { start, size: 0, most_pages };
    if start.is_null() || !wanted.is_null() && start != wanted || _terrace_wasm_memory_grow(pages) < 0 {
        die(b"error: cannot reserve 8 GiB of address space for the module's memory\n", FAILURE_STATUS);
    }
    os::prefer_large_pages(start, RESERVED_SIZE);
    start
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _terrace_wasm_memory_size() -> u32 {
    (MEMORY.get().size / PAGE_SIZE) as u32
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _terrace_wasm_memory_grow(pages: u32) -> i32 {
    let (before, memory, added) = (_terrace_wasm_memory_size(), MEMORY.get(), pages as usize * PAGE_SIZE);
    if before.saturating_add(pages) > memory.most_pages
        || added > 0 && os::allow(memory.start.add(memory.size), added) < 0
    {
        return -1;
    }
    memory.size += added;
    before as i32
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _terrace_wasm_memory_copy(to: u32, from: u32, size: u32) {
    place_or_trap(to, size).copy_from(place_or_trap(from, size), size as usize);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _terrace_wasm_memory_fill(to: u32, byte: u32, size: u32) {
    place_or_trap(to, size).write_bytes(byte as u8, size as usize);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _terrace_wasm_memory_init(segment: &Segment<u8>, to: u32, from: u32, size: u32) {
    let source = segment.get(from, size).unwrap_or_else(|| trap(OUT_OF_BOUNDS));
    place_or_trap(to, size).copy_from(source.as_ptr(), source.len());
}

#[unsafe(no_mangle)]
extern "C" fn _terrace_wasm_data_drop(segment: &mut Segment<u8>) {
    segment.length = 0;
}

#[unsafe(no_mangle)]
extern "C" fn _terrace_wasm_elem_drop(segment: &mut Segment<[u64; 2]>) {
    segment.length = 0;
}
