//! What is defined before a program's first line.

use crate::{Dialect, Options};
use terrace_ir::{Cpu, Target};

/// Preprocessor text that defines the target's macros, then those of `-D`.
pub fn prelude(target: Target, options: &Options) -> String {
    let mut text = include_str!("../../include/predefined.h").to_owned();
    let data_model: &[&str] = match target.pointer_bytes() {
        4 => &["__ILP32__ 1", "__SIZEOF_LONG__ 4", "__LONG_MAX__ 2147483647L", "__INT64_TYPE__ long long"],
        _ => {
            &["__LP64__ 1", "_LP64 1", "__SIZEOF_LONG__ 8", "__LONG_MAX__ 9223372036854775807L", "__INT64_TYPE__ long"]
        }
    };
    // No operating system is named: programs would take that as leave to include its headers.
    let cpu: &[&str] = match target.cpu() {
        Cpu::Wasm32 => &["__wasm__ 1", "__wasm32__ 1", "__wasi__ 1"],
        Cpu::X86_64 => &["__x86_64__ 1"],
        Cpu::Aarch64 => &["__aarch64__ 1"],
    };
    for definition in data_model.iter().chain(cpu) {
        text.extend(["#define ", definition, "\n"]);
    }
    if options.dialect == Dialect::TinyC {
        text.push_str("#include <stdarg.h>\n#include <stddef.h>\n#include <stdint.h>\n");
    }
    for (name, value) in options.defines.iter().map(|define| define.split_once('=').unwrap_or((define, "1"))) {
        text.extend(["#define ", &name.replace('\n', " "), " ", &value.replace('\n', " "), " \n"]);
    }
    text
}
