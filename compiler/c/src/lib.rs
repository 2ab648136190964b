//! The C and tinyC front end: [`preprocess`], then [`parse`] into a typed tree, then [`lower`] to the `mlir` stage.
//!
//! Each step reports into the same diagnostics, and gives `None` if the next one should not run.

mod ast;
mod constant;
mod dump;
mod headers;
mod lexer;
mod literal;
mod lower;
mod names;
mod origin;
mod parse;
mod preprocess;
mod token;
mod types;

pub use ast::Unit;
pub use dump::dump;
pub use lower::lower;
pub use parse::parse;
pub use preprocess::{Preprocessed, preprocess, print as print_preprocessed};

/// How deep expressions, statements, types and macro calls may nest. It keeps recursion within a browser's stack.
const MAX_NESTING: u32 = 256;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    #[default]
    C,
    /// Has `null` and the basic headers built in, allows calls before declarations, and does not enforce `const`.
    TinyC,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    pub dialect: Dialect,
    pub include_dirs: &'a [String],
    /// Each is `NAME` or `NAME=VALUE`.
    pub defines: &'a [String],
}

fn count_of_arguments(count: usize, or_more: bool) -> String {
    format!("{}{count} argument{}", if or_more { "at least " } else { "" }, if count == 1 { "" } else { "s" })
}
