//! The WebAssembly back end's steps.

use crate::session::{Session, Step, refuse};
use crate::{Cpu, Goal, Product, Stage};
use terrace_dialects::wasmssa;
use terrace_ir::Module;
use terrace_passes::LlvmModule;

pub(crate) fn compile(session: &mut Session, module: LlvmModule) -> Step<Product> {
    let mut structured = terrace_wasm::to_wasmssa(session.ctx, module)?;
    if session.wants(Stage::WasmSsa) {
        terrace_wasm::tidy(session.ctx, &mut structured);
    }
    session.done("wasmssa")?;
    let flat = stackify(session, structured)?;
    link(session, &flat)
}

/// Goes on from a verified module at the `wasmssa` or `wasmstack` stage.
pub(crate) fn resume(session: &mut Session, mut module: Module) -> Step<Product> {
    if module.items.iter().any(|body| body.opcode(body.root()).dialect() == wasmssa::ID) {
        module = stackify(session, module)?;
    } else {
        session.show_module(Stage::WasmStack, &mut module)?;
    }
    terrace_wasm::validate(session.ctx, &module, session.host.runtime(Cpu::Wasm32))?;
    link(session, &module)
}

fn stackify(session: &mut Session, mut module: Module) -> Step<Module> {
    session.show_module(Stage::WasmSsa, &mut module)?;
    let mut flat = terrace_wasm::to_wasmstack(session.ctx, module)?;
    session.done("wasmstack")?;
    session.show_module(Stage::WasmStack, &mut flat)?;
    Ok(flat)
}

fn link(session: &mut Session, module: &Module) -> Step<Product> {
    let runtime = session.host.runtime(Cpu::Wasm32);
    session.show(Stage::Wat, || terrace_wasm::wat(session.ctx, module, runtime))?;
    match session.goal {
        Goal::Check => return Ok(Product::Nothing),
        Goal::Object => return refuse("object files are not supported for wasm32-wasi"),
        Goal::Stage(stage) => return refuse(format!("wasm32-wasi has no stage '{}' from here on", stage.name())),
        Goal::Executable => {}
    }
    let bytes = terrace_wasm::build(session.ctx, module, runtime)?;
    session.done("encode and link")?;
    Ok(Product::Bytes(bytes))
}
