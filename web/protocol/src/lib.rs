//! The messages between the page and a compiler worker. Languages, targets and stages go by their command-line names.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub file_name: String,
    pub text: String,
    pub language: String,
    pub target: String,
    pub optimize: bool,
    pub goal: Goal,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Goal {
    Check,
    Stage(String),
    Executable,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Response {
    pub problems: Vec<Problem>,
    /// The stage, unless there was an error.
    pub text: Option<String>,
    /// The executable, likewise.
    #[serde(with = "serde_bytes")]
    pub bytes: Option<Vec<u8>>,
    pub milliseconds: f64,
}

/// A diagnostic, ready to display.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub is_error: bool,
    pub message: String,
    pub notes: Vec<String>,
    /// As the command line prints it.
    pub rendered: String,
    /// None if it is about another file, or about no place at all.
    pub place: Option<Place>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub line: u32,
    pub column: u32,
    /// Offsets in UTF-16 units, as the editor counts.
    pub from: u32,
    pub to: u32,
}
