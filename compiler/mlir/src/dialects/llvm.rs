//! The `llvm` ops that other compilers write, and ours does not. Those for exceptions, inline assembly and matrices
//! read and print, but do not compile.

use super::{RESULTS, check};
pub use terrace_dialects::llvm::*;
use terrace_dialects::vector::ROW;
use terrace_dialects::{Inspect, arith, key, math};
use terrace_ir::Rule::{ElementOfT, In, Is, T, U};
use terrace_ir::parse::{Parsed, Parser};
use terrace_ir::print::Printer;
use terrace_ir::*;

/// The words of an `atomicrmw`'s `bin_op`.
pub const UPDATES: &[&str] = &[
    "xchg",
    "add",
    "sub",
    "_and",
    "nand",
    "_or",
    "_xor",
    "max",
    "min",
    "umax",
    "umin",
    "fadd",
    "fsub",
    "fmax",
    "fmin",
    "uinc_wrap",
    "udec_wrap",
];
const PTR: Rule = In(POINTER);
const VOLATILE: AttrDef = allowed(key::VOLATILE, AttrForm::Flag);
const OPERANDS: &[Slot] = &[many("operands", ANY)];
const CALL_LIKE: OpDef = op(OPERANDS, RESULTS).syntax("(%operands) attrs : functype");
const LIFETIME: OpDef = op(&[one("address", PTR)], &[])
    .attrs(&[allowed(key::SIZE, AttrForm::Int)])
    .syntax("{?$size,?} %address attrs : type(%address)");
const DEBUG: OpDef = op(&[one("value", T)], &[])
    .attrs(&[
        required(key::VAR_INFO, AttrForm::Any),
        allowed(key::LOCATION_EXPR, AttrForm::Default("#llvm.di_expression")),
    ])
    .custom(parse_debug, print_debug);
const INTEGERS: Class =
    Class { name: "a vector of integers", test: |ctx, ty| (ROW.test)(ctx, ty) && (Class::INT.test)(ctx, ty) };
const FLOATS: Class =
    Class { name: "a vector of floats", test: |ctx, ty| (ROW.test)(ctx, ty) && (Class::FLOAT.test)(ctx, ty) };
const REDUCE_INT: OpDef =
    op(&[one("vector", T)], &[one("result", ElementOfT)]).classes(INTEGERS, Class::ANY).with(Traits::PURE);
const REDUCE_FLOAT: OpDef =
    REDUCE_INT.classes(FLOATS, Class::ANY).attrs(&[FASTMATH]).syntax("(%vector) attrs : functype");
const ACCUMULATE: OpDef =
    OpDef { operands: &[one("start", ElementOfT), one("vector", T)], syntax: Syntax::Generic, ..REDUCE_FLOAT };
const FUNNEL: OpDef = OpDef { operands: &[one("high", T), one("low", T), one("count", T)], ..INT_CALL_1 }
    .syntax("(%high, %low, %count) attrs : functype");
const SATURATING: OpDef = arith::INT.syntax("(%lhs, %rhs) attrs : functype");
const CHECKED: OpDef =
    op(&[one("lhs", T), one("rhs", T)], &[one("result", Rule::OfT(|ctx, ty| ctx.struct_type(&[ty, Type::I1])))])
        .classes(SCALAR_INT, Class::ANY)
        .with(Traits::PURE);
const LISTED: OpDef = op(&[], &[]).custom(parse_listed, |printer, op| _ = printer.dict(op, &[]));

dialect! { 26 "llvm";
    CTORS "mlir.global_ctors" LISTED, "The functions that run before main.";
    DTORS "mlir.global_dtors" LISTED, "The functions that run when the program exits.";
    COMDAT "comdat" op(&[], &[]).regions(1).with(Traits::NO_TERMINATOR).attrs(&[required(key::SYM_NAME, AttrForm::Name)]).syntax("$sym_name region attrs"),
        "Rules for merging definitions at link time.";
    COMDAT_SELECTOR "comdat_selector" op(&[], &[]).syntax("$sym_name $comdat attrs").attrs(&[required(key::SYM_NAME, AttrForm::Name),
        required(key::COMDAT, AttrForm::Enum { words: &["any", "exactmatch", "largest", "nodeduplicate", "samesize"], wrapper: "" })]), "One such rule.";
    FREEZE "freeze" arith::UNARY, "Its operand, or any one value if that is undefined.";
    ADDRSPACECAST "addrspacecast" arith::cast(Class::ANY, Class::ANY), "A pointer in another address space. All spaces are one.";

    FENCE "fence" op(&[], &[]).attrs(&[required(key::ORDERING, ORDERING), SYNCSCOPE]).syntax("{?syncscope($syncscope)?} $ordering attrs"), "Orders accesses among threads.";
    ATOMICRMW "atomicrmw" op(&[one("address", PTR), one("value", T)], &[one("old", T)])
        .attrs(&[required(key::BIN_OP, AttrForm::Enum { words: UPDATES, wrapper: "" }), required(key::ORDERING, ORDERING), SYNCSCOPE, VOLATILE, ALIGNMENT])
        .syntax("{?$volatile_?} $bin_op %address, %value {?syncscope($syncscope)?} $ordering attrs : type(%address), T"), "Combines memory with a value, and gives what it held.";
    CMPXCHG "cmpxchg" OpDef { operands: &[one("address", PTR), one("expected", T), one("new", T)], traits: Traits::empty(), ..CHECKED }.classes(Class::ANY, Class::ANY)
        .attrs(&[required(key::SUCCESS_ORDERING, ORDERING), required(key::FAILURE_ORDERING, ORDERING), SYNCSCOPE, VOLATILE, allowed(key::WEAK_FLAG, AttrForm::Flag), ALIGNMENT])
        .syntax("{?$weak?} {?$volatile_?} %address, %expected, %new {?syncscope($syncscope)?} $success_ordering $failure_ordering attrs : type(%address), T"),
        "Writes memory if it holds the expected value. Gives what it held, and whether that was so.";

    INVOKE "invoke" op(OPERANDS, RESULTS).edges(2).with(Traits::TERMINATOR).custom(parse_invoke, print_invoke)
        .attrs(&[allowed(key::CALLEE, AttrForm::SymbolRef), allowed(key::VAR_CALLEE_TYPE, AttrForm::Type), CCONV])
        .verify(|verifier, op| check(verifier.body.flag(op, key::CALLEE) || !verifier.body.own_operands(op).is_empty(), "needs a callee or a pointer")), "A call that may throw.";
    LANDINGPAD "landingpad" op(OPERANDS, &[one("exception", T)]).attrs(&[allowed(key::CLEANUP, AttrForm::Flag)]).custom(parse_landingpad, print_landingpad), "Where a throw arrives.";
    RESUME "resume" op(&[one("exception", T)], &[]).with(Traits::TERMINATOR).syntax("%exception attrs : T"), "Throws an exception on.";
    TYPEID "intr.eh.typeid.for" op(&[one("type", PTR)], RESULTS).syntax("%type attrs : functype"), "The number of an exception's type.";
    INLINE_ASM "inline_asm" CALL_LIKE.syntax("{?$has_side_effects?} {?$is_align_stack?} attrs $asm_string, $constraints %operands : functype").attrs(&[required(key::ASM_STRING, AttrForm::Str),
        required(key::CONSTRAINTS, AttrForm::Str), allowed(key::HAS_SIDE_EFFECTS, AttrForm::Flag), allowed(key::IS_ALIGN_STACK, AttrForm::Flag)]), "Assembly text.";
    CALL_INTRINSIC "call_intrinsic" CALL_LIKE.attrs(&[required(key::INTRIN, AttrForm::Str), FASTMATH]).syntax("$intrin(%operands) : functype attrs"), "Calls an LLVM intrinsic by name.";

    DBG_DECLARE "intr.dbg.declare" DEBUG, "Tells a debugger where a variable is.";
    DBG_VALUE "intr.dbg.value" DEBUG, "Tells a debugger what a variable holds.";
    DBG_LABEL "intr.dbg.label" op(&[], &[]).attrs(&[required(key::LABEL, AttrForm::Any)]).syntax("$label attrs"), "Tells a debugger of a label.";
    LIFETIME_START "intr.lifetime.start" LIFETIME, "Marks memory as in use from here.";
    LIFETIME_END "intr.lifetime.end" LIFETIME, "Marks memory as no longer in use.";
    INVARIANT_START "intr.invariant.start" OpDef { results: &[one("token", Is(Type::PTR))], ..LIFETIME }, "Promises that memory does not change from here.";
    INVARIANT_END "intr.invariant.end" OpDef { operands: &[one("token", Is(Type::PTR)), one("address", PTR)], ..LIFETIME }
        .syntax("%token, {?$size,?} %address attrs : type(%address)"), "Ends that promise.";
    SCOPE_DECL "intr.experimental.noalias.scope.decl" op(&[], &[]).attrs(&[required(key::SCOPE, AttrForm::Any)]).syntax("$scope attrs"), "Starts a scope of no-alias promises.";
    ASSUME "intr.assume" OpDef { syntax: Syntax::Newer("%condition : type(%condition) attrs"), ..op(&[one("condition", Is(Type::I1))], &[]) }, "Promises that a condition holds.";
    EXPECT "intr.expect" arith::INT, "Its first operand, which is probably the second.";
    STACKSAVE "intr.stacksave" op(&[], &[one("mark", PTR)]).syntax("attrs : type(results)"), "Marks the stack. Dynamic locals last until the function returns.";
    STACKRESTORE "intr.stackrestore" op(&[one("mark", PTR)], &[]).syntax("%mark attrs : type(%mark)"), "Returns to such a mark.";
    VACOPY "intr.vacopy" op(&[one("target", PTR), one("source", PTR)], &[]).syntax("%source to %target attrs : type(%target), type(%source)"), "Copies a va_list.";
    MEMCPY_INLINE "intr.memcpy.inline" op(&[one("target", PTR), one("source", PTR)], &[]).attrs(&[required(key::LEN, AttrForm::Int), required(key::IS_VOLATILE, AttrForm::Int)]),
        "Copies a fixed number of bytes.";

    FMULADD "intr.fmuladd" math::FUSED.attrs(&[FASTMATH]).syntax("(%a, %b, %c) attrs : functype"), "a * b + c.";
    POWI "intr.powi" OpDef { operands: &[one("base", T), one("power", U)], ..FLOAT_CALL_1 }.classes(Class::FLOAT, SCALAR_INT).syntax("(%base, %power) attrs : functype"),
        "A float to the power of an integer.";
    RINT "intr.rint" FLOAT_CALL_1, "Rounds to the nearest integer, halves to even.";
    NEARBYINT "intr.nearbyint" FLOAT_CALL_1, "Rounds likewise.";
    BITREVERSE "intr.bitreverse" INT_CALL_1, "Reverses the bits of an integer.";
    FSHL "intr.fshl" FUNNEL, "Shifts two joined integers left, and gives the high one.";
    FSHR "intr.fshr" FUNNEL, "Shifts two joined integers right, and gives the low one.";
    SADD_SAT "intr.sadd.sat" SATURATING, "A signed sum, held to its type's range.";
    UADD_SAT "intr.uadd.sat" SATURATING, "An unsigned sum, held to its type's range.";
    SSUB_SAT "intr.ssub.sat" SATURATING, "A signed difference, held to its type's range.";
    USUB_SAT "intr.usub.sat" SATURATING, "An unsigned difference, held to its type's range.";
    SADD_CHECKED "intr.sadd.with.overflow" CHECKED, "A signed sum, and whether it overflowed.";
    UADD_CHECKED "intr.uadd.with.overflow" CHECKED, "An unsigned sum, and whether it overflowed.";
    SSUB_CHECKED "intr.ssub.with.overflow" CHECKED, "A signed difference, and whether it overflowed.";
    USUB_CHECKED "intr.usub.with.overflow" CHECKED, "An unsigned difference, and whether it overflowed.";
    SMUL_CHECKED "intr.smul.with.overflow" CHECKED, "A signed product, and whether it overflowed.";
    UMUL_CHECKED "intr.umul.with.overflow" CHECKED, "An unsigned product, and whether it overflowed.";

    REDUCE_ADD "intr.vector.reduce.add" REDUCE_INT, "The sum of the lanes.";
    REDUCE_MUL "intr.vector.reduce.mul" REDUCE_INT, "The product of the lanes.";
    REDUCE_AND "intr.vector.reduce.and" REDUCE_INT, "The bitwise and of the lanes.";
    REDUCE_OR "intr.vector.reduce.or" REDUCE_INT, "The bitwise or of the lanes.";
    REDUCE_XOR "intr.vector.reduce.xor" REDUCE_INT, "The bitwise exclusive or of the lanes.";
    REDUCE_SMAX "intr.vector.reduce.smax" REDUCE_INT, "The greatest lane, as signed.";
    REDUCE_SMIN "intr.vector.reduce.smin" REDUCE_INT, "The least lane, as signed.";
    REDUCE_UMAX "intr.vector.reduce.umax" REDUCE_INT, "The greatest lane, as unsigned.";
    REDUCE_UMIN "intr.vector.reduce.umin" REDUCE_INT, "The least lane, as unsigned.";
    REDUCE_FADD "intr.vector.reduce.fadd" ACCUMULATE, "A float plus each lane in turn.";
    REDUCE_FMUL "intr.vector.reduce.fmul" ACCUMULATE, "A float times each lane in turn.";
    REDUCE_FMAX "intr.vector.reduce.fmax" REDUCE_FLOAT, "The greatest lane, passing over NaNs.";
    REDUCE_FMIN "intr.vector.reduce.fmin" REDUCE_FLOAT, "The least lane, passing over NaNs.";
    REDUCE_FMAXIMUM "intr.vector.reduce.fmaximum" REDUCE_FLOAT, "The greatest lane; NaN if any is.";
    REDUCE_FMINIMUM "intr.vector.reduce.fminimum" REDUCE_FLOAT, "The least lane; NaN if any is.";
    MASKED_LOAD "intr.masked.load" op(&[one("address", PTR), one("mask", Rule::BoolLikeT), optional("others", T)], &[one("result", T)]).classes(ROW, Class::ANY)
        .syntax("%address, %mask{?, %others?} attrs : functype"), "Reads the lanes that a mask picks.";
    MASKED_STORE "intr.masked.store" op(&[one("value", T), one("address", PTR), one("mask", Rule::BoolLikeT)], &[]).classes(ROW, Class::ANY)
        .syntax("%value, %address, %mask attrs : T, type(%mask) into type(%address)"), "Writes the lanes that a mask picks.";
    MASKED_GATHER "intr.masked.gather" CALL_LIKE.syntax("%operands attrs : functype"), "Reads a lane from each address of a vector.";
    MATRIX_LOAD "intr.matrix.column.major.load" op(&[one("address", PTR), one("stride", U)], &[one("matrix", T)])
        .syntax("%address, <stride=%stride> attrs : T from type(%address) stride U"), "Reads a matrix.";
    MATRIX_STORE "intr.matrix.column.major.store" op(&[one("matrix", T), one("address", PTR), one("stride", U)], &[])
        .syntax("%matrix, %address, <stride=%stride> attrs : T to type(%address) stride U"), "Writes a matrix.";
    VECTOR_INSERT "intr.vector.insert" op(&[one("part", T), one("whole", U)], &[one("result", U)]).attrs(&[required(key::POS, AttrForm::Int)])
        .syntax("%part, %whole[$pos] attrs : T into U"), "A vector with a run of lanes replaced.";
    VECTOR_EXTRACT "intr.vector.extract" op(&[one("whole", U)], &[one("part", T)]).attrs(&[required(key::POS, AttrForm::Int)]).syntax("%whole[$pos] attrs : T from U"), "A run of lanes.";
    CONSTRAINED_FPTRUNC "intr.experimental.constrained.fptrunc" op(&[one("in", T)], &[one("out", U)]).syntax("%in $roundingmode $fpExceptionBehavior attrs : T to U").attrs(&[
        required(key::ROUNDING_MODE, AttrForm::Enum { words: &["towardzero", "tonearest", "upward", "downward", "tonearestaway"], wrapper: "" }),
        required(key::EXCEPTION_BEHAVIOR, AttrForm::Enum { words: &["ignore", "maytrap", "strict"], wrapper: "" })]), "Rounds a float to a narrower type in a given direction.";
}

/// A dictionary; later releases write its entries without the braces.
fn parse_listed(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    while matches!(parser.token.text, "ctors" | "dtors" | "priorities" | "data") {
        let name = parser.ctx.symbol(parser.word()?);
        parser.expect("=")?;
        state.attrs.push((name, parser.attr()?));
        parser.eat(",");
    }
    parser.dict().map(|attrs| state.attrs.extend(attrs))
}

fn parse_debug(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    state.attrs.push((key::VAR_INFO, parser.attr()?));
    if !parser.at("=") {
        state.attrs.push((key::LOCATION_EXPR, parser.attr()?));
    }
    parser.formatted(&DEBUG, "= %value : T attrs", state)
}

fn print_debug(printer: &mut Printer, op: Op) {
    printer.formatted(op, "$varInfo {?$locationExpr?} = %value : T attrs");
}

fn parse_invoke(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    let operands = parse_callee(parser, state)?;
    for word in ["to", "unwind"] {
        parser.expect(word)?;
        state.edges.push(parser.edge()?);
    }
    parse_call_types(parser, state, &operands)
}

fn print_invoke(printer: &mut Printer, op: Op) {
    let edges = printer.body.edges(op);
    print_callee(printer, op);
    print_call_types(printer.text(" to ").edge(op, edges[0]).text(" unwind ").edge(op, edges[1]), op);
}

fn parse_landingpad(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    state.attrs.extend(parser.eat("cleanup").then_some((key::CLEANUP, Attr::UNIT)));
    while parser.at("(") {
        state.operands.extend(parser.within("()", |parser| parser.word().and_then(|_| parser.typed_operands()))?);
    }
    state.attrs.extend(parser.dict()?);
    parser.colon_type().map(|ty| state.results.push(ty))
}

fn print_landingpad(printer: &mut Printer, op: Op) {
    let (ctx, body) = (printer.ctx, printer.body);
    printer.text(if body.flag(op, key::CLEANUP) { " cleanup" } else { "" });
    for &clause in body.operands(op) {
        printer
            .text(if ctx.is_aggregate(body.ty(clause)) { " (filter " } else { " (catch " })
            .typed_values(&[clause])
            .text(")");
    }
    printer.dict(op, &[key::CLEANUP]).text(" : ").type_of(body.result(op));
}
