//! What the fuzzers share with the test of half-typed code: random edits, and what must hold whatever the input.

mod edit;

pub use edit::*;

use terrace_driver::{
    Compilation, Cpu, Files, Goal, Host, Input, Language, Level, Options, STACK_BYTES, Target, compile, stages,
};

/// In a dialect file's input, what comes before the MLIR that uses it.
const USES_FOLLOW: &str = "// -----";

struct Bare;

impl Files for Bare {
    fn read(&self, _: &str) -> Option<String> {
        None
    }
}

impl Host for Bare {
    fn runtime(&self, cpu: Cpu) -> [&[u8]; 2] {
        terrace_runtime::objects(cpu.name())
    }
}

/// Compiles `text` as the file `name`, and panics unless that ends in a product or a clear error. With debug
/// assertions, the IR is verified after every step too. The text's length chooses the options, so that one fuzzer
/// reaches both levels, both back ends and every printer.
pub fn survive(name: &str, text: &str) {
    let language = Language::of_file(name).expect("the name has a language's extension");
    let input = |name: &str, text: &str, language| Input { name: name.into(), text: text.into(), language };
    let inputs = match text.split_once(USES_FOLLOW).filter(|_| language == Language::Dialect) {
        Some((ops, uses)) => vec![input(name, ops, language), input("uses.mlir", uses, Language::Mlir)],
        None => vec![input(name, text, language)],
    };
    let (target, level) = match text.len() % 8 {
        0 => (Target::X86_64Linux, Level::O0),
        1 => (Target::Aarch64Macos, Level::O2),
        2 | 3 => (Target::Wasm32Wasi, Level::O2),
        _ => (Target::Wasm32Wasi, Level::O0),
    };
    let options = Options { level, parallel: text.len() % 8 == 2, ..Options::new(target) };
    let stages = stages(&inputs, target, options.kernels());
    let goal = match text.len() % 8 {
        7 if !stages.is_empty() => Goal::Stage(stages[text.len() / 8 % stages.len()]),
        _ => Goal::Executable,
    };
    on_large_stack(|| {
        let Compilation { sources, diagnostics, product } = compile(&inputs, &options, goal, &Bare);
        let messages: String = diagnostics.iter().map(|diagnostic| diagnostic.render(&sources, false)).collect();
        assert!(product.is_some() || !messages.is_empty(), "it failed without a word");
        assert!(!diagnostics.iter().any(|found| found.message.starts_with("internal error")), "{messages}");
    });
}

pub fn on_large_stack(work: impl FnOnce() + Send) {
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).expect("a thread can start");
    });
}
