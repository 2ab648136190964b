//! `mg` to `linalg` on tensors. Extents that must agree, and that the types leave open, are checked at run time.

use crate::dialects::mg::*;
use crate::dialects::{math, permutation, picked, tensor};
use crate::rewrite::{Lowered, erased, gives};
use crate::shapes::Shapes;
use terrace_dialects::{Build, FloatPredicate, Inspect, IntPredicate, arith, cf, key};
use terrace_ir::*;
use terrace_passes::{Env, Outcome, Support};

pub fn run(env: &Env, module: &mut Module) -> Outcome {
    let (ctx, printer) = (env.ctx, env.ctx.symbol(PRINTER));
    // The program may have declared the helper itself, for a tensor or for a memref.
    let declared = module.items.iter().find(|body| body.name(ctx) == Some(printer) && body.is_function());
    let printed = declared.and_then(|body| ctx.signature(body.function_type(ctx)).0.first().copied());
    let printed = printed.unwrap_or(ctx.ty(TypeKind::UnrankedTensor(Type::F64)));
    Support::edit(ctx, module, |b, support| {
        crate::rewrite::rewrite(b, &|opcode| opcode.dialect() == ID, &mut |b, op| match b.opcode(op) {
            PRINT => print(b, support, op, printed),
            _ => gives(lower(b, op)),
        })
    })
}

const PRINTER: &str = "printMemrefF64";

fn print(b: &mut Builder, support: &mut Support, op: Op, printed: Type) -> Lowered {
    let (input, unranked) = (b.operand(op, 0), b.ctx.ty(TypeKind::UnrankedTensor(Type::F64)));
    let unranked = b.cast(tensor::CAST, input, unranked);
    let argument = b.cast(crate::dialects::bufferization::TO_MEMREF, unranked, printed);
    support.call(b, PRINTER, &[argument], &[], &[]);
    erased()
}

fn require_equal(b: &mut Builder, op: Op, first: Value, second: Value) {
    if b.fixed(first) == DYNAMIC || b.fixed(second) == DYNAMIC {
        let (agree, message) = (
            b.cmpi(IntPredicate::Eq, first, second),
            format!("the shapes of {} do not agree", b.ctx.def(b.opcode(op)).name),
        );
        b.op(cf::ASSERT, &[agree], &[], &[(key::MSG, b.ctx.str_attr(&message))]);
    }
}

fn lower(b: &mut Builder, op: Op) -> Value {
    let (ctx, opcode, mut operands, ty) = (b.ctx, b.opcode(op), Values::from(b.operands(op)), b.ty(b.result(op)));
    if opcode == CONSTANT {
        let value = b.attr(op, key::VALUE).expect("the value is required");
        return b.constant_of(ty, value);
    }
    let (mut extents, last, rank) =
        (b.extents(operands[0]), b.extents(operands[operands.len() - 1]), ctx.shape(ty).len());
    let (identity, first) = (AffineMap::identity(rank), &mut |_: &mut Builder, elements: &[Value]| elements[0]);
    match opcode {
        MATMUL => {
            require_equal(b, op, extents[1], last[0]);
            let zero = b.float(Type::F64, 0.0);
            operands.push(b.filled(ty, &[extents[0], last[1]], zero));
            b.generic(
                &[[0, 2], [2, 1], [0, 1]].map(|dims| AffineMap::choosing(3, dims)),
                &operands,
                &mut |b, elements| {
                    let product = b.binary(arith::MULF, elements[0], elements[1]);
                    b.binary(arith::ADDF, elements[2], product)
                },
            )
        }
        REDUCE => {
            let (axis, combine) = (
                b.int_attr(ctx, op, key::AXIS).unwrap_or(0) as usize,
                combiner(ctx, b, op).expect("the op is verified"),
            );
            let (start, mut written) =
                (b.float(Type::F64, if combine == arith::ADDF { 0.0 } else { f64::NEG_INFINITY }), identity.clone());
            (extents[axis], written.results[axis]) = (b.idx(1), AffineExpr::Constant(0));
            operands.push(b.filled(ty, &extents, start));
            b.generic(&[identity, written], &operands, &mut |b, elements| b.binary(combine, elements[1], elements[0]))
        }
        TRANSPOSE | PERMUTE => {
            let order = permutation(ctx, b.attr(op, key::PERMUTATION), rank).unwrap_or(vec![1, 0]);
            operands.push(b.blank(ty, &picked(&extents, &order)));
            b.generic(&[identity, AffineMap::choosing(rank, order)], &operands, first)
        }
        BROADCAST => {
            let (mut read, stretched) = (identity.clone(), b.indices(ctx.shape(ty)));
            for dimension in 0..rank {
                match b.fixed(extents[dimension]) {
                    1 => read.results[dimension] = AffineExpr::Constant(0),
                    _ => require_equal(b, op, extents[dimension], stretched[dimension]),
                }
            }
            operands.push(b.blank(ty, &[]));
            b.generic(&[read, identity], &operands, first)
        }
        RESHAPE => {
            let bytes: Vec<u8> = ctx.shape(ty).iter().flat_map(|extent| extent.to_le_bytes()).collect();
            let list = ctx.tensor_type(&[rank as i64], Type::INDEX);
            let shape = b.constant_of(list, ctx.dense_attr(list, &bytes));
            b.value(tensor::RESHAPE, &[operands[0], shape], ty, &[])
        }
        _ => {
            extents
                .iter()
                .zip(last)
                .filter(|_| operands.len() > 1)
                .for_each(|(&first, second)| require_equal(b, op, first, second));
            operands.push(b.blank(ty, &extents));
            b.elementwise(&operands, &mut |b, elements| element(b, op, elements[0], elements[1]))
        }
    }
}

fn element(b: &mut Builder, op: Op, x: Value, y: Value) -> Value {
    let ctx = b.ctx;
    match b.opcode(op) {
        ADD => b.binary(arith::ADDF, x, y),
        SUB => b.binary(arith::SUBF, x, y),
        MUL => b.binary(arith::MULF, x, y),
        DIV => b.binary(arith::DIVF, x, y),
        NEG => b.unary(arith::NEGF, x),
        EXP => b.unary(math::EXP, x),
        SQRT => b.unary(math::SQRT, x),
        LOG => b.unary(math::LOG, x),
        GE => {
            let holds = b.cmpf(FloatPredicate::Oge, x, y);
            b.cast(arith::UITOFP, holds, Type::F64)
        }
        RELU => {
            let zero = b.float(Type::F64, 0.0);
            b.binary(arith::MAXIMUMF, x, zero)
        }
        _ => {
            let number = b.attr(op, key::VALUE).and_then(|value| ctx.as_float(value)).zip(combiner(ctx, b, op));
            let (number, combine) = number.expect("the op is verified");
            let number = b.float(Type::F64, number);
            if b.int_attr(ctx, op, key::REVERSED) == Some(0) {
                b.binary(combine, x, number)
            } else {
                b.binary(combine, number, x)
            }
        }
    }
}
