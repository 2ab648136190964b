//! Views of buffers, and the rarer ways to use them. The checks of shapes here also serve `tensor`.

use super::{
    Checked, ENDING, INDEX, RESULTS, check, check_elements, check_parent, check_shape, integers, picked, scf, shapes,
    volume,
};
pub use terrace_dialects::memref::*;
use terrace_dialects::{Inspect, arith, key};
use terrace_ir::Rule::{In, T, U};
use terrace_ir::parse::{Parsed, Parser};
use terrace_ir::print::{Printer, attr_text};
use terrace_ir::*;

/// The words of an atomic update's `kind`, which also name the reductions of `affine.parallel`.
pub const UPDATES: &[&str] = &[
    "addf", "addi", "assign", "maximumf", "maxs", "maxu", "minimumf", "mins", "minu", "mulf", "muli", "ori", "andi",
    "maxnumf", "minnumf",
];
const CONVERSION: OpDef =
    op(&[one("source", T)], &[one("result", U)]).classes(Class::MEMREF, Class::MEMREF).with(Traits::PURE);
pub(super) const SLICING: OpDef = SLICED
    .syntax("%source[mixed(%offsets,$static_offsets)] [mixed(%sizes,$static_sizes)] [mixed(%strides,$static_strides)] attrs : T to U")
    .verify(verify_slicing);
pub(super) const COLLAPSING: OpDef = CONVERSION
    .attrs(&[required(key::REASSOCIATION, AttrForm::Any)])
    .syntax("%source $reassociation attrs : T into U")
    .verify(verify_regrouping);
pub(super) const EXPANDING: OpDef = OpDef { operands: &[one("source", T), many("extents", INDEX)], ..COLLAPSING }
    .attrs(&[required(key::REASSOCIATION, AttrForm::Any), allowed(key::STATIC_OUTPUT_SHAPE, AttrForm::Ints)])
    .syntax("%source $reassociation {?output_shape [mixed(%extents,$static_output_shape)]?} attrs : T into U");
pub(super) const RESHAPING: OpDef =
    OpDef { operands: &[one("source", T), one("shape", In(super::SHAPED))], ..CONVERSION }
        .syntax("%source(%shape) attrs : functype")
        .verify(verify_reshape);
const UPDATE: OpDef = OpDef { traits: Traits::empty(), ..LOADING };

dialect! { 22 "memref";
    SUBVIEW "subview" SLICING.classes(Class::MEMREF, Class::MEMREF), "A part of a buffer, which may drop dimensions of extent 1.";
    COLLAPSE_SHAPE "collapse_shape" COLLAPSING, "The same buffer, with groups of dimensions joined.";
    EXPAND_SHAPE "expand_shape" EXPANDING, "The same buffer, with dimensions split.";
    RESHAPE "reshape" OpDef { traits: Traits::READS, ..RESHAPING }.classes(BUFFER, BUFFER), "The same buffer, with the extents that another holds.";
    TRANSPOSE "transpose" CONVERSION.attrs(&[required(key::PERMUTATION, AttrForm::Map)]).custom(parse_transpose, print_transpose).verify(verify_transpose),
        "The same buffer, with its dimensions in another order.";
    VIEW "view" OpDef { operands: &[one("source", T), one("shift", INDEX), many("sizes", INDEX)], ..CONVERSION }
        .syntax("%source[%shift][%sizes] attrs : T to U").verify(|verifier, op| verify_sizes(verifier, op, 2)), "A buffer of bytes, from some byte on, as a buffer of another type.";
    SPACE_CAST "memory_space_cast" CONVERSION.classes(BUFFER, BUFFER).syntax("%source attrs : T to U")
        .verify(|verifier, op| verify_alike(verifier, verifier.body.operand(op, 0), verifier.body.result(op))), "The same buffer in another memory space. All spaces are one.";
    REALLOC "realloc" OpDef { operands: &[one("source", T), optional("size", INDEX)], traits: Traits::empty(), ..CONVERSION }.attrs(&[allowed(key::ALIGNMENT, AttrForm::Int)])
        .syntax("%source{?(%size)?} attrs : T to U").verify(verify_realloc), "Moves a buffer of one dimension to a new one of another length.";
    ASSUME_ALIGNMENT "assume_alignment" op(&[one("memref", T)], &[optional("same", T)]).classes(Class::MEMREF, Class::ANY)
        .attrs(&[required(key::ALIGNMENT, AttrForm::IntOf(Type::I32))]).custom(parse_assumption, |printer, op| printer.formatted(op, ASSUMPTION)), "Promises that a buffer is aligned.";
    PREFETCH "prefetch" op(&[one("memref", T), many("indices", INDEX)], &[]).classes(Class::MEMREF, Class::ANY).custom(parse_prefetch, print_prefetch),
        "Hints that an element will soon be used.";
    DMA_START "dma_start" super::dma::DMA, "Starts a copy that runs beside the program.";
    DMA_WAIT "dma_wait" super::dma::DMA, "Waits for such a copy.";
    ATOMIC_RMW "atomic_rmw" OpDef { operands: STORING.operands, ..UPDATE }.attrs(&[required(key::KIND, AttrForm::Enum { words: UPDATES, wrapper: "" })])
        .syntax("$kind %value, %memref[%indices] attrs : (type(%value), T) -> type(results)").verify(verify_update), "Combines an element with a value, and gives what it was.";
    GENERIC_RMW "generic_atomic_rmw" UPDATE.regions(1).syntax("%memref[%indices] : T region attrs").verify(verify_generic_update),
        "Replaces an element with what a region makes of it.";
    ATOMIC_YIELD "atomic_yield" op(&[one("value", T)], &[]).with(ENDING).syntax("%value attrs : T").verify(|verifier, op| check_parent(verifier, op, &[GENERIC_RMW])),
        "Gives the new element.";
    ALLOCA_SCOPE "alloca_scope" op(&[], RESULTS).regions(1).with(Traits::RECURSIVE).custom(parse_scope, print_scope)
        .verify(|verifier, op| scf::verify_region(verifier, op, 0, &[], SCOPE_RETURN, &verifier.body.types(verifier.body.results(op)))), "Runs a region, whose memref.alloca buffers end with it.";
    SCOPE_RETURN "alloca_scope.return" scf::YIELDING, "Ends a memref.alloca_scope, giving its values.";
}

/// The `arith` op behind a word of [`UPDATES`]; none for `assign`.
pub fn update_opcode(kind: usize) -> Option<Opcode> {
    use arith::*;
    let opcodes =
        [ADDF, ADDI, CONSTANT, MAXIMUMF, MAXSI, MAXUI, MINIMUMF, MINSI, MINUI, MULF, MULI, ORI, ANDI, MAXNUMF, MINNUMF];
    opcodes.get(kind).copied().filter(|&opcode| opcode != CONSTANT)
}

/// Checks that an update of this kind can be applied to a `ty`.
pub(super) fn check_update(ctx: &Context, kind: usize, ty: Type) -> Checked {
    let suits = update_opcode(kind).is_none_or(|opcode| (ctx.def(opcode).classes[0].test)(ctx, ty));
    check(suits, "has a kind that does not suit its type")
}

const ASSUMPTION: &str = "%memref, $alignment attrs : T";

/// In later releases it has a result.
fn parse_assumption(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    parser.formatted(parser.ctx.def(ASSUME_ALIGNMENT), ASSUMPTION, state)?;
    state.results.extend((state.named_results > 0).then(|| parser.body.ty(state.operands[0])));
    Ok(())
}

fn parse_transpose(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    let (source, map) = (parser.operand()?, parser.affine_map()?);
    state.attrs.push((key::PERMUTATION, parser.ctx.map_attr(map)));
    state.attrs.extend(parser.dict()?);
    let from = parser.colon_type()?;
    state.operands.push(parser.resolve(source, from)?);
    parser.expect("to")?;
    parser.ty().map(|to| state.results.push(to))
}

fn print_transpose(printer: &mut Printer, op: Op) {
    let map = attr_text(printer.ctx, printer.body.attr(op, key::PERMUTATION).expect("the map is required"));
    let (source, result) = (printer.body.operand(op, 0), printer.body.result(op));
    printer.text(" ").value(source).text(" ").text(&map["affine_map<".len()..map.len() - 1]);
    printer.dict(op, &[key::PERMUTATION]).text(" : ").type_of(source).text(" to ").type_of(result);
}

const HINTS: [&str; 3] = ["isWrite", "localityHint", "isDataCache"];

/// `, read, locality<3>, data : type`. Gives that type.
pub(super) fn parse_hints(parser: &mut Parser, state: &mut OpState) -> Parsed<Type> {
    let ctx = parser.ctx;
    let choice = |parser: &mut Parser, words: [&str; 2]| {
        parser.expect(",")?;
        let chosen = parser.eat_any(&words).map(|chosen| ctx.int_attr(Type::I1, chosen));
        chosen.map_or_else(|| parser.expected(&format!("'{}' or '{}'", words[0], words[1])), Ok)
    };
    let is_write = choice(parser, ["read", "write"])?;
    parser.expect(",").and_then(|()| parser.expect("locality"))?;
    let hints =
        [is_write, ctx.int_attr(Type::I32, parser.within("<>", Parser::integer)?), choice(parser, ["instr", "data"])?];
    state.attrs.extend(HINTS.map(|name| ctx.symbol(name)).into_iter().zip(hints));
    state.attrs.extend(parser.dict()?);
    parser.colon_type()
}

pub(super) fn print_hints(printer: &mut Printer, op: Op) {
    let (ctx, body) = (printer.ctx, printer.body);
    let keys = HINTS.map(|name| ctx.symbol(name));
    let [is_write, locality, is_data] = keys.map(|key| body.int_attr(ctx, op, key).unwrap_or(0));
    printer.text(if is_write != 0 { ", write" } else { ", read" }).text(", locality<").display(locality);
    printer.text(if is_data != 0 { ">, data" } else { ">, instr" }).dict(op, &[&keys[..], &[key::MAP]].concat());
    printer.text(" : ").type_of(body.operand(op, 0));
}

fn parse_prefetch(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    let (buffer, indices, ty) = (parser.operand()?, parser.list("[]", Parser::operand)?, parse_hints(parser, state)?);
    state.operands.push(parser.resolve(buffer, ty)?);
    parser.resolve_as(&indices, Type::INDEX).map(|indices| state.operands.extend(indices))
}

fn print_prefetch(printer: &mut Printer, op: Op) {
    printer.formatted(op, "%memref[%indices]");
    print_hints(printer, op);
}

fn parse_scope(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    state.results = parser.arrow_types()?.into();
    state.regions.push(parser.region_ending_in(&[], SCOPE_RETURN)?);
    parser.dict().map(|attrs| state.attrs.extend(attrs))
}

fn print_scope(printer: &mut Printer, op: Op) {
    let region = printer.body.regions(op)[0];
    scf::print_results(printer, op);
    printer.text(" ").region_body(region, false).dict(op, &[]);
}

/// The dimensions of a slice with `sizes` that are left in `shape`, if only some of extent 1 are dropped.
pub fn kept_dimensions(sizes: &[i64], shape: &[i64]) -> Option<Vec<usize>> {
    let mut kept = Vec::new();
    for (dimension, &size) in sizes.iter().enumerate() {
        match shape.get(kept.len()) {
            Some(&extent) if extent == size || sizes.len() == shape.len() && can_agree(&[extent], &[size]) => {
                kept.push(dimension)
            }
            _ if size == 1 => {}
            _ => return None,
        }
    }
    (kept.len() == shape.len()).then_some(kept)
}

/// The strides and the offset that the slice `op` of a memref has, as far as they are fixed, for a result of `shape`.
pub fn sliced_layout(ctx: &Context, body: &Body, op: Op, whole: Type, shape: &[i64]) -> Option<(Vec<i64>, i64)> {
    let [offsets, sizes, steps] = [0, 1, 2].map(|list| body.ints_attr(ctx, op, SLICE[list].key));
    let (strides, start) = ctx.strides(whole)?;
    let product = |(&a, &b): (&i64, &i64)| if a == 0 { 0 } else { volume(&[a, b]) };
    let sum =
        |total: i64, term: i64| if total == DYNAMIC || term == DYNAMIC { DYNAMIC } else { total.wrapping_add(term) };
    let scaled: Vec<i64> = steps.iter().zip(&strides).map(product).collect();
    Some((picked(&scaled, &kept_dimensions(sizes, shape)?), offsets.iter().zip(&strides).map(product).fold(start, sum)))
}

/// Checks the three lists of a slice, which are the op's last slots, against the `whole` and its `part`.
pub(super) fn verify_slice(verifier: &Verifier, op: Op, whole: Value, part: Value) -> Checked {
    let (ctx, body) = (verifier.ctx, verifier.body);
    let [whole, part] = [whole, part].map(|value| ctx.shape(body.ty(value)));
    let first = ctx.def(body.opcode(op)).operands.len() - SLICE.len();
    (first..).zip(SLICE).try_for_each(|(slot, list)| verify_mixed(verifier, op, list.key, slot, whole.len()))?;
    check_elements(verifier, op)?;
    let sizes = body.ints_attr(ctx, op, key::STATIC_SIZES);
    kept_dimensions(sizes, part)
        .map_or_else(|| check_shape("a slice", part, sizes).and(Err("has a slice of another shape".into())), |_| Ok(()))
}

fn verify_slicing(verifier: &Verifier, op: Op) -> Checked {
    let (ctx, body) = (verifier.ctx, verifier.body);
    let (whole, part) = (body.operand(op, 0), body.result(op));
    verify_slice(verifier, op, whole, part)?;
    let shape = ctx.shape(body.ty(part));
    let (Some(needed), Some(found)) = (sliced_layout(ctx, body, op, body.ty(whole), shape), ctx.strides(body.ty(part)))
    else {
        return check(body.opcode(op) != SUBVIEW, "needs strided memrefs");
    };
    // The stride of a dimension of extent 1 leads nowhere.
    let long: Vec<usize> = (0..shape.len()).filter(|&dimension| shape[dimension] != 1).collect();
    let fits = can_agree(&picked(&found.0, &long), &picked(&needed.0, &long)) && can_agree(&[found.1], &[needed.1]);
    let layout = ctx.attr(AttrKind::Strided { strides: needed.0.into(), offset: needed.1 });
    check(fits, &format!("needs a result with the layout {}", attr_text(ctx, layout)))
}

/// For each dimension of the collapsed side, the dimensions of the expanded side that it stands for.
pub fn groups(ctx: &Context, body: &Body, op: Op) -> Vec<Vec<usize>> {
    let lists = body.attr(op, key::REASSOCIATION).and_then(|lists| ctx.as_array(lists)).unwrap_or_default();
    lists
        .iter()
        .map(|&list| integers(ctx, Some(list)).into_iter().map(|dimension| dimension as usize).collect())
        .collect()
}

fn verify_regrouping(verifier: &Verifier, op: Op) -> Checked {
    let (ctx, body) = (verifier.ctx, verifier.body);
    let ([source, result], groups) = (shapes(ctx, body, op), groups(ctx, body, op));
    let expands = ctx.def(body.opcode(op)).operands.len() > 1;
    let (short, long) = if expands { (source, result) } else { (result, source) };
    let is_whole = groups.iter().flatten().copied().eq(0..long.len()) || groups.is_empty() && volume(long) == 1;
    check(
        is_whole && groups.iter().all(|group| !group.is_empty()),
        "needs groups that list each dimension once, in order",
    )?;
    check_shape("a collapsed type", short, &Vec::from_iter(groups.iter().map(|group| volume(&picked(long, group)))))?;
    let is_ambiguous =
        groups.iter().any(|group| group.iter().filter(|&&dimension| long[dimension] == DYNAMIC).count() > 1);
    if expands && (is_ambiguous || body.flag(op, key::STATIC_OUTPUT_SHAPE)) {
        verify_mixed(verifier, op, key::STATIC_OUTPUT_SHAPE, 1, long.len())?;
    }
    check_elements(verifier, op)
}

fn verify_reshape(verifier: &Verifier, op: Op) -> Checked {
    let (ctx, body) = (verifier.ctx, verifier.body);
    let [source, list, result] =
        [body.operand(op, 0), body.operand(op, 1), body.result(op)].map(|value| body.ty(value));
    verifier.same_types("elements", &[ctx.element(result)], &[ctx.element(source)])?;
    let length = if ctx.is_unranked(result) { DYNAMIC } else { ctx.shape(result).len() as i64 };
    check(
        ctx.int_bits(ctx.element(list)).is_some() && ctx.is_tensor(list) == ctx.is_tensor(source),
        "needs a list of integers as its shape",
    )?;
    check_shape("a list of extents", ctx.shape(list), &[length])
}

fn verify_transpose(verifier: &Verifier, op: Op) -> Checked {
    let (ctx, body) = (verifier.ctx, verifier.body);
    let (map, [source, result]) = (body.map_attr(ctx, op, key::PERMUTATION), shapes(ctx, body, op));
    let order: Vec<i64> = map.results.iter().map(|result| result.as_dim().map_or(-1, |dim| dim as i64)).collect();
    let order = super::permutation(ctx, Some(ctx.ints_attr(Type::I64, &order)), source.len())?;
    check_shape("a result", result, &picked(source, &order))?;
    check_elements(verifier, op)
}

fn verify_realloc(verifier: &Verifier, op: Op) -> Checked {
    check(
        shapes(verifier.ctx, verifier.body, op).iter().all(|shape| shape.len() == 1),
        "needs memrefs of one dimension",
    )?;
    verify_sizes(verifier, op, 1).and_then(|()| check_elements(verifier, op))
}

fn verify_update(verifier: &Verifier, op: Op) -> Checked {
    let body = verifier.body;
    check_update(verifier.ctx, body.small_attr(op, key::KIND).into(), body.ty(body.result(op)))?;
    verify_indices(verifier, op, 1)
}

fn verify_generic_update(verifier: &Verifier, op: Op) -> Checked {
    let element = [verifier.body.ty(verifier.body.result(op))];
    scf::verify_region(verifier, op, 0, &element, ATOMIC_YIELD, &element)?;
    verify_indices(verifier, op, 0)
}
