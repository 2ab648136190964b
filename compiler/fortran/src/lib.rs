//! The Fortran front end: [`parse`] each file, [`analyze`] them together into the `asr` stage, and [`Asr::lower`] that to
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

/// The `asr` stage, in the typed form that analysis fills in and lowering reads.
pub struct Asr(asr::Program);

/// Checks files, which may use each other's modules in any order. The result is whole only if there were no errors.
pub fn analyze(ctx: &Context, files: Vec<Ast>, diagnostics: &mut Diagnostics) -> Asr {
    Asr(sema::analyze(&files, ctx.target.pointer_bytes() as u8, diagnostics))
}

impl Asr {
    /// Reads a module of the `asr` dialect.
    pub fn from_module(ctx: &Context, module: &Module) -> Result<Asr, Diagnostic> {
        let program = asr::decode(ctx, module)?;
        asr::verify_declarations(&program)?;
        program.procedures.values().try_for_each(|procedure| asr::verify_statements(&program, &procedure.body))?;
        Ok(Asr(program))
    }

    pub fn to_module(&self, ctx: &Context) -> Module {
        asr::encode(ctx, &self.0)
    }

    /// `checks` adds the run-time checks, whose messages name places in `sources`.
    pub fn lower(self, ctx: &Context, checks: bool, sources: &SourceMap) -> Result<Module, Diagnostic> {
        asr::verify_declarations(&self.0)?;
        lower::lower(ctx, &self.0, checks, sources)
    }
}
