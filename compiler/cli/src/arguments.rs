//! The command line's grammar.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use std::ffi::OsString;
use std::path::PathBuf;
use terrace_driver::{Language, Level, Options, Stage, Target, host_target};

const EXAMPLES: &str = "Examples, in a copy of Terrace's source:
  terrace run examples/pendulum.f90
  terrace build -O2 --target aarch64-macos examples/primes.c -o primes
  terrace emit wat -O2 --target wasm32-wasi examples/collatz.mlir
  terrace opt examples/matrix_product.mlir --lower-affine --convert-scf-to-cf";

/// Compiles Fortran, C, tinyC, MLIR, Bril and Julia kernels to WebAssembly, ELF and Mach-O, and shows every stage.
#[derive(Parser)]
#[command(name = "terrace", version, after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Build for this host and run
    Run {
        #[command(flatten)]
        program: Program,
        /// Arguments for the program, or for its MLIR entry function
        #[arg(last = true, value_name = "ARG")]
        arguments: Vec<OsString>,
    },
    /// Build an executable or an object file
    Build {
        #[command(flatten)]
        program: Program,
        /// The file to write [default: the first input's name, without its extension]
        #[arg(short, value_name = "OUT")]
        output: Option<PathBuf>,
        /// Write an object file with the platform's C ABI
        #[arg(short = 'c')]
        object: bool,
    },
    /// Report errors and warnings only
    Check(Program),
    /// List the stages that the input goes through
    Stages(Program),
    /// Print one stage
    Emit {
        #[arg(value_parser = named(&Stage::ALL, Stage::name))]
        stage: Stage,
        #[command(flatten)]
        program: Program,
    },
    /// Parse MLIR, verify it, run passes and print it
    Opt(Opt),
    /// Write the language runtime as an object file, to link with the output of -c or of llvm-ir
    Runtime {
        /// The file to write
        #[arg(short, value_name = "OUT", default_value = "terrace-runtime.o")]
        output: PathBuf,
        /// [default: this host]
        #[arg(long, value_parser = named(&Target::ALL, Target::name))]
        target: Option<Target>,
    },
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Program {
    /// Source files; - is standard input
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// The language of every file [default: by extension]
    #[arg(short = 'x', value_parser = named(&Language::ALL, Language::name))]
    pub language: Option<Language>,
    #[command(flatten)]
    pub settings: Settings,
}

#[derive(Args)]
pub struct Opt {
    /// MLIR text, and any .dialect files that it needs
    #[arg(default_value = "-", value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// The file to write [default: standard output]
    #[arg(short, value_name = "OUT")]
    pub output: Option<PathBuf>,
    /// Print the module to standard error after each pass
    #[arg(long)]
    pub mlir_print_ir_after_all: bool,
    /// Upstream's flags for what is always done
    #[arg(long, hide = true, alias = "verify-each", alias = "mlir-print-local-scope", alias = "mlir-disable-threading", action = clap::ArgAction::Count)]
    allow_unregistered_dialect: u8,
    /// Treat each part between `// -----` lines as a module of its own
    #[arg(long)]
    pub split_input_file: bool,
    /// Print every op in the generic syntax
    #[arg(long)]
    pub mlir_print_op_generic: bool,
    #[command(flatten)]
    pub settings: Settings,
}

#[derive(Args)]
pub struct Settings {
    /// The machine to compile for [default: this one]
    #[arg(long, value_parser = named(&Target::ALL, Target::name))]
    target: Option<Target>,
    /// 0 compiles fastest; 1, 2 and 3 all optimise
    #[arg(short = 'O', value_name = "LEVEL", default_value = "0", value_parser = ["0", "1", "2", "3"], overrides_with = "level")]
    level: String,
    /// Check bounds, null use and division at run time [default at -O0]
    #[arg(long, overrides_with = "no_check")]
    check: bool,
    /// Leave those checks out [default at -O2]
    #[arg(long)]
    no_check: bool,
    /// Let floating-point sums and products be reordered
    #[arg(long)]
    fast_math: bool,
    /// Say what -O2 does to each loop, or why it does not
    #[arg(long)]
    remarks: bool,
    /// Run the independent trips of loops on several threads; implies -O2
    #[arg(long)]
    parallel: bool,
    /// With --parallel, for wasm32-wasi: compile as the page does for WebGPU, to see the wgsl stage
    #[arg(long, requires = "parallel")]
    pub webgpu: bool,
    /// With --parallel, keep a loop serial if it takes fewer instructions than about this
    #[arg(long, value_name = "N", default_value_t = Options::KERNEL_THRESHOLD)]
    kernel_threshold: u32,
    /// The oldest CPU to run on, such as x86-64-v3
    #[arg(long, value_name = "NAME")]
    cpu: Option<String>,
    /// The MLIR function to start with, in place of main
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// An argument for that function: a number, or nested lists such as [[1, 2], [3, 4]]
    #[arg(long = "arg", value_name = "VALUE", allow_hyphen_values = true)]
    pub entry_arguments: Vec<String>,
    /// Passes to run on MLIR input first, such as builtin.module(canonicalize, cse)
    #[arg(long, value_name = "PASSES")]
    pass_pipeline: Vec<String>,
    /// Let a lifted WebAssembly module use this folder
    #[arg(long = "dir", value_name = "HOST[::GUEST]")]
    folders: Vec<String>,
    /// Look here for included files
    #[arg(short = 'I', value_name = "DIR")]
    include_dirs: Vec<String>,
    /// Define a preprocessor macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// Print how long each step took
    #[arg(long)]
    pub time_passes: bool,
}

impl Arguments {
    /// Reads the command line. After `opt`, flags may have one dash, as upstream's may, and any that is not a setting
    /// names a pass.
    pub fn read() -> Arguments {
        let (mut command, mut words) = (Arguments::command(), Vec::from_iter(std::env::args_os()));
        if words.get(1).is_some_and(|word| word == "opt") {
            let line = |(name, options, help): (&str, &[&str], &str)| match options {
                [] => format!("  --{name}\n          {help}\n"),
                _ => format!("  --{name}[=OPTIONS]\n          {help} Options: {}\n", options.join(", ")),
            };
            let passes: String = terrace_driver::known_passes().into_iter().map(line).collect();
            command = command.mut_subcommand("opt", |opt| {
                words[2..].iter_mut().for_each(|word| _ = respelled(&opt, word).map(|new| *word = new.into()));
                opt.after_help(format!("Passes:\n{passes}"))
            });
        }
        Arguments::from_arg_matches(&command.get_matches_from(words)).unwrap_or_else(|error| error.exit())
    }
}

pub fn completions(shell: clap_complete::Shell) -> Vec<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "terrace", &mut script);
    script
}

fn respelled(opt: &clap::Command, word: &OsString) -> Option<String> {
    let flag = word.to_str()?.strip_prefix('-')?.trim_start_matches('-');
    let (name, options) = flag.split_once('=').unwrap_or((flag, ""));
    let is_setting = |arg: &clap::Arg| {
        arg.get_long() == Some(name) || arg.get_all_aliases().is_some_and(|aliases| aliases.contains(&name))
    };
    match name {
        _ if name.len() < 2 || !name.starts_with(|first: char| first.is_ascii_lowercase()) => None,
        _ if name == "help" || opt.get_arguments().any(is_setting) => Some(format!("--{flag}")),
        _ => Some(format!("--pass-pipeline={name}{{{options}}}")),
    }
}

/// Reads one of `all` by its name.
fn named<T: Copy + Send + Sync + 'static>(
    all: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    let find =
        move |text: String| all.iter().copied().find(|&item| name(item) == text).expect("clap has checked the name");
    PossibleValuesParser::new(all.iter().map(|&item| name(item))).map(find)
}

impl Settings {
    pub fn options(&self) -> Options {
        Options {
            level: if self.level == "0" && !self.parallel { Level::O0 } else { Level::O2 },
            checks: (self.check || self.no_check).then_some(self.check),
            fast_math: self.fast_math,
            remarks: self.remarks,
            parallel: self.parallel,
            hosted: self.webgpu,
            webgpu: self.webgpu,
            kernel_threshold: self.kernel_threshold,
            entry: self.entry.clone(),
            entry_arguments: self.entry_arguments.clone(),
            pipeline: self.pass_pipeline.join(","),
            cpu: self.cpu.clone(),
            folders: self.folders.clone(),
            include_dirs: self.include_dirs.clone(),
            defines: self.defines.clone(),
            ..Options::new(self.target.unwrap_or_else(host_target))
        }
    }
}
