//! Mathematical functions. Those that no target has an instruction for become calls to the C library.

use crate::arith::{FLOAT, FLOAT_UNARY, INT, INT_UNARY};
use terrace_ir::Rule::{T, U};
use terrace_ir::*;

pub const FUSED: OpDef = OpDef { operands: &[one("a", T), one("b", T), one("c", T)], ..FLOAT }
    .syntax("%a, %b, %c {?fastmath<$fastmath>?} attrs : T");

dialect! { 3 "math";
    ABSF "absf" FLOAT_UNARY, "The absolute value of a float.";
    ABSI "absi" INT_UNARY, "The absolute value of an integer.";
    COPYSIGN "copysign" FLOAT, "The first float with the sign of the second.";
    CEIL "ceil" FLOAT_UNARY, "Rounds up.";
    FLOOR "floor" FLOAT_UNARY, "Rounds down.";
    TRUNC "trunc" FLOAT_UNARY, "Rounds toward zero.";
    ROUND "round" FLOAT_UNARY, "Rounds to the nearest integer, halves away from zero.";
    ROUNDEVEN "roundeven" FLOAT_UNARY, "Rounds to the nearest integer, halves to even.";
    SQRT "sqrt" FLOAT_UNARY, "The square root.";
    RSQRT "rsqrt" FLOAT_UNARY, "One over the square root.";
    CBRT "cbrt" FLOAT_UNARY, "The cube root.";
    FMA "fma" FUSED, "a * b + c, rounded once.";
    EXP "exp" FLOAT_UNARY, "e to the power of the operand.";
    EXP2 "exp2" FLOAT_UNARY, "2 to the power of the operand.";
    EXPM1 "expm1" FLOAT_UNARY, "exp(x) - 1, accurate near zero.";
    LOG "log" FLOAT_UNARY, "The natural logarithm.";
    LOG2 "log2" FLOAT_UNARY, "The logarithm to base 2.";
    LOG10 "log10" FLOAT_UNARY, "The logarithm to base 10.";
    LOG1P "log1p" FLOAT_UNARY, "log(1 + x), accurate near zero.";
    POWF "powf" FLOAT, "A float to the power of a float.";
    FPOWI "fpowi" OpDef { operands: &[one("base", T), one("power", U)], ..FLOAT }.classes(Class::FLOAT, Class::INT)
        .syntax("%base, %power {?fastmath<$fastmath>?} attrs : T, U"), "A float to the power of an integer, by repeated multiplication.";
    IPOWI "ipowi" INT, "An integer to the power of an integer.";
    SIN "sin" FLOAT_UNARY, "The sine.";
    COS "cos" FLOAT_UNARY, "The cosine.";
    TAN "tan" FLOAT_UNARY, "The tangent.";
    ASIN "asin" FLOAT_UNARY, "The inverse sine.";
    ACOS "acos" FLOAT_UNARY, "The inverse cosine.";
    ATAN "atan" FLOAT_UNARY, "The inverse tangent.";
    ATAN2 "atan2" FLOAT, "The angle of the point whose y and x are given.";
    SINH "sinh" FLOAT_UNARY, "The hyperbolic sine.";
    COSH "cosh" FLOAT_UNARY, "The hyperbolic cosine.";
    TANH "tanh" FLOAT_UNARY, "The hyperbolic tangent.";
    ASINH "asinh" FLOAT_UNARY, "The inverse hyperbolic sine.";
    ACOSH "acosh" FLOAT_UNARY, "The inverse hyperbolic cosine.";
    ATANH "atanh" FLOAT_UNARY, "The inverse hyperbolic tangent.";
    ERF "erf" FLOAT_UNARY, "The error function.";
    ERFC "erfc" FLOAT_UNARY, "One minus the error function.";
    CTLZ "ctlz" INT_UNARY, "Counts leading zero bits.";
    CTTZ "cttz" INT_UNARY, "Counts trailing zero bits.";
    CTPOP "ctpop" INT_UNARY, "Counts the bits that are set.";
}
