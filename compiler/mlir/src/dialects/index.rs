//! Arithmetic on `index` alone.

use super::INDEX;
use terrace_dialects::{IntPredicate, key};
use terrace_ir::*;

const BINARY: OpDef =
    op(&[one("lhs", INDEX), one("rhs", INDEX)], &[one("result", INDEX)]).with(Traits::PURE).syntax("%lhs, %rhs attrs");
const SYMMETRIC: OpDef = BINARY.with(Traits::COMMUTATIVE);
const DIVISION: OpDef = BINARY.with(Traits::MAY_TRAP);
const INTEGER: Class = terrace_dialects::llvm::SCALAR_INT;
const CAST: OpDef = terrace_dialects::arith::cast(INTEGER, INTEGER);
const FIXED: Traits = Traits::PURE.union(Traits::CONSTANT);

dialect! { 16 "index";
    CONSTANT "constant" op(&[], &[one("result", INDEX)]).with(FIXED).attrs(&[required(key::VALUE, AttrForm::IntOf(Type::INDEX))]).syntax("attrs $value"), "An index.";
    BOOL "bool.constant" op(&[], &[one("result", Rule::Is(Type::I1))]).with(FIXED).attrs(&[required(key::VALUE, AttrForm::Any)]).syntax("attrs $value")
        .verify(terrace_dialects::arith::verify_constant), "True or false.";
    SIZEOF "sizeof" op(&[], &[one("bits", INDEX)]).with(Traits::PURE).syntax("attrs"), "The width of index: 64.";
    ADD "add" SYMMETRIC, "Adds.";
    SUB "sub" BINARY, "Subtracts.";
    MUL "mul" SYMMETRIC, "Multiplies.";
    DIVS "divs" DIVISION, "Divides as signed, rounding toward zero.";
    DIVU "divu" DIVISION, "Divides as unsigned.";
    CEILDIVS "ceildivs" DIVISION, "Divides as signed, rounding up.";
    CEILDIVU "ceildivu" DIVISION, "Divides as unsigned, rounding up.";
    FLOORDIVS "floordivs" DIVISION, "Divides as signed, rounding down.";
    REMS "rems" DIVISION, "The remainder of signed division.";
    REMU "remu" DIVISION, "The remainder of unsigned division.";
    MAXS "maxs" SYMMETRIC, "The greater, as signed.";
    MAXU "maxu" SYMMETRIC, "The greater, as unsigned.";
    MINS "mins" SYMMETRIC, "The lesser, as signed.";
    MINU "minu" SYMMETRIC, "The lesser, as unsigned.";
    SHL "shl" BINARY, "Shifts left.";
    SHRS "shrs" BINARY, "Shifts right, copying the sign bit.";
    SHRU "shru" BINARY, "Shifts right, filling with zeros.";
    AND "and" SYMMETRIC, "Bitwise and.";
    OR "or" SYMMETRIC, "Bitwise or.";
    XOR "xor" SYMMETRIC, "Bitwise exclusive or.";
    CMP "cmp" OpDef { results: &[one("result", Rule::Is(Type::I1))], ..BINARY }.syntax("$pred(%lhs, %rhs) attrs")
        .attrs(&[required(key::PRED, AttrForm::Enum { words: IntPredicate::WORDS, wrapper: "index cmp_predicate" })]), "Compares.";
    CASTS "casts" CAST, "Converts between index and a signed integer.";
    CASTU "castu" CAST, "Converts between index and an unsigned integer.";
}
