//! `affine` to `scf`, `memref` and `arith`: each map becomes the arithmetic that computes it.

use crate::Env;
use terrace_dialects::{Build, Inspect, IntPredicate, affine, arith, key, memref, scf};
use terrace_ir::*;

pub fn run(_: &Env, b: &mut Builder) {
    if !b.any_opcode(|opcode| opcode.dialect() == affine::ID) {
        return;
    }
    for op in b.all_ops() {
        if b.opcode(op).dialect() == affine::ID {
            b.before(op);
            lower(b, op);
        }
    }
}

fn lower(b: &mut Builder, op: Op) {
    let (ctx, operands) = (b.ctx, Values::from(b.operands(op)));
    let (opcode, operands) = match b.opcode(op) {
        affine::YIELD => (scf::YIELD, operands),
        affine::FOR => {
            let [lower, upper, initial] =
                affine::loop_operands(ctx, b, op).expect("the loop is verified").map(Values::from);
            let step = b.int_attr(ctx, op, key::STEP).unwrap_or(1);
            let bounds = [
                extreme(b, op, key::LOWER_BOUND_MAP, &lower, arith::MAXSI),
                extreme(b, op, key::UPPER_BOUND_MAP, &upper, arith::MINSI),
                b.int(Type::INDEX, step),
            ];
            (scf::FOR, bounds.into_iter().chain(initial).collect())
        }
        affine::IF => {
            let set = b.attr(op, key::CONDITION).map(|set| ctx.attr_kind(set));
            let Some(AttrKind::AffineSet { equalities, .. }) = set else { unreachable!("the op is verified") };
            let mut inside = b.bool(true);
            for (value, &equal) in apply(b, op, key::CONDITION, &operands).into_iter().zip(equalities) {
                let holds = b.cmpi_imm(if equal { IntPredicate::Eq } else { IntPredicate::Sge }, value, 0);
                inside = b.binary(arith::ANDI, inside, holds);
            }
            (scf::IF, Values::from([inside]))
        }
        access @ (affine::LOAD | affine::STORE) => {
            let (opcode, front) = if access == affine::LOAD { (memref::LOAD, 1) } else { (memref::STORE, 2) };
            (opcode, operands[..front].iter().copied().chain(apply(b, op, key::MAP, &operands[front..])).collect())
        }
        other => {
            let value =
                extreme(b, op, key::MAP, &operands, if other == affine::MIN { arith::MINSI } else { arith::MAXSI });
            return b.replace(op, &[value]);
        }
    };
    b.set_opcode(op, opcode);
    b.set_operands(op, &operands);
    b.clear_attrs(op);
}

fn extreme(b: &mut Builder, op: Op, key: Symbol, inputs: &[Value], combine: Opcode) -> Value {
    apply(b, op, key, inputs)
        .into_iter()
        .reduce(|best, next| b.binary(combine, best, next))
        .expect("the map has a result")
}

fn apply(b: &mut Builder, op: Op, key: Symbol, inputs: &[Value]) -> Values {
    let map = b.map_attr(b.ctx, op, key);
    map.results.iter().map(|result| evaluate(b, result, inputs.split_at(map.dims as usize))).collect()
}

/// The value of `expr`, given those of its dimensions and of its symbols.
pub fn evaluate(b: &mut Builder, expr: &AffineExpr, inputs: (&[Value], &[Value])) -> Value {
    let (op, [left, right]) = match expr {
        AffineExpr::Dim(index) => return inputs.0[*index as usize],
        AffineExpr::Symbol(index) => return inputs.1[*index as usize],
        AffineExpr::Constant(value) => return b.int(Type::INDEX, *value),
        AffineExpr::Binary(op, operands) => (op, operands.each_ref().map(|operand| evaluate(b, operand, inputs))),
    };
    match op {
        AffineOp::Add => b.binary_nsw(arith::ADDI, left, right),
        AffineOp::Mul => b.binary_nsw(arith::MULI, left, right),
        AffineOp::FloorDiv => b.binary(arith::FLOORDIVSI, left, right),
        AffineOp::CeilDiv => b.binary(arith::CEILDIVSI, left, right),
        AffineOp::Mod => {
            let remainder = b.binary(arith::REMSI, left, right);
            let (negative, raised) =
                (b.cmpi_imm(IntPredicate::Slt, remainder, 0), b.binary(arith::ADDI, remainder, right));
            b.select(negative, raised, remainder)
        }
    }
}
