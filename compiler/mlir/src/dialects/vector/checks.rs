//! What the verifier checks of `vector` ops beyond their table entries.

use super::*;
use crate::dialects::{
    Checked, check, check_elements, check_shape, dimensions, integers, linalg, listed_maps, loop_extents, memref,
    others, shapes, volume,
};
use terrace_dialects::Inspect;

pub(super) fn verify_move(verifier: &Verifier, op: Op) -> Checked {
    check_elements(verifier, op).and_then(|()| moved_lanes(verifier.ctx, verifier.body, op).map(drop))
}

pub(super) fn verify_bitcast(verifier: &Verifier, op: Op) -> Checked {
    let (ctx, body) = (verifier.ctx, verifier.body);
    let [from, to] = [body.operand(op, 0), body.result(op)].map(|value| {
        let (last, rows) = ctx.shape(body.ty(value)).split_last().unwrap_or((&1, &[]));
        (rows, ctx.number_bits(ctx.element(body.ty(value))).map(|bits| last * i64::from(bits)))
    });
    check(from == to && from.1.is_some(), "must keep the number of rows, and the bits in each")
}

pub(super) fn verify_mask_sizes(verifier: &Verifier, op: Op) -> Checked {
    let (ctx, body) = (verifier.ctx, verifier.body);
    let bounds = body.operands(op).len() + integers(ctx, body.attr(op, key::MASK_DIM_SIZES)).len();
    check(bounds == ctx.shape(body.ty(body.result(op))).len().max(1), "needs a bound for each dimension")
}

/// The loops of an op that combines lanes: a map for each factor and for the result, and the extent of each loop.
pub fn iteration(ctx: &Context, body: &Body, op: Op) -> Checked<(Vec<AffineMap>, Vec<i64>)> {
    let factors = if matches!(body.opcode(op), REDUCTION | MULTI_REDUCTION) { 1 } else { 2 };
    let values = body.operands(op)[..factors].iter().copied().chain(body.results(op));
    let mut shapes: Vec<Vec<i64>> = values.map(|value| ctx.shape(body.ty(value)).to_vec()).collect();
    let rank = shapes[0].len();
    let maps = match body.opcode(op) {
        CONTRACT => listed_maps(ctx, body, op),
        REDUCTION => vec![AffineMap::identity(rank), AffineMap::choosing(rank, [])],
        MULTI_REDUCTION => {
            let dropped = dimensions(ctx, body.attr(op, key::REDUCTION_DIMS), rank)?;
            vec![AffineMap::identity(rank), AffineMap::choosing(rank, others(rank, &dropped))]
        }
        OUTERPRODUCT => {
            let loops = 1 + shapes[1].len().min(1);
            [0..1, 1..loops, 0..loops].map(|dims| AffineMap::choosing(loops, dims)).into()
        }
        _ => {
            let sizes = [key::LHS_ROWS, key::RHS_COLUMNS, key::LHS_COLUMNS]
                .map(|key| body.int_attr(ctx, op, key).unwrap_or(0).max(0));
            let columns_first = [[2, 0], [1, 2], [1, 0]];
            for (shape, dims) in shapes.iter_mut().zip(columns_first) {
                let matrix = dims.map(|dim| sizes[dim]);
                check_shape("a matrix", shape, &[volume(&matrix)])?;
                *shape = matrix.into();
            }
            columns_first.map(|dims| AffineMap::choosing(3, dims)).into()
        }
    };
    check(
        maps.iter().flat_map(|map| &map.results).all(|result| result.as_dim().is_some()),
        "needs maps that only pick dimensions",
    )?;
    let kept = maps.last().map_or(&[][..], |map| &map.results);
    check(
        kept.iter().enumerate().all(|(at, dim)| !kept[..at].contains(dim)),
        "needs a loop of its own for each dimension of its result",
    )?;
    let extents = loop_extents(&maps, &Vec::from_iter(shapes.iter().map(Vec::as_slice)))?;
    Ok((maps, extents))
}

pub(super) fn verify_combination(verifier: &Verifier, op: Op) -> Checked {
    let (ctx, body) = (verifier.ctx, verifier.body);
    let [first, last, result] =
        [body.operand(op, 0), body.operand(op, 1), body.result(op)].map(|value| ctx.element(body.ty(value)));
    let widens = |ty: Type| {
        ctx.float_bits(ty).is_some() == ctx.float_bits(result).is_some()
            && ctx.number_bits(ty) < ctx.number_bits(result)
    };
    let fits = [first, last].into_iter().all(|ty| ty == result || body.opcode(op) == CONTRACT && widens(ty));
    check(fits && ctx.number_bits(result).is_some(), "needs numbers of one type")?;
    iteration(ctx, body, op).and_then(|_| verify_reduction(verifier, op))
}

pub(super) fn verify_scan(verifier: &Verifier, op: Op) -> Checked {
    let (ctx, body) = (verifier.ctx, verifier.body);
    let mut rest = shapes(ctx, body, op)[0].to_vec();
    let along = body.int_attr(ctx, op, key::REDUCTION_DIM).filter(|dim| (0..rest.len() as i64).contains(dim));
    rest.remove(along.ok_or("has no such dimension")? as usize);
    check_shape("a start", ctx.shape(body.ty(body.operand(op, 1))), &rest)?;
    check_elements(verifier, op).and_then(|()| verify_reduction(verifier, op))
}

/// For each dimension that a transfer moves along, the dimension of memory behind it; none where it repeats a value.
/// Where the elements in memory are vectors, their dimensions are the last of the op's, and are not among these.
pub fn transfer_map(ctx: &Context, body: &Body, op: Op) -> Checked<Vec<Option<usize>>> {
    let (memory, vector) = transfer_types(body, op);
    let (rank, inner) = (ctx.shape(memory).len(), ctx.shape(ctx.element(memory)));
    let count =
        ctx.shape(vector).strip_suffix(inner).ok_or("needs a vector that ends in the shape of an element")?.len();
    let map = body.map_attr(ctx, op, key::PERMUTATION_MAP);
    let is_valid = |result: &AffineExpr| result.as_dim().is_some() || *result == AffineExpr::Constant(0);
    let fits = map.dims as usize == rank && map.results.len() == count && map.results.iter().all(is_valid);
    check(fits, "needs a permutation_map from the dimensions of its source to those of its vector")?;
    Ok(map.results.iter().map(AffineExpr::as_dim).collect())
}

/// The types of a transfer's memory and of its vector.
pub(super) fn transfer_types(body: &Body, op: Op) -> (Type, Type) {
    match body.opcode(op) {
        TRANSFER_READ => (body.ty(body.operand(op, 0)), body.ty(body.result(op))),
        _ => (body.ty(body.operand(op, 1)), body.ty(body.operand(op, 0))),
    }
}

/// The shape of a mask for `op`: that of its loops or, for a transfer, of the block of memory.
fn mask_shape(ctx: &Context, body: &Body, op: Op) -> Checked<Vec<i64>> {
    match body.opcode(op) {
        TRANSFER_READ | TRANSFER_WRITE => {
            let extents = transfer_map(ctx, body, op)?.into_iter().zip(ctx.shape(transfer_types(body, op).1));
            let mut moved: Vec<(usize, i64)> =
                extents.filter_map(|(dimension, &extent)| Some((dimension?, extent))).collect();
            moved.sort_unstable();
            Ok(moved.into_iter().map(|entry| entry.1).collect())
        }
        REDUCTION | MULTI_REDUCTION | CONTRACT | OUTERPRODUCT => iteration(ctx, body, op).map(|loops| loops.1),
        GATHER => Ok(ctx.shape(body.ty(body.result(op))).to_vec()),
        _ => Err("holds an op that cannot be masked".into()),
    }
}

fn check_mask(verifier: &Verifier, op: Op, mask: Value) -> Checked {
    let (found, needed) = (verifier.ctx.shape(verifier.body.ty(mask)), mask_shape(verifier.ctx, verifier.body, op)?);
    if needed.is_empty() && found == [1] { Ok(()) } else { check_shape("a mask", found, &needed) }
}

pub(super) fn verify_transfer(verifier: &Verifier, op: Op) -> Checked {
    let (ctx, body) = (verifier.ctx, verifier.body);
    let ((memory, vector), position) = (transfer_types(body, op), usize::from(body.opcode(op) == TRANSFER_WRITE));
    verifier.same_types("elements", &[ctx.element(vector)], &[ctx.element(ctx.element(memory))])?;
    memref::verify_rank(verifier, body.operand(op, position), body.slot(ctx, op, position + 1).len())?;
    transfer_map(ctx, body, op)?;
    body.slot(ctx, op, 3).into_iter().try_for_each(|mask| check_mask(verifier, op, mask))?;
    match body.opcode(op) {
        TRANSFER_READ => verifier.same_types("a padding", &body.types(body.slot(ctx, op, 2)), &[ctx.element(memory)]),
        _ => linalg::verify_results(verifier, op, &[body.operand(op, 1)]),
    }
}

pub(super) fn verify_mask(verifier: &Verifier, op: Op) -> Checked {
    let body = verifier.body;
    let results = body.types(body.results(op));
    scf::verify_region(verifier, op, 0, &[], YIELD, &results)?;
    let others = body.types(&body.operands(op)[1..]);
    check(
        others.is_empty() || others == results && verifier.ctx.lanes(others[0]).is_some(),
        "needs other lanes of its result's type",
    )?;
    match body.ops(body.loop_body(op)).collect::<Vec<Op>>()[..] {
        [_] => Ok(()),
        [masked, _] => check_mask(verifier, masked, body.operand(op, 0)),
        _ => Err("can hold only one op".into()),
    }
}

pub(super) fn verify_masked(verifier: &Verifier, op: Op) -> Checked {
    let (ctx, body) = (verifier.ctx, verifier.body);
    let (base, lanes) = (body.operand(op, 0), body.ty(body.operands(op)[body.operands(op).len() - 1]));
    verifier.same_types("elements", &[ctx.element(lanes)], &[ctx.element(body.ty(base))])?;
    memref::verify_rank(verifier, base, body.slot(ctx, op, 1).len())?;
    let rank = ctx.shape(body.ty(base)).len();
    match body.opcode(op) {
        GATHER | SCATTER if rank > 0 => {
            check_shape("offsets", ctx.shape(body.ty(body.slot(ctx, op, 2)[0])), ctx.shape(lanes))
        }
        _ => check(rank >= ctx.shape(lanes).len().max(1), "has a vector with more dimensions than its memref"),
    }
}

pub(super) fn verify_type_cast(verifier: &Verifier, op: Op) -> Checked {
    let (ctx, body) = (verifier.ctx, verifier.body);
    let [from, to] = [body.operand(op, 0), body.result(op)].map(|value| {
        let (ty, element) = (body.ty(value), ctx.element(body.ty(value)));
        (volume(&[ctx.shape(ty), ctx.shape(element)].concat()), ctx.element(element))
    });
    check(from == to && from.0 != DYNAMIC, "needs fixed shapes that hold the same numbers")
}
