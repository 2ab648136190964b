//! The three ways in which structured ops are written.

use super::*;
use crate::dialects::{parse_iteration, print_iteration, push_segments};
use terrace_ir::parse::{Parsed, Parser, error};
use terrace_ir::print::Printer;
use terrace_source::Span;

pub(super) const ITERATOR: &str = "linalg.iterator_type";

/// `ins(%a : type) outs(%b : type)`, of which either may be absent. Gives the number of inputs.
fn parse_operands(parser: &mut Parser, state: &mut OpState) -> Parsed<usize> {
    let mut sizes = [0; 2];
    for (word, size) in ["ins", "outs"].into_iter().zip(&mut sizes) {
        let values = if parser.eat(word) { parser.within("()", Parser::typed_operands)? } else { Values::new() };
        *size = values.len();
        state.operands.extend(values);
    }
    if parser.ctx.def(state.opcode).has_segments() {
        push_segments(parser.ctx, state, &sizes);
    }
    Ok(sizes[0])
}

fn print_operands(printer: &mut Printer, op: Op) {
    let (inputs, outputs) = printer.body.operands(op).split_at(input_count(printer.ctx, printer.body, op));
    for (opening, values) in [(" ins(", inputs), (" outs(", outputs)].into_iter().filter(|list| !list.1.is_empty()) {
        printer.text(opening).typed_values(values).text(")");
    }
}

fn print_results(printer: &mut Printer, op: Op) {
    let types = printer.body.types(printer.body.results(op));
    if !types.is_empty() {
        printer.text(" -> ").result_types(&types);
    }
}

/// Adds the body that the syntax leaves out. It takes an element of each of the first `count` operands.
fn imply_body(
    parser: &mut Parser,
    state: &mut OpState,
    span: Span,
    count: usize,
    build: impl FnOnce(&mut Builder, &OpState, &[Value]) -> Option<Value>,
) -> Parsed<()> {
    let (ctx, mut is_built) = (parser.ctx, false);
    let types: Vec<Type> =
        state.operands[..count].iter().map(|&operand| item_type(ctx, parser.body.ty(operand))).collect();
    let region = Builder::edit(ctx, &mut parser.body, |b| {
        b.span = span;
        b.region(&types, |b, args| {
            is_built = build(b, state, args).map(|value| b.op(YIELD, &[value], &[], &[])).is_some()
        })
    });
    state.regions.push(region);
    if is_built {
        Ok(())
    } else {
        error(span, format!("'{}' cannot take operands of this number or type", ctx.def(state.opcode).name))
    }
}

fn is_iteration(key: Symbol) -> bool {
    matches!(key, key::INDEXING_MAPS | key::ITERATOR_TYPES | key::DOC | key::LIBRARY_CALL)
}

pub(super) fn parse_generic(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    parse_iteration(parser, state, ITERATOR)?;
    parse_operands(parser, state)?;
    if parser.eat("attrs") {
        parser.expect("=")?;
        state.attrs.extend(parser.dict()?);
    }
    state.regions.push(parser.region(&[])?);
    parser.arrow_types().map(|types| state.results = types.into())
}

pub(super) fn print_generic(printer: &mut Printer, op: Op) {
    let body = printer.body;
    print_iteration(printer, op, is_iteration);
    print_operands(printer, op);
    let others = body.attrs(op).iter().copied().filter(|entry| !is_iteration(entry.0) && entry.0 != Symbol::SEGMENTS);
    print_results(printer.entries(" attrs = ", others, None).text(" ").region(body.regions(op)[0]), op);
}

pub(super) fn parse_named(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    let start = parser.span();
    // Later releases write these two outside the dictionary.
    while let Some(which) = parser.eat_any(&["kind", "indexing_maps"]) {
        parser.expect("=")?;
        state.attrs.push(([key::KIND, key::INDEXING_MAPS][usize::from(which)], parser.attr()?));
    }
    state.attrs.extend(parser.dict()?);
    parse_operands(parser, state)?;
    state.results = parser.arrow_types()?.into();
    imply_body(parser, state, parser.span_from(start), state.operands.len(), named::build_body)
}

pub(super) fn print_named(printer: &mut Printer, op: Op) {
    let memoized = printer.ctx.symbol("linalg.memoized_indexing_maps");
    print_operands(printer.dict(op, &[memoized]), op);
    print_results(printer, op);
}

/// The attribute that follows the operands of a `SHORT` op, and its name.
fn list_attr(ctx: &Context, opcode: Opcode) -> Option<(&AttrDef, &str)> {
    ctx.def(opcode).attrs.first().map(|list| (list, ctx.name(list.key)))
}

/// `{ arith.addf } ins(...) outs(...) dimensions = [1]`, or the same with a region last in place of the one op.
pub(super) fn parse_short(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    let (ctx, start, has_body) = (parser.ctx, parser.span(), matches!(state.opcode, MAP | REDUCE));
    let only = (has_body && parser.at("{"))
        .then(|| parser.within("{}", |parser| Ok((parser.word()?, parser.dict()?))))
        .transpose()?;
    let inputs = parse_operands(parser, state)?;
    state.results =
        state.operands[inputs..].iter().map(|&output| parser.body.ty(output)).filter(|&ty| ctx.is_tensor(ty)).collect();
    if let Some((list, name)) = list_attr(ctx, state.opcode) {
        parser.expect(name).and_then(|()| parser.expect("="))?;
        state.attrs.push((list.key, parser.within("[]", |parser| parser.attr_in_form(list))?));
    }
    state.attrs.extend(parser.dict()?);
    let (span, count) = (parser.span_from(start), if state.opcode == MAP { inputs } else { state.operands.len() });
    match only {
        Some((name, attrs)) => {
            let Some(opcode) = parser.opcode_named(name) else {
                return error(span, format!("unknown or unsupported op '{name}'"));
            };
            imply_body(parser, state, span, count, |b, state, args| {
                let (mut args, ty) = (args.to_vec(), item_type(ctx, b.ty(*state.operands.last()?)));
                // A reduction's running value comes first.
                args.rotate_right(usize::from(state.opcode == REDUCE));
                Some(b.value(opcode, &args, ty, &attrs))
            })
        }
        None if has_body => {
            let args = parser.list("()", Parser::argument)?;
            parser.region(&args).map(|region| state.regions.push(region))
        }
        None => imply_body(parser, state, span, count, |_, _, args| args.first().copied()),
    }
}

pub(super) fn print_short(printer: &mut Printer, op: Op) {
    let (ctx, body) = (printer.ctx, printer.body);
    print_operands(printer, op);
    if let Some((list, name)) = list_attr(ctx, body.opcode(op)) {
        printer.text(" ").text(name).text(" = [").list(body.ints_attr(ctx, op, list.key), Printer::display).text("]");
    }
    printer.dict(op, &[key::DIMENSIONS, key::PERMUTATION]);
    if matches!(body.opcode(op), MAP | REDUCE) {
        printer.text(" (").list(body.args(body.loop_body(op)).iter().copied(), Printer::argument).text(") ");
        printer.region_body(body.regions(op)[0], true);
    }
}
