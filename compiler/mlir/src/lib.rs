//! MLIR as upstream writes it: the dialects that no front end of ours makes, their lowering to the ops that
//! `terrace-passes` takes, and the flags of `mlir-opt`. A program in another language runs none of this.

pub mod dialects;
mod entry;
mod flags;
mod lower;
pub mod pipeline;
mod rewrite;
mod shapes;
mod transform;
mod user;

pub use entry::{Signature, prepare_entry, signatures};
pub use flags::{RunLine, Step, known_passes, parse_pipeline, run_line, user_steps};

pub use user::UserDialects;

use terrace_ir::Context;

/// Lets `ctx` read and print this crate's ops.
pub fn add_dialects(ctx: &mut Context) {
    dialects::ALL.into_iter().for_each(|dialect| ctx.add_dialect(dialect));
}
