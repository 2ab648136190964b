//! The stages, and which of them an input goes through.

use crate::{Input, Language, Target};

/// A form of the program that can be shown. They are in the order of the pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Preprocessed,
    Ast,
    Asr,
    Bril,
    BrilText,
    BrilJson,
    /// Julia with no types yet.
    Jl,
    /// Julia again, with its kernels outlined.
    Julia,
    Mlir,
    /// Only where loops are to run on WebGPU.
    Wgsl,
    /// Only where loops are to run in parallel.
    Kernels,
    Optimized,
    LlvmDialect,
    LlvmIr,
    WasmSsa,
    WasmStack,
    Wat,
    Clif,
    Asm,
}

impl Stage {
    pub const ALL: [Stage; 19] = {
        use Stage::*;
        [
            Preprocessed,
            Ast,
            Asr,
            Bril,
            BrilText,
            BrilJson,
            Jl,
            Julia,
            Mlir,
            Wgsl,
            Kernels,
            Optimized,
            LlvmDialect,
            LlvmIr,
            WasmSsa,
            WasmStack,
            Wat,
            Clif,
            Asm,
        ]
    };

    pub fn name(self) -> &'static str {
        match self {
            Stage::Preprocessed => "preprocessed",
            Stage::Ast => "ast",
            Stage::Asr => "asr",
            Stage::Bril => "bril",
            Stage::BrilText => "bril-text",
            Stage::BrilJson => "bril-json",
            Stage::Jl => "jl",
            Stage::Julia => "julia",
            Stage::Mlir => "mlir",
            Stage::Wgsl => "wgsl",
            Stage::Kernels => "kernels",
            Stage::Optimized => "optimized",
            Stage::LlvmDialect => "llvm-dialect",
            Stage::LlvmIr => "llvm-ir",
            Stage::WasmSsa => "wasmssa",
            Stage::WasmStack => "wasmstack",
            Stage::Wat => "wat",
            Stage::Clif => "clif",
            Stage::Asm => "asm",
        }
    }

    pub fn from_name(name: &str) -> Option<Stage> {
        Stage::ALL.into_iter().find(|stage| stage.name() == name)
    }

    /// Whether its text is MLIR that the compiler can read back.
    pub fn is_ir(self) -> bool {
        matches!(
            self,
            Stage::Asr
                | Stage::Bril
                | Stage::Jl
                | Stage::Mlir
                | Stage::Kernels
                | Stage::Optimized
                | Stage::LlvmDialect
                | Stage::WasmSsa
                | Stage::WasmStack
        )
    }

    /// Whether programs for `target` have this stage.
    pub fn serves(self, target: Target) -> bool {
        match self {
            Stage::Wgsl | Stage::WasmSsa | Stage::WasmStack | Stage::Wat => target == Target::Wasm32Wasi,
            Stage::Clif | Stage::Asm => target != Target::Wasm32Wasi,
            _ => true,
        }
    }
}

/// Where the independent trips of loops run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kernels {
    #[default]
    Serial,
    Threads,
    /// Where they can; the rest on threads. Only the page can run such a program.
    WebGpu,
}

impl Kernels {
    pub const ALL: [Kernels; 3] = [Kernels::Serial, Kernels::Threads, Kernels::WebGpu];

    pub fn name(self) -> &'static str {
        match self {
            Kernels::Serial => "serial",
            Kernels::Threads => "threads",
            Kernels::WebGpu => "webgpu",
        }
    }

    pub fn from_name(name: &str) -> Option<Kernels> {
        Kernels::ALL.into_iter().find(|kernels| kernels.name() == name)
    }
}

/// The stages that these inputs go through on the way to `target`.
pub fn stages(inputs: &[Input], target: Target, kernels: Kernels) -> Vec<Stage> {
    if let Some(input) = inputs.iter().find(|input| input.is_lifted()) {
        return lifting_stages(input, target);
    }
    let of_input = |input: &Input, stage: Stage| {
        use Stage::*;
        let (own, shared): (&[Stage], Stage) = match input.language {
            Language::C | Language::TinyC => (&[Preprocessed, Ast], Mlir),
            Language::Fortran | Language::FixedFortran => (&[Ast, Asr], Mlir),
            Language::Bril => (&[Bril, BrilText, BrilJson], Mlir),
            Language::Julia => (&[Ast, Jl, Julia], Mlir),
            Language::Dialect | Language::Wat | Language::Wasm => return false,
            Language::Mlir => match first_stage(&input.text) {
                Asr => (&[Asr], Mlir),
                Bril => (&[Bril, BrilText, BrilJson], Mlir),
                Jl => (&[Jl], Mlir),
                first => (&[], first),
            },
        };
        stage >= shared || own.contains(&stage)
    };
    Stage::ALL
        .into_iter()
        .filter(|&stage| stage != Stage::Kernels || kernels != Kernels::Serial)
        .filter(|&stage| stage != Stage::Wgsl || kernels == Kernels::WebGpu)
        .filter(|&stage| stage.serves(target) && inputs.iter().any(|input| of_input(input, stage)))
        .collect()
}

/// Lifting takes the Wasm back end's stages in reverse.
fn lifting_stages(input: &Input, target: Target) -> Vec<Stage> {
    use Stage::*;
    let first = if input.language == Language::Mlir { first_stage(&input.text) } else { Wat };
    let stages = [Wat, WasmStack, WasmSsa, LlvmDialect, LlvmIr, Clif, Asm].into_iter().skip_while(|&it| it != first);
    stages.filter(|&stage| target != Target::Wasm32Wasi || stage == Wat).collect()
}

/// The stage that MLIR text is at, going by the dialect of its first op.
pub fn first_stage(text: &str) -> Stage {
    let lines = text.lines().map(|line| line.trim_start_matches(['\u{feff}', ' ', '\t', '"']));
    let first = lines
        .filter_map(|line| line.split_once('.'))
        .map(|(dialect, _)| dialect)
        .find(|&dialect| dialect != "builtin" && dialect.bytes().all(|byte| byte.is_ascii_lowercase()));
    match first {
        Some("asr") => Stage::Asr,
        Some("bril") => Stage::Bril,
        Some("jl") => Stage::Jl,
        Some("wasmssa") => Stage::WasmSsa,
        Some("wasmstack") => Stage::WasmStack,
        _ => Stage::Mlir,
    }
}
