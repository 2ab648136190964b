//! The `llvm` ops whose syntax no format can give.

use super::{CCONV, DYNAMIC_INDEX, LINKAGES, ORDERING, STORE, TAIL_CALL};
use crate::{Inspect, func, key};
use terrace_ir::parse::{Parsed, Parser, TokenKind, Use, error};
use terrace_ir::print::Printer;
use terrace_ir::*;

/// Words that may come before the name of a function or a global, by the attribute whose value is their place.
const QUALIFIERS: [(Symbol, &[&str]); 2] =
    [(key::VISIBILITY, &["", "hidden", "protected"]), (key::UNNAMED_ADDR, &["", "local_unnamed_addr", "unnamed_addr"])];

fn parse_linkage(parser: &mut Parser, state: &mut OpState) {
    state.attrs.push((key::LINKAGE, Attr::small(parser.eat_any(LINKAGES).unwrap_or(0))));
    for (key, words) in QUALIFIERS {
        state.attrs.extend(parser.eat_any(&words[1..]).map(|place| (key, Attr::small(place + 1))));
    }
}

fn print_qualifiers(printer: &mut Printer, op: Op) {
    for (key, words) in QUALIFIERS {
        if let Some(word) = words.get(usize::from(printer.body.small_attr(op, key))).filter(|word| !word.is_empty()) {
            printer.text(" ").text(word);
        }
    }
}

/// An attribute of the form [`AttrForm::Word`], if it is next.
fn parse_word(parser: &mut Parser, state: &mut OpState, def: &AttrDef) -> Parsed<()> {
    if matches!(def.form, AttrForm::Word { words, .. } if words.contains(&parser.token.text)) {
        state.attrs.push((def.key, parser.attr_in_form(def)?));
    }
    Ok(())
}

fn print_word(printer: &mut Printer, op: Op, def: &AttrDef) {
    if let Some(word) = printer.body.attr(op, def.key) {
        printer.text(" ").attr_in_form(def, word);
    }
}

pub(super) fn parse_func(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    parse_linkage(parser, state);
    parse_word(parser, state, &CCONV)?;
    func::parse_signature(parser, state, Context::llvm_function_type)
}

pub(super) fn print_func(printer: &mut Printer, op: Op) {
    if let linkage @ 1.. = printer.body.small_attr(op, key::LINKAGE) {
        printer.text(" ").text(LINKAGES[usize::from(linkage)]);
    }
    print_qualifiers(printer, op);
    print_word(printer, op, &CCONV);
    func::print_signature(printer, op, &[key::LINKAGE, key::VISIBILITY, key::UNNAMED_ADDR, key::CCONV]);
}

pub(super) fn parse_global(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    let ctx = parser.ctx;
    parse_linkage(parser, state);
    if parser.eat("thread_local") {
        state.attrs.push((key::THREAD_LOCAL, Attr::UNIT));
    }
    if parser.eat("constant") {
        state.attrs.push((key::CONSTANT, Attr::UNIT));
    }
    state.attrs.push((key::SYM_NAME, ctx.name_attr(parser.symbol()?)));
    let value = parser.list("()", Parser::attr)?.pop();
    state.attrs.extend(value.map(|value| (key::VALUE, value)));
    func::parse_comdat(parser, state)?;
    state.attrs.extend(parser.dict()?);
    let ty = match value.and_then(|value| ctx.as_bytes(value)) {
        Some(bytes) if !parser.at(":") => ctx.array_type(bytes.len() as u64, Type::I8),
        None if !parser.at(":")
            && let Some(ty) = value.and_then(|value| ctx.attr_type(value)) =>
        {
            ty
        }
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
    print_qualifiers(printer, op);
    printer.text(if body.flag(op, key::THREAD_LOCAL) { " thread_local" } else { "" });
    printer.text(if body.flag(op, key::CONSTANT) { " constant " } else { " " });
    printer
        .symbol(body.symbol_attr(ctx, op, key::SYM_NAME).expect("a global has a name"))
        .text("(")
        .list(value, Printer::attr)
        .text(")");
    func::print_comdat(printer, op);
    printer.dict(
        op,
        &[
            key::LINKAGE,
            key::VISIBILITY,
            key::UNNAMED_ADDR,
            key::THREAD_LOCAL,
            key::COMDAT,
            key::CONSTANT,
            key::SYM_NAME,
            key::VALUE,
            key::GLOBAL_TYPE,
        ],
    );
    if value.and_then(|value| ctx.as_bytes(value)).is_none() {
        printer.text(" : ").ty(body.type_attr(ctx, op, key::GLOBAL_TYPE));
    }
    if body.entry(op, 0).is_some() {
        printer.text(" ").region(body.regions(op)[0]);
    }
}

/// `fastcc @callee(%args)`, or the same with a pointer for the name. Gives the operands.
pub fn parse_callee<'a>(parser: &mut Parser<'a>, state: &mut OpState) -> Parsed<Vec<Use<'a>>> {
    parse_word(parser, state, &CCONV)?;
    parse_word(parser, state, &TAIL_CALL)?;
    let mut operands = parser.operands()?;
    if operands.is_empty() {
        state.attrs.push((key::CALLEE, parser.ctx.symbol_attr(parser.symbol()?)));
    }
    operands.extend(parser.list("()", Parser::operand)?);
    Ok(operands)
}

/// The rest of a call.
pub fn parse_call_types<'a>(parser: &mut Parser<'a>, state: &mut OpState, operands: &[Use<'a>]) -> Parsed<()> {
    if parser.eat("vararg") {
        state.attrs.push((key::VAR_CALLEE_TYPE, parser.ctx.type_attr(parser.within("()", Parser::ty)?)));
    }
    let is_direct = state.attrs.iter().any(|attr| attr.0 == key::CALLEE);
    state.attrs.extend(parser.dict()?);
    parser.expect(":")?;
    let mut inputs = Vec::new();
    if !is_direct {
        inputs.push(parser.ty()?);
        parser.expect(",")?;
    }
    let (args, results) = parser.function_type()?;
    inputs.extend(args);
    state.operands = parser.resolve_all(operands, &inputs)?;
    state.results = results.into_iter().filter(|&ty| ty != Type::VOID).collect();
    Ok(())
}

pub(super) fn parse_call(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    let operands = parse_callee(parser, state)?;
    parse_call_types(parser, state, &operands)
}

/// The arguments of a call that may have edges.
fn own_args(body: &Body, op: Op) -> &[Value] {
    &body.own_operands(op)[usize::from(!body.flag(op, key::CALLEE))..]
}

pub fn print_callee(printer: &mut Printer, op: Op) {
    let body = printer.body;
    print_word(printer, op, &CCONV);
    print_word(printer, op, &TAIL_CALL);
    match body.attr(op, key::CALLEE) {
        Some(callee) => printer.text(" ").attr(callee),
        None => printer.text(" ").value(body.operand(op, 0)),
    };
    printer.text("(").values(own_args(body, op)).text(")");
}

pub fn print_call_types(printer: &mut Printer, op: Op) {
    let body = printer.body;
    if let Some(ty) = body.attr(op, key::VAR_CALLEE_TYPE) {
        printer.text(" vararg(").attr(ty).text(")");
    }
    printer.dict(op, &[key::CALLEE, key::VAR_CALLEE_TYPE, key::CCONV, key::TAIL_CALL_KIND]).text(" : ");
    if !body.flag(op, key::CALLEE) {
        printer.type_of(body.operand(op, 0)).text(", ");
    }
    printer.function_type(&body.types(own_args(body, op)), &body.types(body.results(op)));
}

pub(super) fn print_call(printer: &mut Printer, op: Op) {
    print_callee(printer, op);
    print_call_types(printer, op);
}

/// A load or a store, up to its colon. Gives the operands.
fn parse_access<'a>(parser: &mut Parser<'a>, state: &mut OpState) -> Parsed<Vec<Use<'a>>> {
    state.attrs.extend(parser.eat("volatile").then_some((key::VOLATILE, Attr::UNIT)));
    let operands = parser.operands()?;
    if parser.eat("atomic") {
        if parser.eat("syncscope") {
            state.attrs.push((key::SYNCSCOPE, parser.within("()", Parser::attr)?));
        }
        state.attrs.push((key::ORDERING, parser.attr_in_form(&required(key::ORDERING, ORDERING))?));
    }
    state.attrs.extend(parser.eat("invariant").then_some((key::INVARIANT, Attr::UNIT)));
    state.attrs.extend(parser.dict()?);
    parser.expect(":").map(|()| operands)
}

pub(super) fn parse_load(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    let (operands, address) = (parse_access(parser, state)?, parser.ty()?);
    state.operands = parser.resolve_all(&operands, &[address])?;
    parser.expect("->")?;
    parser.ty().map(|ty| state.results.push(ty))
}

pub(super) fn parse_store(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    let (operands, types) = (parse_access(parser, state)?, parser.types()?);
    parser.resolve_all(&operands, &types).map(|operands| state.operands = operands)
}

pub(super) fn print_access(printer: &mut Printer, op: Op) {
    let body = printer.body;
    printer.text(if body.flag(op, key::VOLATILE) { " volatile " } else { " " }).values(body.operands(op));
    if let ordering @ 1..=7 = body.small_attr(op, key::ORDERING) {
        printer.text(" atomic ");
        if let Some(scope) = body.attr(op, key::SYNCSCOPE) {
            printer.text("syncscope(").attr(scope).text(") ");
        }
        printer.attr_in_form(&required(key::ORDERING, ORDERING), Attr::small(ordering));
    }
    printer.text(if body.flag(op, key::INVARIANT) { " invariant" } else { "" });
    printer.dict(op, &[key::VOLATILE, key::ORDERING, key::SYNCSCOPE, key::INVARIANT]);
    printer.text(" : ").types(&body.types(body.operands(op)));
    if body.opcode(op) != STORE {
        printer.text(" -> ").type_of(body.result(op));
    }
}

pub(super) fn parse_gep(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    let ctx = parser.ctx;
    if parser.eat("inbounds") {
        state.attrs.push((key::INBOUNDS, Attr::UNIT));
    }
    // Later releases have more such promises, and none is needed.
    while parser.eat_any(&["|", "nusw", "nuw"]).is_some() {}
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
    printer.function_type(&body.types(body.operands(op)), &[body.ty(body.result(op))]).text(", ").ty(body.type_attr(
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
    state.results.push(super::shuffled(ctx, ty, mask.len()));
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
