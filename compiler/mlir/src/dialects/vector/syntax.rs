//! The `vector` ops whose syntax leaves out a type, or that no format can give.

use super::*;
use crate::dialects::{integers, parse_iteration, print_iteration, state_attr};
use terrace_dialects::Inspect;
use terrace_ir::parse::{Parsed, Parser};
use terrace_ir::print::Printer;

pub(super) const TO_ELEMENTS_FORMAT: &str = "%source attrs : T";

/// Reads an op by a format that does not give its results.
fn without_results(parser: &mut Parser, state: &mut OpState, format: &'static str) -> Parsed<Type> {
    parser.formatted(&OpDef { results: &[], ..*parser.ctx.def(state.opcode) }, format, state)?;
    Ok(parser.body.ty(state.operands[0]))
}

fn vector_of(ctx: &Context, shape: Vec<i64>, like: Type) -> Type {
    ctx.ty(TypeKind::Vector { shape: shape.into(), element: ctx.element(like) })
}

pub(super) fn parse_to_elements(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    let (ctx, ty) = (parser.ctx, without_results(parser, state, TO_ELEMENTS_FORMAT)?);
    state.results.resize(ctx.lanes(ty).unwrap_or(0) as usize, ctx.element(ty));
    Ok(())
}

pub(super) fn parse_shuffle(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    let (ctx, ty) = (parser.ctx, without_results(parser, state, "%first, %second $mask attrs : T, type(%second)")?);
    let rows = integers(ctx, state_attr(state, key::MASK)).len().max(1) as i64;
    state.results.push(vector_of(ctx, [&[rows], ctx.shape(ty).get(1..).unwrap_or_default()].concat(), ty));
    Ok(())
}

pub(super) fn parse_outerproduct(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    let (ctx, operands) = (parser.ctx, parser.operands()?);
    state.attrs.extend(parser.dict()?);
    let lhs = parser.colon_type()?;
    let rhs = parser.expect(",").and_then(|()| parser.ty())?;
    let scalable = [lhs, rhs]
        .into_iter()
        .zip(0..)
        .filter(|&(ty, _)| ctx.note(ty).is_some())
        .map(|entry| entry.1)
        .collect::<Vec<i64>>();
    let kind = TypeKind::Vector { shape: [ctx.shape(lhs), ctx.shape(rhs)].concat().into(), element: ctx.element(lhs) };
    let result = ctx.noted(kind, (!scalable.is_empty()).then(|| ctx.ints_attr(Type::I64, &scalable)));
    state.operands = parser.resolve_all(&operands, &[lhs, rhs, result][..operands.len().clamp(2, 3)])?;
    state.results.push(result);
    Ok(())
}

/// The attributes that a transfer between these types has if none are written.
fn transfer_defaults(ctx: &Context, memory: Type, vector: Type, map: Option<Attr>) -> [(Symbol, Attr); 2] {
    let (rank, count) =
        (ctx.shape(memory).len(), ctx.shape(vector).len().saturating_sub(ctx.shape(ctx.element(memory)).len()));
    let mut last = AffineMap::choosing(rank, rank.saturating_sub(count)..rank);
    // A single value goes into a vector of one lane.
    if rank == 0 && ctx.shape(vector) == [1] {
        last.results.resize(count, AffineExpr::Constant(0));
    }
    let count = map.and_then(|map| ctx.as_map(map)).unwrap_or(&last).results.len();
    [
        (key::IN_BOUNDS, ctx.array_attr(&vec![ctx.int_attr(Type::I1, 0); count])),
        (key::PERMUTATION_MAP, ctx.map_attr(last)),
    ]
}

pub(super) fn parse_transfer(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    let (memory, vector) = if state.opcode == TRANSFER_READ {
        parser.formatted(
            parser.ctx.def(TRANSFER_READ),
            "%source[%indices], %padding{?, %mask?} attrs : U, T",
            state,
        )?;
        (parser.body.ty(state.operands[0]), state.results[0])
    } else {
        let vector = without_results(parser, state, "%vector, %destination[%indices]{?, %mask?} attrs : T, U")?;
        let memory = parser.body.ty(state.operands[1]);
        state.results.extend(parser.ctx.is_tensor(memory).then_some(memory));
        (memory, vector)
    };
    for (key, default) in transfer_defaults(parser.ctx, memory, vector, state_attr(state, key::PERMUTATION_MAP)) {
        state.attrs.extend(state_attr(state, key).is_none().then_some((key, default)));
    }
    Ok(())
}

pub(super) fn print_transfer(printer: &mut Printer, op: Op) {
    let (body, (memory, vector)) = (printer.body, transfer_types(printer.body, op));
    let defaults = transfer_defaults(printer.ctx, memory, vector, body.attr(op, key::PERMUTATION_MAP));
    let implied = Vec::from_iter(
        defaults.into_iter().filter(|&(key, default)| body.attr(op, key) == Some(default)).map(|entry| entry.0),
    );
    let (operands, types) = match body.opcode(op) {
        TRANSFER_READ => ("%source[%indices], %padding{?, %mask?}", [memory, vector]),
        _ => ("%vector, %destination[%indices]{?, %mask?}", [vector, memory]),
    };
    printer.formatted(op, operands);
    printer.dict(op, &implied).text(" : ").types(&types);
}

const CONTRACT_KEYS: [Symbol; 3] = [key::INDEXING_MAPS, key::ITERATOR_TYPES, key::KIND];

pub(super) fn parse_contract(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    parse_iteration(parser, state, "vector.iterator_type")?;
    parser.formatted(parser.ctx.def(CONTRACT), "%lhs, %rhs, %start attrs : type(%lhs), type(%rhs) into T", state)
}

pub(super) fn print_contract(printer: &mut Printer, op: Op) {
    print_iteration(printer, op, |key| CONTRACT_KEYS.contains(&key));
    printer.formatted(op, "%lhs, %rhs, %start");
    printer.dict(op, &CONTRACT_KEYS).formatted(op, ": type(%lhs), type(%rhs) into T");
}

pub(super) fn parse_mask(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    let (operands, region) = (parser.operands()?, parser.region_ending_in(&[], YIELD)?);
    state.attrs.extend(parser.dict()?);
    let mask = parser.colon_type()?;
    state.results = parser.arrow_types()?.into();
    let types: Vec<Type> =
        [mask].into_iter().chain(state.results.iter().copied()).take(operands.len().max(1)).collect();
    state.operands = parser.resolve_all(&operands, &types)?;
    state.regions.push(region);
    // A terminator that is left out gives the results of the masked op.
    let body = &mut parser.body;
    let end =
        body.blocks(region).last().and_then(|&block| body.last_op(block)).filter(|&end| body.operands(end).is_empty());
    if let Some((end, masked)) = end.and_then(|end| Some((end, body.prev_op(end)?))) {
        body.set_operands(end, &Values::from_iter(body.results(masked)));
    }
    Ok(())
}

pub(super) fn print_mask(printer: &mut Printer, op: Op) {
    let body = printer.body;
    let has_op = body.ops(body.loop_body(op)).count() > 1;
    printer.text(" ").values(body.operands(op)).text(" ").region_body(body.regions(op)[0], !has_op);
    printer.dict(op, &[]).text(" : ").type_of(body.operand(op, 0));
    scf::print_results(printer, op);
}
