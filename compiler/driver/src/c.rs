//! C and tinyC, through the `preprocessed` and `ast` stages.

use crate::session::{Session, Step, Stop};
use crate::{Goal, Language, Stage};
use std::sync::Arc;
use terrace_c::Dialect;
use terrace_ir::Module;
use terrace_source::SourceFile;

#[inline(never)]
pub(crate) fn read_c(session: &mut Session, file: &Arc<SourceFile>, language: Language) -> Step<Module> {
    let (options, target) = (session.options, session.options.target);
    let dialect = if language == Language::TinyC { Dialect::TinyC } else { Dialect::C };
    let settings = terrace_c::Options { dialect, include_dirs: &options.include_dirs, defines: &options.defines };
    let tokens =
        terrace_c::preprocess(file, target, &settings, session.host, &mut session.sources, &mut session.diagnostics);
    let tokens = tokens.ok_or(Stop::Reported)?;
    session.host.step_done("preprocess");
    session.show(Stage::Preprocessed, || Ok(terrace_c::print_preprocessed(&tokens, &session.sources)))?;
    let unit = terrace_c::parse(tokens, target, dialect, &mut session.sources, &mut session.diagnostics);
    let unit = unit.ok_or(Stop::Reported)?;
    session.done("parse")?;
    session.show(Stage::Ast, || Ok(terrace_c::dump(&unit, &session.sources)))?;
    let module = terrace_c::lower(&unit, session.ctx, options.has_checks(), &session.sources, &mut session.diagnostics);
    let module = module.ok_or(Stop::Reported)?;
    session.done("lower")?;
    if session.goal == Goal::Object {
        if let Some(span) = unit.public_vector_function() {
            session.diagnostics.error(span, "passing vectors between object files is not supported yet");
            return Err(Stop::Reported);
        }
        terrace_passes::refuse_jumps_between_objects(session.ctx, &module)?;
    }
    Ok(module)
}
