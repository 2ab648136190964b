//! Bril, in both directions: [`parse`] reads its text or JSON, [`to_ssa`] makes the `bril` dialect of that, and
//! [`lower`] the `mlir` stage. [`from_ssa`] turns the dialect back into a [`Program`], which prints in either form.

mod from_ssa;
mod json;
mod lower;
mod program;
mod text;
mod to_ssa;

pub use from_ssa::from_ssa;
pub use json::print as print_json;
pub use lower::lower;
pub use program::Program;
pub use text::print as print_text;
pub use to_ssa::to_ssa;

use terrace_source::{Diagnostics, SourceFile};

/// Gives what it could read, and reports the rest. A text that starts with `{` is JSON.
pub fn parse(file: &SourceFile, diagnostics: &mut Diagnostics) -> Program {
    if file.text.trim_start().starts_with('{') {
        json::parse(file, diagnostics)
    } else {
        text::parse(file, diagnostics)
    }
}
