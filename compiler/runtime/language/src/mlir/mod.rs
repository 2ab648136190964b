//! The helpers that MLIR programs expect of upstream's `mlir_c_runner_utils`, with the same output.

#[path = "../../../../ir/src/float.rs"]
mod float;
mod memref;

use crate::c::{self, Stream};
use core::ffi::c_char;
use core::fmt::Write;
use float::FloatFormat;

#[unsafe(export_name = "printI64")]
extern "C" fn print_i64(value: i64) {
    let _ = write!(Stream(c::stdout), "{value}");
}

#[unsafe(export_name = "printU64")]
extern "C" fn print_u64(value: u64) {
    let _ = write!(Stream(c::stdout), "{value}");
}

#[unsafe(export_name = "printF32")]
extern "C" fn print_f32(value: f32) {
    print_f64(value.into());
}

#[unsafe(export_name = "printF64")]
extern "C" fn print_f64(value: f64) {
    let mut text = [0; 32];
    unsafe { print_string(c::gcvt(value, 6, text.as_mut_ptr())) }
}

#[unsafe(export_name = "printString")]
unsafe extern "C" fn print_string(text: *const c_char) {
    c::fputs(text, c::stdout);
}

#[unsafe(export_name = "printOpen")]
extern "C" fn print_open() {
    Stream(c::stdout).put(b"( ");
}

#[unsafe(export_name = "printClose")]
extern "C" fn print_close() {
    Stream(c::stdout).put(b" )");
}

#[unsafe(export_name = "printComma")]
extern "C" fn print_comma() {
    Stream(c::stdout).put(b", ");
}

#[unsafe(export_name = "printNewline")]
extern "C" fn print_newline() {
    Stream(c::stdout).put(b"\n");
}

/// Seconds since 1970.
#[unsafe(no_mangle)]
extern "C" fn rtclock() -> f64 {
    nano_time() as f64 * 1e-9
}

#[unsafe(export_name = "printFlops")]
extern "C" fn print_flops(flops: f64) {
    let _ = writeln!(Stream(c::stderr), "{:.6} GFLOPS", flops / 1e9);
}

#[unsafe(export_name = "_mlir_ciface_nanoTime")]
extern "C" fn nano_time() -> i64 {
    let mut now = c::Timespec::default();
    unsafe { c::clock_gettime(c::CLOCK_REALTIME, &mut now) };
    now.seconds * 1_000_000_000 + i64::from(now.nanoseconds as i32)
}

/// A 16-bit float with this many bits of fraction.
fn half(fraction: u32) -> FloatFormat {
    FloatFormat { exponent: 15 - fraction, fraction }
}

#[unsafe(export_name = "_terrace_from_half")]
extern "C" fn from_half(bits: u32, fraction: u32) -> f32 {
    half(fraction).decode(bits.into()) as f32
}

#[unsafe(export_name = "_terrace_to_half")]
extern "C" fn to_half(value: f64, fraction: u32) -> u32 {
    half(fraction).encode(value) as u32
}
