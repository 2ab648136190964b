//! Bril in SSA form, with block arguments in place of `phi`, `set` and `get`. Ops have the names of Bril's own.
//!
//! `int` is `i64`, `bool` is `i1`, `float` is `f64`, `char` is `i32`, and `ptr<T>` is `!bril.ptr<T>`.

use crate::{Inspect, cf, func, key};
use terrace_ir::Rule::{Is, T, U};
use terrace_ir::*;

pub const INT: Type = Type::I64;
pub const BOOL: Type = Type::I1;
pub const FLOAT: Type = Type::F64;
pub const CHAR: Type = Type::I32;

pub fn pointer_to(ctx: &Context, element: Type) -> Type {
    ctx.dialect_type("bril.ptr", &[ctx.type_attr(element)])
}

pub fn pointee(ctx: &Context, ty: Type) -> Option<Type> {
    match ctx.kind(ty) {
        TypeKind::Dialect { name, params } if ctx.name(*name) == "bril.ptr" && params.len() == 1 => {
            ctx.as_type(params[0])
        }
        _ => None,
    }
}

fn is_type(ctx: &Context, ty: Type) -> bool {
    pointee(ctx, ty).map_or(matches!(ty, INT | BOOL | FLOAT | CHAR), |element| is_type(ctx, element))
}

const VALUE: Class = Class { name: "a type of Bril", test: is_type };
const POINTER: Class = Class { name: "a !bril.ptr", test: |ctx, ty| pointee(ctx, ty).is_some() && is_type(ctx, ty) };
const VALUES: &[Slot] = &[many("values", Rule::In(VALUE))];

macro_rules! fixed {
    ($operand:ident -> $result:ident) => {
        op(&[one("operand", Is($operand))], &[one("result", Is($result))]).syntax("%operand attrs")
    };
    (2 $operand:ident -> $result:ident) => {
        op(&[one("lhs", Is($operand)), one("rhs", Is($operand))], &[one("result", Is($result))])
            .syntax("%lhs, %rhs attrs")
    };
}

const INT_ARITHMETIC: OpDef = fixed!(2 INT -> INT).with(Traits::PURE);
const INT_TEST: OpDef = fixed!(2 INT -> BOOL).with(Traits::PURE);
const LOGIC: OpDef = fixed!(2 BOOL -> BOOL).with(Traits::PURE);
const FLOAT_ARITHMETIC: OpDef = fixed!(2 FLOAT -> FLOAT).with(Traits::PURE);
const FLOAT_TEST: OpDef = fixed!(2 FLOAT -> BOOL).with(Traits::PURE);
const CHAR_TEST: OpDef = fixed!(2 CHAR -> BOOL).with(Traits::PURE);

/// A function of a front end's dialect, which always has a body.
pub(crate) const DEFINITION: OpDef = op(&[], &[])
    .regions(1)
    .with(Traits::ISOLATED)
    .attrs(&[required(key::SYM_NAME, AttrForm::Name), required(key::FUNCTION_TYPE, AttrForm::Type)])
    .custom(
        |parser, state| {
            func::parse_signature(parser, state, |ctx, inputs, results, _| ctx.function_type(inputs, results))
        },
        |printer, op| func::print_signature(printer, op, &[]),
    )
    .verify(verify_definition);

dialect! { 40 "bril";
    FUNC "func" DEFINITION.verify(verify_func), "A function. That named main takes its arguments from the command line.";
    CONST "const" op(&[], &[one("result", T)]).classes(VALUE, Class::ANY).attrs(&[required(key::VALUE, AttrForm::Any)])
        .with(Traits::PURE).syntax("($value) attrs : T").verify(verify_const), "A constant.";
    UNDEF "undef" op(&[], &[one("result", T)]).classes(VALUE, Class::ANY).with(Traits::PURE).syntax("attrs : T"),
        "What a variable holds before it is assigned. It may only be copied.";
    COPY "id" op(&[one("operand", T)], &[one("result", T)]).classes(VALUE, Class::ANY).with(Traits::PURE).syntax("%operand attrs : T"),
        "Copies a value.";
    NOP "nop" op(&[], &[]).syntax("attrs"), "Does nothing.";
    PRINT "print" op(VALUES, &[]).syntax("attrs {?%values : type(%values)?}"), "Prints values on one line.";

    JMP "jmp" cf::JUMP, "Jumps to a block.";
    BR "br" cf::FORK, "Jumps to the first block if the condition is true, else to the second.";
    CALL "call" op(VALUES, &[optional("result", ANY)]).attrs(&[required(key::CALLEE, AttrForm::SymbolRef)])
        .syntax("$callee(%values) attrs : functype").verify(verify_call), "Calls a function.";
    RET "ret" op(VALUES, &[]).with(Traits::TERMINATOR).syntax("attrs {?%values : type(%values)?}").verify(verify_ret),
        "Returns. With no value from a function that has a type, it is an error at run time.";

    ADD "add" INT_ARITHMETIC, "Adds two integers, wrapping on overflow.";
    SUB "sub" INT_ARITHMETIC, "Subtracts the second integer from the first, wrapping on overflow.";
    MUL "mul" INT_ARITHMETIC, "Multiplies two integers, wrapping on overflow.";
    DIV "div" INT_ARITHMETIC.with(Traits::MAY_TRAP), "Divides two integers, rounding towards zero.";
    EQ "eq" INT_TEST, "Whether two integers are equal.";
    LT "lt" INT_TEST, "Whether the first integer is less than the second.";
    GT "gt" INT_TEST, "Whether the first integer is greater than the second.";
    LE "le" INT_TEST, "Whether the first integer is at most the second.";
    GE "ge" INT_TEST, "Whether the first integer is at least the second.";
    NOT "not" fixed!(BOOL -> BOOL).with(Traits::PURE), "Whether a Boolean is false.";
    AND "and" LOGIC, "Whether both Booleans are true.";
    OR "or" LOGIC, "Whether either Boolean is true.";

    FADD "fadd" FLOAT_ARITHMETIC, "Adds two floats.";
    FSUB "fsub" FLOAT_ARITHMETIC, "Subtracts the second float from the first.";
    FMUL "fmul" FLOAT_ARITHMETIC, "Multiplies two floats.";
    FDIV "fdiv" FLOAT_ARITHMETIC, "Divides the first float by the second.";
    FEQ "feq" FLOAT_TEST, "Whether two floats are equal.";
    FLT "flt" FLOAT_TEST, "Whether the first float is less than the second.";
    FGT "fgt" FLOAT_TEST, "Whether the first float is greater than the second.";
    FLE "fle" FLOAT_TEST, "Whether the first float is at most the second.";
    FGE "fge" FLOAT_TEST, "Whether the first float is at least the second.";
    FLOAT2BITS "float2bits" fixed!(FLOAT -> INT).with(Traits::PURE), "The bits of a float, as an integer.";
    BITS2FLOAT "bits2float" fixed!(INT -> FLOAT).with(Traits::PURE), "The float that has the bits of an integer.";

    CEQ "ceq" CHAR_TEST, "Whether two characters are equal.";
    CLT "clt" CHAR_TEST, "Whether the first character comes before the second.";
    CGT "cgt" CHAR_TEST, "Whether the first character comes after the second.";
    CLE "cle" CHAR_TEST, "Whether the first character does not come after the second.";
    CGE "cge" CHAR_TEST, "Whether the first character does not come before the second.";
    CHAR2INT "char2int" fixed!(CHAR -> INT).with(Traits::PURE), "The code point of a character.";
    INT2CHAR "int2char" fixed!(INT -> CHAR), "The character with a code point, which must be valid.";

    ALLOC "alloc" op(&[one("count", Is(INT))], &[one("pointer", T)]).classes(POINTER, Class::ANY).syntax("%count attrs : T"),
        "Makes a region of memory for a number of values.";
    FREE "free" op(&[one("pointer", T)], &[]).classes(POINTER, Class::ANY).syntax("%pointer attrs : T"), "Deletes a region.";
    LOAD "load" op(&[one("pointer", T)], &[one("value", U)]).classes(POINTER, VALUE).syntax("%pointer attrs : T -> U")
        .verify(|verifier, op| verify_access(verifier, op, verifier.body.result(op))), "Reads a value from memory.";
    STORE "store" op(&[one("pointer", T), one("value", U)], &[]).classes(POINTER, VALUE).syntax("%pointer, %value attrs : T, U")
        .verify(|verifier, op| verify_access(verifier, op, verifier.body.operand(op, 1))), "Writes a value to memory.";
    PTRADD "ptradd" op(&[one("pointer", T), one("offset", Is(INT))], &[one("result", T)]).classes(POINTER, Class::ANY)
        .with(Traits::PURE).syntax("%pointer, %offset attrs : T"), "Moves a pointer by a number of values.";
}

pub(crate) fn verify_definition(verifier: &Verifier, op: Op) -> Result<(), String> {
    let (ctx, body) = (verifier.ctx, verifier.body);
    let ty = body.type_attr(ctx, op, key::FUNCTION_TYPE);
    match body.entry(op, 0) {
        _ if op != body.root() => Err("must be at the top level of the module".into()),
        Some(entry) if matches!(ctx.kind(ty), TypeKind::Function { .. }) => {
            verifier.same_types("entry arguments", &body.types(body.args(entry)), ctx.signature(ty).0)
        }
        _ => Err("needs a function type and a body".into()),
    }
}

fn verify_func(verifier: &Verifier, op: Op) -> Result<(), String> {
    verify_definition(verifier, op)?;
    let (ctx, body) = (verifier.ctx, verifier.body);
    let (results, mut blocks) = (ctx.signature(body.function_type(ctx)).1, body.top_blocks().iter());
    let are_bril = |types: &[Type]| types.iter().all(|&ty| is_type(ctx, ty));
    match body.all_ops().into_iter().all(|inner| body.opcode(inner).dialect() == ID) {
        false => Err("can hold only ops of its own dialect".into()),
        true if results.len() < 2
            && are_bril(results)
            && blocks.all(|&block| are_bril(&body.types(body.args(block)))) =>
        {
            Ok(())
        }
        true => Err("needs types of Bril, and at most one result".into()),
    }
}

fn verify_const(verifier: &Verifier, op: Op) -> Result<(), String> {
    let (ctx, body) = (verifier.ctx, verifier.body);
    let (value, ty) = (body.attr(op, key::VALUE).expect("it is required"), body.ty(body.result(op)));
    let is_char = |code: i128| char::from_u32(code as u32).is_some();
    match ctx.attr_type(value) == Some(ty) && (ty != CHAR || ctx.as_int(value).is_some_and(is_char)) {
        true => Ok(()),
        false => Err("needs a value of its type".into()),
    }
}

fn verify_call(verifier: &Verifier, op: Op) -> Result<(), String> {
    let callee = verifier.referent(op, key::CALLEE)?;
    if callee.opcode(callee.root()) != FUNC {
        return Err("must refer to a bril.func".into());
    }
    func::verify_arguments(verifier, op, verifier.body.operands(op), callee.function_type(verifier.ctx))
}

fn verify_ret(verifier: &Verifier, op: Op) -> Result<(), String> {
    let (ctx, body) = (verifier.ctx, verifier.body);
    match body.operands(op) {
        _ if body.opcode(body.root()) != FUNC => Err("must be inside a bril.func".into()),
        [] => Ok(()),
        values => verifier.same_types("operands", &body.types(values), ctx.signature(body.function_type(ctx)).1),
    }
}

fn verify_access(verifier: &Verifier, op: Op, value: Value) -> Result<(), String> {
    let element = pointee(verifier.ctx, verifier.body.ty(verifier.body.operand(op, 0)));
    verifier.same_types("values", &[verifier.body.ty(value)], element.as_slice())
}
