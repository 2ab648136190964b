//! Buffers with a shape.

use crate::{Inspect, key};
use terrace_ir::Rule::{ElementOfT, Is, T, U};
use terrace_ir::parse::{Parsed, Parser};
use terrace_ir::print::Printer;
use terrace_ir::*;

const INDEX: Rule = Is(Type::INDEX);
pub(crate) const LOADING: OpDef = op(&[one("memref", T), many("indices", INDEX)], &[one("value", ElementOfT)])
    .classes(Class::MEMREF, Class::ANY)
    .with(Traits::READS);
pub(crate) const STORING: OpDef =
    op(&[one("value", ElementOfT), one("memref", T), many("indices", INDEX)], &[]).classes(Class::MEMREF, Class::ANY);
const ALLOCATION: OpDef = op(&[many("sizes", INDEX)], &[one("memref", Rule::In(Class::MEMREF))])
    .with(Traits::ALLOCATES)
    .attrs(&[allowed(key::ALIGNMENT, AttrForm::Int), allowed(Symbol::SEGMENTS, AttrForm::Ints)])
    .custom(parse_alloc, print_alloc)
    .verify(verify_alloc);
const QUERY: OpDef =
    op(&[one("memref", T)], &[one("result", INDEX)]).classes(Class::MEMREF, Class::ANY).with(Traits::PURE);

dialect! { 6 "memref";
    ALLOC "alloc" ALLOCATION, "Allocates a buffer on the heap, given its dynamic extents.";
    ALLOCA "alloca" ALLOCATION, "Allocates a buffer that lasts until the function returns.";
    DEALLOC "dealloc" op(&[one("memref", T)], &[]).classes(Class::MEMREF, Class::ANY).syntax("%memref attrs : T"), "Frees what memref.alloc gave.";
    LOAD "load" LOADING.syntax("%memref[%indices] attrs : T").verify(|verifier, op| verify_indices(verifier, op, 0)), "Reads an element.";
    STORE "store" STORING.syntax("%value, %memref[%indices] attrs : T").verify(|verifier, op| verify_indices(verifier, op, 1)), "Writes an element.";
    DIM "dim" OpDef { operands: &[one("memref", T), one("index", INDEX)], ..QUERY }.syntax("attrs %memref, %index : T"), "The extent of one dimension.";
    RANK "rank" QUERY.syntax("%memref attrs : T"), "The number of dimensions.";
    POINTER "extract_aligned_pointer_as_index" QUERY.syntax("%memref : T -> type(results) attrs"), "The address of the buffer.";
    CAST "cast" op(&[one("source", T)], &[one("result", U)]).classes(Class::MEMREF, Class::MEMREF).with(Traits::PURE)
        .syntax("%source attrs : T to U").verify(|verifier, op| verify_alike(verifier, verifier.body.operand(op, 0), verifier.body.result(op))),
        "The same buffer, with more or fewer of its extents and strides in its type.";
    COPY "copy" op(&[one("source", T), one("target", U)], &[]).classes(Class::MEMREF, Class::MEMREF)
        .syntax("%source, %target attrs : T to U").verify(|verifier, op| verify_alike(verifier, verifier.body.operand(op, 0), verifier.body.operand(op, 1))),
        "Copies every element to a buffer of the same shape.";
    GLOBAL "global" op(&[], &[]).custom(parse_global, print_global).verify(verify_global).attrs(&[
            required(key::SYM_NAME, AttrForm::Name), allowed(key::SYM_VISIBILITY, AttrForm::Name), required(key::TYPE, AttrForm::Type),
            allowed(key::INITIAL_VALUE, AttrForm::Any), allowed(key::CONSTANT, AttrForm::Flag), allowed(key::ALIGNMENT, AttrForm::Int)]),
        "A buffer that lasts as long as the program.";
    GET_GLOBAL "get_global" op(&[], &[one("memref", T)]).with(Traits::PURE).attrs(&[required(key::NAME, AttrForm::SymbolRef)])
        .syntax("$name : T attrs").verify(verify_get_global), "The buffer of a memref.global.";
}

fn parse_alloc(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    let sizes = parser.list("()", Parser::operand)?;
    state.operands = parser.resolve_as(&sizes, Type::INDEX)?;
    state.attrs.extend(parser.dict()?);
    state.attrs.push((Symbol::SEGMENTS, parser.ctx.ints_attr(Type::I32, &[sizes.len() as i64, 0])));
    state.results.push(parser.colon_type()?);
    Ok(())
}

fn print_alloc(printer: &mut Printer, op: Op) {
    let body = printer.body;
    printer
        .text("(")
        .values(body.operands(op))
        .text(")")
        .dict(op, &[Symbol::SEGMENTS])
        .text(" : ")
        .type_of(body.result(op));
}

fn verify_alloc(verifier: &Verifier, op: Op) -> Result<(), String> {
    let body = verifier.body;
    let dynamic = verifier.ctx.shape(body.ty(body.result(op))).iter().filter(|&&extent| extent == DYNAMIC).count();
    crate::llvm::verify_alignment(verifier, op)?;
    if dynamic == body.operands(op).len() {
        Ok(())
    } else {
        Err(format!("needs {dynamic} operands, one for each '?' in its type"))
    }
}

/// Checks that the operands after the memref at `position` are one for each dimension.
pub(crate) fn verify_indices(verifier: &Verifier, op: Op, position: usize) -> Result<(), String> {
    verify_rank(verifier, verifier.body.operand(op, position), verifier.body.operands(op).len() - position - 1)
}

pub(crate) fn verify_rank(verifier: &Verifier, memref: Value, indices: usize) -> Result<(), String> {
    let rank = verifier.ctx.shape(verifier.body.ty(memref)).len();
    if rank == indices { Ok(()) } else { Err(format!("has {indices} indices for a memref of rank {rank}")) }
}

fn verify_alike(verifier: &Verifier, first: Value, second: Value) -> Result<(), String> {
    let (ctx, [first, second]) = (verifier.ctx, [first, second].map(|value| verifier.body.ty(value)));
    let agree = |(a, b): (&i64, &i64)| a == b || *a == DYNAMIC || *b == DYNAMIC;
    let same_shape =
        ctx.shape(first).len() == ctx.shape(second).len() && ctx.shape(first).iter().zip(ctx.shape(second)).all(agree);
    if same_shape && ctx.element(first) == ctx.element(second) {
        Ok(())
    } else {
        Err("needs memrefs of the same shape and element type".into())
    }
}

/// The type of a global's initial value.
fn contents(ctx: &Context, memref: Type) -> Type {
    ctx.ty(TypeKind::Tensor { shape: ctx.shape(memref).into(), element: ctx.element(memref) })
}

fn parse_global(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    let ctx = parser.ctx;
    if parser.at_kind(parse::TokenKind::Str) {
        state.attrs.push((key::SYM_VISIBILITY, ctx.bytes_attr(&parser.string()?)));
    }
    if parser.eat("constant") {
        state.attrs.push((key::CONSTANT, Attr::UNIT));
    }
    state.attrs.push((key::SYM_NAME, ctx.name_attr(parser.symbol()?)));
    let ty = parser.colon_type()?;
    state.attrs.push((key::TYPE, ctx.type_attr(ty)));
    if parser.eat("=") {
        let start = parser.span();
        let value = if parser.eat("uninitialized") {
            Attr::UNIT
        } else {
            parser.expect("dense").and_then(|()| parser.dense_of(start, |_| Ok(contents(ctx, ty))))?
        };
        state.attrs.push((key::INITIAL_VALUE, value));
    }
    state.attrs.extend(parser.dict()?);
    Ok(())
}

fn print_global(printer: &mut Printer, op: Op) {
    let (ctx, body) = (printer.ctx, printer.body);
    if let Some(visibility) = body.attr(op, key::SYM_VISIBILITY) {
        printer.text(" ").attr(visibility);
    }
    printer.text(if body.attr(op, key::CONSTANT).is_some() { " constant " } else { " " });
    printer
        .symbol(body.symbol_attr(ctx, op, key::SYM_NAME).expect("a global has a name"))
        .text(" : ")
        .ty(body.type_attr(ctx, op, key::TYPE));
    match body.attr(op, key::INITIAL_VALUE) {
        Some(Attr::UNIT) => printer.text(" = uninitialized"),
        Some(value) => printer.text(" = ").dense(value),
        None => printer,
    }
    .dict(op, &[key::SYM_VISIBILITY, key::CONSTANT, key::SYM_NAME, key::TYPE, key::INITIAL_VALUE]);
}

fn verify_global(verifier: &Verifier, op: Op) -> Result<(), String> {
    let (ctx, body) = (verifier.ctx, verifier.body);
    let ty = body.type_attr(ctx, op, key::TYPE);
    if op != body.root()
        || !matches!(ctx.kind(ty), TypeKind::MemRef { layout: None, shape, .. } if !shape.contains(&DYNAMIC))
    {
        return Err("must be at the top level, with a memref type of fixed shape and no layout".into());
    }
    crate::llvm::verify_alignment(verifier, op)?;
    let fits = body
        .attr(op, key::INITIAL_VALUE)
        .is_none_or(|value| value == Attr::UNIT || ctx.attr_type(value) == Some(contents(ctx, ty)));
    if fits { Ok(()) } else { Err("has an initial value of another shape or type".into()) }
}

fn verify_get_global(verifier: &Verifier, op: Op) -> Result<(), String> {
    let global = verifier.referent(op, key::NAME)?;
    if global.opcode(global.root()) != GLOBAL {
        return Err("must refer to a memref.global".into());
    }
    verifier.same_types(
        "results",
        &verifier.body.types(verifier.body.results(op)),
        &[global.type_attr(verifier.ctx, global.root(), key::TYPE)],
    )
}
