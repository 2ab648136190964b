//! Conversions between wide characters and UTF-8.

use crate::errno;
use crate::global::Global;
use core::ffi::c_int;
use core::ptr::{null, null_mut};

pub const INVALID: usize = usize::MAX;
pub const INCOMPLETE: usize = usize::MAX - 1;

/// `mbstate_t`: the bytes so far of a character that is not complete.
#[repr(C)]
#[derive(Default)]
pub struct State {
    bytes: [u8; 4],
    length: u32,
}

fn invalid() -> usize {
    errno::set(errno::EILSEQ);
    INVALID
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn mbrtowc(result: *mut u32, text: *const u8, size: usize, state: *mut State) -> usize {
    static OWN_STATE: Global<State> = Global::new(State { bytes: [0; 4], length: 0 });
    let state = state.as_mut().unwrap_or(OWN_STATE.get());
    if text.is_null() {
        return mbrtowc(null_mut(), &0, 1, state);
    }
    for used in 0..size {
        let length = state.length as usize % 4;
        state.bytes[length] = *text.add(used);
        state.length = 0;
        match str::from_utf8(&state.bytes[..=length]).map(|text| text.chars().next().map_or(0, u32::from)) {
            Ok(character) => {
                if !result.is_null() {
                    *result = character;
                }
                return if character == 0 { 0 } else { used + 1 };
            }
            Err(error) if error.error_len().is_some() => return invalid(),
            Err(_) => state.length = length as u32 + 1,
        }
    }
    INCOMPLETE
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn wcrtomb(text: *mut u8, character: u32, _state: *mut State) -> usize {
    match char::from_u32(character) {
        _ if text.is_null() => 1,
        Some(character) => character.encode_utf8(core::slice::from_raw_parts_mut(text, character.len_utf8())).len(),
        None => invalid(),
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn mbtowc(result: *mut u32, text: *const u8, size: usize) -> c_int {
    (mbrtowc(result, text, size, &mut State::default()) as c_int).max(-1)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn mblen(text: *const u8, size: usize) -> c_int {
    mbtowc(null_mut(), text, size)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn wctomb(text: *mut u8, character: u32) -> c_int {
    if text.is_null() { 0 } else { wcrtomb(text, character, null_mut()) as c_int }
}

/// With no destination, only counts.
#[unsafe(no_mangle)]
unsafe extern "C" fn mbsrtowcs(to: *mut u32, from: *mut *const u8, size: usize, state: *mut State) -> usize {
    let (mut count, mut copy) = (0, *from);
    let from = if to.is_null() { &mut copy } else { &mut *from };
    while to.is_null() || count < size {
        match mbrtowc(if to.is_null() { to } else { to.add(count) }, *from, 4, state) {
            INVALID => return INVALID,
            0 => {
                *from = null();
                break;
            }
            used => (*from, count) = (from.add(used), count + 1),
        }
    }
    count
}

/// With no destination, only counts.
#[unsafe(no_mangle)]
unsafe extern "C" fn wcsrtombs(to: *mut u8, from: *mut *const u32, size: usize, state: *mut State) -> usize {
    let (mut count, mut copy, mut bytes) = (0, *from, [0; 4]);
    let from = if to.is_null() { &mut copy } else { &mut *from };
    loop {
        let length = match wcrtomb(bytes.as_mut_ptr(), **from, state) {
            INVALID => return INVALID,
            length if to.is_null() => length,
            length if count + length > size => return count,
            length => {
                to.add(count).copy_from(bytes.as_ptr(), length);
                length
            }
        };
        if **from == 0 {
            *from = null();
            return count;
        }
        (*from, count) = (from.add(1), count + length);
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn mbstowcs(to: *mut u32, mut from: *const u8, size: usize) -> usize {
    mbsrtowcs(to, &mut from, size, &mut State::default())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn wcstombs(to: *mut u8, mut from: *const u32, size: usize) -> usize {
    wcsrtombs(to, &mut from, size, null_mut())
}
