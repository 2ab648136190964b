//! From the `mlir` stage to a file.

use crate::session::{Session, Step, refuse};
use crate::{Goal, Kernels, Level, Product, Stage, Target};
use terrace_ir::Module;
use terrace_passes::{LlvmModule, Variadics, pipeline};

/// `is_unchecked` says that no front end has made the run-time checks of some of the module.
pub(crate) fn lower(session: &mut Session, mut module: Module, is_unchecked: bool) -> Step<Product> {
    let options = session.options;
    session.run_passes(&pipeline::optimize(options.level, is_unchecked && options.has_checks()), &mut module)?;
    if is_unchecked && session.goal == Goal::Object {
        session.run_passes(&[terrace_mlir::pipeline::REPORTS], &mut module)?;
    }
    if options.level == Level::O2 {
        optimize_loops(session, &mut module)?;
    }
    session.show_module(Stage::Optimized, &mut module)?;
    session.run_passes(pipeline::lower(options.level), &mut module)?;
    generate(session, module)
}

/// From the `llvm-dialect` stage on.
pub(crate) fn generate(session: &mut Session, mut module: Module) -> Step<Product> {
    let (ctx, options) = (session.ctx, session.options);
    session.show_module(Stage::LlvmDialect, &mut module)?;
    if session.goal == Goal::Graphs {
        return Ok(Product::Graphs(crate::explore::graphs(ctx, &module)));
    }
    session.show(Stage::LlvmIr, || terrace_passes::llvm_ir(ctx, &module))?;
    let module = LlvmModule::new(
        ctx,
        module,
        if session.goal == Goal::Object { Variadics::Platform } else { Variadics::Runtime },
    )?;
    session.done("legalize")?;
    match (session.goal, options.target) {
        (Goal::Check, _) => Ok(Product::Nothing),
        (_, Target::Wasm32Wasi) => crate::wasm::compile(session, module),
        _ => crate::native::compile(session, module),
    }
}

fn optimize_loops(session: &Session, module: &mut Module) -> Step {
    use pipeline::*;
    let (options, kernels) = (session.options, session.options.kernels());
    if kernels != Kernels::Serial && options.target.pointer_bytes() < 8 {
        session.run_passes(&[LIFT_WIDE_LOOPS, CANONICALIZE, DCE], module)?;
    }
    if options.remarks {
        session.run_passes(&[ESTIMATE_RESOURCES], module)?;
    }
    match kernels {
        Kernels::Serial => return session.run_passes(&LOOPS, module),
        _ if session.goal == Goal::Object => {
            return refuse(
                "--parallel is not supported for object files: kernels run on the threads of Terrace's runtime",
            );
        }
        Kernels::Threads => session.run_passes(&[FIND_KERNELS], module)?,
        Kernels::WebGpu => {
            session.run_passes(&[OFFLOAD_KERNELS, FETCH_RESULTS], module)?;
            session.show(Stage::Wgsl, || Ok(terrace_passes::shaders(session.ctx, module)))?;
        }
    }
    let outline = if options.is_hosted() { OUTLINE_HOSTED_KERNELS } else { OUTLINE_KERNELS };
    if matches!(session.goal, Goal::Tour | Goal::Stage(Stage::Kernels)) {
        // The stage shows the kernels before they are vectorised.
        let mut shown = module.clone();
        session.run_unseen(&[FORGET_GLOBALS, CANONICALIZE, CSE, DCE, outline], &mut shown)?;
        session.show_module(Stage::Kernels, &mut shown)?;
    }
    session.run_passes(&[&LOOPS[..], &[outline]].concat(), module)
}
