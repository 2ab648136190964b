//! From the `mlir` stage to a file.

use crate::session::{Session, Step};
use crate::{Goal, Input, Language, Product, Stage, Target};
use terrace_ir::Module;
use terrace_passes::{LlvmModule, Variadics, link, pipeline};
use terrace_stages::first_stage;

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
        (_, Target::Wasm32Wasi) => crate::wasm::compile(session, module),
        _ => crate::native::compile(session, module),
    }
}
