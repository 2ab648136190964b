//! Environment variables. What the program sets goes on a list of its own, which hides what the system gave.

use crate::global::Global;
use crate::string::bytes;
use crate::{errno, heap, os};
use core::ffi::{c_char, c_int};
use core::ptr::{null, null_mut};

/// Its name and its value follow it in memory. It is never freed, since `getenv` may have handed the value out.
struct Setting {
    earlier: *const Setting,
    /// Null if the variable was unset.
    value: *mut c_char,
}

static LATEST: Global<*const Setting> = Global::new(null());

#[unsafe(no_mangle)]
pub unsafe extern "C" fn getenv(name: *const c_char) -> *mut c_char {
    let mut setting = *LATEST.get();
    while !setting.is_null() {
        if bytes(setting.add(1).cast()) == bytes(name) {
            return (*setting).value;
        }
        setting = (*setting).earlier;
    }
    let mut entry = os::environment();
    while !(*entry).is_null() {
        if let Some([b'=', value @ ..]) = bytes(*entry).strip_prefix(bytes(name)) {
            return value.as_ptr().cast_mut().cast();
        }
        entry = entry.add(1);
    }
    null_mut()
}

unsafe fn set(name: &[u8], value: Option<&[u8]>) -> c_int {
    if name.is_empty() || name.contains(&b'=') {
        return errno::check((-errno::EINVAL).into()) as c_int;
    }
    let size = size_of::<Setting>() + name.len() + value.map_or(0, <[u8]>::len) + 2;
    let setting = heap::allocate(size).cast::<Setting>();
    if setting.is_null() {
        return errno::check((-errno::ENOMEM).into()) as c_int;
    }
    let store = |place: *mut c_char, text: &[u8]| {
        place.copy_from(text.as_ptr().cast(), text.len() + 1);
        place
    };
    let after_name = store(setting.add(1).cast(), name).add(name.len() + 1);
    setting.write(Setting { earlier: *LATEST.get(), value: value.map_or(null_mut(), |text| store(after_name, text)) });
    *LATEST.get() = setting;
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn setenv(name: *const c_char, value: *const c_char, overwrite: c_int) -> c_int {
    if overwrite == 0 && !getenv(name).is_null() { 0 } else { set(bytes(name), Some(bytes(value))) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn unsetenv(name: *const c_char) -> c_int {
    set(bytes(name), None)
}
