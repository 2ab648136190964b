//! The compiler's one public API. [`compile`] is a pure function: sources and options go in, and a stage's text or a
//! file's bytes come out, the same on every host. Whatever touches the outside world is the caller's [`Host`].

// The page fetches the module of each language, and `native`, on first need. So their entries are never inlined.
mod back;
mod bril;
mod c;
mod explore;
mod fortran;
mod front;
mod julia;
mod lift;
mod mlir;
mod native;
mod options;
mod session;
mod wasm;
mod workspace;

pub use explore::{Graph, GraphBlock, Layout, Part, Sight, layout, op_help};
pub use mlir::{Opt, entry_functions, opt};
pub use native::runtime_object;
pub use options::{Options, host_target};
pub use terrace_ir::print::{Listing, Style};
pub use terrace_ir::{Cpu, Os, Target};
pub use terrace_mlir::{RunLine, Signature, known_passes, run_line};
pub use terrace_passes::Pass;
pub use terrace_passes::pipeline::{ALL as PASSES, Level};
pub use terrace_source::{Diagnostic, Files, Severity, SourceMap, Span};
pub use terrace_stages::{Input, Kernels, Language, Stage, stages};
pub use workspace::Workspace;

use session::Session;
use std::ops::ControlFlow;

/// The stack to run the compiler on: parsers and tree walks recurse as deeply as their nesting limits allow.
pub const STACK_BYTES: usize = 256 << 20;

/// What the compiler asks of its surroundings.
pub trait Host: Files {
    /// The objects of the runtime for a CPU, as `terrace-runtime` builds them: libc, then the language layer.
    fn runtime(&self, cpu: Cpu) -> [&[u8]; 2];

    /// Hears that a step of the pipeline has just ended, and so can time it.
    fn step_done(&self, _name: &str) {}

    /// Whether each pass must be a step of its own. That is slower than running several on one function at a time.
    fn times_steps(&self) -> bool {
        false
    }

    /// Under [`Goal::Tour`], sees each stage and the result of each pass. Nothing is printed unless it calls `text`.
    /// It may end the tour at a stage.
    fn see(&self, _sight: Sight, _text: &dyn Fn() -> Option<Listing>) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// Diagnostics only.
    Check,
    Stage(Stage),
    /// Every stage and pass in turn, for [`Host::see`].
    Tour,
    /// The control-flow graphs of the `llvm-dialect` stage.
    Graphs,
    Executable,
    /// An object file with the platform's C ABI, for the system's linker and C library.
    Object,
}

pub enum Product {
    /// The goal was [`Goal::Check`] or [`Goal::Tour`], and there were no errors.
    Nothing,
    Text(Listing),
    Graphs(Vec<Graph>),
    Bytes(Vec<u8>),
}

pub struct Compilation {
    /// The inputs, dialect files first, then the files that they included.
    pub sources: SourceMap,
    pub diagnostics: Vec<Diagnostic>,
    /// None if there was an error.
    pub product: Option<Product>,
}

pub fn compile(inputs: &[Input], options: &Options, goal: Goal, host: &dyn Host) -> Compilation {
    if let Some(input) = inputs.iter().find(|input| input.is_lifted()) {
        // A module's producer has chosen how far to optimise it, so at either level it gets Cranelift's best.
        return Session::run(inputs, &Options { level: Level::O2, ..options.clone() }, goal, host, |session| {
            front::require_stage(session, inputs)?;
            if inputs.len() > 1 {
                return session::refuse(format!("{} is a whole program: give it alone", input.name));
            }
            lift::compile(session, input)
        });
    }
    Session::run(inputs, options, goal, host, |session| {
        front::require_stage(session, inputs)?;
        let module = match front::read(session, inputs)? {
            front::Start::Mlir(module) => module,
            front::Start::Wasm(module) => return wasm::resume(session, module, true),
        };
        let is_unchecked =
            |input: &Input| input.language == Language::Mlir && terrace_stages::first_stage(&input.text) == Stage::Mlir;
        back::lower(session, module, inputs.iter().any(is_unchecked))
    })
}
