//! Wide characters on streams, which hold UTF-8. A stream has no orientation, so narrow and wide calls may mix.

use super::file::File;
use super::format::{Unit, format_in};
use super::{EOF, STDIN, STDOUT, fgetc, write};
use crate::heap;
use crate::multibyte::{INCOMPLETE, INVALID, State, mbrtowc, wcrtomb, wcstombs};
use crate::variadic::Arguments;
use core::ffi::c_int;
use core::ptr::null_mut;

const WEOF: u32 = u32::MAX;

#[unsafe(no_mangle)]
unsafe extern "C" fn fputwc(character: u32, file: *mut File) -> u32 {
    let mut bytes = [0; 4];
    let length = wcrtomb(bytes.as_mut_ptr(), character, null_mut());
    if bytes.get(..length).is_some_and(|bytes| write(file, bytes)) { character } else { WEOF }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn putwchar(character: u32) -> u32 {
    fputwc(character, *STDOUT.get())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fputws(text: *const u32, file: *mut File) -> c_int {
    let mut characters = (0..).map(|at| *text.add(at)).take_while(|&character| character != 0);
    if characters.all(|character| fputwc(character, file) != WEOF) { 1 } else { EOF }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fgetwc(file: *mut File) -> u32 {
    let (mut character, mut state) = (WEOF, State::default());
    while let Ok(byte) = u8::try_from(fgetc(file))
        && mbrtowc(&mut character, &byte, 1, &mut state) == INCOMPLETE
    {}
    character
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getwchar() -> u32 {
    fgetwc(*STDIN.get())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fgetws(line: *mut u32, size: c_int, file: *mut File) -> *mut u32 {
    let mut length = 0;
    while length + 1 < size as isize && (length == 0 || *line.offset(length - 1) != b'\n'.into()) {
        match fgetwc(file) {
            WEOF if length == 0 => return null_mut(),
            WEOF => break,
            character => *line.offset(length) = character,
        }
        length += 1;
    }
    *line.offset(length) = 0;
    line
}

/// Gives each character of the formatted text to `put`, and returns their number if it takes them all.
unsafe fn format(put: &mut dyn FnMut(u32) -> bool, template: *const u32, arguments: Arguments) -> c_int {
    let length = wcstombs(null_mut(), template, 0);
    let narrow = if length == INVALID { null_mut() } else { heap::allocate(length + 1) };
    if narrow.is_null() {
        return EOF;
    }
    wcstombs(narrow, template, length + 1);
    let (mut count, mut succeeded, mut state) = (0, true, State::default());
    let mut sink = |bytes: &[u8]| {
        for byte in bytes {
            let mut character = 0;
            match mbrtowc(&mut character, byte, 1, &mut state) {
                INCOMPLETE => {}
                used => (count, succeeded) = (count + 1, succeeded && used != INVALID && put(character)),
            }
        }
    };
    format_in(Unit::Character, &mut sink, narrow.cast(), arguments);
    heap::release(narrow);
    if succeeded { count } else { EOF }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vfwprintf(file: *mut File, template: *const u32, arguments: Arguments) -> c_int {
    format(&mut |character| fputwc(character, file) != WEOF, template, arguments)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fwprintf(file: *mut File, template: *const u32, arguments: Arguments) -> c_int {
    vfwprintf(file, template, arguments)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vwprintf(template: *const u32, arguments: Arguments) -> c_int {
    vfwprintf(*STDOUT.get(), template, arguments)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn wprintf(template: *const u32, arguments: Arguments) -> c_int {
    vwprintf(template, arguments)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vswprintf(text: *mut u32, size: usize, template: *const u32, arguments: Arguments) -> c_int {
    if size == 0 {
        return EOF;
    }
    let mut stored = 0;
    let mut store = |character| {
        *text.add(stored) = character;
        let fits = stored + 1 < size;
        stored += usize::from(fits);
        fits
    };
    let result = format(&mut store, template, arguments);
    *text.add(stored) = 0;
    result
}

#[unsafe(no_mangle)]
unsafe extern "C" fn swprintf(text: *mut u32, size: usize, template: *const u32, arguments: Arguments) -> c_int {
    vswprintf(text, size, template, arguments)
}
