//! Which file suits the visitor, and what to do with it.

use terrace_stages::{Os, Target};

#[derive(Clone, Copy, PartialEq)]
pub enum Product {
    Executable,
    Object,
}

fn user_agent() -> String {
    web_sys::window().and_then(|window| window.navigator().user_agent().ok()).unwrap_or_default()
}

/// Every Mac's browser claims to be on Intel, so the commoner CPU is taken. Windows and phones get Wasm.
pub fn visitors_target() -> Target {
    let agent = user_agent();
    let platform = web_sys::window().and_then(|window| window.navigator().platform().ok()).unwrap_or_default();
    match () {
        _ if agent.contains("Macintosh") => Target::Aarch64Macos,
        _ if !agent.contains("X11") => Target::Wasm32Wasi,
        _ if agent.contains("aarch64") || platform.contains("aarch64") => Target::Aarch64Linux,
        _ => Target::X86_64Linux,
    }
}

pub fn target_title(target: Target) -> &'static str {
    match target {
        Target::Wasm32Wasi => "any system with a WASI runtime",
        Target::X86_64Linux => "Linux on x86-64",
        Target::Aarch64Linux => "Linux on Arm",
        Target::Aarch64Macos => "a Mac with Apple silicon",
        Target::X86_64Macos => "an Intel Mac",
    }
}

impl Product {
    pub fn file_name(self, target: Target) -> &'static str {
        match (self, target.os()) {
            (Product::Object, _) => "program.o",
            (Product::Executable, Os::Wasi) => "program.wasm",
            (Product::Executable, Os::Linux | Os::Macos) => "program",
        }
    }

    /// Browsers drop the execute bit, and macOS quarantines.
    pub fn commands(self, target: Target) -> String {
        let runtime = format!("terrace runtime --target {} -o runtime.o", target.name());
        match (self, target.os()) {
            (Product::Executable, Os::Wasi) => "wasmtime --dir=. program.wasm\n".into(),
            (Product::Executable, Os::Linux) => "chmod +x program\n./program\n".into(),
            (Product::Executable, Os::Macos) => {
                "chmod +x program\nxattr -d com.apple.quarantine program\n./program\n".into()
            }
            (Product::Object, _) => format!("{runtime}\ncc program.o runtime.o -lm -o program\n./program\n"),
        }
    }
}

/// What else a visitor whose platform we cannot serve exactly might choose.
pub fn advice(target: Target) -> &'static str {
    match target {
        Target::Wasm32Wasi if user_agent().contains("Windows") => {
            "\nFor WSL, choose the target x86_64-linux instead.\n"
        }
        Target::Aarch64Macos => "\nFor an Intel Mac, choose the target x86_64-macos instead.\n",
        _ => "",
    }
}
