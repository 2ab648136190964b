//! Ops that belong to no particular level.

use terrace_ir::*;

dialect! { 0 "builtin";
    UNKNOWN "unknown" op(&[many("operands", ANY)], &[many("results", ANY)]).any_regions().any_edges().with(Traits::NO_TERMINATOR),
        "An op of a dialect that is not known. It is kept as written, and cannot be compiled.";
    CAST "unrealized_conversion_cast" op(&[many("inputs", ANY)], &[many("outputs", ANY)]).with(Traits::PURE)
        .syntax("{?%inputs : type(%inputs)?} to type(results) attrs"),
        "Views a value as the type that it will have once lowered, such as a function as a pointer.";
}
