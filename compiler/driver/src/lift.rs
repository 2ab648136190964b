//! WebAssembly as an input.

use crate::session::{Session, Step, refuse};
use crate::{Goal, Input, Language, Product, Stage, Target};
use terrace_dialects::wasmstack;
use terrace_ir::Module;
use terrace_lift::Binary;
use terrace_passes::pipeline::{MEM2REG, TO_LLVM};

/// For `wasm32-wasi`, a module is only validated, and assembled if it is text.
#[inline(never)]
pub(crate) fn compile(session: &mut Session, input: &Input) -> Step<Product> {
    session.is_lifting = true;
    let module = match input.language {
        Language::Mlir => return resume_text(session, input),
        Language::Wat => terrace_lift::assemble(&session.sources.add(&input.name, &input.text))?,
        _ => Binary { bytes: input.text.chars().map(|byte| byte as u8).collect(), ..Binary::default() },
    };
    let decoded = terrace_lift::decode(session.ctx, &module)?;
    session.done("decode")?;
    session.show(Stage::Wat, || Ok(terrace_lift::print(&module)?.into()))?;
    if session.options.target != Target::Wasm32Wasi {
        drop(module);
        return resume(session, decoded, false);
    }
    require_command(session, &decoded)?;
    match session.goal {
        Goal::Executable => Ok(Product::Bytes(module.bytes)),
        Goal::Check | Goal::Tour => Ok(Product::Nothing),
        _ => refuse("a WebAssembly module is lifted only for a native target"),
    }
}

fn resume_text(session: &mut Session, input: &Input) -> Step<Product> {
    if session.options.target == Target::Wasm32Wasi {
        return refuse("this is a lifted module, which needs a native target");
    }
    let file = session.sources.add(&input.name, &input.text);
    let module = crate::mlir::parse(session, &file, 0..file.text.len())?;
    resume(session, module, true)
}

fn require_command(session: &Session, module: &Module) -> Step {
    let is_start = |item: &terrace_ir::Body| item.opcode(item.root()).index() == wasmstack::START.index();
    match session.goal {
        Goal::Object => refuse("a WebAssembly module is a whole program, and cannot become an object file"),
        Goal::Executable if !module.items.iter().any(is_start) => {
            refuse("the module exports no function '_start', so it is not a WASI command")
        }
        _ => Ok(()),
    }
}

/// Goes on from `wasmstack` or `wasmssa`. Text may have been edited, so what is made of it is verified.
fn resume(session: &mut Session, mut module: Module, is_text: bool) -> Step<Product> {
    let ctx = session.ctx;
    let verify = |module: &Module| if is_text { terrace_ir::verify(ctx, module) } else { Ok(()) };
    require_command(session, &module)?;
    if module.items.iter().any(|item| item.opcode(item.root()).dialect() == wasmstack::ID) {
        session.show_module(Stage::WasmStack, &mut module)?;
        module = terrace_lift::to_wasmssa(ctx, module)?;
        verify(&module)?;
        session.done("to-wasmssa")?;
    }
    session.show_module(Stage::WasmSsa, &mut module)?;
    module = terrace_lift::lower(ctx, module, &session.options.folders)?;
    verify(&module)?;
    session.done("lower")?;
    session.run_passes(&[MEM2REG, TO_LLVM], &mut module)?;
    crate::back::generate(session, module)
}
