//! From source files to one module that has been shown as the `mlir` stage, and has its entry point.

use crate::bril::{lower_bril, read_bril};
use crate::c::read_c;
use crate::fortran::{lower_asr, read_fortran};
use crate::julia::{lower_jl, read_julia};
use crate::session::{Session, Step, Stop, refuse};
use crate::{Goal, Input, Language, Stage, Target, mlir};
use std::sync::Arc;
use terrace_dialects::key;
use terrace_ir::Module;
use terrace_passes::link;
use terrace_source::{Diagnostic, SourceFile};
use terrace_stages::first_stage;

/// Where the rest of the pipeline takes over.
pub(crate) enum Start {
    Mlir(Module),
    /// The input was already at the `wasmssa` or `wasmstack` stage.
    Wasm(Module),
}

pub(crate) fn require_stage(session: &Session, inputs: &[Input]) -> Step {
    let (target, kernels) = (session.options.target, session.options.kernels());
    if let Goal::Stage(stage) = session.goal
        && !crate::stages(inputs, target, kernels).contains(&stage)
    {
        let known: Vec<&str> = crate::stages(inputs, target, kernels).into_iter().map(Stage::name).collect();
        return refuse(format!(
            "for {}, this input has no stage '{}'; it has: {}",
            target.name(),
            stage.name(),
            known.join(", ")
        ));
    }
    Ok(())
}

pub(crate) fn read(session: &mut Session, inputs: &[Input]) -> Step<Start> {
    let target = session.options.target;
    let inputs = Vec::from_iter(inputs.iter().filter(|input| input.language != Language::Dialect));
    let files: Vec<(Arc<SourceFile>, Language)> =
        inputs.iter().map(|input| (session.sources.add(&input.name, &input.text), input.language)).collect();
    let (fortran, others): (Vec<_>, Vec<_>) = files.into_iter().partition(|(_, language)| language.is_fortran());
    let (mut modules, mut shown) = (Vec::new(), Vec::new());
    let (mut is_shown, mut has_entry) = (false, false);
    // An early stage is shown for each file in turn, and errors are gathered from all of them.
    let mut collect = |outcome: Step<Module>| {
        match outcome {
            Ok(module) => modules.push(module),
            Err(Stop::Shown(listing)) => shown.push(listing),
            Err(Stop::Reported) => {}
            Err(failed) => return Err(failed),
        }
        Ok(())
    };
    if !fortran.is_empty() {
        collect(read_fortran(session, &fortran))?;
    }
    for (file, language) in &others {
        if *language != Language::Mlir {
            collect(match language {
                Language::Bril => read_bril(session, file),
                Language::Julia => read_julia(session, file),
                _ => read_c(session, file, *language),
            })?;
            continue;
        }
        let mut module = mlir::parse(session, file, 0..file.text.len())?;
        check_target(session, &module, file)?;
        match first_stage(&file.text) {
            Stage::Asr => collect(lower_asr(session, module))?,
            Stage::Jl => collect(lower_jl(session, module))?,
            Stage::Bril => collect(lower_bril(session, module))?,
            Stage::Mlir => {
                is_shown = inputs.len() == 1;
                has_entry |= mlir::lower(session, &mut module, is_shown)?;
                collect(Ok(module))?
            }
            _ if inputs.len() == 1 && target == Target::Wasm32Wasi => return Ok(Start::Wasm(module)),
            stage => {
                return refuse(format!(
                    "{} input is a whole program for wasm32-wasi: give it alone, with that target",
                    stage.name()
                ));
            }
        }
    }
    if session.diagnostics.has_errors() {
        return Err(Stop::Reported);
    }
    if !shown.is_empty() {
        return Err(Stop::Shown(shown.into_iter().collect()));
    }
    let mut module = link::merge(session.ctx, modules)?;
    if !is_shown {
        session.show_module(Stage::Mlir, &mut module)?;
    }
    if !has_entry {
        link::prepare_entry(session.ctx, &mut module, session.options.entry.as_deref())?;
    }
    Ok(Start::Mlir(module))
}

/// Sizes and offsets in a printed module hold only for pointers of the size that it was made for.
fn check_target(session: &Session, module: &Module, file: &SourceFile) -> Step {
    let (ctx, target) = (session.ctx, session.options.target);
    let Some(triple) =
        module.attrs.iter().find(|attr| attr.0 == key::TARGET_TRIPLE).and_then(|attr| ctx.as_symbol(attr.1))
    else {
        return Ok(());
    };
    let triple = ctx.name(triple);
    let made_for = if triple.split('-').next().is_some_and(|cpu| cpu.contains("64")) { 8 } else { 4 };
    if made_for == target.pointer_bytes() {
        return Ok(());
    }
    let start = file.text.find(triple).unwrap_or(0);
    let message = format!(
        "this module was made for {made_for}-byte pointers, but {} has {}-byte pointers",
        target.name(),
        target.pointer_bytes()
    );
    Err(Diagnostic::error(file.span(start, start + triple.len()), message)
        .help("choose a target like the one it names, or print it again from its source")
        .into())
}
