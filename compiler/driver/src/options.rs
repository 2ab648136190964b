//! The choices that a compilation takes.

use crate::{Kernels, Level, Target};

#[derive(Clone, Debug)]
pub struct Options {
    pub target: Target,
    pub level: Level,
    /// Whether to check at run time. By default, only at `-O0`.
    pub checks: Option<bool>,
    pub fast_math: bool,
    /// Whether the diagnostics say what was done to each loop, or why not.
    pub remarks: bool,
    /// Whether independent trips of loops run on several threads. It needs `-O2`.
    pub parallel: bool,
    /// With `parallel`, for Wasm: whether the program is for the page's runner, which lends it threads.
    pub hosted: bool,
    /// With `hosted`: whether kernels on 32-bit values run on WebGPU.
    pub webgpu: bool,
    /// A loop stays serial if it takes fewer simple instructions than about this.
    pub kernel_threshold: u32,
    /// Whether the `asm` stage goes on to the runtime's functions.
    pub runtime_asm: bool,
    /// The function to start with in place of `main`.
    pub entry: Option<String>,
    /// What an MLIR entry function is called with: for each parameter, a number or nested lists of them.
    pub entry_arguments: Vec<String>,
    /// Passes to run on MLIR input before its `mlir` stage, as flags of `mlir-opt` or as its `--pass-pipeline`.
    pub pipeline: String,
    /// The oldest CPU to run on, such as `x86-64-v3`.
    pub cpu: Option<String>,
    /// Those that a lifted WebAssembly module may use. Each is `HOST`, or `HOST::GUEST` to give it another name.
    pub folders: Vec<String>,
    pub include_dirs: Vec<String>,
    /// Each is `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
}

impl Options {
    /// Less work is done before other threads would be of use.
    pub const KERNEL_THRESHOLD: u32 = 100_000;

    pub fn new(target: Target) -> Options {
        Options {
            target,
            level: Level::O0,
            checks: None,
            fast_math: false,
            remarks: false,
            parallel: false,
            hosted: false,
            webgpu: false,
            kernel_threshold: Options::KERNEL_THRESHOLD,
            runtime_asm: false,
            entry: None,
            entry_arguments: Vec::new(),
            pipeline: String::new(),
            cpu: None,
            folders: Vec::new(),
            include_dirs: Vec::new(),
            defines: Vec::new(),
        }
    }

    pub(crate) fn is_hosted(&self) -> bool {
        self.hosted && self.target == Target::Wasm32Wasi
    }

    pub fn kernels(&self) -> Kernels {
        match self.parallel && self.level == Level::O2 {
            false => Kernels::Serial,
            true if self.webgpu && self.is_hosted() => Kernels::WebGpu,
            true => Kernels::Threads,
        }
    }

    pub fn has_checks(&self) -> bool {
        self.checks.unwrap_or(self.level == Level::O0)
    }
}

/// Wasm serves any host that has no native target.
pub fn host_target() -> Target {
    Target::from_name(&format!("{}-{}", std::env::consts::ARCH, std::env::consts::OS)).unwrap_or(Target::Wasm32Wasi)
}
