//! The input languages, and their file extensions.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Fortran,
    /// Fortran in fixed source form.
    FixedFortran,
    C,
    TinyC,
    /// MLIR text, at any stage from `asr` to `wasmstack`.
    Mlir,
    /// The ops and patterns of a user's own dialect, for the MLIR inputs beside it.
    Dialect,
    /// In its text form or as JSON.
    Bril,
    /// Its numeric subset.
    Julia,
    /// WebAssembly's text format.
    Wat,
    /// Its binary format. Each character of an [`Input`]'s text stands for one byte.
    Wasm,
}

impl Language {
    pub const ALL: [Language; 10] = [
        Language::Fortran,
        Language::FixedFortran,
        Language::C,
        Language::TinyC,
        Language::Mlir,
        Language::Dialect,
        Language::Bril,
        Language::Julia,
        Language::Wat,
        Language::Wasm,
    ];

    /// The name that `-x` takes.
    pub fn name(self) -> &'static str {
        match self {
            Language::Fortran => "fortran",
            Language::FixedFortran => "fortran-fixed",
            Language::C => "c",
            Language::TinyC => "tinyc",
            Language::Mlir => "mlir",
            Language::Dialect => "dialect",
            Language::Wat => "wat",
            Language::Wasm => "wasm",
            Language::Bril => "bril",
            Language::Julia => "julia",
        }
    }

    pub fn from_name(name: &str) -> Option<Language> {
        Language::ALL.into_iter().find(|language| language.name().eq_ignore_ascii_case(name))
    }

    /// The extensions of its files, the usual one first.
    pub fn extensions(self) -> &'static [&'static str] {
        match self {
            Language::Fortran => &["f90", "f95", "f03", "f08", "f18"],
            Language::FixedFortran => &["f", "for", "f77", "ftn"],
            Language::C => &["c", "i"],
            Language::TinyC => &["tc"],
            Language::Mlir => &["mlir"],
            Language::Dialect => &["dialect"],
            Language::Wat => &["wat"],
            Language::Wasm => &["wasm"],
            Language::Bril => &["bril"],
            Language::Julia => &["jl"],
        }
    }

    pub fn of_file(name: &str) -> Option<Language> {
        let extension = name.rsplit_once('.')?.1.to_ascii_lowercase();
        Language::ALL.into_iter().find(|language| language.extensions().contains(&extension.as_str()))
    }

    pub fn is_fortran(self) -> bool {
        matches!(self, Language::Fortran | Language::FixedFortran)
    }
}

/// One source file.
#[derive(Clone, Debug)]
pub struct Input {
    /// As diagnostics and run-time errors name it. Its folder is where its includes are looked for first.
    pub name: String,
    pub text: String,
    pub language: Language,
}

impl Input {
    /// Whether it is a whole WebAssembly module, or one that is partly lifted, which always declares its memory.
    pub fn is_lifted(&self) -> bool {
        let declares_memory = || ["wasmstack.memory @", "wasmssa.memory @"].iter().any(|op| self.text.contains(op));
        match self.language {
            Language::Mlir => crate::first_stage(&self.text) >= crate::Stage::WasmSsa && declares_memory(),
            language => matches!(language, Language::Wat | Language::Wasm),
        }
    }
}
