//! The Fortran front end: [`parse`] each file, [`analyze`] them together into the `asr` stage, and [`lower`] that to
//! the `mlir` stage.

// For the files that the run-time library shares.
extern crate alloc;

pub mod abi;
mod asr;
pub mod complex;
pub mod decimal;
mod fold;
mod lower;
pub mod quad;
mod sema;
mod syntax;

pub use syntax::{Ast, Form, Options, parse};

use terrace_ir::{Context, Module};
use terrace_source::{Diagnostic, Diagnostics, SourceMap};

/// Checks files, which may use each other's modules in any order. The module is empty if there were errors.
pub fn analyze(ctx: &Context, files: Vec<Ast>, diagnostics: &mut Diagnostics) -> Module {
    let program = sema::analyze(&files, ctx.target.pointer_bytes() as u8, diagnostics);
    // Each form is freed as soon as the next exists, so that its memory serves again.
    drop(files);
    if diagnostics.has_errors() { Module::default() } else { asr::encode(ctx, &program) }
}

/// Lowers a module of the `asr` dialect. `checks` adds the run-time checks, whose messages name places in `sources`.
pub fn lower(ctx: &Context, module: Module, checks: bool, sources: &SourceMap) -> Result<Module, Diagnostic> {
    let program = asr::decode(ctx, &module)?;
    drop(module);
    asr::verify(&program)?;
    lower::lower(ctx, &program, checks, sources)
}
