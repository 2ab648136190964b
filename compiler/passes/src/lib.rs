//! Lowerings and optimisations, from the `mlir` stage to what a back end takes. [`pipeline`] has their order.

mod analysis;
mod legalize;
pub mod link;
mod llvm_ir;
mod loops;
pub mod lower;
pub mod machine;
pub mod opt;
pub mod parallel;
pub mod pipeline;
mod remarks;
mod support;

pub use legalize::{LlvmModule, Variadics, global_data};
pub use llvm_ir::llvm_ir;
pub use loops::kernels::offload::shaders;
pub use lower::setjmp::refuse_jumps_between_objects;
pub use opt::mem2reg::build_ssa;
pub use remarks::Remarks;
pub use support::Support;

use terrace_ir::{Body, Builder, Context, Module};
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
    /// A loop stays serial if it takes fewer simple instructions than about this.
    pub kernel_threshold: u32,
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
    /// A pass of another crate, which is given the whole module.
    pub const fn new(name: &'static str, run: fn(&Env, &mut Module) -> Outcome, help: &'static str) -> Pass {
        Pass { name, help, work: Work::Module(run) }
    }

    pub fn run(&self, env: &Env, module: &mut Module) -> Outcome {
        Pass::run_first(&[*self], false, env, module).map(drop)
    }

    /// Runs the first of `passes`. With `fuse`, if that works on one function at a time, so do the ones like it that
    /// follow, each function going through them all while it is in the cache. Gives how many ran.
    pub fn run_first(passes: &[Pass], fuse: bool, env: &Env, module: &mut Module) -> Result<usize, Diagnostic> {
        if let Work::Module(run) = passes[0].work {
            return run(env, module).map(|()| 1);
        }
        let runs = passes.iter().map_while(|pass| if let Work::Function(run) = pass.work { Some(run) } else { None });
        let runs: Vec<_> = runs.take(if fuse { passes.len() } else { 1 }).collect();
        let ops = module.op_count();
        let work = |_: &mut (), body: &mut Body| {
            body.warm();
            runs.iter().for_each(|run| Builder::edit(env.ctx, body, |b| run(env, b)));
        };
        // One quick pass is done before threads would wake.
        parallel::map(defined_functions(module).collect(), ops * (runs.len() - 1).min(1), || (), work);
        Ok(runs.len())
    }
}

fn defined_functions(module: &mut Module) -> impl Iterator<Item = &mut Body> {
    use terrace_dialects::Inspect;
    module.items.iter_mut().filter(|body| body.is_function() && !body.top_blocks().is_empty())
}

/// Edits each function that has a body.
pub fn each_function<'c>(
    ctx: &'c Context,
    module: &mut Module,
    mut edit: impl FnMut(&mut Builder<'c>) -> Outcome,
) -> Outcome {
    defined_functions(module).try_for_each(|body| Builder::edit(ctx, body, &mut edit))
}
