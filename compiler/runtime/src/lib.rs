//! The runtime that programs are linked with, as relocatable objects.
//!
//! `libc/` and `language/` hold the source of its two layers, and the build script compiles them. A CPU's objects
//! are `[libc, language]`. The ELF objects serve both Linux and macOS.

macro_rules! layers {
    ($target:literal) => {
        [
            include_bytes!(concat!(env!("OUT_DIR"), "/libc-", $target, ".o")),
            include_bytes!(concat!(env!("OUT_DIR"), "/language-", $target, ".o")),
        ]
    };
}

/// For each CPU, its name and its objects.
pub static ALL: [(&str, [&[u8]; 2]); 3] = [
    ("wasm32", layers!("wasm32-unknown-unknown")),
    ("x86_64", layers!("x86_64-unknown-linux-gnu")),
    ("aarch64", layers!("aarch64-linux-android")),
];

pub fn objects(cpu: &str) -> [&'static [u8]; 2] {
    ALL.iter().find(|entry| entry.0 == cpu).expect("the runtime is built for every CPU").1
}
