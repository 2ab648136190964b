//! The messages to and from the compiler's worker. Languages, targets and stages go by their command-line names.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub files: Vec<File>,
    pub target: String,
    pub optimize: bool,
    /// Whether to check at run time. By default, only when not optimising.
    pub checks: Option<bool>,
    /// Where loops run when optimising, if not serially.
    pub kernels: Option<String>,
    pub goal: Goal,
    /// The passes for MLIR input, as `terrace opt` takes them.
    pub pipeline: String,
    pub entry: Option<Entry>,
    /// Those that a lifted module may use.
    pub folders: Vec<String>,
}

/// The MLIR function to run in place of `main`, with the text of each argument.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub name: String,
    pub arguments: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct File {
    pub name: String,
    pub text: String,
    /// None for a file that is only there to be included.
    pub language: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Goal {
    Check,
    /// One stage's `listing`, without the runtime's functions.
    Stage(String),
    /// The same with them, which only `wat` and `asm` show.
    WholeStage(String),
    /// The time and size of all `stages`.
    Overview,
    /// The same, up to and including this stage, so that no part of the compiler is fetched only to be measured.
    OverviewTo(String),
    /// The list of `passes`, and as the `listing`, a unified diff of the one at this index, or of the first that
    /// changed something.
    Passes(Option<u32>),
    Graphs,
    Layout,
    /// The `help` for every op that these files' languages and dialects have.
    Help,
    /// The `outline` of the MLIR files.
    Outline,
    Executable,
    /// The same for the page's own runner, which lends threads and a GPU to its kernels.
    Hosted,
    Object,
}

/// The fields that the goal names are filled in, unless there was an error.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Response {
    pub problems: Vec<Problem>,
    pub listing: Option<Listing>,
    /// As far as compilation got.
    pub stages: Vec<StageCost>,
    pub passes: Vec<Pass>,
    pub graphs: Vec<Graph>,
    pub layout: Option<Layout>,
    pub outline: Option<Outline>,
    /// Each op's name and help.
    pub help: Vec<(String, String)>,
    #[serde(with = "serde_bytes")]
    pub bytes: Option<Vec<u8>>,
    pub milliseconds: f64,
}

/// What the user may choose from for MLIR input.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    /// The flags of a `// RUN:` line, without those that name the `missing_passes`.
    pub run_line: Option<String>,
    pub missing_passes: Vec<String>,
    pub functions: Vec<Signature>,
    /// The name and help of each that a pipeline may have.
    pub passes: Vec<(String, String)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    pub name: String,
    pub params: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub text: String,
    /// A little-endian `u32` for each line: 0 if it comes from no file of the request, else the file's index shifted
    /// left by [`Listing::LINE_BITS`], plus the line there, from 1.
    #[serde(with = "serde_bytes")]
    pub origins: Vec<u8>,
}

impl Listing {
    pub const LINE_BITS: u32 = 24;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StageCost {
    pub stage: String,
    /// To make it from the stage before.
    pub milliseconds: f64,
    pub lines: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pass {
    pub name: String,
    pub help: String,
    pub changed: bool,
}

/// One function's blocks, its entry first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Graph {
    pub function: String,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Block {
    /// Its label, then its ops.
    pub listing: Listing,
    /// Indices of blocks. Of two, the first is taken on true.
    pub successors: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    pub file_size: u32,
    /// A Wasm module has none.
    pub segments: Vec<Part>,
    pub sections: Vec<Part>,
    pub functions: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub name: String,
    /// Its address; in a Wasm module, its offset in the file.
    pub start: u64,
    pub size: u64,
}

/// A diagnostic, ready to display.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub is_error: bool,
    /// It says what the optimiser did to a loop. Only [`Goal::Check`] gives these.
    pub is_remark: bool,
    pub message: String,
    pub notes: Vec<String>,
    /// As the command line prints it.
    pub rendered: String,
    /// None if it is about no file of the request.
    pub place: Option<Place>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    /// An index into the request's files.
    pub file: u32,
    pub line: u32,
    pub column: u32,
    /// Offsets in UTF-16 units, as the editor counts.
    pub from: u32,
    pub to: u32,
}
