//! The languages, stages and targets by name, for interfaces that offer them without holding the compiler.

mod language;
pub mod pasted;
mod stage;

pub use language::{Input, Language};
pub use stage::{Kernels, Stage, first_stage, stages};
pub use terrace_ir::{Cpu, Os, Target};
