//! Mountain Goat, the teaching dialect of "IR Forge: Compiler from Scratch": whole-tensor arithmetic on `f64`.

use super::{Checked, check, check_shape, permutation, picked, shapes, volume};
use terrace_dialects::{Inspect, arith, key};
use terrace_ir::Rule::{In, T, U};
use terrace_ir::*;

const NUMBERS: Class = Class {
    name: "a tensor of f64 with a rank",
    test: |ctx, ty| (super::RANKED.test)(ctx, ty) && ctx.element(ty) == Type::F64,
};
const UNARY: OpDef = op(&[one("input", T)], &[one("result", U)])
    .classes(NUMBERS, NUMBERS)
    .with(Traits::PURE)
    .syntax("%input attrs : T -> U")
    .verify(verify_shapes);
const BINARY: OpDef = OpDef { operands: &[one("lhs", T), one("rhs", In(NUMBERS))], ..UNARY }
    .syntax("%lhs, %rhs attrs : T, type(%rhs) -> U");

dialect! { 21 "mg";
    CONSTANT "constant" op(&[], &[one("result", In(NUMBERS))]).with(Traits::PURE.union(Traits::CONSTANT)).attrs(&[required(key::VALUE, AttrForm::Any)])
        .custom(arith::parse_constant, arith::print_constant).verify(arith::verify_constant), "A tensor, written out.";
    ADD "add" BINARY, "Adds element by element.";
    SUB "sub" BINARY, "Subtracts element by element.";
    MUL "mul" BINARY, "Multiplies element by element.";
    DIV "div" BINARY, "Divides element by element.";
    GE "ge" BINARY, "1 where the first is at least the second, else 0.";
    SCALAR "scalar" UNARY.attrs(&[required(key::OP, AttrForm::Name), required(key::VALUE, AttrForm::Any), required(key::REVERSED, AttrForm::Int)]),
        "Combines each element with a number by add, sub, mul or div; the number comes first if reversed.";
    NEG "neg" UNARY, "Negates each element.";
    RELU "relu" UNARY, "The greater of each element and zero.";
    EXP "exp" UNARY, "e to the power of each element.";
    SQRT "sqrt" UNARY, "The square root of each element.";
    LOG "log" UNARY, "The natural logarithm of each element.";
    REDUCE "reduce" UNARY.attrs(&[required(key::AXIS, AttrForm::Int), required(key::KIND, AttrForm::Name)]),
        "The sum or max along an axis, which is left with extent 1.";
    BROADCAST "broadcast" UNARY, "Stretches the dimensions of extent 1.";
    MATMUL "matmul" BINARY, "The matrix product.";
    TRANSPOSE "transpose" UNARY.syntax("%input attrs : T to U"), "Exchanges the rows and columns of a matrix.";
    RESHAPE "reshape" UNARY, "The same elements, row by row, in another shape.";
    PERMUTE "permute" UNARY.attrs(&[required(key::PERMUTATION, AttrForm::Ints)]), "Reorders the dimensions.";
    PRINT "print" op(&[one("input", In(NUMBERS))], &[]).syntax("%input attrs : type(%input)"), "Prints a tensor, as printMemrefF64 does.";
}

/// The op that `mg.scalar` or `mg.reduce` names.
pub fn combiner(ctx: &Context, body: &Body, op: Op) -> Option<Opcode> {
    let key = if body.opcode(op) == SCALAR { key::OP } else { key::KIND };
    match (body.opcode(op), ctx.name(body.symbol_attr(ctx, op, key)?)) {
        (SCALAR, "add") | (REDUCE, "sum") => Some(arith::ADDF),
        (SCALAR, "sub") => Some(arith::SUBF),
        (SCALAR, "mul") => Some(arith::MULF),
        (SCALAR, "div") => Some(arith::DIVF),
        (REDUCE, "max") => Some(arith::MAXIMUMF),
        _ => None,
    }
}

fn verify_shapes(verifier: &Verifier, op: Op) -> Checked {
    let (ctx, body) = (verifier.ctx, verifier.body);
    let [input, result] = shapes(ctx, body, op);
    let last = ctx.shape(body.ty(body.operands(op)[body.operands(op).len() - 1]));
    let mut needed = input.to_vec();
    match (body.opcode(op), input, last) {
        (MATMUL, &[rows, inner], &[_, columns]) => {
            check_shape("a second operand", last, &[inner, DYNAMIC])?;
            needed = vec![rows, columns];
        }
        (TRANSPOSE, [_, _], _) => needed.reverse(),
        (MATMUL | TRANSPOSE, ..) => return Err("needs matrices".into()),
        (PERMUTE, ..) => needed = picked(input, &permutation(ctx, body.attr(op, key::PERMUTATION), input.len())?),
        (RESHAPE, ..) => {
            return check(
                volume(input) == volume(result) && volume(input) != DYNAMIC,
                "needs fixed shapes with as many elements",
            );
        }
        (BROADCAST, ..) => {
            check(volume(result) != DYNAMIC, "needs a result of a fixed shape")?;
            needed.iter_mut().filter(|extent| **extent == 1).for_each(|extent| *extent = DYNAMIC);
        }
        (REDUCE, ..) => {
            combiner(ctx, body, op).ok_or("needs the kind \"sum\" or \"max\"")?;
            let axis = body.int_attr(ctx, op, key::AXIS).and_then(|axis| usize::try_from(axis).ok());
            *axis.and_then(|axis| needed.get_mut(axis)).ok_or("has no such axis")? = 1;
        }
        (SCALAR, ..) => {
            combiner(ctx, body, op).ok_or("needs the op \"add\", \"sub\", \"mul\" or \"div\"")?;
            body.attr(op, key::VALUE).and_then(|value| ctx.as_float(value)).ok_or("needs a float as its value")?;
        }
        _ => {
            check_shape("a second operand", last, input)?;
            check_shape("a result", result, last)?;
        }
    }
    check_shape("a result", result, &needed)
}
