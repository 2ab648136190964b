//! The native back end's steps.

use crate::session::{Session, Step, refuse};
use crate::{Cpu, Diagnostic, Goal, Host, Level, Product, Span, Stage, Target};
use terrace_native::Output;
use terrace_passes::LlvmModule;

#[inline(never)]
pub(crate) fn compile(session: &mut Session, mut module: LlvmModule) -> Step<Product> {
    let (ctx, runtime) = (session.ctx, session.host.runtime(session.options.target.cpu()));
    // The calls between the pieces cost too much for optimised code, whose largest functions are often interpreters.
    if session.options.level == Level::O0 {
        module.split_huge_functions(ctx);
        session.done("outline")?;
    } else {
        module.fence_loops(ctx);
        session.done("fence-loops")?;
    }
    let options = terrace_native::Options {
        optimize: session.options.level != Level::O0,
        simplify: session.is_lifting,
        output: if session.goal == Goal::Object { Output::Object } else { Output::Executable },
        cpu: session.options.cpu.as_deref(),
    };
    session.show(Stage::Clif, || terrace_native::clif(ctx, &module, options))?;
    session.show(Stage::Asm, || terrace_native::asm(ctx, &module, options, runtime, session.options.runtime_asm))?;
    if session.goal == Goal::Tour {
        return Ok(Product::Nothing);
    }
    if let Goal::Stage(stage) = session.goal {
        return refuse(format!("{} has no stage '{}' from here on", ctx.target.name(), stage.name()));
    }
    let bytes = terrace_native::build(ctx, &module, options, runtime)?;
    session.done("cranelift and link")?;
    Ok(Product::Bytes(bytes))
}

/// The language layer of the runtime as an object file, to link with the output of `-c` or of `llvm-ir`.
pub fn runtime_object(target: Target, host: &dyn Host) -> Result<Vec<u8>, Diagnostic> {
    if target.cpu() == Cpu::Wasm32 {
        return Err(Diagnostic::error(Span::NONE, "object files are not supported for wasm32-wasi"));
    }
    terrace_native::runtime_object(target, host.runtime(target.cpu()))
}
