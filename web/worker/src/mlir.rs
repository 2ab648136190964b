//! What only MLIR input needs.

use terrace_driver::{Compilation, Goal, Host, Input, Language, Opt, Options, Stage, Style};
use terrace_web_protocol::{Outline, Signature};

/// A test file of several modules cannot be compiled as one, but each can be checked and put through the passes.
#[inline(never)]
pub fn compile(input: &Input, options: &Options, goal: Goal, host: &dyn Host) -> Compilation {
    let inputs = std::slice::from_ref(input);
    let is_split = terrace_driver::run_line(&input.text).is_some_and(|line| line.split_input_file);
    if is_split && matches!(goal, Goal::Check | Goal::Stage(Stage::Mlir)) {
        let opt = Opt { style: Style::Custom, split_input_file: true, print_after_all: false };
        return terrace_driver::opt(inputs, opt, options, host);
    }
    terrace_driver::compile(inputs, options, goal, host)
}

#[inline(never)]
pub fn outline(inputs: &[Input]) -> Outline {
    let mut own = inputs.iter().filter(|input| input.language == Language::Mlir);
    let run_line = own.find_map(|input| terrace_driver::run_line(&input.text));
    let functions = terrace_driver::entry_functions(inputs).into_iter();
    Outline {
        run_line: run_line.as_ref().map(|line| line.pipeline.clone()).filter(|flags| !flags.is_empty()),
        missing_passes: run_line.map_or(Vec::new(), |line| line.missing),
        functions: functions.map(|function| Signature { name: function.name, params: function.params }).collect(),
        passes: terrace_driver::known_passes().into_iter().map(|(name, _, help)| (name.into(), help.into())).collect(),
    }
}
