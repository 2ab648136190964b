//! Fuzzes the language of the file name in `FUZZED_FILE`, from its parser to an executable.

#![no_main]

use std::sync::LazyLock;

static NAME: LazyLock<String> = LazyLock::new(|| std::env::var("FUZZED_FILE").expect("FUZZED_FILE is set"));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| terrace_fuzz::survive(&NAME, &String::from_utf8_lossy(bytes)));

libfuzzer_sys::fuzz_mutator!(|bytes: &mut [u8], size: usize, most: usize, seed: u32| {
    terrace_fuzz::mutate(bytes, size, most, seed)
});
