//! Fortran, through the `ast` and `asr` stages.

use crate::session::{Session, Step};
use crate::{Language, Stage};
use std::sync::Arc;
use terrace_fortran::{Ast, Form};
use terrace_ir::Module;
use terrace_source::SourceFile;

/// All Fortran files together, since they may use each other's modules in any order.
pub(crate) fn read_fortran(session: &mut Session, files: &[(Arc<SourceFile>, Language)]) -> Step<Module> {
    let mut trees = Vec::new();
    for (file, language) in files {
        let form = if *language == Language::FixedFortran { Form::Fixed } else { Form::Free };
        let Session { sources, host, options, diagnostics, .. } = session;
        trees.push(terrace_fortran::parse(file, form, sources, *host, &options.include_dirs, diagnostics));
    }
    session.done("parse")?;
    session.show(Stage::Ast, || Ok(trees.iter().map(Ast::to_string).collect::<String>().into()))?;
    let mut module = terrace_fortran::analyze(session.ctx, &trees, &mut session.diagnostics);
    session.done("analyze")?;
    session.show_module(Stage::Asr, &mut module)?;
    lower_asr(session, module)
}

pub(crate) fn lower_asr(session: &mut Session, module: Module) -> Step<Module> {
    let lowered = terrace_fortran::lower(session.ctx, &module, session.options.has_checks(), &session.sources)?;
    session.done("lower")?;
    Ok(lowered)
}
