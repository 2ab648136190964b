//! Complex numbers.

use super::{Checked, check};
use terrace_dialects::{arith, key};
use terrace_ir::Rule::{Is, OfT, T};
use terrace_ir::*;

const COMPLEX: Class = Class {
    name: "a complex number of floats",
    test: |ctx, ty| matches!(*ctx.kind(ty), TypeKind::Complex(part) if ctx.float_format(part).is_some()),
};
const PART: Rule = OfT(Context::part);
const UNARY: OpDef = OpDef { traits: Traits::PURE, ..arith::FLOAT_UNARY }.classes(COMPLEX, Class::ANY);
const BINARY: OpDef = OpDef { traits: Traits::PURE, ..arith::FLOAT }.classes(COMPLEX, Class::ANY);
const MEASURE: OpDef = OpDef { results: &[one("result", PART)], ..UNARY };
const TEST: OpDef = OpDef { results: &[one("result", Is(Type::I1))], ..BINARY };

dialect! { 17 "complex";
    CONSTANT "constant" op(&[], &[one("result", T)]).classes(COMPLEX, Class::ANY).with(Traits::PURE.union(Traits::CONSTANT))
        .attrs(&[required(key::VALUE, AttrForm::Any)]).syntax("$value attrs : T").verify(verify_constant), "A complex number, given its two parts.";
    CREATE "create" OpDef { operands: &[one("lhs", PART), one("rhs", PART)], ..BINARY }, "A complex number from its real and imaginary parts.";
    RE "re" MEASURE, "The real part.";
    IM "im" MEASURE, "The imaginary part.";
    ABS "abs" MEASURE, "The distance from zero.";
    ANGLE "angle" MEASURE, "The angle from the positive real axis.";
    EQ "eq" TEST, "Whether both parts are equal.";
    NEQ "neq" TEST, "Whether either part differs.";
    ADD "add" BINARY, "Adds.";
    SUB "sub" BINARY, "Subtracts.";
    MUL "mul" BINARY, "Multiplies.";
    DIV "div" BINARY, "Divides.";
    POW "pow" BINARY, "The first to the power of the second.";
    ATAN2 "atan2" BINARY, "The inverse tangent of a quotient.";
    NEG "neg" UNARY, "Negates both parts.";
    CONJ "conj" UNARY, "Negates the imaginary part.";
    SIGN "sign" UNARY, "The number divided by its distance from zero.";
    SQRT "sqrt" UNARY, "The principal square root.";
    RSQRT "rsqrt" UNARY, "One over the square root.";
    EXP "exp" UNARY, "e to the power of the operand.";
    EXPM1 "expm1" UNARY, "exp(z) - 1.";
    LOG "log" UNARY, "The principal logarithm.";
    LOG1P "log1p" UNARY, "log(1 + z).";
    SIN "sin" UNARY, "The sine.";
    COS "cos" UNARY, "The cosine.";
    TAN "tan" UNARY, "The tangent.";
    TANH "tanh" UNARY, "The hyperbolic tangent.";
}

fn verify_constant(verifier: &Verifier, op: Op) -> Checked {
    let (ctx, body) = (verifier.ctx, verifier.body);
    let parts = body.attr(op, key::VALUE).and_then(|value| ctx.as_array(value)).unwrap_or_default();
    let is_part = |&part: &Attr| ctx.attr_type(part) == Some(ctx.part(body.ty(body.result(op))));
    check(parts.len() == 2 && parts.iter().all(is_part), "needs two floats of the type of its parts")
}
