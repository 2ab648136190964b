//! Back ends have frames of a fixed size. An `alloca` that fits one moves to the entry block; any other becomes a heap
//! block, on a list that the function frees when it returns.

use super::check_static_size;
use crate::analysis::alias::{Origins, escaping_operands};
use crate::lower::memref::allocate_bytes;
use crate::{Outcome, Support};
use terrace_dialects::{Build, Inspect, IntPredicate, arith, cf, key, llvm};
use terrace_ir::*;

pub fn run(b: &mut Builder, support: &mut Support) -> Outcome {
    if !b.any_opcode(|opcode| opcode == llvm::ALLOCA) {
        return Ok(());
    }
    let (ctx, dynamic) = (b.ctx, hoist_allocas(b));
    let mut frame = 0u64;
    for op in b.ops(b.top_blocks()[0]).filter(|&op| b.opcode(op) == llvm::ALLOCA) {
        let count = b.constant_int(ctx, b.operand(op, 0)).unwrap_or(0) as u64;
        frame = frame.saturating_add(count.saturating_mul(ctx.size_of(b.type_attr(ctx, op, key::ELEM_TYPE))));
        check_static_size(frame, b.span(op))?;
    }
    if !dynamic.is_empty() {
        move_to_heap(b, support, &dynamic);
    }
    Ok(())
}

/// Moves each `alloca` of a constant size to the entry block, unless two of its blocks could be in use at once.
/// Gives those that stay, and those of other sizes.
pub fn hoist_allocas(b: &mut Builder) -> Vec<Op> {
    let (ctx, entry) = (b.ctx, b.top_blocks()[0]);
    let count = |b: &Builder, op: Op| b.constant_int(ctx, b.operand(op, 0));
    let is_settled = |b: &Builder, op: Op| b.block_of(op) == Some(entry) && count(b, op).is_some();
    let mut pending = Vec::new();
    b.walk(b.root(), &mut |op| pending.extend((b.opcode(op) == llvm::ALLOCA && !is_settled(b, op)).then_some(op)));
    if pending.is_empty() {
        return pending;
    }
    // An address that is only loaded from and stored to cannot outlive the trip of a loop that made it.
    let (origins, mut escaped) = (Origins::new(b), EntitySet::<Op>::new());
    for op in b.all_ops() {
        escaped
            .extend(escaping_operands(b, op).filter_map(|pointer| b.defined_by(origins.of(b, pointer), llvm::ALLOCA)));
    }
    let (fixed, others): (Vec<Op>, Vec<Op>) =
        pending.into_iter().partition(|&op| count(b, op).is_some() && !escaped.contains(op));
    fixed.into_iter().for_each(|op| move_to_entry(b, op));
    others
}

/// Moves an `alloca` of a constant size to the start of the function.
pub fn move_to_entry(b: &mut Builder, alloca: Op) {
    let count = b.constant_int(b.ctx, b.operand(alloca, 0)).expect("the size is constant");
    b.before(alloca);
    b.at_start(b.top_blocks()[0]);
    let count = b.value(llvm::CONSTANT, &[], Type::I64, &[(key::VALUE, b.ctx.int_attr(Type::I64, count))]);
    b.insert(alloca);
    b.set_operands(alloca, &[count]);
}

/// Each block starts with the address of the one before.
fn move_to_heap(b: &mut Builder, support: &mut Support, allocas: &[Op]) {
    let ctx = b.ctx;
    let latest = b.alloca(Type::PTR, 1);
    let made = b.defining_op(latest).expect("an op made it");
    b.after(made);
    let null = b.zero(Type::PTR);
    b.store(null, latest);
    for &op in allocas {
        let element = b.type_attr(ctx, op, key::ELEM_TYPE);
        let align = ctx.align_of(element).max(b.int_attr(ctx, op, key::ALIGNMENT).unwrap_or(1) as u64).max(8);
        let count = b.operand(op, 0);
        b.before(op);
        let count = b.resize(arith::EXTUI, count, Type::I64);
        let bytes = b.binary_imm(arith::MULI, count, ctx.size_of(element));
        let bytes = b.binary_imm(arith::ADDI, bytes, align);
        let (block, previous) = (allocate_bytes(b, support, bytes, align), b.load(Type::PTR, latest));
        b.store(previous, block);
        b.store(block, latest);
        let address = b.offset(block, align as i64);
        b.replace(op, &[address]);
    }
    for block in b.top_blocks().to_vec() {
        let Some(end) = b.last_op(block).filter(|&end| b.opcode(end) == llvm::RETURN) else { continue };
        let (release, done) = (b.new_block(&[Type::PTR]), b.new_block(&[]));
        let visit = |b: &mut Builder, next: Value| {
            let more = b.cmpi(IntPredicate::Ne, next, null);
            b.branch(cf::COND_BR, &[more], &[(release, &[next][..]), (done, &[])]);
        };
        b.before(end);
        let first = b.load(Type::PTR, latest);
        visit(b, first);
        b.switch_to(release);
        let current = b.args(release)[0];
        let next = b.load(Type::PTR, current);
        support.call(b, "free", &[current], &[], &[]);
        visit(b, next);
        b.switch_to(done);
        b.insert(end);
    }
}
