//! Run-time checks for MLIR input: memref bounds and integer division by zero. Other languages make their own.

use crate::{Env, Outcome, Support};
use terrace_dialects::{Build, Inspect, IntPredicate, arith, key, memref, scf, vector};
use terrace_ir::*;

pub fn run(env: &Env, module: &mut Module) -> Outcome {
    Support::edit(env.ctx, module, |b, support| {
        for op in b.all_ops() {
            b.before(op);
            match b.opcode(op) {
                memref::LOAD | vector::LOAD => check_bounds(env, b, support, op, 0),
                memref::STORE | vector::STORE => check_bounds(env, b, support, op, 1),
                opcode if opcode.dialect() == arith::ID && b.has(op, Traits::MAY_TRAP) => {
                    let divisor = b.operand(op, 1);
                    if b.ctx.lanes(b.ty(divisor)).is_none()
                        && b.constant_int(b.ctx, divisor).is_none_or(|value| value == 0)
                    {
                        let is_zero = b.cmpi_imm(IntPredicate::Eq, divisor, 0);
                        support.fail_if(b, env.sources, is_zero, "integer division by zero");
                    }
                }
                _ => {}
            }
        }
        Ok(())
    })
}

/// The least value of a constant, or of the counter of a loop with constant bounds, and one more than its greatest.
fn known_range(b: &Builder, index: Value) -> Option<(i128, i128)> {
    let constant = |value: Value| b.constant_int(b.ctx, value);
    constant(index).map(|value| (value, value + 1)).or_else(|| {
        let body = b.defining_block(index).filter(|&block| b.args(block).first() == Some(&b.resolve(index)))?;
        let counted =
            b.owner(b.region_of(body)?).filter(|&op| b.opcode(op) == scf::FOR && !b.flag(op, key::UNSIGNED))?;
        constant(b.operand(counted, 0)).zip(constant(b.operand(counted, 1)))
    })
}

/// `position` is that of the memref among the operands; the indices follow it.
fn check_bounds(env: &Env, b: &mut Builder, support: &mut Support, op: Op, position: usize) {
    let (ctx, buffer) = (b.ctx, b.operand(op, position));
    let shape = ctx.shape(b.ty(buffer));
    let accessed = if position == 0 { b.result(op) } else { b.operand(op, 0) };
    let lanes = if b.opcode(op).dialect() == vector::ID { ctx.lanes(b.ty(accessed)).unwrap_or(1) } else { 1 };
    for (dimension, &extent) in shape.iter().enumerate() {
        let first = b.operand(op, position + 1 + dimension);
        let last = (lanes > 1 && dimension + 1 == shape.len()).then(|| b.binary_imm(arith::ADDI, first, lanes - 1));
        for index in [first].into_iter().chain(last) {
            if known_range(b, index).is_some_and(|(least, end)| least >= 0 && end <= extent.into()) {
                continue;
            }
            let size = super::expand::extent(b, buffer, dimension);
            let outside = b.cmpi(IntPredicate::Uge, index, size);
            b.trap_if(outside, |b| {
                let name = b.names.get(&buffer).map_or("the memref".to_owned(), |&name| format!("%{}", ctx.name(name)));
                let text =
                    support.message(b, env.sources, &format!("out of bounds in dimension {dimension} of {name}"));
                let upper = b.binary_imm(arith::SUBI, size, 1);
                let [index, upper] = [index, upper].map(|value| b.cast(arith::INDEX_CAST, value, Type::I64));
                let lower = b.int(Type::I64, 0);
                support.call(b, "_terrace_index_error", &[text, index, lower, upper], &[], &[key::NO_RETURN]);
            });
        }
    }
}
