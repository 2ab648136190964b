//! Passes on counted loops. [`lift`] makes `scf.for` nests out of branches, whatever language wrote them; the others
//! read each access in such a nest as a start address and a stride for each loop ([`nest`]).

mod conditionals;
mod dependence;
pub mod estimate;
pub mod forward;
mod induction;
pub mod kernels;
pub mod lift;
mod lockstep;
mod nest;
pub mod pack;
mod plan;
mod polynomial;
pub mod reduce;
mod reduction;
pub mod unroll;
pub mod vectorize;

use terrace_dialects::{Inspect, scf};
use terrace_ir::*;

/// Loops that carry more values than this are left as they are.
const MAX_CARRIED: usize = 64;

/// Why a loop is left as it is, to follow "because" in a remark.
type Obstacle = &'static str;

/// With 32-bit pointers, a loop that ends can take more trips than a signed counter holds.
fn count_unsigned(b: &mut Builder, op: Op) {
    if b.ctx.intptr() == Type::I32 {
        b.set_attr(op, terrace_dialects::key::UNSIGNED, Attr::UNIT);
    }
}

/// Whether `op` is as [`lift`] makes loops: counting trips from 0 in steps of 1, in an integer as wide as a pointer.
fn is_counted(b: &Builder, op: Op) -> bool {
    b.opcode(op) == scf::FOR
        && b.results(op).len() <= MAX_CARRIED
        && b.ty(b.operand(op, 0)) == b.ctx.intptr()
        && [0, 2].map(|index| b.constant_int(b.ctx, b.operand(op, index))) == [Some(0), Some(1)]
}

/// The function's counted loops that hold no regions but conditionals and other such loops, outer ones first.
fn counted_loops(b: &Builder) -> Vec<Op> {
    if !b.any_opcode(|opcode| opcode == scf::FOR) {
        return Vec::new();
    }
    let is_understood = |op: Op| b.regions(op).is_empty() || b.opcode(op) == scf::IF || is_counted(b, op);
    b.all_ops().into_iter().filter(|&op| is_counted(b, op) && ops_in(b, op).into_iter().all(is_understood)).collect()
}

/// Those that hold no regions at all.
fn straight_loops(b: &Builder) -> Vec<Op> {
    let is_straight = |&op: &Op| ops_in(b, op).into_iter().all(|inner| b.regions(inner).is_empty());
    counted_loops(b).into_iter().filter(is_straight).collect()
}

/// The ops inside `op` at any depth, in order.
fn ops_in(b: &Builder, op: Op) -> Vec<Op> {
    let mut ops = Vec::new();
    b.walk(op, &mut |inner| ops.push(inner));
    ops
}

/// The loop that `op` is in.
fn enclosing_loop(b: &Builder, op: Op) -> Option<Op> {
    std::iter::successors(b.parent(op), |&outer| b.parent(outer)).find(|&outer| b.opcode(outer) == scf::FOR)
}

/// The loops one level down from `op`.
fn inner_loops(b: &Builder, op: Op) -> Vec<Op> {
    let is_child = |&inner: &Op| b.opcode(inner) == scf::FOR && enclosing_loop(b, inner) == Some(op);
    ops_in(b, op).into_iter().filter(is_child).collect()
}
