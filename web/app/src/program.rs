//! What the user has written and chosen, and the compiler jobs that follow from it.

use terrace_driver::{Cpu, Input, Language, Level, Stage, Target};
use terrace_web_protocol::{File, Goal, Request};
use yew::AttrValue;

#[derive(Clone, PartialEq)]
pub struct Program {
    pub text: AttrValue,
    pub language: Language,
    pub level: Level,
    pub target: Target,
}

/// A request, with the parts of the compiler that must be loaded for it.
pub struct Job {
    pub request: Request,
    /// Which build of the worker takes it.
    pub part: &'static str,
    /// The CPU whose runtime is linked in, if any is.
    pub runtime: Option<&'static str>,
}

impl Program {
    pub fn file_name(&self) -> String {
        format!("main.{}", self.language.extensions()[0])
    }

    /// Every stage on the way to any target, in order.
    pub fn stages(&self) -> Vec<Stage> {
        let inputs = [Input { name: self.file_name(), text: self.text.to_string(), language: self.language }];
        let paths =
            [Target::Wasm32Wasi, Target::X86_64Linux].map(|target| terrace_driver::stages(&inputs, target)).concat();
        Stage::ALL.into_iter().filter(|stage| paths.contains(stage)).collect()
    }

    /// The chosen target, or the first one that has this stage.
    pub fn target_for(&self, stage: Stage) -> Target {
        [self.target].into_iter().chain(Target::ALL).find(|&target| stage.serves(target)).unwrap_or(self.target)
    }

    pub fn show(&self, stage: Stage) -> Job {
        self.job(Goal::Stage(stage.name().to_owned()), self.target_for(stage), stage > Stage::LlvmIr)
    }

    pub fn check(&self) -> Job {
        self.job(Goal::Check, self.target, false)
    }

    pub fn build(&self, target: Target) -> Job {
        self.job(Goal::Executable, target, true)
    }

    fn job(&self, goal: Goal, target: Target, reaches_back_end: bool) -> Job {
        let part = match () {
            _ if reaches_back_end && target != Target::Wasm32Wasi => "native",
            _ if self.stages().contains(&Stage::Asr) => "fortran",
            _ => "c",
        };
        let runtime = reaches_back_end.then(|| match target.cpu() {
            Cpu::Wasm32 => "wasm32",
            Cpu::X86_64 => "x86_64",
            Cpu::Aarch64 => "aarch64",
        });
        let request = Request {
            files: vec![File {
                name: self.file_name(),
                text: self.text.to_string(),
                language: Some(self.language.name().to_owned()),
            }],
            checks: None,
            target: target.name().to_owned(),
            optimize: self.level == Level::O2,
            goal,
        };
        Job { request, part, runtime }
    }
}
