//! SIMD values, and printing. `terrace-mlir` has the rest of the dialect, and reduces these ops to vectors of one
//! dimension and single lanes before the pipeline sees them.

use crate::{Inspect, key, memref};
use terrace_ir::Rule::{ElementOfT, In, Is, T, U};
use terrace_ir::parse::{Parsed, Parser, TokenKind};
use terrace_ir::print::Printer;
use terrace_ir::*;

/// The words of a reduction's `kind`, in the order of their values.
pub const REDUCTIONS: &[&str] = &[
    "add", "mul", "minui", "minsi", "minnumf", "maxui", "maxsi", "maxnumf", "and", "or", "xor", "minimumf", "maximumf",
];
/// The words of `punctuation`, likewise. A print without one ends its line.
pub const PUNCTUATION: &[&str] = &["no_punctuation", "newline", "comma", "open", "close"];

pub const ROW: Class =
    Class { name: "a vector of one dimension", test: |ctx, ty| ctx.lanes(ty).is_some() && ctx.shape(ty).len() == 1 };
const PUNCTUATED: AttrDef =
    allowed(key::PUNCTUATION, AttrForm::Enum { words: PUNCTUATION, wrapper: "vector.punctuation" });
pub const KIND: AttrForm = AttrForm::Enum { words: REDUCTIONS, wrapper: "vector.kind" };
const INDEX: Rule = Is(Type::INDEX);
const POSITION: &[AttrDef] = &[required(key::STATIC_POSITION, AttrForm::Ints)];

const fn on_rows(operands: &'static [Slot], results: &'static [Slot]) -> OpDef {
    op(operands, results).classes(ROW, Class::INT).with(Traits::PURE)
}

pub(crate) const ELEMENT_READ: OpDef = on_rows(&[one("vector", T), one("position", U)], &[one("element", ElementOfT)])
    .syntax("%vector[%position : U] attrs : T");
const fn on_vectors(operands: &'static [Slot], results: &'static [Slot]) -> OpDef {
    on_rows(operands, results).classes(Class::VECTOR, Class::INT)
}

dialect! { 8 "vector";
    PRINT "print" op(&[optional("value", ANY)], &[]).attrs(&[PUNCTUATED, allowed(key::STRING_LITERAL, AttrForm::Str)]).custom(parse_print, print_print),
        "Prints a number, a vector or a string.";
    BROADCAST "broadcast" on_vectors(&[one("source", ANY)], &[one("vector", T)]).syntax("%source attrs : type(%source) to T").verify(verify_broadcast),
        "Repeats a number, or a vector along new dimensions and those of extent 1.";
    SPLAT "splat" on_vectors(&[one("element", ElementOfT)], &[one("vector", T)]).syntax("%element attrs : T"), "A vector with the same number in every lane.";
    EXTRACT "extract" on_vectors(&[one("vector", T), many("positions", INDEX)], &[one("part", ANY)]).attrs(POSITION)
        .syntax("%vector[mixed(%positions,$static_position)] attrs : type(results) from T").verify(verify_position), "The number or smaller vector at a position.";
    INSERT "insert" on_vectors(&[one("part", ANY), one("vector", T), many("positions", INDEX)], &[one("result", T)]).attrs(POSITION)
        .syntax("%part, %vector[mixed(%positions,$static_position)] attrs : type(%part) into T").verify(verify_position), "A vector with the part at a position replaced.";
    EXTRACTELEMENT "extractelement" on_vectors(&[one("vector", T), optional("position", U)], &[one("element", ElementOfT)])
        .syntax("%vector[{?%position : U?}] attrs : T").verify(|verifier, op| verify_lane(verifier, op, 0)), "The number in a lane chosen at run time.";
    INSERTELEMENT "insertelement" on_vectors(&[one("element", ElementOfT), one("vector", T), optional("position", U)], &[one("result", T)])
        .syntax("%element, %vector[{?%position : U?}] attrs : T").verify(|verifier, op| verify_lane(verifier, op, 1)), "A vector with a lane chosen at run time replaced.";
    REDUCTION "reduction" on_vectors(&[one("vector", T), optional("start", ElementOfT)], &[one("result", ElementOfT)])
        .attrs(&[required(key::KIND, KIND), crate::arith::FASTMATH])
        .syntax("{!#vector.kind!}<$kind>, %vector{?, %start?} {?fastmath<$fastmath>?} attrs : T into type(results)").verify(verify_reduction), "Combines the lanes, first to last.";
    FMA "fma" crate::math::FUSED, "a * b + c in each lane, rounded once.";
    LOAD "load" op(&[one("memref", U), many("indices", INDEX)], &[one("vector", In(Class::VECTOR))]).classes(Class::ANY, Class::MEMREF)
        .with(Traits::READS).syntax("%memref[%indices] attrs : U, type(results)")
        .verify(|verifier, op| verify_access(verifier, op, 0, verifier.body.result(op))), "Reads consecutive elements of a memref.";
    STORE "store" op(&[one("vector", T), one("memref", U), many("indices", INDEX)], &[]).classes(Class::VECTOR, Class::MEMREF)
        .syntax("%vector, %memref[%indices] attrs : U, T").verify(|verifier, op| verify_access(verifier, op, 1, verifier.body.operand(op, 0))),
        "Writes consecutive elements of a memref.";
}

fn parse_print(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    if parser.at_kind(TokenKind::Value) {
        state.operands = parser.typed_operands()?;
    }
    if parser.eat("str") {
        state.attrs.push((key::STRING_LITERAL, parser.ctx.bytes_attr(&parser.string()?)));
    }
    if parser.eat("punctuation") {
        state.attrs.push((key::PUNCTUATION, parser.within("<>", |parser| parser.attr_in_form(&PUNCTUATED))?));
    }
    state.attrs.extend(parser.dict()?);
    Ok(())
}

fn print_print(printer: &mut Printer, op: Op) {
    let body = printer.body;
    if !body.operands(op).is_empty() {
        printer.text(" ").typed_values(body.operands(op));
    }
    if let Some(text) = body.attr(op, key::STRING_LITERAL) {
        printer.text(" str ").attr(text);
    }
    if let Some(punctuation) = body.attr(op, key::PUNCTUATION) {
        printer.text(" punctuation <").attr_in_form(&PUNCTUATED, punctuation).text(">");
    }
    printer.dict(op, &[key::STRING_LITERAL, key::PUNCTUATION]);
}

fn verify_position(verifier: &Verifier, op: Op) -> Result<(), String> {
    let (ctx, body) = (verifier.ctx, verifier.body);
    let (slot, part) = if body.opcode(op) == INSERT { (1, body.operand(op, 0)) } else { (0, body.result(op)) };
    let (whole, part, position) =
        (body.ty(body.operand(op, slot)), body.ty(part), body.ints_attr(ctx, op, key::STATIC_POSITION));
    let (outer, inner) = ctx.shape(whole).split_at(position.len().min(ctx.shape(whole).len()));
    memref::verify_mixed(verifier, op, key::STATIC_POSITION, slot + 1, outer.len())?;
    if let Some((_, extent)) =
        position.iter().zip(outer).find(|&(&at, &extent)| at != DYNAMIC && !(0..extent).contains(&at))
    {
        return Err(format!("needs one position below {extent}"));
    }
    let fits = part == ctx.element(whole) && inner.is_empty()
        || ctx.lanes(part).is_some() && ctx.shape(part) == inner && ctx.element(part) == ctx.element(whole);
    if fits { Ok(()) } else { Err("has a part of another type than the vector has at that position".into()) }
}

fn verify_lane(verifier: &Verifier, op: Op, vector: usize) -> Result<(), String> {
    let body = verifier.body;
    let fits = verifier.ctx.shape(body.ty(body.operand(op, vector))).len() == body.operands(op).len() - vector - 1;
    if fits { Ok(()) } else { Err("needs a vector of one dimension and a position, or one of none".into()) }
}

fn verify_broadcast(verifier: &Verifier, op: Op) -> Result<(), String> {
    let (ctx, [from, to]) =
        (verifier.ctx, [verifier.body.operand(op, 0), verifier.body.result(op)].map(|value| verifier.body.ty(value)));
    let (small, large) = (ctx.shape(from), ctx.shape(to));
    verifier.same_types(
        "elements",
        &[if ctx.lanes(from).is_some() { ctx.element(from) } else { from }],
        &[ctx.element(to)],
    )?;
    let fits =
        small.len() <= large.len() && small.iter().rev().zip(large.iter().rev()).all(|(&a, &b)| a == b || a == 1);
    if fits { Ok(()) } else { Err("can only add dimensions in front, and stretch those of extent 1".into()) }
}

/// The `arith` op that the `kind` of `op` stands for, if it suits the op's first result.
pub fn reduction_opcode(ctx: &Context, body: &Body, op: Op) -> Option<Opcode> {
    use crate::arith::*;
    let kind = REDUCTIONS[usize::from(body.small_attr(op, key::KIND))];
    let choices: &[(&str, Opcode)] = match ctx.float_bits(ctx.element(body.ty(body.result(op)))) {
        Some(_) => &[
            ("add", ADDF),
            ("mul", MULF),
            ("minnumf", MINNUMF),
            ("maxnumf", MAXNUMF),
            ("minimumf", MINIMUMF),
            ("maximumf", MAXIMUMF),
        ],
        None => &[
            ("add", ADDI),
            ("mul", MULI),
            ("minui", MINUI),
            ("minsi", MINSI),
            ("maxui", MAXUI),
            ("maxsi", MAXSI),
            ("and", ANDI),
            ("or", ORI),
            ("xor", XORI),
        ],
    };
    choices.iter().find(|choice| choice.0 == kind).map(|choice| choice.1)
}

pub fn verify_reduction(verifier: &Verifier, op: Op) -> Result<(), String> {
    reduction_opcode(verifier.ctx, verifier.body, op)
        .map(drop)
        .ok_or("has a kind that does not suit its element type".into())
}

/// Checks the memref at `position`, which the indices follow, against the vector that is read or written.
pub fn verify_access(verifier: &Verifier, op: Op, position: usize, vector: Value) -> Result<(), String> {
    let (ctx, [buffer, vector]) =
        (verifier.ctx, [verifier.body.operand(op, position), vector].map(|value| verifier.body.ty(value)));
    if ctx.element(buffer) != vector {
        verifier.same_types("elements", &[ctx.element(vector)], &[ctx.element(buffer)])?;
        if ctx.shape(vector).len() > ctx.shape(buffer).len().max(1) {
            return Err("has a vector with more dimensions than its memref".into());
        }
    }
    memref::verify_indices(verifier, op, position)
}
