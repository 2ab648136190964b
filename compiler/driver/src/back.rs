//! From the `mlir` stage to a file.

use crate::session::{Session, Step, refuse};
use crate::stage::first_stage;
use crate::{Goal, Input, Language, Product, Stage, Target};
use terrace_ir::Module;
use terrace_passes::{LlvmModule, Variadics, link, pipeline};

pub(crate) fn lower(session: &mut Session, mut module: Module, inputs: &[Input]) -> Step<Product> {
    let (ctx, options) = (session.ctx, session.options);
    session.show_module(Stage::Mlir, &mut module)?;
    link::prepare_entry(ctx, &mut module, options.entry.as_deref())?;
    let is_unchecked =
        inputs.iter().any(|input| input.language == Language::Mlir && first_stage(&input.text) == Stage::Mlir);
    session.run_passes(&pipeline::optimize(options.level, is_unchecked && options.has_checks()), &mut module)?;
    session.show_module(Stage::Optimized, &mut module)?;
    session.run_passes(pipeline::lower(options.level), &mut module)?;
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
        #[cfg(feature = "wasm")]
        (_, Target::Wasm32Wasi) => crate::wasm::compile(session, module),
        #[cfg(feature = "native")]
        (_, target) if target != Target::Wasm32Wasi => crate::native::compile(session, module),
        (_, target) => lacks_back_end(target, module),
    }
}

#[cfg(feature = "wasm")]
pub(crate) use crate::wasm::resume as resume_wasm;

#[cfg(not(feature = "wasm"))]
pub(crate) fn resume_wasm(_: &mut Session, module: Module) -> Step<Product> {
    lacks_back_end(Target::Wasm32Wasi, module)
}

fn lacks_back_end<Input>(target: Target, _: Input) -> Step<Product> {
    refuse(format!("this build has no back end for {}", target.name()))
}
