use crate::{Level, Target};

#[derive(Clone, Debug)]
pub struct Options {
    pub target: Target,
    pub level: Level,
    /// Whether to check at run time. By default, only at `-O0`.
    pub checks: Option<bool>,
    pub fast_math: bool,
    /// Whether the diagnostics say what was done to each loop, or why not.
    pub remarks: bool,
    /// Whether the `asm` stage goes on to the runtime's functions.
    pub runtime_asm: bool,
    /// The function to start with in place of `main`.
    pub entry: Option<String>,
    /// The oldest CPU to run on, such as `x86-64-v3`.
    pub cpu: Option<String>,
    pub include_dirs: Vec<String>,
    /// Each is `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
}

impl Options {
    pub fn new(target: Target) -> Options {
        Options {
            target,
            level: Level::O0,
            checks: None,
            fast_math: false,
            remarks: false,
            runtime_asm: false,
            entry: None,
            cpu: None,
            include_dirs: Vec::new(),
            defines: Vec::new(),
        }
    }

    pub fn has_checks(&self) -> bool {
        self.checks.unwrap_or(self.level == Level::O0)
    }
}
