//! The `printf` family: the places that formatted text can go.

use super::file::File;
use super::format::format;
use super::{EOF, STDOUT};
use crate::variadic::Arguments;
use crate::{errno, heap, os};
use core::ffi::{c_char, c_int};
use core::ptr::{copy_nonoverlapping, null_mut};

#[unsafe(no_mangle)]
pub unsafe extern "C" fn vfprintf(file: *mut File, template: *const c_char, arguments: Arguments) -> c_int {
    let mut succeeded = true;
    let length = format(&mut |bytes| succeeded &= (*file).append(bytes), template, arguments);
    if (*file).finish_writing() && succeeded { length as c_int } else { EOF }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vprintf(template: *const c_char, arguments: Arguments) -> c_int {
    vfprintf(*STDOUT.get(), template, arguments)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vsnprintf(text: *mut u8, size: usize, template: *const c_char, arguments: Arguments) -> c_int {
    let mut stored = 0;
    let mut store = |bytes: &[u8]| {
        let count = bytes.len().min(size.saturating_sub(stored + 1));
        copy_nonoverlapping(bytes.as_ptr(), text.add(stored), count);
        stored += count;
    };
    let length = format(&mut store, template, arguments);
    if size > 0 {
        *text.add(stored) = 0;
    }
    length as c_int
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vsprintf(text: *mut u8, template: *const c_char, arguments: Arguments) -> c_int {
    vsnprintf(text, usize::MAX, template, arguments)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vasprintf(text: *mut *mut u8, template: *const c_char, arguments: Arguments) -> c_int {
    let size = vsnprintf(null_mut(), 0, template, arguments.clone()) as usize + 1;
    *text = heap::malloc(size);
    if (*text).is_null() { EOF } else { vsnprintf(*text, size, template, arguments) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vdprintf(descriptor: c_int, template: *const c_char, arguments: Arguments) -> c_int {
    let mut text = null_mut();
    let length = vasprintf(&mut text, template, arguments);
    let written = if length < 0 { EOF } else { errno::check(os::write(descriptor, text, length as usize)) as c_int };
    heap::free(text);
    written
}

/// A variadic function receives its arguments as a `va_list`, so it is the same as its `v` form.
macro_rules! variadic_forms {
    ($($name:ident = $list_form:ident($($parameter:ident: $type:ty),*);)*) => {
        $(
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $name($($parameter: $type,)* template: *const c_char, arguments: Arguments) -> c_int {
                $list_form($($parameter,)* template, arguments)
            }
        )*
    };
}

variadic_forms! {
    printf = vprintf();
    fprintf = vfprintf(file: *mut File);
    dprintf = vdprintf(descriptor: c_int);
    sprintf = vsprintf(text: *mut u8);
    snprintf = vsnprintf(text: *mut u8, size: usize);
    asprintf = vasprintf(text: *mut *mut u8);
}

/// `%.*g`, for callers that cannot make a variadic call.
#[unsafe(no_mangle)]
unsafe extern "C" fn gcvt(value: f64, digits: c_int, text: *mut u8) -> *mut u8 {
    let slots = [digits as u64, value.to_bits()];
    vsprintf(text, c"%.*g".as_ptr(), Arguments(slots.as_ptr()));
    text
}
