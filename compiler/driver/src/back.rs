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
    session.run_passes(pipeline::LOWER, &mut module)?;
    session.show_module(Stage::LlvmDialect, &mut module)?;
    session.show(Stage::LlvmIr, || terrace_passes::llvm_ir(ctx, &module))?;
    let module = LlvmModule::new(
        ctx,
        module,
        if session.goal == Goal::Object { Variadics::Platform } else { Variadics::Runtime },
    )?;
    session.done("legalize")?;
    match (session.goal, options.target) {
        (Goal::Check, _) => Ok(Product::Nothing),
        (_, Target::Wasm32Wasi) => wasm(session, &module),
        _ => native(session, &module),
    }
}

fn wasm(_session: &mut Session, _module: &LlvmModule) -> Step<Product> {
    refuse("this build has no Wasm back end")
}

/// Goes on from a verified module at the `wasmssa` or `wasmstack` stage.
pub(crate) fn resume_wasm(_session: &mut Session, _module: Module) -> Step<Product> {
    refuse("this build has no Wasm back end")
}

fn native(_session: &mut Session, _module: &LlvmModule) -> Step<Product> {
    refuse("this build has no native back end")
}
