//! The machines that programs are compiled for.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Wasm32Wasi,
    X86_64Linux,
    Aarch64Linux,
    Aarch64Macos,
    X86_64Macos,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cpu {
    Wasm32,
    X86_64,
    Aarch64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Os {
    Wasi,
    Linux,
    Macos,
}

impl Cpu {
    pub fn name(self) -> &'static str {
        match self {
            Cpu::Wasm32 => "wasm32",
            Cpu::X86_64 => "x86_64",
            Cpu::Aarch64 => "aarch64",
        }
    }
}

impl Target {
    pub const ALL: [Target; 5] =
        [Target::Wasm32Wasi, Target::X86_64Linux, Target::Aarch64Linux, Target::Aarch64Macos, Target::X86_64Macos];

    /// The name that `--target` takes.
    pub fn name(self) -> &'static str {
        match self {
            Target::Wasm32Wasi => "wasm32-wasi",
            Target::X86_64Linux => "x86_64-linux",
            Target::Aarch64Linux => "aarch64-linux",
            Target::Aarch64Macos => "aarch64-macos",
            Target::X86_64Macos => "x86_64-macos",
        }
    }

    pub fn from_name(name: &str) -> Option<Target> {
        Target::ALL.into_iter().find(|target| target.name() == name)
    }

    /// LLVM's name for it, which printed modules record.
    pub fn triple(self) -> &'static str {
        match self {
            Target::Wasm32Wasi => "wasm32-unknown-wasi",
            Target::X86_64Linux => "x86_64-pc-linux-gnu",
            Target::Aarch64Linux => "aarch64-unknown-linux-gnu",
            Target::Aarch64Macos => "arm64-apple-macosx11.0.0",
            Target::X86_64Macos => "x86_64-apple-macosx11.0.0",
        }
    }

    pub fn cpu(self) -> Cpu {
        match self {
            Target::Wasm32Wasi => Cpu::Wasm32,
            Target::X86_64Linux | Target::X86_64Macos => Cpu::X86_64,
            Target::Aarch64Linux | Target::Aarch64Macos => Cpu::Aarch64,
        }
    }

    pub fn os(self) -> Os {
        match self {
            Target::Wasm32Wasi => Os::Wasi,
            Target::X86_64Linux | Target::Aarch64Linux => Os::Linux,
            Target::Aarch64Macos | Target::X86_64Macos => Os::Macos,
        }
    }

    pub fn pointer_bytes(self) -> u64 {
        if self == Target::Wasm32Wasi { 4 } else { 8 }
    }
}
