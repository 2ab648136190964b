//! The pass names of `mlir-opt`, and the ways in which a list of them is written.

use crate::UserDialects;
use crate::pipeline::*;
use crate::transform::{affine, casts, fold, structured};
use terrace_dialects::{Inspect, arith, cf, math};
use terrace_ir::Module;
use terrace_passes::pipeline as common;
use terrace_passes::{Env, Outcome, Pass};
use terrace_source::{Diagnostic, Span};

/// One name in a pipeline, with its options.
pub struct Step<'a> {
    pub name: &'static str,
    work: Work,
    options: Vec<(String, String)>,
    user: &'a UserDialects,
}

#[derive(Clone, Copy)]
enum Work {
    One(&'static Pass),
    All(&'static [Pass]),
    Custom(fn(&Env, &mut Module, &Step) -> Outcome),
}

/// A name that stands for something other than one of our passes: its options, what it does, and a line of help.
type Flag = (&'static str, &'static [&'static str], Work, &'static str);

const TO_BUFFERS: Work = Work::All(&[ELEMENTWISE, DECOMPOSE, BUFFERIZE]);
/// Arguments are always buffers too, laid out row by row, and a loop may always yield a new one.
const BUFFER_OPTIONS: &[&str] = &[
    "bufferize-function-boundaries",
    "allow-return-allocs-from-loops",
    "function-boundary-type-conversion",
    "unknown-type-conversion",
    "allow-unknown-ops",
];

#[rustfmt::skip]
const FLAGS: &[Flag] = &[
    ("canonicalize", &[], Work::Custom(canonicalize), "Applies the patterns of dialect files, folds constants, simplifies ops, and removes those that are dead."),
    (APPLY_PATTERNS, &[], Work::Custom(|env, module, step| step.user.apply_patterns(env.ctx, module)), "Applies the rewrite patterns of dialect files until none fits."),
    (LOWER_USER, &[], Work::Custom(|env, module, step| step.user.lower(env.ctx, module)), "Replaces the ops of dialect files with their lowerings."),
    ("inline", &[], Work::Custom(|env, module, _| structured::inline(env, module)), "Copies small functions into their callers."),
    ("mem2reg", &[], Work::Custom(|env, module, _| structured::mem2reg(env, module)), "Turns stack variables into SSA values."),
    ("loop-invariant-code-motion", &[], Work::Custom(|env, module, _| structured::hoist(env, module)), "Moves what does not change out of loops."),
    ("affine-loop-invariant-code-motion", &[], Work::Custom(|env, module, _| structured::hoist(env, module)), "The same."),
    ("affine-loop-unroll", &["unroll-factor", "unroll-full", "unroll-full-threshold", "unroll-num-reps", "unroll-up-to-factor"], Work::Custom(affine::unroll),
        "Unrolls innermost affine loops, by 4 unless told otherwise."),
    ("affine-loop-tile", &["tile-size", "tile-sizes"], Work::Custom(affine::tile), "Tiles nests of affine loops where that is safe, by 32 unless told otherwise."),
    ("affine-loop-fusion", &["fusion-maximal", "maximal", "mode"], Work::Custom(affine::fuse), "Joins neighbouring affine loops that have the same bounds and share a memref."),
    ("lower-affine", &[], Work::All(&[AFFINE, common::LOWER_AFFINE]), "Turns affine ops into scf, memref and arith ops."),
    ("one-shot-bufferize", BUFFER_OPTIONS, TO_BUFFERS, "Turns tensors into memrefs, and frees what it allocates."),
    ("convert-mg-to-affine", &[], Work::All(&[MG, BUFFERIZE, LINALG_TO_AFFINE]), "Turns mg ops into affine loops on memrefs."),
    ("convert-bufferization-to-memref", &[], Work::One(&VIEWS), "Turns bufferization.clone into an allocation and a copy, and expands views."),
    ("arith-expand", &[], Work::One(&common::EXPAND), "As expand-ops."),
    ("memref-expand", &[], Work::One(&VIEWS), "As expand-strided-metadata."),
    ("convert-scf-to-cf", &[], Work::All(&[PARALLEL, common::SCF_TO_CF]), "Turns structured loops and conditionals into branches."),
    ("convert-vector-to-llvm", &["reassociate-fp-reductions"], Work::All(&[SIGNLESS, VECTORS]), "Reduces vector ops to those that convert-to-llvm finishes."),
    ("convert-complex-to-llvm", &[], Work::One(&COMPLEX), "As convert-complex-to-standard."),
    ("convert-arith-to-llvm", &[], Work::Custom(|env, module, _| casts::to_llvm(env, module, arith::ID)), "Turns arith ops into llvm ops, with casts for index."),
    ("convert-index-to-llvm", &[], Work::Custom(|env, module, _| SCALARS.run(env, module).and_then(|()| casts::to_llvm(env, module, arith::ID))), "Turns index and arith ops into llvm ops."),
    ("convert-math-to-llvm", &[], Work::Custom(|env, module, _| casts::to_llvm(env, module, math::ID)), "Turns the math ops that are instructions into llvm ops."),
    ("convert-math-to-libm", &[], Work::Custom(|env, module, _| terrace_passes::lower::to_llvm::call_libm(env, module)), "Turns the other math ops into calls."),
    ("convert-cf-to-llvm", &[], Work::Custom(|env, module, _| casts::to_llvm(env, module, cf::ID)), "Turns branches into llvm ops."),
    ("finalize-memref-to-llvm", &[], Work::Custom(to_pointers), "Lowers all that is above memrefs, then turns those into pointers, and index into i64."),
    ("convert-func-to-llvm", &[], Work::Custom(to_llvm), "As convert-to-llvm."),
    ("convert-to-llvm", &[], Work::Custom(to_llvm), "Lowers everything that is left to the llvm dialect."),
    ("test-lower-to-llvm", &[], Work::Custom(to_llvm), "As convert-to-llvm."),
];

const APPLY_PATTERNS: &str = "apply-patterns";
const LOWER_USER: &str = "lower-user-dialects";

/// What every program goes through that comes with dialect files.
pub fn user_steps(user: &UserDialects) -> Vec<Step<'_>> {
    [APPLY_PATTERNS, LOWER_USER]
        .into_iter()
        .filter(|_| !user.is_empty())
        .flat_map(|name| Step::new(name, "", user))
        .collect()
}

fn canonicalize(env: &Env, module: &mut Module, step: &Step) -> Outcome {
    step.user.apply_patterns(env.ctx, module).and_then(|()| fold::canonicalize(env, module))
}

fn to_pointers(env: &Env, module: &mut Module, step: &Step) -> Outcome {
    user_steps(step.user).iter().try_for_each(|step| step.run(env, module))?;
    let is_program =
        module.items.iter().any(|body| body.name(env.ctx) == Some(env.ctx.symbol("main")) && !body.is_declaration());
    let rest = [common::LOWER_AFFINE, common::EXPAND, common::SCF_TO_CF, common::MEMREF_TO_LLVM];
    lowering(!is_program).iter().chain(&rest).try_for_each(|pass| pass.run(env, module))
}

fn to_llvm(env: &Env, module: &mut Module, step: &Step) -> Outcome {
    to_pointers(env, module, step).and_then(|()| common::TO_LLVM.run(env, module))
}

/// A flag comes before a pass of the same name.
fn flags() -> impl Iterator<Item = Flag> {
    let passes = ALL.iter().chain(common::ALL).filter(|pass| FLAGS.iter().all(|flag| flag.0 != pass.name));
    FLAGS.iter().copied().chain(passes.map(|pass| (pass.name, &[][..], Work::One(pass), pass.help)))
}

/// The name, the options and the help of each pass, by name.
pub fn known_passes() -> Vec<(&'static str, &'static [&'static str], &'static str)> {
    let mut known: Vec<_> = flags().map(|(name, options, _, help)| (name, options, help)).collect();
    known.sort_unstable();
    known
}

fn error(message: String) -> Diagnostic {
    Diagnostic::error(Span::NONE, message)
}

impl<'a> Step<'a> {
    fn new(name: &str, options: &str, user: &'a UserDialects) -> Result<Step<'a>, Diagnostic> {
        let Some((name, allowed, work, _)) = flags().find(|flag| flag.0 == name) else {
            let known: Vec<&str> = known_passes().into_iter().map(|pass| pass.0).collect();
            return Err(
                error(format!("there is no pass '{name}'")).help(format!("the passes are: {}", known.join(", ")))
            );
        };
        let entries = options.split_whitespace().map(|option| option.split_once('=').unwrap_or((option, "true")));
        let options: Vec<(String, String)> = entries.map(|(key, value)| (key.into(), value.into())).collect();
        match options.iter().find(|option| !allowed.contains(&&*option.0)) {
            Some((key, _)) if allowed.is_empty() => {
                Err(error(format!("the pass '{name}' has no option '{key}', nor any other")))
            }
            Some((key, _)) => Err(error(format!("the pass '{name}' has no option '{key}'"))
                .help(format!("it has: {}", allowed.join(", ")))),
            None => Ok(Step { name, work, options, user }),
        }
    }

    pub fn run(&self, env: &Env, module: &mut Module) -> Outcome {
        module.nested.iter_mut().try_for_each(|(_, inner)| self.run(env, inner))?;
        match self.work {
            Work::One(pass) => pass.run(env, module),
            Work::All(passes) => passes.iter().try_for_each(|pass| pass.run(env, module)),
            Work::Custom(run) => run(env, module, self),
        }
    }

    /// The integers, with commas between them, that an option was given; `true` is 1.
    pub(crate) fn numbers(&self, key: &str) -> Result<Vec<i64>, Diagnostic> {
        let given = self.options.iter().filter(|option| option.0 == key).flat_map(|option| option.1.split(','));
        let number = |text: &str| text.parse::<bool>().map(i64::from).or(text.parse::<i32>().map(i64::from));
        given
            .map(|text| number(text).map_err(|_| error(format!("the option '{key}' needs an integer, not '{text}'"))))
            .collect()
    }

    pub(crate) fn number(&self, key: &str) -> Result<Option<i64>, Diagnostic> {
        Ok(self.numbers(key)?.pop())
    }
}

/// Each name in `text`, with its options. It may hold flags, as in `--cse -affine-loop-unroll="unroll-factor=2"`, or
/// a pipeline, as in `builtin.module(func.func(cse, affine-loop-unroll{unroll-factor=2}))`.
fn entries(text: &str) -> Vec<(&str, &str)> {
    let is_separator = |c: char| c.is_whitespace() || matches!(c, ',' | '(' | ')' | '"' | '\'' | '\\');
    let (mut rest, mut found) = (text, Vec::new());
    loop {
        rest = rest.trim_start_matches(|c| is_separator(c) || c == '-');
        let (name, after) =
            rest.split_at(rest.find(|c| is_separator(c) || matches!(c, '=' | '{')).unwrap_or(rest.len()));
        let (opening, closing): (usize, &[char]) = match after.as_bytes() {
            [] if name.is_empty() => return found,
            // These name the ops that the passes inside them run on.
            [b'(', ..] => {
                rest = after;
                continue;
            }
            _ if name == "pass-pipeline" => {
                rest = after.trim_start_matches('=');
                continue;
            }
            [b'{', ..] => (1, &['}']),
            [b'=', b'"' | b'\'', ..] => (2, &['"', '\'']),
            [b'=', ..] => (1, &[' ', '\t', '\n']),
            _ => (0, &[]),
        };
        let (options, later) = if opening == 0 {
            ("", after)
        } else {
            after[opening..].split_once(closing).unwrap_or((&after[opening..], ""))
        };
        found.push((name, options));
        rest = later;
    }
}

pub fn parse_pipeline<'a>(text: &str, user: &'a UserDialects) -> Result<Vec<Step<'a>>, Diagnostic> {
    entries(text).into_iter().map(|(name, options)| Step::new(name, options, user)).collect()
}

/// The passes of a test's first `// RUN:` command that runs `mlir-opt` or its like.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct RunLine {
    /// Those that exist here, as flags.
    pub pipeline: String,
    /// The names of the others.
    pub missing: Vec<String>,
    pub split_input_file: bool,
}

pub fn run_line(source: &str) -> Option<RunLine> {
    let lines = source.lines().filter_map(|line| {
        line.trim_start_matches('\u{feff}').trim().strip_prefix("//")?.trim_start().strip_prefix("RUN:")
    });
    let script: String = lines.map(|line| line.strip_suffix('\\').map_or(format!("{line}\n"), str::to_owned)).collect();
    let arguments = script
        .lines()
        .find(|command| command.contains("-opt "))?
        .split('|')
        .filter_map(|stage| Some(stage.split_once("-opt ")?.1));
    let mut line = RunLine::default();
    for (name, options) in
        arguments.flat_map(|arguments| entries(arguments.split(['>', '<']).next().unwrap_or_default()))
    {
        let is_setting =
            ["mlir-", "verify-", "allow-", "split-", "%"].iter().any(|start| name.starts_with(start)) || name.len() < 3;
        line.split_input_file |= name == "split-input-file";
        match Step::new(name, options, &UserDialects::default()) {
            Ok(_) if options.is_empty() => line.pipeline += &format!(" --{name}"),
            Ok(_) => line.pipeline += &format!(" --{name}=\"{options}\""),
            Err(_) => line.missing.extend((!is_setting).then(|| name.to_owned())),
        }
    }
    Some(RunLine { pipeline: line.pipeline.trim_start().to_owned(), ..line })
}
