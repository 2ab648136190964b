//! The passes that only `terrace opt` runs. They keep the program at the level at which it was written.

pub mod affine;
pub mod casts;
pub mod fold;
pub mod lift;
pub mod sccp;
pub mod structured;

use terrace_ir::*;

/// Whether `value` is made inside `op`.
fn is_inside(body: &Body, value: Value, op: Op) -> bool {
    let owner = body.defining_block(value).and_then(|block| body.owner(body.region_of(block)?));
    std::iter::successors(owner, |&inner| body.parent(inner)).any(|outer| outer == op)
}
