//! Julia before its types are known: SSA form, in which every operator is a call by name.
//!
//! Every value is a `!jl.any`, except a parameter that the source annotates. That has the annotation as its type:
//! `!jl.Int`, `!jl.Vector<!jl.Float32>`, or `!jl.var<"T", !jl.Real>` for a `T` with `where T <: Real`.

use crate::bril::DEFINITION;
use crate::{cf, key};
use terrace_ir::AttrForm::{Any, Name, Str, SymbolRef};
use terrace_ir::*;

pub fn any(ctx: &Context) -> Type {
    ctx.dialect_type("jl.any", &[])
}

const ARGUMENTS: &[Slot] = &[many("arguments", ANY)];
const RESULT: &[Slot] = &[one("result", Rule::T)];
const NAMED: &[AttrDef] = &[required(key::NAME, Str)];

dialect! { 41 "jl";
    FUNC "func" DEFINITION.attrs(&[required(key::SYM_NAME, Name), required(key::FUNCTION_TYPE, AttrForm::Type), allowed(key::NAME, Str)]),
        "A method of the function that it names, or else the code of a closure or of the top level. It is compiled anew for the types of each call.";
    CONSTANT "constant" op(&[], RESULT).attrs(&[required(key::VALUE, Any)]).with(Traits::PURE).syntax("($value) attrs : T"),
        "A number, a Boolean or a string.";
    UNDEF "undef" op(&[], RESULT).with(Traits::PURE).syntax("attrs : T"), "What a variable holds before it is assigned.";
    WIDEN "widen" op(&[one("operand", Rule::U)], RESULT).with(Traits::PURE).syntax("%operand attrs : U to T"),
        "An annotated parameter, as a value like any other.";
    GLOBAL "global" op(&[], RESULT).attrs(NAMED).syntax("$name attrs : T"),
        "What a name means outside the function: a type parameter, a global variable, a function, a type or a constant.";
    SET_GLOBAL "set_global" op(&[one("value", Rule::T)], &[]).attrs(&[required(key::NAME, Str), allowed(key::CONSTANT, AttrForm::Flag)])
        .syntax("$name, %value attrs : T"), "Assigns a global variable. It is flagged as constant if it runs at most once.";
    CALL "call" op(ARGUMENTS, RESULT).attrs(NAMED).syntax("$name(%arguments) attrs : functype"),
        "Calls the function of that name, choosing a method by the types of the arguments.";
    APPLY "apply" op(&[one("callee", ANY), many("arguments", ANY)], RESULT).syntax("%callee(%arguments) attrs : functype"),
        "Calls a value: a function, a closure or a type.";
    CLOSURE "closure" op(ARGUMENTS, RESULT).attrs(&[required(key::CALLEE, SymbolRef)]).with(Traits::PURE).syntax("$callee(%arguments) attrs : functype"),
        "A function together with values for its first parameters.";
    BR "br" cf::JUMP, "Jumps to a block.";
    COND_BR "cond_br" OpDef { operands: &[one("condition", Rule::T)], ..cf::FORK }.syntax("%condition : T, ^0, ^1 attrs"),
        "Jumps to the first block if the condition, which must be a Bool, is true, else to the second.";
    RETURN "return" op(&[one("value", Rule::T)], &[]).with(Traits::TERMINATOR).syntax("%value attrs : T"), "Returns a value.";
}
