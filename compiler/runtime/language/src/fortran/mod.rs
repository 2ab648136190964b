//! The library that compiled Fortran calls. `abi` documents each entry point.

#[path = "../../../../fortran/src/abi.rs"]
#[allow(dead_code, reason = "the compiler uses the rest")]
mod abi;
mod arrays;
#[path = "../../../../fortran/src/complex.rs"]
mod complex;
#[path = "../../../../fortran/src/decimal.rs"]
pub mod decimal;
mod io;
mod matmul;
mod process;
#[path = "../../../../fortran/src/quad/mod.rs"]
#[allow(dead_code, reason = "the compiler uses the rest")]
mod quad;
mod random;
mod strings;

use core::cell::UnsafeCell;
use core::ffi::{CStr, c_char};

/// State of the library. Programs have one thread, and no reference to it is held across a call into their code.
struct Global<T>(UnsafeCell<T>);

unsafe impl<T> Sync for Global<T> {}

impl<T> Global<T> {
    const fn new(value: T) -> Self {
        Global(UnsafeCell::new(value))
    }

    #[allow(clippy::mut_from_ref)]
    unsafe fn get(&self) -> &mut T {
        &mut *self.0.get()
    }
}

/// Fortran text may have a negative length, and empty text any address.
unsafe fn slice<'a, T>(start: *const T, length: isize) -> &'a [T] {
    if length > 0 { core::slice::from_raw_parts(start, length as usize) } else { &[] }
}

unsafe fn slice_mut<'a, T>(start: *mut T, length: isize) -> &'a mut [T] {
    if length > 0 { core::slice::from_raw_parts_mut(start, length as usize) } else { &mut [] }
}

unsafe fn c_text<'a>(text: *const c_char) -> &'a [u8] {
    CStr::from_ptr(text).to_bytes()
}

/// Bytes as text, for a message.
fn shown(bytes: &[u8]) -> alloc::borrow::Cow<'_, str> {
    alloc::string::String::from_utf8_lossy(bytes)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_power_complex(
    re: f64,
    im: f64,
    exponent_re: f64,
    exponent_im: f64,
    result: *mut [f64; 2],
) {
    *result = complex::power((re, im), (exponent_re, exponent_im)).into();
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_complex_function(function: i32, re: f64, im: f64, result: *mut [f64; 2]) {
    *result = complex::apply(core::mem::transmute::<u8, abi::ComplexFunction>(function as u8), (re, im)).into();
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_quad_function(function: i32, operands: *mut [u128; 3]) {
    let result = quad::Function::ALL[function as usize].apply(operands.read_unaligned());
    operands.cast::<u128>().write_unaligned(result);
}
