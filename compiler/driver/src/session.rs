//! The state of one compilation, and the steps that every part of the pipeline takes.

use crate::{Compilation, Goal, Host, Input, Language, Listing, Options, Pass, Product, Sight, Stage, Style};
use terrace_dialects::key;
use terrace_ir::{Context, Module};
use terrace_passes::{Env, Remarks};
use terrace_source::{Diagnostic, Diagnostics, Severity, SourceMap, Span};

/// Why the pipeline ends before its last step. `?` carries it out.
pub(crate) enum Stop {
    /// The stage that was asked for is ready.
    Shown(Listing),
    /// The host has seen all that it wants.
    Toured,
    Failed(Diagnostic),
    /// Errors are among the session's diagnostics.
    Reported,
}

impl From<Diagnostic> for Stop {
    fn from(diagnostic: Diagnostic) -> Stop {
        Stop::Failed(diagnostic)
    }
}

pub(crate) type Step<T = ()> = Result<T, Stop>;

pub(crate) fn refuse<T>(message: impl Into<String>) -> Step<T> {
    Err(Diagnostic::error(Span::NONE, message).into())
}

/// Explains a character that came with pasted text, if an error marks one.
fn advised(found: Diagnostic, sources: &SourceMap) -> Diagnostic {
    let file = sources.file(found.span.start).filter(|_| found.severity == Severity::Error);
    let advice = file.and_then(|file| {
        let (start, end) = (file.offset(found.span.start), file.offset(found.span.end));
        terrace_stages::pasted::advice(&file.text[start..file.text.ceil_char_boundary(end.max(start + 1))])
    });
    advice.into_iter().fold(found, Diagnostic::help)
}

fn check_size(inputs: &[Input]) -> Result<(), Diagnostic> {
    let mut bytes = 0;
    inputs.iter().try_for_each(|input| {
        bytes += if input.language == Language::Wasm { input.text.chars().count() } else { input.text.len() };
        SourceMap::default().check_room(&input.name, bytes, Span::NONE)
    })
}

pub(crate) struct Session<'a> {
    pub ctx: &'a Context,
    pub options: &'a Options,
    pub goal: Goal,
    pub host: &'a dyn Host,
    /// None unless an input is MLIR.
    pub user_dialects: Option<&'a terrace_mlir::UserDialects>,
    pub sources: SourceMap,
    pub diagnostics: Diagnostics,
    /// Whether the input is WebAssembly.
    pub is_lifting: bool,
    remarks: Remarks,
}

impl Session<'_> {
    pub fn run(
        inputs: &[Input],
        options: &Options,
        goal: Goal,
        host: &dyn Host,
        pipeline: impl FnOnce(&mut Session) -> Step<Product>,
    ) -> Compilation {
        let (mut ctx, mut sources) = (terrace_dialects::context(options.target), SourceMap::default());
        let has_mlir = crate::mlir::is_among(inputs);
        let dialects = |()| has_mlir.then(|| crate::mlir::add_dialects(&mut ctx, inputs, &mut sources)).transpose();
        let user = match check_size(inputs).and_then(dialects) {
            Ok(user) => user,
            Err(problem) => {
                return Compilation { diagnostics: vec![advised(problem, &sources)], sources, product: None };
            }
        };
        Session::run_in(&ctx, user.as_ref(), sources, options, goal, host, pipeline)
    }

    pub fn run_in(
        ctx: &Context,
        user_dialects: Option<&terrace_mlir::UserDialects>,
        sources: SourceMap,
        options: &Options,
        goal: Goal,
        host: &dyn Host,
        pipeline: impl FnOnce(&mut Session) -> Step<Product>,
    ) -> Compilation {
        let remarks = Remarks::new(options.remarks);
        let mut session = Session {
            ctx,
            options,
            goal,
            host,
            remarks,
            sources,
            user_dialects,
            diagnostics: Diagnostics::default(),
            is_lifting: false,
        };
        let product = match pipeline(&mut session) {
            Ok(product) => Some(product),
            Err(Stop::Shown(listing)) => Some(Product::Text(listing)),
            Err(Stop::Toured) => Some(Product::Nothing),
            Err(Stop::Failed(diagnostic)) => {
                session.diagnostics.push(diagnostic);
                None
            }
            Err(Stop::Reported) => None,
        };
        let found = session.diagnostics.as_slice().iter().map(|found| advised(found.clone(), &session.sources));
        let diagnostics = found.chain(session.remarks.diagnostics()).collect();
        Compilation { diagnostics, sources: session.sources, product }
    }

    /// Ends a step of a front end: stops if it has reported an error.
    pub fn done(&self, step: &str) -> Step {
        self.host.step_done(step);
        if self.diagnostics.has_errors() { Err(Stop::Reported) } else { Ok(()) }
    }

    /// Stops with the text of `stage`, if that is the goal.
    pub fn show(&self, stage: Stage, text: impl Fn() -> Result<Listing, Diagnostic>) -> Step {
        if !self.offer(Sight::Stage(stage), &|| text().ok()) {
            return Err(Stop::Toured);
        }
        if self.goal == Goal::Stage(stage) { Err(Stop::Shown(text()?)) } else { Ok(()) }
    }

    /// Gives whether to go on.
    fn offer(&self, sight: Sight, text: &dyn Fn() -> Option<Listing>) -> bool {
        self.goal != Goal::Tour || self.host.see(sight, text).is_continue()
    }

    /// Likewise for a stage that is IR. Its text records the target.
    pub fn show_module(&self, stage: Stage, module: &mut Module) -> Step {
        self.check(stage.name(), module);
        module.attrs.retain(|attr| attr.0 != key::TARGET_TRIPLE);
        module.attrs.push((key::TARGET_TRIPLE, self.ctx.str_attr(self.options.target.triple())));
        self.show(stage, || Ok(terrace_ir::print::print(self.ctx, module, Style::Custom)))
    }

    pub fn env(&self) -> Env<'_> {
        let Options { fast_math, kernel_threshold, .. } = *self.options;
        Env { ctx: self.ctx, sources: &self.sources, fast_math, kernel_threshold, remarks: &self.remarks }
    }

    /// Runs passes that are no part of the pipeline.
    pub fn run_unseen(&self, passes: &[Pass], module: &mut Module) -> Step {
        Ok(passes.chunks(1).try_for_each(|pass| Pass::run_first(pass, false, &self.env(), module).map(drop))?)
    }

    pub fn run_passes(&self, passes: &[Pass], module: &mut Module) -> Step {
        self.offer_pass(None, module);
        let (mut rest, is_watched) = (passes, self.goal == Goal::Tour || self.host.times_steps());
        while !rest.is_empty() {
            let count = Pass::run_first(rest, !is_watched, &self.env(), module)?;
            self.end_pass(rest[count - 1].name, module);
            rest = &rest[count..];
        }
        Ok(())
    }

    pub fn end_pass(&self, name: &'static str, module: &Module) {
        self.check(name, module);
        self.host.step_done(name);
        self.offer_pass(Some(name), module);
    }

    /// Shows a tour the module after the pass of this name, or before a run of passes.
    pub fn offer_pass(&self, name: Option<&'static str>, module: &Module) {
        self.offer(Sight::Pass(name), &|| Some(terrace_ir::print::print(self.ctx, module, Style::Stable)));
    }

    /// In debug builds, makes sure that `step` has left valid IR.
    pub fn check(&self, step: &str, module: &Module) {
        if cfg!(debug_assertions)
            && let Err(problem) = terrace_ir::verify(self.ctx, module)
        {
            panic!("invalid IR at {step}:\n{}", problem.render(&self.sources, false));
        }
    }
}
