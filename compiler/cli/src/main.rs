//! The `terrace` command.

mod arguments;
mod files;
mod host;
mod memory;

use arguments::{Arguments, Command, Opt, Program, Settings};
use files::{print_bytes, protect, read_input, write_file};
use host::Machine;
use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use terrace_driver::{Compilation, Goal, Input, Language, Product, STACK_BYTES, Style, Target, host_target};

/// Why a command failed: a message, or none if diagnostics have said it.
struct Failure(Option<String>);

impl From<String> for Failure {
    fn from(message: String) -> Failure {
        Failure(Some(message))
    }
}

fn main() -> ExitCode {
    let command = Arguments::read().command;
    // WASI has no threads, so there the linker is asked for the stack.
    let outcome = if cfg!(target_os = "wasi") {
        Ok(execute(command))
    } else {
        let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || execute(command));
        worker.expect("a thread can be started").join()
    };
    match outcome {
        Ok(Ok(status)) => status,
        Ok(Err(Failure(message))) => {
            message.inspect(|message| eprintln!("error: {message}"));
            ExitCode::FAILURE
        }
        Err(panic) => std::panic::resume_unwind(panic),
    }
}

fn execute(command: Command) -> Result<ExitCode, Failure> {
    match command {
        Command::Run { mut program, arguments } => {
            program
                .settings
                .entry_arguments
                .extend(arguments.iter().map(|argument| argument.to_string_lossy().into_owned()));
            return run(&program, &arguments);
        }
        Command::Build { program, .. } if program.settings.webgpu => {
            return Err("only the page can run a program that is built with --webgpu".to_owned().into());
        }
        Command::Build { program, output, object } => {
            let output = output.unwrap_or_else(|| default_output(&program, object));
            protect(&program.files, &output)?;
            build(&program, if object { Goal::Object } else { Goal::Executable }, &output)?;
        }
        Command::Check(program) => _ = compile(&program, Goal::Check)?,
        Command::Stages(program) => {
            let options = program.settings.options();
            let stages = terrace_driver::stages(&read_inputs(&program)?, options.target, options.kernels());
            print_bytes(stages.iter().map(|stage| format!("{}\n", stage.name())).collect::<String>().as_bytes())?;
        }
        Command::Emit { stage, program } => print(compile(&program, Goal::Stage(stage))?)?,
        Command::Runtime { output, target } => {
            let object = terrace_driver::runtime_object(target.unwrap_or_else(host_target), &Machine::new(false));
            write_file(&output, &object.map_err(|error| error.message)?, false)?;
        }
        Command::Completions { shell } => print_bytes(&arguments::completions(shell))?,
        Command::Opt(settings) => match (opt(&settings)?, settings.output.filter(|output| output != "-")) {
            (Product::Text(listing), Some(output)) => {
                protect(&settings.files, &output)?;
                write_file(&output, listing.text.as_bytes(), false)?
            }
            (product, _) => print(product)?,
        },
    }
    Ok(ExitCode::SUCCESS)
}

fn read_inputs(program: &Program) -> Result<Vec<Input>, Failure> {
    // In the page, such a file is data for the program; here, only sources are named.
    let is_json = |path: &Path| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
    let language = |path: &Path| program.language.or(is_json(path).then_some(Language::Bril));
    program.files.iter().map(|path| read_input(path, language(path))).collect()
}

fn compile(program: &Program, goal: Goal) -> Result<Product, Failure> {
    let (inputs, machine) = (read_inputs(program)?, Machine::new(program.settings.time_passes));
    let (bytes, options) = (inputs.iter().map(|input| input.text.len()).sum(), program.settings.options());
    let compilation = memory::with_fitting_pages(bytes, || terrace_driver::compile(&inputs, &options, goal, &machine));
    report(compilation, &program.settings, &machine)
}

fn opt(opt: &Opt) -> Result<Product, Failure> {
    let read = |path: &PathBuf| {
        let dialect = Language::of_file(&path.to_string_lossy()).filter(|&language| language == Language::Dialect);
        read_input(path, dialect.or(Some(Language::Mlir)))
    };
    let inputs = opt.files.iter().map(read).collect::<Result<Vec<Input>, Failure>>()?;
    let style = if opt.mlir_print_op_generic { Style::Generic } else { Style::Custom };
    let how = terrace_driver::Opt {
        style,
        split_input_file: opt.split_input_file,
        print_after_all: opt.mlir_print_ir_after_all,
    };
    let machine = Machine::new(opt.settings.time_passes);
    report(terrace_driver::opt(&inputs, how, &opt.settings.options(), &machine), &opt.settings, &machine)
}

fn report(compilation: Compilation, settings: &Settings, machine: &Machine) -> Result<Product, Failure> {
    let colored = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    for diagnostic in &compilation.diagnostics {
        eprintln!("{}\n", diagnostic.render(&compilation.sources, colored));
    }
    if settings.time_passes {
        eprint!("{}", machine.timings());
    }
    compilation.product.ok_or(Failure(None))
}

fn print(product: Product) -> Result<(), Failure> {
    let Product::Text(listing) = product else { unreachable!("a stage is text") };
    print_bytes(listing.text.as_bytes())
}

fn default_output(program: &Program, object: bool) -> PathBuf {
    let mut name = program.files[0].file_stem().filter(|&stem| stem != "-").unwrap_or("a".as_ref()).to_owned();
    name.push(if object {
        ".o"
    } else if program.settings.options().target == Target::Wasm32Wasi {
        ".wasm"
    } else {
        ""
    });
    name.into()
}

fn build(program: &Program, goal: Goal, output: &Path) -> Result<(), Failure> {
    let Product::Bytes(bytes) = compile(program, goal)? else { unreachable!("a build gives bytes") };
    write_file(output, &bytes, goal == Goal::Executable)
}

fn run(program: &Program, arguments: &[OsString]) -> Result<ExitCode, Failure> {
    let target = program.settings.options().target;
    if target != host_target() || target == Target::Wasm32Wasi {
        return Err(format!("this machine cannot run {} programs itself: use `terrace build`", target.name()).into());
    }
    let folder = tempfile::tempdir().map_err(|error| format!("cannot make a temporary folder: {error}"))?;
    let path = folder.path().join(default_output(program, false));
    build(program, Goal::Executable, &path)?;
    let mut child = std::process::Command::new(&path)
        .args(arguments)
        .spawn()
        .map_err(|error| format!("cannot start the program: {error}"))?;
    // On Linux a running program needs no file, and with it gone, an interrupt leaves nothing behind.
    if cfg!(target_os = "linux") {
        drop(folder);
    }
    let status = child.wait().map_err(|error| format!("lost the program: {error}"))?;
    // As a shell reports a program whose reader has gone.
    #[cfg(unix)]
    if let Some(broken_pipe @ 13) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return Ok(ExitCode::from(128 + broken_pipe as u8));
    }
    status
        .code()
        .map(|code| ExitCode::from(code as u8))
        .ok_or_else(|| format!("the program ended with {status}").into())
}
