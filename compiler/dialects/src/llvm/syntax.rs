//! The `llvm` ops whose syntax no format can give.

use super::{DYNAMIC_INDEX, LINKAGES};
use crate::{Inspect, func, key};
use terrace_ir::parse::{Parsed, Parser, TokenKind, error};
use terrace_ir::print::Printer;
use terrace_ir::*;

fn parse_linkage(parser: &mut Parser, state: &mut OpState) {
    state.attrs.push((key::LINKAGE, Attr::small(parser.eat_any(LINKAGES).unwrap_or(0))));
    // These matter only to shared libraries and to merging constants.
    while parser.eat_any(&["hidden", "protected", "unnamed_addr", "local_unnamed_addr"]).is_some() {}
}

pub(super) fn parse_func(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    parse_linkage(parser, state);
    func::parse_signature(parser, state, Context::llvm_function_type)
}

pub(super) fn print_func(printer: &mut Printer, op: Op) {
    if let linkage @ 1.. = printer.body.small_attr(op, key::LINKAGE) {
        printer.text(" ").text(LINKAGES[usize::from(linkage)]);
    }
    func::print_signature(printer, op, key::LINKAGE);
}

pub(super) fn parse_global(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    let ctx = parser.ctx;
    parse_linkage(parser, state);
    if parser.eat("constant") {
        state.attrs.push((key::CONSTANT, Attr::UNIT));
    }
    state.attrs.push((key::SYM_NAME, ctx.name_attr(parser.symbol()?)));
    let value = parser.list("()", Parser::attr)?.pop();
    state.attrs.extend(value.map(|value| (key::VALUE, value)));
    state.attrs.extend(parser.dict()?);
    let ty = match value.and_then(|value| ctx.as_bytes(value)) {
        Some(bytes) if !parser.at(":") => ctx.array_type(bytes.len() as u64, Type::I8),
        _ => parser.colon_type()?,
    };
    state.attrs.push((key::GLOBAL_TYPE, ctx.type_attr(ty)));
    state.regions.push(if parser.at("{") { parser.region(&[])? } else { parser.body.new_region() });
    Ok(())
}

pub(super) fn print_global(printer: &mut Printer, op: Op) {
    let (ctx, body) = (printer.ctx, printer.body);
    let value = body.attr(op, key::VALUE);
    printer.text(" ").text(LINKAGES[usize::from(body.small_attr(op, key::LINKAGE))]);
    printer.text(if body.attr(op, key::CONSTANT).is_some() { " constant " } else { " " });
    printer
        .symbol(body.symbol_attr(ctx, op, key::SYM_NAME).expect("a global has a name"))
        .text("(")
        .list(value, Printer::attr)
        .text(")");
    printer.dict(op, &[key::LINKAGE, key::CONSTANT, key::SYM_NAME, key::VALUE, key::GLOBAL_TYPE]);
    if value.and_then(|value| ctx.as_bytes(value)).is_none() {
        printer.text(" : ").ty(body.type_attr(ctx, op, key::GLOBAL_TYPE));
    }
    if body.entry(op, 0).is_some() {
        printer.text(" ").region(body.regions(op)[0]);
    }
}

pub(super) fn parse_call(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    let ctx = parser.ctx;
    parser.eat("tail");
    let pointer = if parser.at_kind(TokenKind::Value) { Some(parser.operand()?) } else { None };
    if pointer.is_none() {
        state.attrs.push((key::CALLEE, ctx.symbol_attr(parser.symbol()?)));
    }
    let args = parser.list("()", Parser::operand)?;
    if parser.eat("vararg") {
        state.attrs.push((key::VAR_CALLEE_TYPE, ctx.type_attr(parser.within("()", Parser::ty)?)));
    }
    state.attrs.extend(parser.dict()?);
    parser.expect(":")?;
    if let Some(pointer) = pointer {
        let ty = parser.ty()?;
        state.operands.push(parser.resolve(pointer, ty)?);
        parser.expect(",")?;
    }
    let (inputs, results) = parser.function_type()?;
    state.operands.extend(parser.resolve_all(&args, &inputs)?);
    state.results = results.into_iter().filter(|&ty| ty != Type::VOID).collect();
    Ok(())
}

pub(super) fn print_call(printer: &mut Printer, op: Op) {
    let (body, args) = (printer.body, printer.body.call_args(op));
    let callee = body.attr(op, key::CALLEE);
    match callee {
        Some(callee) => printer.text(" ").attr(callee),
        None => printer.text(" ").value(body.operand(op, 0)),
    };
    printer.text("(").values(args).text(")");
    if let Some(ty) = body.attr(op, key::VAR_CALLEE_TYPE) {
        printer.text(" vararg(").attr(ty).text(")");
    }
    printer.dict(op, &[key::CALLEE, key::VAR_CALLEE_TYPE]).text(if callee.is_some() {
        " : "
    } else {
        " : !llvm.ptr, "
    });
    printer.function_type(&body.types(args), &body.types(body.results(op)));
}

pub(super) fn parse_gep(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    let ctx = parser.ctx;
    if parser.eat("inbounds") {
        state.attrs.push((key::INBOUNDS, Attr::UNIT));
    }
    let mut operands = vec![parser.operand()?];
    let indices = parser.list("[]", |parser| {
        if !parser.at_kind(TokenKind::Value) {
            return parser.integer();
        }
        operands.push(parser.operand()?);
        Ok(DYNAMIC_INDEX)
    })?;
    state.attrs.extend(parser.dict()?);
    parser.expect(":")?;
    let (inputs, results) = parser.function_type()?;
    parser.expect(",")?;
    state.attrs.extend([
        (key::RAW_CONSTANT_INDICES, ctx.ints_attr(Type::I32, &indices)),
        (key::ELEM_TYPE, ctx.type_attr(parser.ty()?)),
    ]);
    state.operands = parser.resolve_all(&operands, &inputs)?;
    state.results = results.into();
    Ok(())
}

pub(super) fn print_gep(printer: &mut Printer, op: Op) {
    let (ctx, body) = (printer.ctx, printer.body);
    let mut dynamic = body.operands(op)[1..].iter();
    printer
        .text(if body.attr(op, key::INBOUNDS).is_some() { " inbounds " } else { " " })
        .value(body.operand(op, 0))
        .text("[");
    printer.list(body.ints_attr(ctx, op, key::RAW_CONSTANT_INDICES), |printer, &index| match index {
        DYNAMIC_INDEX => printer.value(*dynamic.next().expect("each dynamic index has an operand")),
        constant => printer.display(constant),
    });
    printer.text("]").dict(op, &[key::INBOUNDS, key::RAW_CONSTANT_INDICES, key::ELEM_TYPE]).text(" : ");
    printer.function_type(&body.types(body.operands(op)), &[Type::PTR]).text(", ").ty(body.type_attr(
        ctx,
        op,
        key::ELEM_TYPE,
    ));
}

/// `%container[1, 2] : type`. Gives the types of the container and of the member.
fn parse_member(parser: &mut Parser, state: &mut OpState) -> Parsed<(Type, Type)> {
    let container = parser.operand()?;
    let (start, position) = (parser.span(), parser.list("[]", Parser::integer)?);
    state.attrs.push((key::POSITION, parser.ctx.ints_attr(Type::I64, &position)));
    state.attrs.extend(parser.dict()?);
    let ty = parser.colon_type()?;
    state.operands.push(parser.resolve(container, ty)?);
    let member = position.iter().try_fold(ty, |ty, &index| parser.ctx.member(ty, index));
    member.map_or_else(
        || error(parser.span_from(start), "the type has no member at this position"),
        |member| Ok((ty, member)),
    )
}

pub(super) fn parse_extractvalue(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    parse_member(parser, state).map(|(_, member)| state.results.push(member))
}

pub(super) fn parse_insertvalue(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    let value = parser.operand()?;
    parser.expect(",")?;
    let (container, member) = parse_member(parser, state)?;
    state.operands.push(parser.resolve(value, member)?);
    state.results.push(container);
    Ok(())
}

pub(super) fn print_member(printer: &mut Printer, op: Op) {
    let (ctx, body) = (printer.ctx, printer.body);
    printer.text(" ").list(body.operands(op).iter().rev().copied(), Printer::value);
    printer.text("[").list(body.ints_attr(ctx, op, key::POSITION), Printer::display).text("]");
    printer.dict(op, &[key::POSITION]).text(" : ").type_of(body.operand(op, 0));
}

pub(super) fn parse_shuffle(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    let (ctx, operands, mask) =
        (parser.ctx, parser.operands()?, parser.within("[]", |parser| parser.separated(Parser::integer))?);
    state.attrs.push((key::MASK, ctx.ints_attr(Type::I32, &mask)));
    state.attrs.extend(parser.dict()?);
    let ty = parser.colon_type()?;
    state.operands = parser.resolve_as(&operands, ty)?;
    state.results.push(ctx.vector_type(mask.len() as u64, ctx.element(ty)));
    Ok(())
}

pub(super) fn print_shuffle(printer: &mut Printer, op: Op) {
    let (ctx, body) = (printer.ctx, printer.body);
    printer
        .text(" ")
        .values(body.operands(op))
        .text(" [")
        .list(body.ints_attr(ctx, op, key::MASK), Printer::display)
        .text("]");
    printer.dict(op, &[key::MASK]).text(" : ").type_of(body.operand(op, 0));
}
