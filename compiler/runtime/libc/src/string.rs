//! `<string.h>` and `<strings.h>`: null-terminated strings.

use crate::chunk::{CHUNK_SIZE, Chunk, first_marked, scan};
use crate::global::Global;
use crate::heap::malloc;
use core::ffi::{c_char, c_int};
use core::ptr::{copy_nonoverlapping, null_mut};
use core::slice;

/// The bytes of a C string, without its terminator.
pub unsafe fn bytes<'a>(text: *const c_char) -> &'a [u8] {
    slice::from_raw_parts(text.cast(), strlen(text))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn strlen(text: *const c_char) -> usize {
    scan(text.cast(), usize::MAX, |chunk| chunk.zeros())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn strnlen(text: *const c_char, limit: usize) -> usize {
    scan(text.cast(), limit, |chunk| chunk.zeros()).min(limit)
}

/// Copies `length` bytes and terminates them. Returns the address of the terminator.
unsafe fn copy_terminated(to: *mut c_char, from: *const c_char, length: usize) -> *mut c_char {
    copy_nonoverlapping(from, to, length);
    *to.add(length) = 0;
    to.add(length)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stpcpy(to: *mut c_char, from: *const c_char) -> *mut c_char {
    copy_terminated(to, from, strlen(from))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strcpy(to: *mut c_char, from: *const c_char) -> *mut c_char {
    copy_terminated(to, from, strlen(from));
    to
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strncpy(to: *mut c_char, from: *const c_char, size: usize) -> *mut c_char {
    let length = strnlen(from, size);
    copy_nonoverlapping(from, to, length);
    to.add(length).write_bytes(0, size - length);
    to
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strcat(to: *mut c_char, from: *const c_char) -> *mut c_char {
    copy_terminated(to.add(strlen(to)), from, strlen(from));
    to
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strncat(to: *mut c_char, from: *const c_char, limit: usize) -> *mut c_char {
    copy_terminated(to.add(strlen(to)), from, strnlen(from, limit));
    to
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strdup(text: *const c_char) -> *mut c_char {
    strndup(text, usize::MAX)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strndup(text: *const c_char, limit: usize) -> *mut c_char {
    let length = strnlen(text, limit);
    let copy = malloc(length + 1).cast::<c_char>();
    if !copy.is_null() {
        copy_terminated(copy, text, length);
    }
    copy
}

#[inline(always)]
unsafe fn compare(left: *const u8, right: *const u8, limit: usize, key: impl Fn(&u8) -> u8) -> c_int {
    for at in 0..limit {
        let (left, right) = (key(&*left.add(at)), key(&*right.add(at)));
        if left != right || left == 0 {
            return c_int::from(left) - c_int::from(right);
        }
    }
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strcmp(left: *const u8, right: *const u8) -> c_int {
    // A chunk may pass the end of a string, but must not reach a page that the string does not.
    const PAGE_SIZE: usize = 4096;
    let is_readable = |from: *const u8| from.addr() % PAGE_SIZE <= PAGE_SIZE - CHUNK_SIZE;
    let (mut left, mut right) = (left, right);
    loop {
        let mut step = 1;
        if is_readable(left) && is_readable(right) {
            let (ours, theirs) = (Chunk::read(left), Chunk::read(right));
            if let Some(at) = first_marked(ours.unequal(theirs) | ours.zeros()) {
                return c_int::from(*left.add(at)) - c_int::from(*right.add(at));
            }
            step = CHUNK_SIZE;
        } else if *left != *right || *left == 0 {
            return c_int::from(*left) - c_int::from(*right);
        }
        (left, right) = (left.add(step), right.add(step));
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strcoll(left: *const u8, right: *const u8) -> c_int {
    strcmp(left, right)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strncmp(left: *const u8, right: *const u8, limit: usize) -> c_int {
    compare(left, right, limit, u8::clone)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strcasecmp(left: *const u8, right: *const u8) -> c_int {
    compare(left, right, usize::MAX, u8::to_ascii_lowercase)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn strncasecmp(left: *const u8, right: *const u8, limit: usize) -> c_int {
    compare(left, right, limit, u8::to_ascii_lowercase)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strchr(text: *const u8, byte: c_int) -> *mut u8 {
    let stop = text.add(scan(text, usize::MAX, |chunk| chunk.zeros() | chunk.equal(Chunk::repeated(byte as u8))));
    if *stop == byte as u8 { stop.cast_mut() } else { null_mut() }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strrchr(text: *const c_char, byte: c_int) -> *mut c_char {
    let found = (0..=strlen(text)).rev().map(|at| text.add(at)).find(|&place| *place == byte as c_char);
    found.map_or(null_mut(), <*const c_char>::cast_mut)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strstr(mut text: *const u8, wanted: *const u8) -> *mut u8 {
    let length = strlen(wanted.cast());
    while strncmp(text, wanted, length) != 0 {
        text = if *text == 0 { null_mut() } else { strchr(text.add(1), (*wanted).into()) };
        if text.is_null() {
            break;
        }
    }
    text.cast_mut()
}

/// The length of the run at the start of `text` whose bytes are all in `set`, or all outside it.
unsafe fn span(text: *const c_char, set: *const c_char, inside: bool) -> usize {
    let mut continues = [!inside; 256];
    bytes(set).iter().for_each(|&byte| continues[usize::from(byte)] = inside);
    continues[0] = false;
    (0..).take_while(|&at| continues[usize::from(*text.cast::<u8>().add(at))]).count()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strspn(text: *const c_char, set: *const c_char) -> usize {
    span(text, set, true)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strcspn(text: *const c_char, set: *const c_char) -> usize {
    span(text, set, false)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strpbrk(text: *mut c_char, set: *const c_char) -> *mut c_char {
    let stop = text.add(span(text, set, false));
    if *stop == 0 { null_mut() } else { stop }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strtok_r(text: *mut c_char, separators: *const c_char, rest: *mut *mut c_char) -> *mut c_char {
    let text = if text.is_null() { *rest } else { text };
    if text.is_null() {
        return text;
    }
    let token = text.add(span(text, separators, true));
    let end = token.add(span(token, separators, false));
    *rest = end;
    if *end != 0 {
        *end = 0;
        *rest = end.add(1);
    }
    if token == end { null_mut() } else { token }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strtok(text: *mut c_char, separators: *const c_char) -> *mut c_char {
    static REST: Global<*mut c_char> = Global::new(null_mut());
    strtok_r(text, separators, REST.pointer())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strsep(rest: *mut *mut c_char, separators: *const c_char) -> *mut c_char {
    let start = *rest;
    if !start.is_null() {
        let end = start.add(strcspn(start, separators));
        *rest = if end.replace(0) == 0 { null_mut() } else { end.add(1) };
    }
    start
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strlcpy(to: *mut c_char, from: *const c_char, size: usize) -> usize {
    let length = strlen(from);
    if size > 0 {
        copy_terminated(to, from, length.min(size - 1));
    }
    length
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strlcat(to: *mut c_char, from: *const c_char, size: usize) -> usize {
    let length = strnlen(to, size);
    length + strlcpy(to.add(length), from, size - length)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strxfrm(to: *mut c_char, from: *const c_char, size: usize) -> usize {
    strlcpy(to, from, size)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn mempcpy(to: *mut u8, from: *const u8, size: usize) -> *mut u8 {
    copy_nonoverlapping(from, to, size);
    to.add(size)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn bzero(to: *mut u8, size: usize) {
    to.write_bytes(0, size);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn bcopy(from: *const u8, to: *mut u8, size: usize) {
    to.copy_from(from, size);
}

#[unsafe(no_mangle)]
extern "C" fn ffs(bits: c_int) -> c_int {
    ffsll(bits.into())
}

#[unsafe(no_mangle)]
extern "C" fn ffsl(bits: isize) -> c_int {
    ffsll(bits as i64)
}

#[unsafe(no_mangle)]
extern "C" fn ffsll(bits: i64) -> c_int {
    if bits == 0 { 0 } else { bits.trailing_zeros() as c_int + 1 }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn memccpy(to: *mut u8, from: *const u8, byte: c_int, size: usize) -> *mut u8 {
    let length = (0..size).find(|&at| *from.add(at) == byte as u8).map(|at| at + 1);
    let end = mempcpy(to, from, length.unwrap_or(size));
    if length.is_some() { end } else { null_mut() }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn memrchr(start: *mut u8, byte: c_int, size: usize) -> *mut u8 {
    (0..size).map(|at| start.add(at)).rfind(|&place| *place == byte as u8).unwrap_or(null_mut())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn memmem(start: *mut u8, size: usize, part: *const u8, length: usize) -> *mut u8 {
    let mut places = (length..=size).map(|end| start.add(end - length));
    places.find(|&place| (0..length).all(|at| *place.add(at) == *part.add(at))).unwrap_or(null_mut())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strcasestr(text: *mut u8, part: *const u8) -> *mut u8 {
    let (length, mut places) = (strlen(part.cast()), (0..=strlen(text.cast())).map(|at| text.add(at)));
    places.find(|&place| strncasecmp(place, part, length) == 0).unwrap_or(null_mut())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strchrnul(text: *mut u8, byte: c_int) -> *mut u8 {
    text.add((0..).take_while(|&at| ![0, byte as u8].contains(&*text.add(at))).count())
}
