//! Character intrinsics, for characters of one byte and of four.

use super::{slice, slice_mut};

pub trait Character: Copy + Ord + From<u8> {}
impl Character for u8 {}
impl Character for u32 {}

/// Evaluates `body` with `C` as the type of a character of `kind`.
macro_rules! by_kind {
    ($kind:expr, $body:expr) => {
        if $kind == 1 {
            type C = u8;
            $body
        } else {
            type C = u32;
            $body
        }
    };
}

pub fn trimmed<C: Character>(text: &[C]) -> &[C] {
    &text[..text.iter().rposition(|&character| character != C::from(b' ')).map_or(0, |last| last + 1)]
}

/// Cuts `from`, or pads it with blanks, to fill `to`.
pub fn assign<C: Character>(to: &mut [C], from: impl IntoIterator<Item = C>) {
    to.iter_mut().zip(from.into_iter().chain(core::iter::repeat(C::from(b' ')))).for_each(|(to, from)| *to = from);
}

/// A place counted from 1, or 0 if there is none.
fn locate(mut places: core::ops::Range<usize>, back: i32, test: impl FnMut(&usize) -> bool) -> isize {
    if back != 0 { places.rfind(test) } else { places.find(test) }.map_or(0, |place| place as isize + 1)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_string_assign(
    to: *mut u8,
    to_length: isize,
    from: *const u8,
    from_length: isize,
    kind: i32,
) {
    let common = to_length.min(from_length).max(0);
    if common > 0 {
        to.copy_from(from, (common * kind as isize) as usize);
    }
    by_kind!(kind, slice_mut(to.cast::<C>().wrapping_offset(common), to_length - common).fill(b' ' as C))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_string_compare(
    left: *const u8,
    left_length: isize,
    right: *const u8,
    right_length: isize,
    kind: i32,
) -> i32 {
    by_kind!(kind, {
        let (left, right) = (slice(left.cast::<C>(), left_length), slice(right.cast::<C>(), right_length));
        let at = |text: &[C], index: usize| text.get(index).copied().unwrap_or(b' ' as C);
        (0..left.len().max(right.len()))
            .map(|index| at(left, index).cmp(&at(right, index)) as i32)
            .find(|&order| order != 0)
            .unwrap_or(0)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_string_len_trim(text: *const u8, length: isize, kind: i32) -> isize {
    by_kind!(kind, trimmed(slice(text.cast::<C>(), length)).len() as isize)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_string_index(
    text: *const u8,
    length: isize,
    part: *const u8,
    part_length: isize,
    back: i32,
    kind: i32,
) -> isize {
    by_kind!(kind, {
        let (text, part) = (slice(text.cast::<C>(), length), slice(part.cast::<C>(), part_length));
        locate(0..(text.len() + 1).saturating_sub(part.len()), back, |&start| {
            text[start..].iter().zip(part).all(|(a, b)| a == b)
        })
    })
}

unsafe fn find_member(
    text: (*const u8, isize),
    set: (*const u8, isize),
    back: i32,
    kind: i32,
    is_member: bool,
) -> isize {
    by_kind!(kind, {
        let (text, set) = (slice(text.0.cast::<C>(), text.1), slice(set.0.cast::<C>(), set.1));
        locate(0..text.len(), back, |&index| set.contains(&text[index]) == is_member)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_string_scan(
    text: *const u8,
    length: isize,
    set: *const u8,
    set_length: isize,
    back: i32,
    kind: i32,
) -> isize {
    find_member((text, length), (set, set_length), back, kind, true)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_string_verify(
    text: *const u8,
    length: isize,
    set: *const u8,
    set_length: isize,
    back: i32,
    kind: i32,
) -> isize {
    find_member((text, length), (set, set_length), back, kind, false)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_string_adjust(to: *mut u8, from: *const u8, length: isize, right: i32, kind: i32) {
    _fortran_string_assign(to, length, from, length, kind);
    by_kind!(kind, {
        let text = slice_mut(to.cast::<C>(), length);
        let leading = text.iter().take_while(|&&character| character == b' ' as C).count();
        let (start, end) = if right != 0 { (0, trimmed(text).len()) } else { (leading, text.len()) };
        let (count, place) = (end - start, if right != 0 { text.len() - end } else { 0 });
        text.copy_within(start..end, place);
        text[..place].fill(b' ' as C);
        text[place + count..].fill(b' ' as C);
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_string_repeat(to: *mut u8, from: *const u8, bytes: isize, count: isize) {
    slice_mut(to, bytes * count).iter_mut().zip(slice(from, bytes).iter().cycle()).for_each(|(to, from)| *to = *from);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_string_convert(
    to: *mut u8,
    to_kind: i32,
    from: *const u8,
    from_kind: i32,
    length: isize,
) {
    match (to_kind, from_kind) {
        (1, 4) => assign(
            slice_mut(to, length),
            slice(from.cast::<u32>(), length).iter().map(|&code| u8::try_from(code).unwrap_or(b'?')),
        ),
        (4, 1) => assign(slice_mut(to.cast::<u32>(), length), slice(from, length).iter().map(|&byte| byte.into())),
        _ => _fortran_string_assign(to, length, from, length, to_kind),
    }
}
