//! The numeric subset of Julia: [`parse`] gives a tree, [`untyped`] the `jl` dialect, and [`specialize`] the `mlir`
//! stage, with a copy of each function for the types that it is called with. [`outline`] writes Julia again.
//!
//! Scalar operations are built in. The rest of the library is `prelude.jl`, which is compiled as a program is.

mod outline;
mod specialize;
mod syntax;
mod untyped;

pub use outline::{ParallelLoop, outline};
pub use specialize::specialize;
pub use syntax::{Node, parse};
pub use untyped::untyped;

use terrace_source::{Diagnostic, Span};

type Checked<T = ()> = Result<T, Diagnostic>;

/// The symbol of the function that holds the top-level statements.
const TOP_LEVEL: &str = "top.level";

/// `what` is a feature of Julia, in the plural.
fn unsupported<T>(span: Span, what: impl std::fmt::Display) -> Checked<T> {
    Err(Diagnostic::error(span, format!("{what} are not in the subset of Julia that Terrace supports")))
}
