//! Julia, through the `ast`, `jl` and `julia` stages.

use crate::session::{Session, Step, Stop};
use crate::{Goal, Level, Listing, Options, Product, Stage};
use terrace_ir::Module;
use terrace_julia::{Node, ParallelLoop};
use terrace_passes::{link, pipeline};
use terrace_source::{Diagnostic, Severity, SourceFile};

#[inline(never)]
pub(crate) fn read_julia(session: &mut Session, file: &SourceFile) -> Step<Module> {
    let tree = terrace_julia::parse(file, &mut session.diagnostics);
    session.done("parse")?;
    session.show(Stage::Ast, || Ok(tree.listing()))?;
    let mut module = terrace_julia::untyped(session.ctx, &tree, &mut session.diagnostics);
    session.done("resolve")?;
    session.show_module(Stage::Jl, &mut module)?;
    session.show(Stage::Julia, || with_kernels(session, file, &tree))?;
    specialize(session, module)
}

#[inline(never)]
pub(crate) fn lower_jl(session: &mut Session, mut module: Module) -> Step<Module> {
    session.show_module(Stage::Jl, &mut module)?;
    specialize(session, module)
}

fn specialize(session: &Session, module: Module) -> Step<Module> {
    let module = terrace_julia::specialize(session.ctx, module, session.options.has_checks(), &session.sources)?;
    session.done("specialize")?;
    Ok(module)
}

/// Whatever the options are, the loops are those that `-O2 --parallel` takes. So this is a compilation of its own.
fn with_kernels(outer: &Session, file: &SourceFile, tree: &Node) -> Result<Listing, Diagnostic> {
    let options = Options { level: Level::O2, parallel: true, checks: Some(false), ..outer.options.clone() };
    let compilation = Session::run(&[], &options, Goal::Check, outer.host, |session| {
        let untyped = terrace_julia::untyped(session.ctx, tree, &mut session.diagnostics);
        let mut module = specialize(session, untyped)?;
        link::prepare_entry(session.ctx, &mut module, None)?;
        session
            .run_unseen(&[pipeline::optimize(Level::O2, false), vec![pipeline::FIND_KERNELS]].concat(), &mut module)?;
        let kernels = session.env().remarks.kernels();
        let loops: Vec<_> =
            kernels.into_iter().map(|(span, is_conditional)| ParallelLoop { span, is_conditional }).collect();
        Ok::<_, Stop>(Product::Text(terrace_julia::outline(file, tree, &loops)))
    });
    match compilation.product {
        Some(Product::Text(listing)) => Ok(listing),
        _ => Err(compilation
            .diagnostics
            .into_iter()
            .find(|found| found.severity == Severity::Error)
            .expect("it has failed")),
    }
}
