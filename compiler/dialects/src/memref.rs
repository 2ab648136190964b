//! Buffers with a shape.

use crate::{Inspect, key};
use terrace_ir::Rule::{ElementOfT, Is, T, U};
use terrace_ir::parse::{Parsed, Parser};
use terrace_ir::print::Printer;
use terrace_ir::*;

const INDEX: Rule = Is(Type::INDEX);
pub const LOADING: OpDef = op(&[one("memref", T), many("indices", INDEX)], &[one("value", ElementOfT)])
    .classes(Class::MEMREF, Class::ANY)
    .with(Traits::READS);
pub const STORING: OpDef =
    op(&[one("value", ElementOfT), one("memref", T), many("indices", INDEX)], &[]).classes(Class::MEMREF, Class::ANY);
const ALLOCATION: OpDef = op(&[many("sizes", INDEX), many("symbols", INDEX)], &[one("memref", T)])
    .classes(Class::MEMREF, Class::ANY)
    .with(Traits::ALLOCATES)
    .attrs(&[allowed(key::ALIGNMENT, AttrForm::Int)])
    .syntax("(%sizes){?[%symbols]?} attrs : T")
    .verify(verify_alloc);
/// With a rank or without.
pub const BUFFER: Class = Class { name: "a memref", test: Context::is_memref };
const QUERY: OpDef = op(&[one("memref", T)], &[one("result", INDEX)]).classes(BUFFER, Class::ANY).with(Traits::PURE);
/// The fixed parts of `[offsets] [sizes] [strides]`, which [`SLICED`] has the other parts of.
pub const SLICE: &[AttrDef] = &[
    required(key::STATIC_OFFSETS, AttrForm::Ints),
    required(key::STATIC_SIZES, AttrForm::Ints),
    required(key::STATIC_STRIDES, AttrForm::Ints),
];
pub const SLICED: OpDef =
    op(&[one("source", T), many("offsets", INDEX), many("sizes", INDEX), many("strides", INDEX)], &[one("result", U)])
        .attrs(SLICE)
        .with(Traits::PURE);

dialect! { 6 "memref";
    ALLOC "alloc" ALLOCATION, "Allocates a buffer on the heap, given its dynamic extents.";
    ALLOCA "alloca" ALLOCATION, "Allocates a buffer that lasts until the function returns.";
    DEALLOC "dealloc" op(&[one("memref", T)], &[]).classes(BUFFER, Class::ANY).syntax("%memref attrs : T"), "Frees what memref.alloc gave.";
    LOAD "load" LOADING.syntax("%memref[%indices] attrs : T").verify(|verifier, op| verify_indices(verifier, op, 0)), "Reads an element.";
    STORE "store" STORING.syntax("%value, %memref[%indices] attrs : T").verify(|verifier, op| verify_indices(verifier, op, 1)), "Writes an element.";
    DIM "dim" OpDef { operands: &[one("memref", T), one("index", INDEX)], ..QUERY }.syntax("attrs %memref, %index : T"), "The extent of one dimension.";
    RANK "rank" QUERY.syntax("%memref attrs : T"), "The number of dimensions.";
    POINTER "extract_aligned_pointer_as_index" QUERY.syntax("%memref : T -> type(results) attrs"), "The address of the buffer.";
    CAST "cast" op(&[one("source", T)], &[one("result", U)]).classes(BUFFER, BUFFER).with(Traits::PURE)
        .syntax("%source attrs : T to U").verify(|verifier, op| verify_alike(verifier, verifier.body.operand(op, 0), verifier.body.result(op))),
        "The same buffer, with more or fewer of its extents and strides in its type.";
    COPY "copy" op(&[one("source", T), one("target", U)], &[]).classes(BUFFER, BUFFER)
        .syntax("%source, %target attrs : T to U").verify(|verifier, op| verify_alike(verifier, verifier.body.operand(op, 0), verifier.body.operand(op, 1))),
        "Copies every element to a buffer of the same shape.";
    REINTERPRET_CAST "reinterpret_cast" SLICED.classes(BUFFER, Class::MEMREF).verify(verify_reinterpretation)
        .syntax("%source to offset: [mixed(%offsets,$static_offsets)], sizes: [mixed(%sizes,$static_sizes)], strides: [mixed(%strides,$static_strides)] attrs : T to U"),
        "The same allocation, seen with another offset, extents and strides.";
    METADATA "extract_strided_metadata" op(&[one("memref", T)], &[one("base", Rule::In(Class::MEMREF)), one("offset", INDEX), many("entries", INDEX)])
        .classes(Class::MEMREF, Class::ANY).with(Traits::PURE).syntax("%memref : T -> type(results) attrs").verify(verify_metadata),
        "The start of the allocation, the offset, the extents and the strides.";
    GLOBAL "global" op(&[], &[]).custom(parse_global, print_global).verify(verify_global).attrs(&[
            required(key::SYM_NAME, AttrForm::Name), allowed(key::SYM_VISIBILITY, AttrForm::Name), required(key::TYPE, AttrForm::Type),
            allowed(key::INITIAL_VALUE, AttrForm::Any), allowed(key::CONSTANT, AttrForm::Flag), allowed(key::ALIGNMENT, AttrForm::Int)]),
        "A buffer that lasts as long as the program.";
    GET_GLOBAL "get_global" op(&[], &[one("memref", T)]).with(Traits::PURE).attrs(&[required(key::NAME, AttrForm::SymbolRef)])
        .syntax("$name : T attrs").verify(verify_get_global), "The buffer of a memref.global.";
}

/// Checks that the list under `key` has `length` entries, and a value in `slot` for each that is dynamic.
pub fn verify_mixed(verifier: &Verifier, op: Op, key: Symbol, slot: usize, length: usize) -> Result<(), String> {
    let (ctx, body) = (verifier.ctx, verifier.body);
    let entries = body.ints_attr(ctx, op, key);
    if entries.iter().filter(|&&entry| entry == DYNAMIC).count() != body.slot(ctx, op, slot).len() {
        return Err(format!("needs an operand for each dynamic entry of '{}'", ctx.name(key)));
    }
    let name = ctx.def(body.opcode(op)).operands[slot].name;
    if entries.len() == length { Ok(()) } else { Err(format!("has {} {name}, but needs {length}", entries.len())) }
}

/// Whether two lists of extents or strides can be equal at run time.
pub fn can_agree(first: &[i64], second: &[i64]) -> bool {
    first.len() == second.len() && first.iter().zip(second).all(|(&a, &b)| a == b || a == DYNAMIC || b == DYNAMIC)
}

fn verify_reinterpretation(verifier: &Verifier, op: Op) -> Result<(), String> {
    let (ctx, body) = (verifier.ctx, verifier.body);
    let (from, to) = (body.ty(body.operand(op, 0)), body.ty(body.result(op)));
    verifier.same_types("elements", &[ctx.element(to)], &[ctx.element(from)])?;
    let (strides, offset) = ctx.strides(to).ok_or("needs a strided result")?;
    for ((slot, list), typed) in (1..).zip(SLICE).zip([&[offset], ctx.shape(to), &strides]) {
        verify_mixed(verifier, op, list.key, slot, typed.len())?;
        if !can_agree(body.ints_attr(ctx, op, list.key), typed) {
            return Err(format!("has {} that differ from those of its type", SLICED.operands[slot].name));
        }
    }
    Ok(())
}

fn verify_metadata(verifier: &Verifier, op: Op) -> Result<(), String> {
    let (ctx, body) = (verifier.ctx, verifier.body);
    let (ty, base) = (body.ty(body.operand(op, 0)), body.ty(body.result(op)));
    let fits = body.results(op).len() == 2 + 2 * ctx.shape(ty).len()
        && *ctx.kind(base) == *ctx.kind(ctx.memref_type(&[], ctx.element(ty)));
    if fits {
        Ok(())
    } else {
        Err("gives a memref of rank 0, an offset, and an extent and a stride for each dimension".into())
    }
}

fn verify_alloc(verifier: &Verifier, op: Op) -> Result<(), String> {
    crate::llvm::verify_alignment(verifier, op).and_then(|()| verify_sizes(verifier, op, 0))
}

/// Checks that `slot` has a value for each dynamic extent of the result.
pub fn verify_sizes(verifier: &Verifier, op: Op, slot: usize) -> Result<(), String> {
    let body = verifier.body;
    let dynamic = verifier.ctx.shape(body.ty(body.result(op))).iter().filter(|&&extent| extent == DYNAMIC).count();
    if dynamic == body.slot(verifier.ctx, op, slot).len() {
        Ok(())
    } else {
        Err(format!("needs {dynamic} operands, one for each '?' in its type"))
    }
}

/// Checks that the operands after the memref at `position` are one for each dimension.
pub fn verify_indices(verifier: &Verifier, op: Op, position: usize) -> Result<(), String> {
    verify_rank(verifier, verifier.body.operand(op, position), verifier.body.operands(op).len() - position - 1)
}

pub fn verify_rank(verifier: &Verifier, memref: Value, indices: usize) -> Result<(), String> {
    let rank = verifier.ctx.shape(verifier.body.ty(memref)).len();
    if rank == indices { Ok(()) } else { Err(format!("has {indices} indices for a memref of rank {rank}")) }
}

pub fn verify_alike(verifier: &Verifier, first: Value, second: Value) -> Result<(), String> {
    let (ctx, [first, second]) = (verifier.ctx, [first, second].map(|value| verifier.body.ty(value)));
    let same_shape =
        ctx.is_unranked(first) || ctx.is_unranked(second) || can_agree(ctx.shape(first), ctx.shape(second));
    if same_shape && ctx.element(first) == ctx.element(second) {
        Ok(())
    } else {
        Err("needs two types of the same shape and element type".into())
    }
}

/// The type of a global's initial value.
fn contents(ctx: &Context, memref: Type) -> Type {
    ctx.tensor_type(ctx.shape(memref), ctx.element(memref))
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
        let value =
            if parser.eat("uninitialized") { Attr::UNIT } else { parser.dense_of(|_| Ok(contents(ctx, ty)))? };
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
    if op != body.root() || !matches!(ctx.kind(ty), TypeKind::MemRef { shape, .. } if !shape.contains(&DYNAMIC)) {
        return Err("must be at the top level, with a memref type of fixed shape".into());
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
