//! MLIR text: reading it, the passes that a user chooses, and its way down to the common pipeline.

use crate::session::{Session, Step};
use crate::{Compilation, Goal, Host, Input, Language, Options, Product, Sight, Stage, Style, Target};
use terrace_ir::print::print;
use terrace_ir::{Context, Module};
use terrace_mlir::{Signature, UserDialects, parse_pipeline, pipeline};
use terrace_source::{Diagnostic, SourceFile, SourceMap, Span};

/// How [`opt`] reads and prints. Its passes are [`Options::pipeline`].
#[derive(Clone, Copy, Debug)]
pub struct Opt {
    pub style: Style,
    /// Whether each part between `// -----` lines is a module of its own.
    pub split_input_file: bool,
    /// Whether [`Host::see`] is shown the module after each pass, in that style.
    pub print_after_all: bool,
}

/// Parses MLIR text, verifies it, runs the chosen passes and prints it.
pub fn opt(inputs: &[Input], opt: Opt, options: &Options, host: &dyn Host) -> Compilation {
    const SEPARATOR: &str = "// -----";
    Session::run(inputs, options, Goal::Check, host, |session| {
        let (ctx, steps, mut parts) = (session.ctx, chosen_steps(session)?, Vec::new());
        for input in inputs.iter().filter(|input| input.language == Language::Mlir) {
            let (file, mut start) = (session.sources.add(&input.name, &input.text), 0);
            let cuts = file.text.match_indices(SEPARATOR).map(|(at, _)| at).filter(|_| opt.split_input_file);
            for end in cuts.chain([file.text.len()]) {
                let mut module = parse(session, &file, std::mem::replace(&mut start, end)..end)?;
                for step in &steps {
                    run_step(session, step, &mut module)?;
                    if opt.print_after_all {
                        let _ = host.see(Sight::Pass(Some(step.name)), &|| Some(print(ctx, &module, opt.style)));
                    }
                }
                parts.push(print(ctx, &module, opt.style).text);
            }
        }
        Ok(Product::Text(parts.join(&format!("\n{SEPARATOR}\n")).into()))
    })
}

/// The functions of the MLIR inputs that [`Options::entry`] can name; none of an input that does not parse.
pub fn entry_functions(inputs: &[Input]) -> Vec<Signature> {
    let (ctx, mut sources) = (context(Target::Wasm32Wasi, inputs), SourceMap::default());
    let files = inputs
        .iter()
        .filter(|input| input.language == Language::Mlir)
        .map(|input| sources.add(&input.name, &input.text));
    files
        .flat_map(|file| terrace_ir::parse::parse(&ctx, &file))
        .flat_map(|module| terrace_mlir::signatures(&ctx, &module))
        .collect()
}

/// A context that knows every built-in dialect, and those of `inputs` as far as they can be read.
#[inline(never)]
pub(crate) fn context(target: Target, inputs: &[Input]) -> Context {
    let mut ctx = terrace_dialects::context(target);
    let _ = add_dialects(&mut ctx, inputs, &mut SourceMap::default());
    ctx
}

/// Adds the ops that only MLIR text has, and those of the dialect files among `inputs`.
#[inline(never)]
pub(crate) fn add_dialects(
    ctx: &mut Context,
    inputs: &[Input],
    sources: &mut SourceMap,
) -> Result<UserDialects, Diagnostic> {
    terrace_mlir::add_dialects(ctx);
    let files = inputs
        .iter()
        .filter(|input| input.language == Language::Dialect)
        .map(|input| sources.add(&input.name, &input.text));
    UserDialects::load(ctx, &Vec::from_iter(files))
}

#[inline(never)]
pub(crate) fn parse(session: &Session, file: &SourceFile, range: std::ops::Range<usize>) -> Step<Module> {
    let module = terrace_ir::parse::parse_range(session.ctx, file, range)?;
    session.done("parse")?;
    terrace_ir::verify(session.ctx, &module)?;
    session.done("verify")?;
    Ok(module)
}

fn chosen_steps<'a>(session: &Session<'a>) -> Result<Vec<terrace_mlir::Step<'a>>, Diagnostic> {
    session.user_dialects.map_or(Ok(Vec::new()), |user| parse_pipeline(&session.options.pipeline, user))
}

fn run_steps(session: &Session, steps: &[terrace_mlir::Step], module: &mut Module) -> Step {
    if !steps.is_empty() {
        session.offer_pass(None, module);
    }
    steps.iter().try_for_each(|step| run_step(session, step, module))
}

#[inline(never)]
pub(crate) fn run_step(session: &Session, step: &terrace_mlir::Step, module: &mut Module) -> Step {
    step.run(&session.env(), module)?;
    session.end_pass(step.name, module);
    Ok(())
}

/// Takes a module to where the common pipeline starts, and gives whether the program's entry is in it. One that
/// `is_alone` is shown as the `mlir` stage on the way; any other must be lowered before it can be merged.
#[inline(never)]
pub(crate) fn lower(session: &Session, module: &mut Module, is_alone: bool) -> Step<bool> {
    let (ctx, options, must_run) = (session.ctx, session.options, session.goal == Goal::Executable);
    if !module.nested.is_empty() {
        return Err(
            Diagnostic::error(Span::NONE, "a module inside another reads and prints, but cannot be compiled").into()
        );
    }
    let prepare = |module: &mut Module| {
        terrace_mlir::prepare_entry(ctx, module, options.entry.as_deref(), &options.entry_arguments, must_run)
    };
    // The chosen passes may lower the types of the entry's arguments, so where it is to run, it is called first.
    let prepared = must_run.then(|| prepare(module)).transpose()?;
    run_steps(session, &chosen_steps(session)?, module)?;
    if is_alone {
        session.show_module(Stage::Mlir, module)?;
    }
    let has_entry = prepared.map_or_else(|| prepare(module), Ok)?;
    run_steps(session, &session.user_dialects.map(terrace_mlir::user_steps).unwrap_or_default(), module)?;
    // No pass looks inside an op that defines no symbol.
    if let Some(item) = module.items.iter().find(|item| item.name(ctx).is_none()) {
        return Err(terrace_passes::lower::to_llvm::misplaced(ctx, item).into());
    }
    session.run_passes(&pipeline::lowering(!has_entry || !is_alone || session.goal == Goal::Object), module)?;
    Ok(has_entry)
}

/// Whether the inputs need MLIR's own dialects.
#[inline(always)]
pub(crate) fn is_among(inputs: &[Input]) -> bool {
    inputs.iter().any(|input| matches!(input.language, Language::Mlir | Language::Dialect))
}
