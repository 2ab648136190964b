//! WebAssembly with structured control flow and SSA values.
//!
//! Every region is one block, and ends in a terminator. Branches name a label, and pass it arguments:
//!
//! ```text
//! %r = wasmssa.block {
//!   wasmssa.br_table %i [0, 1]
//! } label 0() {
//!   wasmssa.br 2(%a : i32)
//! } label 1() {
//!   wasmssa.br 2(%b : i32)
//! } label 2 -> i32
//! ```
//!
//! A label of a `block` is in scope in the regions before it, and that of a `loop` in its body.

use crate::wasm::{self, VALUE, wasm_dialect};
use crate::{Inspect, func, key};
use terrace_ir::Rule::{In, Is, T, U};
use terrace_ir::parse::{Parsed, Parser, error};
use terrace_ir::print::Printer;
use terrace_ir::*;

const I32: Rule = Is(Type::I32);
const VALUES: &[Slot] = &[many("values", In(VALUE))];
const LABEL: &[AttrDef] = &[required(key::LABEL, AttrForm::Int)];

const fn pure(operands: &'static [Slot], results: &'static [Slot], syntax: &'static str) -> OpDef {
    op(operands, results).classes(VALUE, VALUE).with(Traits::PURE).syntax(syntax)
}

const FUNCTION: OpDef = op(&[], &[])
    .regions(1)
    .with(Traits::ISOLATED)
    .attrs(&[wasm::NAME, wasm::FUNCTION_TYPE])
    .custom(wasm::parse_func, |printer, op| func::print_signature(printer, op, &[]))
    .verify(verify_func);
const CONSTANT: OpDef = op(&[], &[one("result", In(VALUE))])
    .with(Traits::PURE.union(Traits::CONSTANT))
    .attrs(&[wasm::NUMBER])
    .custom(crate::arith::parse_constant, crate::arith::print_constant)
    .verify(crate::arith::verify_constant);
const ADDRESS_OF: OpDef = pure(&[], &[one("address", I32)], "$global_name {?offset $offset?} attrs")
    .with(Traits::CONSTANT)
    .attrs(&[wasm::GLOBAL_NAME, wasm::OFFSET])
    .verify(|verifier, op| verifier.referent(op, key::GLOBAL_NAME).map(drop));
const DIRECT_CALL: OpDef =
    op(VALUES, VALUES).attrs(&[wasm::CALLEE]).syntax("$callee(%values) attrs : functype").verify(verify_call);
const INDIRECT_CALL: OpDef =
    op(&[many("values", In(VALUE)), one("callee", I32)], VALUES).syntax("%callee(%values) attrs : functype");
const RETURNING: OpDef =
    op(VALUES, &[]).with(Traits::TERMINATOR).syntax("attrs {?%values : type(%values)?}").verify(verify_return);
const TRAPPING: OpDef = op(&[], &[]).with(Traits::TERMINATOR).syntax("attrs");
const READ_STACK_POINTER: OpDef = op(&[], &[one("address", I32)]).with(Traits::READS).syntax("attrs");
const WRITE_STACK_POINTER: OpDef = op(&[one("address", I32)], &[]).syntax("%address attrs");
const CHOICE: OpDef = pure(
    &[one("then", T), one("else", T), one("condition", U)],
    &[one("result", T)],
    "%then, %else, %condition attrs : T, U",
);
const READ: OpDef = op(&[one("address", I32)], &[one("value", In(VALUE))])
    .with(Traits::READS.union(Traits::MAY_TRAP))
    .attrs(&[wasm::OFFSET])
    .syntax("%address {?offset $offset?} attrs : type(results)");
const WRITE: OpDef = op(&[one("address", I32), one("value", In(VALUE))], &[])
    .attrs(&[wasm::OFFSET])
    .syntax("%address, %value {?offset $offset?} attrs : type(%value)");
const UNARY: OpDef = pure(&[one("operand", T)], &[one("result", T)], "%operand attrs : T");
const BINARY: OpDef = pure(&[one("lhs", T), one("rhs", T)], &[one("result", T)], "%lhs, %rhs attrs : T");
const DIVISION: OpDef = BINARY.with(Traits::MAY_TRAP);
const SHIFT: OpDef = pure(&[one("value", T), one("amount", U)], &[one("result", T)], "%value, %amount attrs : T, U");
const TEST: OpDef = pure(&[one("operand", T)], &[one("result", I32)], "%operand attrs : T");
const COMPARISON: OpDef = pure(&[one("lhs", T), one("rhs", T)], &[one("result", U)], "%lhs, %rhs attrs : T -> U");
const CONVERSION: OpDef = pure(&[one("in", T)], &[one("out", U)], "%in attrs : T to U");
const LANE_READ: OpDef =
    pure(&[one("vector", T)], &[one("element", U)], "%vector[$lane] attrs : T -> U").attrs(&[wasm::LANE]);
const LANE_WRITE: OpDef =
    pure(&[one("vector", T), one("element", U)], &[one("result", T)], "%vector[$lane], %element attrs : T, U")
        .attrs(&[wasm::LANE]);
const SHUFFLING: OpDef = BINARY.attrs(&[wasm::LANES]).syntax("%lhs, %rhs [$lanes] attrs : T");
const CHECKED_CONVERSION: OpDef = CONVERSION.with(Traits::MAY_TRAP);
const JOINING: OpDef = COMPARISON;
const READ_LOCAL: OpDef = op(&[], &[one("value", In(VALUE))])
    .with(Traits::READS)
    .attrs(&[wasm::LOCAL])
    .syntax("$local attrs : type(results)");
const WRITE_LOCAL: OpDef =
    op(&[one("value", In(VALUE))], &[]).attrs(&[wasm::LOCAL]).syntax("$local, %value attrs : type(%value)");
const READ_NAMED: OpDef = READ_LOCAL.attrs(&[wasm::GLOBAL_NAME]).syntax("$global_name attrs : type(results)");
const WRITE_NAMED: OpDef = WRITE_LOCAL.attrs(&[wasm::GLOBAL_NAME]).syntax("$global_name, %value attrs : type(%value)");
const SERVICE: OpDef = op(VALUES, VALUES).attrs(&[wasm::REFERENTS]).syntax("(%values) attrs : functype");

wasm_dialect! { 11 "wasmssa";
    BLOCK "block" op(&[], VALUES).any_regions().attrs(LABEL).custom(parse_block, print_block).verify(verify_block),
        "Runs its first region. Each further region is the code at a label, and the last label is the end, with the results.";
    LOOP "loop" op(VALUES, &[]).regions(1).with(Traits::TERMINATOR).attrs(LABEL).custom(parse_loop, print_loop).verify(verify_loop),
        "Runs its region, and again whenever a branch goes to its label.";
    IF "if" op(&[one("condition", I32)], &[]).regions(1).syntax("%condition region attrs").verify(|verifier, op| verify_regions(verifier, op, &[])),
        "Runs its region, which never comes back, if the condition is not zero.";
    BR "br" op(VALUES, &[]).with(Traits::TERMINATOR).attrs(LABEL).syntax("$label{?(%values : type(%values))?} attrs"), "Goes to a label.";
    BR_IF "br_if" op(&[one("condition", I32)], &[]).attrs(LABEL).syntax("%condition, $label attrs"), "Goes to a label if the condition is not zero.";
    BR_TABLE "br_table" op(&[one("index", I32)], &[]).with(Traits::TERMINATOR).attrs(&[required(key::LABELS, AttrForm::Ints)]).syntax("%index [$labels] attrs"),
        "Goes to the label at the index, or to the last if there are too few.";
}

fn parse_block(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    state.regions.push(parser.region(&[])?);
    let mut first = None;
    loop {
        parser.expect("label")?;
        let (span, label) = (parser.span(), parser.integer()?);
        let first = *first.get_or_insert(label);
        if label.checked_sub(first) != Some(state.regions.len() as i64 - 1) {
            return error(span, "the labels of a block have consecutive numbers");
        }
        if !parser.at("(") {
            state.attrs.push((key::LABEL, parser.ctx.int_attr(Type::I64, first)));
            state.results = parser.arrow_types()?.into();
            return Ok(());
        }
        let args = parser.list("()", Parser::argument)?;
        state.regions.push(parser.region(&args)?);
    }
}

fn print_block(printer: &mut Printer, op: Op) {
    let (body, first) = (printer.body, printer.body.int_attr(printer.ctx, op, key::LABEL).unwrap_or(0));
    for (index, &region) in body.regions(op).iter().enumerate() {
        printer.text(" ").region_body(region, true).text(" label ").display(i128::from(first) + index as i128);
        if let Some(next) = body.entry(op, index + 1) {
            printer.text("(").list(body.args(next), |printer, &arg| printer.argument(arg)).text(")");
        }
    }
    if body.results(op).len() > 0 {
        printer.text(" -> ").result_types(&body.types(body.results(op)));
    }
}

/// `label 3(%i: i32 = %start) { ... }`
fn parse_loop(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    parser.expect("label")?;
    state.attrs.push((key::LABEL, parser.ctx.int_attr(Type::I64, parser.integer()?)));
    let args = parser.list("()", |parser| {
        let arg = parser.argument()?;
        parser.expect("=")?;
        let initial = parser.operand()?;
        state.operands.push(parser.resolve(initial, arg.1)?);
        Ok(arg)
    })?;
    state.regions.push(parser.region(&args)?);
    Ok(())
}

fn print_loop(printer: &mut Printer, op: Op) {
    let (body, label) = (printer.body, printer.body.int_attr(printer.ctx, op, key::LABEL).unwrap_or(0));
    let pairs = body.args(body.loop_body(op)).iter().zip(body.operands(op));
    printer.text(" label ").display(label).text("(");
    printer.list(pairs, |printer, (&arg, &initial)| printer.argument(arg).text(" = ").value(initial));
    printer.text(") ").region_body(body.regions(op)[0], true);
}

/// Each region is one block of this dialect's ops and types, and the first takes `args`.
fn verify_regions(verifier: &Verifier, op: Op, args: &[Type]) -> Result<(), String> {
    let (ctx, body) = (verifier.ctx, verifier.body);
    for &region in body.regions(op) {
        let &[block] = body.blocks(region) else { return Err("needs one block in each region".into()) };
        if let Some(foreign) = body.ops(block).find(|&inner| body.opcode(inner).dialect() != ID) {
            return Err(format!("cannot hold '{}'", print::op_name(ctx, body, foreign)));
        }
        if !body.args(block).iter().all(|&arg| (VALUE.test)(ctx, body.ty(arg))) {
            return Err(format!("needs each argument of a region to be {}", VALUE.name));
        }
    }
    let first = body.entry(op, 0).ok_or("needs a region")?;
    verifier.same_types("region arguments", &body.types(body.args(first)), args)
}

fn verify_block(verifier: &Verifier, op: Op) -> Result<(), String> {
    verify_regions(verifier, op, &[])
}

fn verify_loop(verifier: &Verifier, op: Op) -> Result<(), String> {
    verify_regions(verifier, op, &verifier.body.types(verifier.body.operands(op)))
}

fn verify_func(verifier: &Verifier, op: Op) -> Result<(), String> {
    wasm::verify_top_level(verifier, op)?;
    let (ctx, ty) = (verifier.ctx, verifier.body.function_type(verifier.ctx));
    wasm::verify_signature(ctx, ty)?;
    if verifier.body.top_blocks().is_empty() { Ok(()) } else { verify_regions(verifier, op, ctx.signature(ty).0) }
}

fn verify_call(verifier: &Verifier, op: Op) -> Result<(), String> {
    let callee = verifier.referent(op, key::CALLEE)?;
    if callee.opcode(callee.root()) != FUNC {
        return Err("must refer to a wasmssa.func".into());
    }
    func::verify_arguments(verifier, op, verifier.body.operands(op), callee.function_type(verifier.ctx))
}

fn verify_return(verifier: &Verifier, op: Op) -> Result<(), String> {
    let (ctx, body) = (verifier.ctx, verifier.body);
    if body.opcode(body.root()) != FUNC {
        return Err("must be inside a wasmssa.func".into());
    }
    verifier.same_types("operands", &body.types(body.operands(op)), ctx.signature(body.function_type(ctx)).1)
}
