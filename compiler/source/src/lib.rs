//! Source files, positions in them, and diagnostics.

mod diagnostic;
mod map;

pub use diagnostic::{Diagnostic, Diagnostics, Severity};
pub use map::{Files, NoFiles, Place, SourceFile, SourceMap, Span};
