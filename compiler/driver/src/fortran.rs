//! Fortran, through the `ast` and `asr` stages.

use crate::session::{Session, Step};
use crate::{Goal, Language, Stage};
use std::sync::Arc;
use terrace_fortran::{Asr, Ast, Form, Options};
use terrace_ir::Module;
use terrace_source::{Diagnostics, Severity, SourceFile};

/// All Fortran files together, since they may use each other's modules in any order.
#[inline(never)]
pub(crate) fn read_fortran(session: &mut Session, files: &[(Arc<SourceFile>, Language)]) -> Step<Module> {
    let mut trees = Vec::new();
    for (file, language) in files {
        let form = if *language == Language::FixedFortran { Form::Fixed } else { Form::Free };
        trees.push(parse(session, file, form));
    }
    session.done("parse")?;
    session.show(Stage::Ast, || Ok(trees.iter().map(Ast::listing).collect()))?;
    let asr = terrace_fortran::analyze(session.ctx, trees, &mut session.diagnostics);
    session.done("analyze")?;
    if matches!(session.goal, Goal::Tour | Goal::Stage(Stage::Asr)) {
        session.show_module(Stage::Asr, &mut asr.to_module(session.ctx))?;
    }
    lower(session, asr)
}

/// A file with errors that has none in the other source form gets that advice in place of them all but the first.
fn parse(session: &mut Session, file: &SourceFile, form: Form) -> Ast {
    let Session { sources, host, options, .. } = session;
    let mut attempt = |form| {
        let (settings, mut found) =
            (Options { form, include_dirs: &options.include_dirs, defines: &options.defines }, Diagnostics::default());
        (terrace_fortran::parse(file, settings, sources, *host, &mut found), found)
    };
    let (tree, found) = attempt(form);
    let (other, advice) = match form {
        Form::Free => {
            (Form::Fixed, "this text is valid in fixed source form: choose fixed-form Fortran, or name the file .f")
        }
        Form::Fixed => {
            (Form::Free, "this text is valid in free source form: choose free-form Fortran, or name the file .f90")
        }
    };
    let is_misread =
        found.has_errors() && matches!(attempt(other), (tree, found) if !found.has_errors() && !tree.units.is_empty());
    match found.as_slice().iter().find(|first| is_misread && first.severity == Severity::Error) {
        Some(first) => session.diagnostics.push(first.clone().help(advice)),
        None => found.as_slice().iter().for_each(|each| session.diagnostics.push(each.clone())),
    }
    tree
}

#[inline(never)]
pub(crate) fn lower_asr(session: &mut Session, module: Module) -> Step<Module> {
    lower(session, Asr::from_module(session.ctx, &module)?)
}

fn lower(session: &mut Session, asr: Asr) -> Step<Module> {
    let lowered = asr.lower(session.ctx, session.options.has_checks(), &session.sources)?;
    session.done("lower")?;
    Ok(lowered)
}
