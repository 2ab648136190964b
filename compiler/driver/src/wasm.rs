//! The WebAssembly back end's steps.

use crate::session::{Session, Step, refuse};
use crate::{Cpu, Goal, Level, Product, Stage};
use terrace_dialects::wasmstack;
use terrace_ir::Module;
use terrace_passes::LlvmModule;

pub(crate) fn compile(session: &mut Session, mut module: LlvmModule) -> Step<Product> {
    module.split_huge_functions(session.ctx);
    if session.options.level != Level::O0 {
        module.make_loops_resumable(session.ctx);
    }
    session.done("outline")?;
    if session.goal != Goal::Executable {
        return resume(session, terrace_wasm::to_wasmssa(session.ctx, &module)?, false);
    }
    let bytes = terrace_wasm::compile(session.ctx, &module, session.host.runtime(Cpu::Wasm32))?;
    session.done("wasm and link")?;
    Ok(Product::Bytes(bytes))
}

/// Goes on from a verified module at the `wasmssa` or `wasmstack` stage. Text may have been edited, so it is validated.
pub(crate) fn resume(session: &mut Session, mut module: Module, is_text: bool) -> Step<Product> {
    let (ctx, runtime) = (session.ctx, session.host.runtime(Cpu::Wasm32));
    if module.items.iter().all(|body| body.opcode(body.root()).dialect() != wasmstack::ID) {
        session.show_module(Stage::WasmSsa, &mut module)?;
        module = terrace_wasm::to_wasmstack(ctx, module)?;
    }
    session.show_module(Stage::WasmStack, &mut module)?;
    if is_text && session.goal != Goal::Executable {
        terrace_wasm::check(ctx, &module, runtime)?;
    }
    session.show(Stage::Wat, || terrace_wasm::wat(ctx, &module, runtime))?;
    match session.goal {
        Goal::Executable => Ok(Product::Bytes(terrace_wasm::build(ctx, &module, runtime)?)),
        Goal::Check | Goal::Tour => Ok(Product::Nothing),
        Goal::Graphs => refuse("structured WebAssembly has no control-flow graph to draw"),
        Goal::Object => refuse("object files are not supported for wasm32-wasi"),
        Goal::Stage(stage) => refuse(format!("wasm32-wasi has no stage '{}' from here on", stage.name())),
    }
}
