//! Strings of wide characters, and the classes of those characters.

use crate::heap::malloc;
use core::ffi::c_int;
use core::ptr::{null, null_mut};
use core::slice::{from_raw_parts, from_raw_parts_mut};

unsafe fn characters<'a>(text: *const i32) -> &'a [i32] {
    from_raw_parts(text, wcslen(text))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn wcsnlen(text: *const i32, limit: usize) -> usize {
    // A volatile read keeps the optimizer from turning this loop into a call of `wcslen`.
    (0..limit).find(|&at| text.add(at).read_volatile() == 0).unwrap_or(limit)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn wcslen(text: *const i32) -> usize {
    wcsnlen(text, usize::MAX)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn wmemmove(to: *mut i32, from: *const i32, count: usize) -> *mut i32 {
    to.copy_from(from, count);
    to
}

#[unsafe(no_mangle)]
unsafe extern "C" fn wmemcpy(to: *mut i32, from: *const i32, count: usize) -> *mut i32 {
    wmemmove(to, from, count)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn wmemset(to: *mut i32, character: i32, count: usize) -> *mut i32 {
    from_raw_parts_mut(to, count).fill(character);
    to
}

#[unsafe(no_mangle)]
unsafe extern "C" fn wmemcmp(left: *const i32, right: *const i32, count: usize) -> c_int {
    from_raw_parts(left, count).cmp(from_raw_parts(right, count)) as c_int
}

#[unsafe(no_mangle)]
unsafe extern "C" fn wmemchr(text: *const i32, character: i32, count: usize) -> *const i32 {
    (0..count).map(|at| text.add(at)).find(|&place| *place == character).unwrap_or(null())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn wcscpy(to: *mut i32, from: *const i32) -> *mut i32 {
    wmemcpy(to, from, wcslen(from) + 1)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn wcsncpy(to: *mut i32, from: *const i32, size: usize) -> *mut i32 {
    wmemcpy(wmemset(to, 0, size), from, wcsnlen(from, size))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn wcsncat(to: *mut i32, from: *const i32, limit: usize) -> *mut i32 {
    let length = wcsnlen(from, limit);
    *wmemcpy(to.add(wcslen(to)), from, length).add(length) = 0;
    to
}

#[unsafe(no_mangle)]
unsafe extern "C" fn wcscat(to: *mut i32, from: *const i32) -> *mut i32 {
    wcsncat(to, from, usize::MAX)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn wcsdup(text: *const i32) -> *mut i32 {
    let copy = malloc((wcslen(text) + 1) * size_of::<i32>());
    if copy.is_null() { null_mut() } else { wcscpy(copy.cast(), text) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn wcsncmp(left: *const i32, right: *const i32, limit: usize) -> c_int {
    let mut pairs = (0..limit).map(|at| (*left.add(at), *right.add(at)));
    pairs.find(|&(left, right)| left != right || left == 0).map_or(0, |(left, right)| left.cmp(&right) as c_int)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn wcscmp(left: *const i32, right: *const i32) -> c_int {
    wcsncmp(left, right, usize::MAX)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn wcschr(text: *const i32, character: i32) -> *const i32 {
    wmemchr(text, character, wcslen(text) + 1)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn wcsrchr(text: *const i32, character: i32) -> *const i32 {
    (0..=wcslen(text)).map(|at| text.add(at)).rfind(|&place| *place == character).unwrap_or(null())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn wcsstr(text: *const i32, part: *const i32) -> *const i32 {
    let length = wcslen(part);
    (0..=wcslen(text)).map(|at| text.add(at)).find(|&place| wcsncmp(place, part, length) == 0).unwrap_or(null())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn wcsspn(text: *const i32, set: *const i32) -> usize {
    (0..).take_while(|&at| characters(set).contains(&*text.add(at))).count()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn wcscspn(text: *const i32, set: *const i32) -> usize {
    (0..).take_while(|&at| wcschr(set, *text.add(at)).is_null()).count()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn wcspbrk(text: *const i32, set: *const i32) -> *const i32 {
    Some(text.add(wcscspn(text, set))).filter(|&place| *place != 0).unwrap_or(null())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn wcstok(text: *mut i32, separators: *const i32, rest: *mut *mut i32) -> *mut i32 {
    let text = if text.is_null() { *rest } else { text };
    let start = text.add(wcsspn(text, separators));
    let end = start.add(wcscspn(start, separators));
    *rest = end.add(usize::from(end.replace(0) != 0));
    if start == end { null_mut() } else { start }
}

macro_rules! classes {
    ($($name:ident: $test:expr,)*) => {
        $(
            #[unsafe(no_mangle)]
            extern "C" fn $name(character: u32) -> c_int {
                char::from_u32(character).is_some_and($test).into()
            }
        )*
    };
}

fn is_graphic(character: char) -> bool {
    !character.is_control() && !character.is_whitespace()
}

classes! {
    iswalnum: |c| c.is_alphabetic() || c.is_ascii_digit(),
    iswalpha: char::is_alphabetic,
    iswblank: |c| c == ' ' || c == '\t',
    iswcntrl: char::is_control,
    iswdigit: |c| c.is_ascii_digit(),
    iswgraph: is_graphic,
    iswlower: char::is_lowercase,
    iswprint: |c| !c.is_control(),
    iswpunct: |c| is_graphic(c) && iswalnum(c.into()) == 0,
    iswspace: char::is_whitespace,
    iswupper: char::is_uppercase,
    iswxdigit: |c| c.is_ascii_hexdigit(),
}

/// A character's other case, if that is one character.
fn single(mut mapped: impl ExactSizeIterator<Item = char>) -> Option<u32> {
    mapped.next().filter(|_| mapped.len() == 0).map(u32::from)
}

#[unsafe(no_mangle)]
extern "C" fn towlower(character: u32) -> u32 {
    char::from_u32(character).and_then(|character| single(character.to_lowercase())).unwrap_or(character)
}

#[unsafe(no_mangle)]
extern "C" fn towupper(character: u32) -> u32 {
    char::from_u32(character).and_then(|character| single(character.to_uppercase())).unwrap_or(character)
}
