//! Passes on counted loops. [`lift`] makes `scf.for` ops out of branches, whatever language wrote them; the others read
//! each access in such a loop as a start address and a stride ([`induction`]).

mod induction;
pub mod lift;
pub mod reduce;
pub mod vectorize;

use terrace_dialects::{Inspect, scf};
use terrace_ir::*;

/// Loops that carry more values than this are left as they are.
const MAX_CARRIED: usize = 64;

/// With 32-bit pointers, a loop that ends can take more trips than a signed counter holds.
fn count_unsigned(b: &mut Builder, op: Op) {
    if b.ctx.intptr() == Type::I32 {
        b.set_attr(op, terrace_dialects::key::UNSIGNED, Attr::UNIT);
    }
}

/// The loops that [`lift`] makes: innermost, and counting trips from 0 in steps of 1, in an integer as wide as a pointer.
fn counted_loops(b: &Builder) -> Vec<Op> {
    let is_counted = |&op: &Op| {
        b.opcode(op) == scf::FOR
            && b.results(op).len() <= MAX_CARRIED
            && b.ty(b.operand(op, 0)) == b.ctx.intptr()
            && [0, 2].map(|index| b.constant_int(b.ctx, b.operand(op, index))) == [Some(0), Some(1)]
            && b.ops(b.loop_body(op)).all(|inner| b.regions(inner).is_empty())
    };
    b.all_ops().into_iter().filter(is_counted).collect()
}
