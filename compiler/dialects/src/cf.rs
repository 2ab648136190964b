//! Branches between blocks. The shapes here also serve `llvm`.

use crate::{Inspect, key};
use terrace_ir::parse::{Parsed, Parser};
use terrace_ir::print::Printer;
use terrace_ir::*;

pub(crate) const JUMP: OpDef = op(&[], &[]).edges(1).with(Traits::TERMINATOR).syntax("^0 attrs");
pub(crate) const FORK: OpDef = op(&[one("condition", Rule::Is(Type::I1))], &[])
    .edges(2)
    .with(Traits::TERMINATOR)
    .attrs(&[allowed(key::BRANCH_WEIGHTS, AttrForm::Ints)])
    .custom(parse_fork, print_fork);
const PLAIN_FORK: &str = "%condition, ^0, ^1 attrs";
const WEIGHTED_FORK: &str = "%condition weights([$branch_weights]), ^0, ^1 attrs";
pub(crate) const MULTIWAY: OpDef = op(&[one("flag", Rule::In(Class::INT))], &[])
    .any_edges()
    .with(Traits::TERMINATOR)
    .attrs(&[allowed(key::CASE_VALUES, AttrForm::Any)])
    .custom(parse_switch, print_switch)
    .verify(verify_switch);

dialect! { 4 "cf";
    BR "br" JUMP, "Jumps to a block.";
    COND_BR "cond_br" FORK, "Jumps to the first block if the condition is true, else to the second.";
    SWITCH "switch" MULTIWAY, "Jumps to the block whose case matches, else to the default.";
    ASSERT "assert" op(&[one("condition", Rule::Is(Type::I1))], &[]).attrs(&[required(key::MSG, AttrForm::Str)]).syntax("%condition, $msg attrs"),
        "Stops the program with a message unless the condition is true.";
}

fn parse_fork(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    let (ctx, is_weighted) = (parser.ctx, parser.peek().text == "weights");
    parser.formatted(&FORK, if is_weighted { WEIGHTED_FORK } else { PLAIN_FORK }, state)?;
    if is_weighted {
        state.attrs[0].1 = ctx.ints_attr(Type::I32, ctx.as_ints(state.attrs[0].1).unwrap_or_default());
    }
    Ok(())
}

fn print_fork(printer: &mut Printer, op: Op) {
    let is_weighted = printer.body.opcode(op) != COND_BR && printer.body.flag(op, key::BRANCH_WEIGHTS);
    printer.formatted(op, if is_weighted { WEIGHTED_FORK } else { PLAIN_FORK });
}

/// The `case_values` of a switch on `ty` with at least one case.
pub fn case_values_attr(ctx: &Context, ty: Type, values: impl ExactSizeIterator<Item = i128>) -> Attr {
    let (vector, mut data) = (ctx.vector_type(values.len() as u64, ty), Vec::new());
    values.for_each(|value| ctx.write_number(&AttrKind::Int(value, ty), &mut data));
    ctx.dense_attr(vector, &data)
}

/// `%flag : i32, [default: ^a, 1: ^b]`, or as `llvm` has it, `%flag : i32, ^a [1: ^b]`.
fn parse_switch(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    let (flag, ty) = (parser.operand()?, parser.colon_type()?);
    state.operands.push(parser.resolve(flag, ty)?);
    parser.expect(",")?;
    let opened = parser.eat("[");
    if opened {
        parser.expect("default")?;
        parser.expect(":")?;
    }
    state.edges.push(parser.edge()?);
    if !opened {
        parser.expect("[")?;
    }
    let mut values = Vec::new();
    while !parser.eat("]") {
        parser.eat(",");
        let AttrKind::Int(value, _) = parser.number_of(ty)? else { return parser.expected("an integer") };
        parser.expect(":")?;
        values.push(value);
        state.edges.push(parser.edge()?);
    }
    if !values.is_empty() {
        state.attrs.push((key::CASE_VALUES, case_values_attr(parser.ctx, ty, values.into_iter())));
    }
    state.attrs.extend(parser.dict()?);
    Ok(())
}

fn print_switch(printer: &mut Printer, op: Op) {
    let (body, is_cf) = (printer.body, printer.body.opcode(op) == SWITCH);
    printer
        .text(" ")
        .typed_values(body.own_operands(op))
        .text(if is_cf { ", [default: " } else { ", " })
        .edge(op, body.edges(op)[0]);
    printer.text(if is_cf { "" } else { " [" });
    for (index, (value, &edge)) in body.case_values(printer.ctx, op).into_iter().zip(&body.edges(op)[1..]).enumerate() {
        // Upstream reads the most negative 64-bit cases only in their unsigned spelling.
        let value = if (i64::MIN.into()..i32::MIN.into()).contains(&value) { value as u64 as i128 } else { value };
        printer
            .text(if is_cf || index > 0 { "," } else { "" })
            .newline(body.span(op))
            .text("  ")
            .display(value)
            .text(": ")
            .edge(op, edge);
    }
    printer.text("]").dict(op, &[key::CASE_VALUES]);
}

fn verify_switch(verifier: &Verifier, op: Op) -> Result<(), String> {
    let (ctx, body) = (verifier.ctx, verifier.body);
    let flag = body.ty(body.operand(op, 0));
    let (count, found) =
        (body.edges(op).len() as u64, body.attr(op, key::CASE_VALUES).map(|values| ctx.attr_type(values)));
    if count == 0
        || ctx.int_bits(flag).is_none()
        || found != (count > 1).then(|| Some(ctx.vector_type(count - 1, flag)))
    {
        return Err("needs a default, and a value of its operand's type for each other successor".into());
    }
    verify_distinct(body.case_values(ctx, op), count as usize - 1)
}

pub(crate) fn verify_distinct<T: Ord>(mut cases: Vec<T>, count: usize) -> Result<(), String> {
    cases.sort_unstable();
    cases.dedup();
    if cases.len() == count { Ok(()) } else { Err("needs a different value for each case".into()) }
}
