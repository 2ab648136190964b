//! `<locale.h>`. There is one locale: C, with UTF-8 as its multibyte encoding.

use crate::global::Global;
use crate::string::bytes;
use core::ffi::{c_char, c_int};

/// `struct lconv`.
#[repr(C)]
struct Conventions {
    texts: [*const c_char; 10],
    numbers: [i8; 14],
}

#[unsafe(no_mangle)]
unsafe extern "C" fn setlocale(_category: c_int, name: *const c_char) -> *const c_char {
    let exists = name.is_null() || matches!(bytes(name), b"" | b"C" | b"POSIX" | b"C.UTF-8" | b"C.utf8");
    if exists { c"C".as_ptr() } else { core::ptr::null() }
}

#[unsafe(no_mangle)]
extern "C" fn localeconv() -> *mut Conventions {
    static CONVENTIONS: Global<Conventions> = {
        let mut texts = [c"".as_ptr(); 10];
        texts[0] = c".".as_ptr();
        Global::new(Conventions { texts, numbers: [i8::MAX; 14] })
    };
    CONVENTIONS.pointer()
}
