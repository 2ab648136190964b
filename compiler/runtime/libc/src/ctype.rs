//! `<ctype.h>`, in the C locale.

use core::ffi::c_int;

macro_rules! classes {
    ($($name:ident: $pattern:pat,)*) => {
        $(
            #[unsafe(no_mangle)]
            pub extern "C" fn $name(character: c_int) -> c_int {
                matches!(u8::try_from(character), Ok($pattern)).into()
            }
        )*
    };
}

classes! {
    isalnum: b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z',
    isalpha: b'A'..=b'Z' | b'a'..=b'z',
    isascii: 0..=0x7f,
    isblank: b' ' | b'\t',
    iscntrl: 0..=0x1f | 0x7f,
    isdigit: b'0'..=b'9',
    isgraph: b'!'..=b'~',
    islower: b'a'..=b'z',
    isprint: b' '..=b'~',
    ispunct: b'!'..=b'/' | b':'..=b'@' | b'['..=b'`' | b'{'..=b'~',
    isspace: b' ' | b'\t'..=b'\r',
    isupper: b'A'..=b'Z',
    isxdigit: b'0'..=b'9' | b'A'..=b'F' | b'a'..=b'f',
}

#[unsafe(no_mangle)]
extern "C" fn tolower(character: c_int) -> c_int {
    u8::try_from(character).map_or(character, |byte| byte.to_ascii_lowercase().into())
}

#[unsafe(no_mangle)]
extern "C" fn toupper(character: c_int) -> c_int {
    u8::try_from(character).map_or(character, |byte| byte.to_ascii_uppercase().into())
}
