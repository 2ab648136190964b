//! Temporary files. They are made in `/tmp`, or failing that in the current folder.

use crate::errno::{self, check};
use crate::global::Global;
use crate::os;
use crate::string::bytes;
use core::ffi::{c_char, c_int};

const TEMPLATE: &[u8; 20] = b"/tmp/terrace-XXXXXX\0";
const ATTEMPTS: usize = 100;

/// Fills the six letters that end `name` in new ways until `attempt` gives something other than `EEXIST`.
unsafe fn with_fresh_name(name: *mut c_char, attempt: impl Fn() -> i64) -> i64 {
    static STATE: Global<u64> = Global::new(0);
    let letters = name.add(bytes(name).len() - 6).cast::<u8>();
    let exists = (-errno::EEXIST).into();
    let mut results = (0..ATTEMPTS).map(|_| {
        let stirred = *STATE.get() ^ os::now(os::CLOCK_REALTIME) as u64 ^ (os::process_id() as u64) << 32;
        *STATE.get() = stirred.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(32);
        (0..6).for_each(|at| *letters.add(at) = b'a' + (*STATE.get() >> (10 * at) & 1023) as u8 % 26);
        attempt()
    });
    results.find(|&result| result != exists).unwrap_or(exists)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn mkstemp(name: *mut c_char) -> c_int {
    check(match bytes(name).ends_with(b"XXXXXX") {
        true => with_fresh_name(name, || os::open(name, os::O_RDWR | os::O_CREAT | os::O_EXCL, 0o600)),
        false => (-errno::EINVAL).into(),
    }) as c_int
}

/// The descriptor of a file that has lost its name already, or -1.
pub unsafe fn nameless_file() -> c_int {
    let attempt = |skipped: usize| {
        let mut path = *TEMPLATE;
        let name = path.as_mut_ptr().add(skipped).cast();
        let descriptor = mkstemp(name);
        (descriptor >= 0).then(|| (os::unlink(name), descriptor).1)
    };
    attempt(0).or_else(|| attempt("/tmp/".len())).unwrap_or(-1)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tmpnam(given: *mut c_char) -> *mut c_char {
    const W_OK: c_int = 2;
    static NAME: Global<[c_char; TEMPLATE.len()]> = Global::new([0; _]);
    let name = if given.is_null() { NAME.pointer().cast() } else { given };
    let template = &TEMPLATE[if os::access(c"/tmp".as_ptr(), W_OK) == 0 { 0 } else { "/tmp/".len() }..];
    name.copy_from(template.as_ptr().cast(), template.len());
    let exists = (-errno::EEXIST).into();
    let result = with_fresh_name(name, || if os::access(name, 0) == 0 { exists } else { 0 });
    if result == 0 { name } else { core::ptr::null_mut() }
}
