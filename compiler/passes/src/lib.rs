//! Lowerings and optimisations, from the `mlir` stage to what a back end takes. [`pipeline`] has their order.

mod analysis;
mod legalize;
pub mod link;
mod llvm_ir;
mod loops;
mod lower;
pub mod machine;
mod opt;
pub mod pipeline;
mod remarks;
mod support;

pub use legalize::{LlvmModule, Variadics, global_data};
pub use llvm_ir::llvm_ir;
pub use lower::setjmp::refuse_jumps_between_objects;
pub use remarks::Remarks;
pub use support::Support;

use terrace_ir::{Builder, Context, Module};
use terrace_source::{Diagnostic, SourceMap};

pub type Outcome = Result<(), Diagnostic>;

/// What every pass may read.
#[derive(Clone, Copy)]
pub struct Env<'a> {
    pub ctx: &'a Context,
    /// For the messages of run-time checks.
    pub sources: &'a SourceMap,
    /// Whether floating-point arithmetic may be reassociated.
    pub fast_math: bool,
    pub remarks: &'a Remarks,
}

/// A step that takes a verified module to a verified module.
#[derive(Clone, Copy)]
pub struct Pass {
    /// As `terrace opt` takes it.
    pub name: &'static str,
    pub help: &'static str,
    work: Work,
}

#[derive(Clone, Copy)]
enum Work {
    /// Runs on each function that has a body, and needs nothing else.
    Function(fn(&Env, &mut Builder)),
    Module(fn(&Env, &mut Module) -> Outcome),
}

impl Pass {
    pub fn run(&self, env: &Env, module: &mut Module) -> Outcome {
        match self.work {
            Work::Function(run) => each_function(env.ctx, module, |b| {
                run(env, b);
                Ok(())
            }),
            Work::Module(run) => run(env, module),
        }
    }
}

fn each_function<'c>(
    ctx: &'c Context,
    module: &mut Module,
    mut edit: impl FnMut(&mut Builder<'c>) -> Outcome,
) -> Outcome {
    use terrace_dialects::Inspect;
    let functions = module.items.iter_mut().filter(|body| body.is_function() && !body.top_blocks().is_empty());
    functions.into_iter().try_for_each(|body| Builder::edit(ctx, body, &mut edit))
}
