//! The `math` ops of later releases.

use terrace_dialects::arith::FLOAT_UNARY;
pub use terrace_dialects::math::*;
use terrace_ir::Rule::{BoolLikeT, T};
use terrace_ir::*;

const TEST: OpDef = OpDef { results: &[one("result", BoolLikeT)], ..FLOAT_UNARY };

dialect! { 27 "math";
    ISNAN "isnan" TEST, "Whether a float is a NaN.";
    ISINF "isinf" TEST, "Whether a float is infinite.";
    ISFINITE "isfinite" TEST, "Whether a float is neither infinite nor a NaN.";
    CLAMPF "clampf" OpDef { operands: &[one("value", T), one("least", T), one("most", T)], ..FLOAT_UNARY }
        .syntax("%value to [%least, %most] {?fastmath<$fastmath>?} attrs : T"), "The nearest float in a range.";
}
