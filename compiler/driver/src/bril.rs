//! Bril, through the `bril` stage and its two ways back.

use crate::Stage;
use crate::session::{Session, Step};
use terrace_bril::{from_ssa, print_json, print_text};
use terrace_ir::Module;
use terrace_source::SourceFile;

#[inline(never)]
pub(crate) fn read_bril(session: &mut Session, file: &SourceFile) -> Step<Module> {
    let program = terrace_bril::parse(file, &mut session.diagnostics);
    session.done("parse")?;
    let module = terrace_bril::to_ssa(session.ctx, &program, &mut session.diagnostics);
    session.done("to-ssa")?;
    lower_bril(session, module)
}

#[inline(never)]
pub(crate) fn lower_bril(session: &mut Session, mut module: Module) -> Step<Module> {
    session.show_module(Stage::Bril, &mut module)?;
    session.show(Stage::BrilText, || Ok(print_text(&from_ssa(session.ctx, &module)?)))?;
    session.show(Stage::BrilJson, || Ok(print_json(&from_ssa(session.ctx, &module)?)))?;
    let lowered = terrace_bril::lower(session.ctx, module, session.options.has_checks(), &session.sources)?;
    session.done("lower")?;
    Ok(lowered)
}
