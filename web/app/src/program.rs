//! What the compiler is given, and the jobs that follow from it.

use std::rc::Rc;
use terrace_stages::{Input, Kernels, Language, Stage, Target};
use terrace_web_protocol::{self as protocol, Entry, Goal, Request};
use yew::AttrValue;

#[derive(Clone, PartialEq)]
pub struct Program {
    /// Never empty.
    pub files: Vec<File>,
    pub optimize: bool,
    /// Serial unless optimising.
    pub kernels: Kernels,
    /// None leaves it to the level.
    pub checks: Option<bool>,
    pub target: Target,
    /// The passes to run first on MLIR input.
    pub pipeline: AttrValue,
    pub entry: Option<Entry>,
    /// Whether a lifted module may use the folder that its executable is run in.
    pub grants_folder: bool,
}

/// A source file if its name has a language's extension; otherwise a header, or data for the running program.
#[derive(Clone, PartialEq)]
pub struct File {
    pub name: AttrValue,
    pub text: AttrValue,
    /// If so, each character of the text stands for one byte.
    pub is_binary: bool,
}

/// Something to ask of the compiler.
#[derive(Clone, PartialEq)]
pub struct Job {
    pub program: Rc<Program>,
    pub goal: Goal,
    pub target: Target,
}

impl File {
    /// The editor has only one kind of line ending.
    pub fn source(name: impl Into<AttrValue>, text: &str) -> File {
        File { name: name.into(), text: text.replace("\r\n", "\n").replace('\r', "\n").into(), is_binary: false }
    }

    pub fn main(language: Language, text: &str) -> File {
        File::source(format!("main.{}", language.extensions()[0]), text)
    }

    /// Data keeps its exact bytes.
    pub fn opened(name: String, bytes: &[u8]) -> File {
        let is_source = Language::of_file(&name).is_some_and(|language| language != Language::Wasm);
        if is_source || name.ends_with(".h") || name.ends_with(".inc") {
            return File::source(name, String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}'));
        }
        let text = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
        let characters = text.map_or_else(|| bytes.iter().copied().map(char::from).collect(), str::to_owned);
        File { name: name.into(), text: characters.into(), is_binary: text.is_none() }
    }

    pub fn bytes(&self) -> Vec<u8> {
        if self.is_binary { self.text.chars().map(|byte| byte as u8).collect() } else { self.text.as_bytes().to_vec() }
    }

    pub fn language(&self) -> Option<Language> {
        Language::of_file(&self.name).filter(|&language| self.is_binary == (language == Language::Wasm))
    }
}

impl Program {
    pub const MOST_FILES: usize = 200;

    pub fn new(files: Vec<File>, target: Target) -> Program {
        Program {
            files,
            optimize: false,
            kernels: Kernels::Serial,
            checks: None,
            target,
            pipeline: AttrValue::default(),
            entry: None,
            grants_folder: false,
        }
    }

    pub fn has(&self, language: Language) -> bool {
        self.files.iter().any(|file| file.language() == Some(language))
    }

    pub fn has_checks(&self) -> bool {
        self.checks.unwrap_or(!self.optimize)
    }

    /// As much of the inputs as decides their stages.
    fn inputs(&self) -> Vec<Input> {
        let input = |file: &File| {
            let language = file.language()?;
            // Only MLIR's stages depend on its text.
            let text = if language == Language::Mlir { file.text.to_string() } else { String::new() };
            Some(Input { name: file.name.to_string(), text, language })
        };
        self.files.iter().filter_map(input).collect()
    }

    pub fn is_lifted(&self) -> bool {
        self.inputs().iter().any(Input::is_lifted)
    }

    /// Every stage on the way to any target, in order.
    pub fn stages(&self) -> Vec<Stage> {
        let inputs = self.inputs();
        if inputs.iter().any(Input::is_lifted) {
            return terrace_stages::stages(&inputs, Target::X86_64Linux, Kernels::Serial);
        }
        let paths = [Target::Wasm32Wasi, Target::X86_64Linux]
            .map(|target| terrace_stages::stages(&inputs, target, self.kernels))
            .concat();
        Stage::ALL.into_iter().filter(|stage| paths.contains(stage)).collect()
    }

    /// The chosen target, or the first one that has this stage.
    pub fn target_for(&self, stage: Stage) -> Target {
        let stage = if self.is_lifted() { Stage::Asm } else { stage };
        [self.target].into_iter().chain(Target::ALL).find(|&target| stage.serves(target)).unwrap_or(self.target)
    }

    pub fn job(self: &Rc<Self>, goal: Goal, target: Target) -> Job {
        Job { program: self.clone(), goal, target }
    }
}

impl Job {
    /// Only the dialects decide the help, so that it is not asked for again at each keystroke.
    pub fn help(program: &Program) -> Job {
        let dialects = program.files.iter().filter(|file| file.language() == Some(Language::Dialect)).cloned();
        let files = dialects.chain(program.has(Language::Mlir).then(|| File::main(Language::Mlir, "")));
        Rc::new(Program::new(files.collect(), Target::Wasm32Wasi)).job(Goal::Help, Target::Wasm32Wasi)
    }

    pub fn request(&self) -> Request {
        let file = |file: &File| protocol::File {
            name: file.name.to_string(),
            text: if file.is_binary && file.language().is_none() { String::new() } else { file.text.to_string() },
            language: file.language().map(|language| language.name().to_owned()),
        };
        let has_mlir = self.program.has(Language::Mlir);
        Request {
            files: self.program.files.iter().map(file).collect(),
            target: self.target.name().to_owned(),
            optimize: self.program.optimize,
            kernels: Some(self.program.kernels.name().to_owned()),
            checks: self.program.checks,
            goal: self.goal.clone(),
            pipeline: self.program.pipeline.to_string(),
            entry: self.program.entry.clone().filter(|_| has_mlir),
            folders: Vec::from_iter(self.program.grants_folder.then(|| ".".to_owned())),
        }
    }
}
