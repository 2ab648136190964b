//! The runtime that programs are linked with, as relocatable objects.
//!
//! `libc/` and `language/` hold the source of its two layers, and the build script compiles them. Each constant here
//! is `[libc, language]`. The ELF objects serve both Linux and macOS.

macro_rules! layers {
    ($target:literal) => {
        [
            include_bytes!(concat!(env!("OUT_DIR"), "/libc-", $target, ".o")),
            include_bytes!(concat!(env!("OUT_DIR"), "/language-", $target, ".o")),
        ]
    };
}

pub static WASM32: [&[u8]; 2] = layers!("wasm32-unknown-unknown");
pub static X86_64: [&[u8]; 2] = layers!("x86_64-unknown-linux-gnu");
pub static AARCH64: [&[u8]; 2] = layers!("aarch64-linux-android");
