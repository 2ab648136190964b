//! One-dimensional SIMD values, and printing.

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

const ROW: Class =
    Class { name: "a vector of one dimension", test: |ctx, ty| ctx.lanes(ty).is_some() && ctx.shape(ty).len() == 1 };
const PUNCTUATED: AttrDef =
    allowed(key::PUNCTUATION, AttrForm::Enum { words: PUNCTUATION, wrapper: "vector.punctuation" });
const POSITION: &[AttrDef] = &[required(key::STATIC_POSITION, AttrForm::Ints)];

const fn on_rows(operands: &'static [Slot], results: &'static [Slot]) -> OpDef {
    op(operands, results).classes(ROW, Class::INT).with(Traits::PURE)
}

pub(crate) const ELEMENT_READ: OpDef = on_rows(&[one("vector", T), one("position", U)], &[one("element", ElementOfT)])
    .syntax("%vector[%position : U] attrs : T");
const SPREAD: OpDef = on_rows(&[one("element", ElementOfT)], &[one("vector", T)]);

dialect! { 8 "vector";
    PRINT "print" op(&[optional("value", ANY)], &[]).attrs(&[PUNCTUATED, allowed(key::STRING_LITERAL, AttrForm::Str)]).custom(parse_print, print_print),
        "Prints a number, a vector or a string.";
    BROADCAST "broadcast" SPREAD.syntax("%element attrs : type(%element) to T"), "A vector with the same number in every lane.";
    SPLAT "splat" SPREAD.syntax("%element attrs : T"), "A vector with the same number in every lane.";
    EXTRACT "extract" on_rows(&[one("vector", T)], &[one("element", ElementOfT)]).attrs(POSITION)
        .syntax("%vector[$static_position] attrs : type(results) from T").verify(verify_position), "The number in a fixed lane.";
    INSERT "insert" on_rows(&[one("element", ElementOfT), one("vector", T)], &[one("result", T)]).attrs(POSITION)
        .syntax("%element, %vector[$static_position] attrs : type(%element) into T").verify(verify_position), "A vector with a fixed lane replaced.";
    EXTRACTELEMENT "extractelement" ELEMENT_READ, "The number in a lane chosen at run time.";
    INSERTELEMENT "insertelement" on_rows(&[one("element", ElementOfT), one("vector", T), one("position", U)], &[one("result", T)])
        .syntax("%element, %vector[%position : U] attrs : T"), "A vector with a lane chosen at run time replaced.";
    REDUCTION "reduction" on_rows(&[one("vector", T), optional("start", ElementOfT)], &[one("result", ElementOfT)])
        .attrs(&[required(key::KIND, AttrForm::Enum { words: REDUCTIONS, wrapper: "vector.kind" })])
        .syntax("<$kind>, %vector{?, %start?} attrs : T into type(results)").verify(verify_reduction), "Combines the lanes, first to last.";
    FMA "fma" crate::math::FUSED, "a * b + c in each lane, rounded once.";
    LOAD "load" op(&[one("memref", U), many("indices", Is(Type::INDEX))], &[one("vector", In(ROW))]).classes(Class::ANY, Class::MEMREF)
        .with(Traits::READS).syntax("%memref[%indices] attrs : U, type(results)")
        .verify(|verifier, op| verify_access(verifier, op, 0, verifier.body.result(op))), "Reads consecutive elements of a memref.";
    STORE "store" op(&[one("vector", T), one("memref", U), many("indices", Is(Type::INDEX))], &[]).classes(ROW, Class::MEMREF)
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
    let lanes = ctx.shape(body.ty(body.operands(op)[body.operands(op).len() - 1]))[0];
    if matches!(body.ints_attr(ctx, op, key::STATIC_POSITION), [lane] if (0..lanes).contains(lane)) {
        Ok(())
    } else {
        Err(format!("needs one position below {lanes}"))
    }
}

/// The `arith` op that a reduction applies, if its kind suits its type.
pub fn reduction_opcode(ctx: &Context, body: &Body, op: Op) -> Option<Opcode> {
    use crate::arith::*;
    let kind = REDUCTIONS[usize::from(body.small_attr(op, key::KIND))];
    let choices: &[(&str, Opcode)] = match ctx.float_bits(body.ty(body.result(op))) {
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

fn verify_reduction(verifier: &Verifier, op: Op) -> Result<(), String> {
    reduction_opcode(verifier.ctx, verifier.body, op)
        .map(drop)
        .ok_or("has a kind that does not suit its element type".into())
}

fn verify_access(verifier: &Verifier, op: Op, position: usize, vector: Value) -> Result<(), String> {
    let [held, accessed] =
        [verifier.body.operand(op, position), vector].map(|value| verifier.ctx.element(verifier.body.ty(value)));
    verifier.same_types("elements", &[accessed], &[held])?;
    memref::verify_indices(verifier, op, position)
}
