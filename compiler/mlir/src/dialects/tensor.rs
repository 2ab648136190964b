//! Arrays as values.

use super::{
    Checked, ENDING, INDEX, RANKED, TENSOR, check, check_elements, check_parent, check_shape, memref, scf, shapes,
    volume,
};
use terrace_dialects::{Inspect, key};
use terrace_ir::Rule::{ElementOfT, In, T, U};
use terrace_ir::*;

const fn pure(operands: &'static [Slot], results: &'static [Slot]) -> OpDef {
    op(operands, results).classes(RANKED, RANKED).with(Traits::PURE)
}

const SAME: &[Slot] = &[one("result", T)];
const OTHER: &[Slot] = &[one("result", U)];
const INSERTING: OpDef = pure(&[one("source", T), one("destination", U), many("offsets", INDEX), many("sizes", INDEX), many("strides", INDEX)], OTHER)
    .attrs(memref::SLICE)
    .syntax("%source into %destination[mixed(%offsets,$static_offsets)] [mixed(%sizes,$static_sizes)] [mixed(%strides,$static_strides)] attrs : T into U")
    .verify(verify_insertion);
const TILING: &[AttrDef] = &[
    allowed(key::OUTER_DIMS_PERM, AttrForm::Ints),
    required(key::INNER_DIMS_POS, AttrForm::Ints),
    required(key::STATIC_INNER_TILES, AttrForm::Ints),
];

dialect! { 18 "tensor";
    EMPTY "empty" pure(&[many("sizes", INDEX)], SAME).syntax("(%sizes) attrs : T").verify(|verifier, op| memref::verify_sizes(verifier, op, 0)),
        "A tensor with a shape, but no particular contents.";
    SPLAT "splat" pure(&[one("element", ElementOfT), many("sizes", INDEX)], SAME).syntax("%element{?[%sizes]?} attrs : T")
        .verify(|verifier, op| memref::verify_sizes(verifier, op, 1)), "A tensor with the same value everywhere.";
    FROM_ELEMENTS "from_elements" pure(&[many("elements", ElementOfT)], SAME).syntax("%elements attrs : T").verify(verify_elements), "A tensor of these values, row by row.";
    GENERATE "generate" OpDef { traits: Traits::RECURSIVE, ..pure(&[many("sizes", INDEX)], SAME) }.regions(1).syntax("%sizes region attrs : T").verify(verify_generate),
        "A tensor whose elements a region computes from their indices.";
    YIELD "yield" op(&[one("value", T)], &[]).with(ENDING).syntax("%value attrs : T").verify(|verifier, op| check_parent(verifier, op, &[GENERATE, PAD])), "Gives one element.";
    DIM "dim" pure(&[one("source", T), one("index", INDEX)], &[one("extent", INDEX)]).classes(TENSOR, Class::ANY).syntax("attrs %source, %index : T"), "The extent of one dimension.";
    RANK "rank" pure(&[one("source", T)], &[one("rank", INDEX)]).classes(TENSOR, Class::ANY).syntax("%source attrs : T"), "The number of dimensions.";
    EXTRACT "extract" OpDef { traits: Traits::READS, ..pure(&[one("source", T), many("indices", INDEX)], &[one("element", ElementOfT)]) }.syntax("%source[%indices] attrs : T")
        .verify(|verifier, op| memref::verify_indices(verifier, op, 0)), "One element.";
    INSERT "insert" pure(&[one("element", ElementOfT), one("destination", T), many("indices", INDEX)], SAME).syntax("%element into %destination[%indices] attrs : T")
        .verify(|verifier, op| memref::verify_indices(verifier, op, 1)), "A tensor with one element replaced.";
    EXTRACT_SLICE "extract_slice" memref::SLICING.classes(RANKED, RANKED), "A part of a tensor, which may drop dimensions of extent 1.";
    INSERT_SLICE "insert_slice" INSERTING, "A tensor with a part replaced.";
    PARALLEL_INSERT_SLICE "parallel_insert_slice" OpDef { results: &[], traits: Traits::empty(), ..INSERTING }, "Puts one trip's part into a result of an scf.forall.";
    CAST "cast" pure(&[one("source", T)], OTHER).classes(TENSOR, TENSOR).syntax("%source attrs : T to U")
        .verify(|verifier, op| memref::verify_alike(verifier, verifier.body.operand(op, 0), verifier.body.result(op))), "The same tensor, with more or less of its shape in its type.";
    BITCAST "bitcast" terrace_dialects::arith::BIT_CAST.classes(TENSOR, TENSOR), "The same bits as elements of another type.";
    COLLAPSE_SHAPE "collapse_shape" memref::COLLAPSING.classes(RANKED, RANKED), "The same elements, with groups of dimensions joined.";
    EXPAND_SHAPE "expand_shape" memref::EXPANDING.classes(RANKED, RANKED), "The same elements, with dimensions split.";
    RESHAPE "reshape" memref::RESHAPING.classes(TENSOR, TENSOR), "The same elements, with the extents that another tensor holds.";
    CONCAT "concat" pure(&[many("parts", In(RANKED))], SAME).attrs(&[required(key::DIM, AttrForm::Int)]).syntax("dim($dim) %parts attrs : functype").verify(verify_concat),
        "Tensors one after another along a dimension.";
    PAD "pad" OpDef { traits: Traits::RECURSIVE, ..pure(&[one("source", T), many("low", INDEX), many("high", INDEX)], OTHER) }.regions(1).verify(verify_pad)
        .attrs(&[required(key::STATIC_LOW, AttrForm::Ints), required(key::STATIC_HIGH, AttrForm::Ints), allowed(key::NOFOLD, AttrForm::Flag)])
        .syntax("%source {?$nofold?} low[mixed(%low,$static_low)] high[mixed(%high,$static_high)] region attrs : T to U"), "A tensor with a border, whose elements a region gives.";
    PACK "pack" pure(&[one("source", T), one("destination", U), optional("padding", ElementOfT), many("tiles", INDEX)], OTHER).attrs(TILING).renamed("linalg.pack").verify(verify_tiling)
        .syntax("%source {?padding_value(%padding : type(%padding))?} {?outer_dims_perm = [$outer_dims_perm]?} inner_dims_pos = [$inner_dims_pos] inner_tiles = [mixed(%tiles,$static_inner_tiles)] into %destination attrs : T -> U"),
        "Cuts a tensor into tiles, which become its last dimensions.";
    UNPACK "unpack" pure(&[one("source", T), one("destination", U), many("tiles", INDEX)], OTHER).attrs(TILING).renamed("linalg.unpack").verify(verify_tiling)
        .syntax("%source {?outer_dims_perm = [$outer_dims_perm]?} inner_dims_pos = [$inner_dims_pos] inner_tiles = [mixed(%tiles,$static_inner_tiles)] into %destination attrs : T -> U"),
        "Joins the tiles of tensor.pack again.";
}

fn verify_elements(verifier: &Verifier, op: Op) -> Checked {
    let count = volume(verifier.ctx.shape(verifier.body.ty(verifier.body.result(op))));
    check(count == verifier.body.operands(op).len() as i64, "needs a fixed shape, and a value for each element")
}

fn verify_body(verifier: &Verifier, op: Op) -> Checked {
    let (ctx, ty) = (verifier.ctx, verifier.body.ty(verifier.body.result(op)));
    scf::verify_region(verifier, op, 0, &vec![Type::INDEX; ctx.shape(ty).len()], YIELD, &[ctx.element(ty)])
}

fn verify_generate(verifier: &Verifier, op: Op) -> Checked {
    memref::verify_sizes(verifier, op, 0).and_then(|()| verify_body(verifier, op))
}

fn verify_insertion(verifier: &Verifier, op: Op) -> Checked {
    if verifier.body.opcode(op) == PARALLEL_INSERT_SLICE {
        check_parent(verifier, op, &[scf::IN_PARALLEL])?;
    }
    let [part, whole] = verifier.body.inputs(op);
    memref::verify_slice(verifier, op, whole, part)
}

/// The sum of extents, or [`DYNAMIC`].
fn total(extents: &[i64]) -> i64 {
    if extents.contains(&DYNAMIC) { DYNAMIC } else { extents.iter().fold(0, |sum, &extent| sum.saturating_add(extent)) }
}

fn verify_concat(verifier: &Verifier, op: Op) -> Checked {
    let (ctx, body) = (verifier.ctx, verifier.body);
    let mut shape = ctx.shape(body.ty(body.result(op))).to_vec();
    let along = body.int_attr(ctx, op, key::DIM).and_then(|dim| usize::try_from(dim).ok());
    let along = along
        .filter(|&dim| dim < shape.len() && !body.operands(op).is_empty())
        .ok_or("needs parts, and one of their dimensions")?;
    let (length, mut lengths) = (std::mem::replace(&mut shape[along], DYNAMIC), Vec::new());
    for &part in body.operands(op) {
        check_shape("a part", ctx.shape(body.ty(part)), &shape)?;
        lengths.push(ctx.shape(body.ty(part))[along]);
    }
    check(memref::can_agree(&[length], &[total(&lengths)]), "needs a result as long as its parts together")?;
    check_elements(verifier, op)
}

fn verify_pad(verifier: &Verifier, op: Op) -> Checked {
    let (ctx, body) = (verifier.ctx, verifier.body);
    let [source, result] = shapes(ctx, body, op);
    memref::verify_mixed(verifier, op, key::STATIC_LOW, 1, source.len())?;
    memref::verify_mixed(verifier, op, key::STATIC_HIGH, 2, source.len())?;
    let [low, high] = [key::STATIC_LOW, key::STATIC_HIGH].map(|key| body.ints_attr(ctx, op, key));
    check_shape(
        "a result",
        result,
        &Vec::from_iter((0..source.len()).map(|at| total(&[low[at], source[at], high[at]]))),
    )?;
    check_elements(verifier, op).and_then(|()| verify_body(verifier, op))
}

/// Of a pack or an unpack: the dimension of the plain tensor behind each outer dimension, and behind each tile.
pub fn tiling(ctx: &Context, body: &Body, op: Op) -> Checked<[Vec<usize>; 2]> {
    let rank = shapes(ctx, body, op)[usize::from(body.opcode(op) == UNPACK)].len();
    let outer = match body.ints_attr(ctx, op, key::OUTER_DIMS_PERM) {
        [] => (0..rank).collect(),
        _ => super::permutation(ctx, body.attr(op, key::OUTER_DIMS_PERM), rank)?,
    };
    Ok([outer, super::dimensions(ctx, body.attr(op, key::INNER_DIMS_POS), rank)?])
}

fn verify_tiling(verifier: &Verifier, op: Op) -> Checked {
    let (ctx, body) = (verifier.ctx, verifier.body);
    let ([outer, inner], tiles) = (tiling(ctx, body, op)?, body.ints_attr(ctx, op, key::STATIC_INNER_TILES));
    memref::verify_mixed(
        verifier,
        op,
        key::STATIC_INNER_TILES,
        ctx.def(body.opcode(op)).operands.len() - 1,
        inner.len(),
    )?;
    check(tiles.iter().all(|&tile| tile > 0 || tile == DYNAMIC), "needs tiles of a positive size")?;
    let packed = shapes(ctx, body, op)[usize::from(body.opcode(op) == PACK)];
    check_shape("a packed tensor", packed, &[&vec![DYNAMIC; outer.len()], tiles].concat())?;
    check_elements(verifier, op)
}
