//! From the `mlir` stage to a file.

use crate::session::{Session, Step, refuse};
use crate::{Goal, Level, Product, Stage, Target};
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
    use pipeline::{CANONICALIZE, CSE, DCE, ESTIMATE_RESOURCES, FIND_KERNELS, FORGET_GLOBALS, LOOPS, OUTLINE_KERNELS};
    if session.options.remarks {
        session.run_passes(&[ESTIMATE_RESOURCES], module)?;
    }
    if !session.options.parallel {
        return session.run_passes(&LOOPS, module);
    }
    if session.goal == Goal::Object {
        return refuse("--parallel is not supported for object files: kernels run on the threads of Terrace's runtime");
    }
    session.run_passes(&[FIND_KERNELS], module)?;
    if matches!(session.goal, Goal::Tour | Goal::Stage(Stage::Kernels)) {
        // The stage shows the kernels before they are vectorised.
        let mut shown = module.clone();
        session.run_unseen(&[FORGET_GLOBALS, CANONICALIZE, CSE, DCE, OUTLINE_KERNELS], &mut shown)?;
        session.show_module(Stage::Kernels, &mut shown)?;
    }
    session.run_passes(&[&LOOPS[..], &[OUTLINE_KERNELS]].concat(), module)
}
