//! Writes the compound ops on tensors as `linalg.generic`, `tensor.empty` and insertions, so that bufferization has
//! few ops to know.

use super::loops;
use crate::dialects::tensor::*;
use crate::dialects::{bufferization, linalg, math, others, picked, scf, vector};
use crate::rewrite::{Lowered, erased, gives, refuse, rewrite, rewrite_all};
use crate::shapes::Shapes;
use terrace_dialects::{Build, Inspect, IntPredicate, arith, key};
use terrace_ir::*;
use terrace_passes::{Env, Outcome, each_function};

pub fn elementwise(env: &Env, module: &mut Module) -> Outcome {
    each_function(env.ctx, module, |b| match b.any_type(|ty| !ty.is_built_in() && env.ctx.is_tensor(ty)) {
        true => rewrite(b, &|opcode| env.ctx.has(opcode, Traits::ELEMENTWISE), &mut by_elements),
        false => Ok(()),
    })
}

fn by_elements(b: &mut Builder, op: Op) -> Lowered {
    let (ctx, opcode, mut operands, ty) = (b.ctx, b.opcode(op), Values::from(b.operands(op)), b.ty(b.result(op)));
    if !ctx.is_tensor(ty) {
        return Ok(None);
    }
    if opcode == arith::SELECT && b.ty(operands[0]) == Type::I1 {
        return Ok(Some(b.choose(operands[0], &[ty], &mut |_| operands[1..2].into(), &mut |_| operands[2..].into())));
    }
    let opcode = if opcode == BITCAST { arith::BITCAST } else { opcode };
    if ctx.is_unranked(ty) {
        return refuse(b, op, "needs tensors with a rank to be compiled");
    }
    let (extents, attrs) = (b.extents(operands[0]), b.attrs(op).to_vec());
    operands.push(b.blank(ty, &extents));
    gives(b.elementwise(&operands, &mut |b, elements| {
        b.value(opcode, &elements[..elements.len() - 1], ctx.element(ty), &attrs)
    }))
}

pub fn decompose(env: &Env, module: &mut Module) -> Outcome {
    let is_compound = |opcode| {
        matches!(
            opcode,
            SPLAT
                | FROM_ELEMENTS
                | GENERATE
                | CONCAT
                | PAD
                | PACK
                | UNPACK
                | linalg::SOFTMAX
                | scf::FORALL
                | vector::MASK
        ) || matches!(opcode, bufferization::ALLOC_TENSOR | bufferization::DEALLOC_TENSOR)
    };
    rewrite_all(env.ctx, module, is_compound, |b, op| match b.opcode(op) {
        bufferization::DEALLOC_TENSOR => erased(),
        linalg::SOFTMAX => Ok(Some(softmax(b, op))),
        vector::MASK => Ok(super::vector::mask_transfer(b, op)),
        scf::FORALL if b.results(op).len() == 0 => Ok(None),
        scf::FORALL => Ok(Some(loops::forall(b, op))),
        _ => gives(lower(b, op)),
    })
}

fn lower(b: &mut Builder, op: Op) -> Value {
    let (ctx, operands, ty) = (b.ctx, Values::from(b.operands(op)), b.ty(b.result(op)));
    let given = |b: &mut Builder, slot: usize| {
        let open = b.slot(ctx, op, slot);
        b.mixed(ctx.shape(ty), open)
    };
    let generated = |b: &mut Builder, extents: &[Value]| {
        let (blank, body) = (b.blank(ty, extents), b.loop_body(op));
        b.tabulate(blank, &mut |b, indices| b.inline_values(body, indices)[0])
    };
    match b.opcode(op) {
        // A tensor is a value, so a copy of one is the same tensor.
        bufferization::ALLOC_TENSOR => b.slot(ctx, op, 1).pop().unwrap_or_else(|| {
            let extents = given(b, 0);
            b.blank(ty, &extents)
        }),
        SPLAT => {
            let extents = given(b, 1);
            b.filled(ty, &extents, operands[0])
        }
        GENERATE => {
            let extents = given(b, 0);
            generated(b, &extents)
        }
        FROM_ELEMENTS => {
            vector::places(ctx.shape(ty)).zip(operands).fold(b.blank(ty, &[]), |whole, (place, element)| {
                let indices = b.indices(&place);
                b.value(INSERT, &[&[element, whole], &indices[..]].concat(), ty, &[])
            })
        }
        PAD => {
            let (low, high, mut extents) =
                (b.list(op, key::STATIC_LOW, 1), b.list(op, key::STATIC_HIGH, 2), b.extents(operands[0]));
            for (extent, (&low, &high)) in extents.iter_mut().zip(low.iter().zip(&high)) {
                let border = b.plus(low, high);
                *extent = b.plus(*extent, border);
            }
            let border = generated(b, &extents);
            b.place_slice(operands[0], border, &low)
        }
        CONCAT => {
            let (along, mut extents) = (b.int_attr(ctx, op, key::DIM).unwrap_or(0) as usize, b.extents(operands[0]));
            let (mut offsets, lengths) = (
                b.indices(&vec![0; extents.len()]),
                Values::from_iter(operands.iter().map(|&part| b.extent(part, along))),
            );
            extents[along] = lengths.iter().fold(offsets[along], |total, &length| b.plus(total, length));
            operands.into_iter().zip(lengths).fold(b.blank(ty, &extents), |whole, (part, length)| {
                let whole = b.place_slice(part, whole, &offsets);
                offsets[along] = b.plus(offsets[along], length);
                whole
            })
        }
        PACK => pack(b, op),
        _ => unpack(b, op),
    }
}

fn pack(b: &mut Builder, op: Op) -> Value {
    let ([source, destination], [outer, inner]) = (b.inputs(op), tiling(b.ctx, b, op).expect("the op is verified"));
    let (tiles, padding, extents) = (b.list(op, key::STATIC_INNER_TILES, 3), b.slot(b.ctx, op, 2), b.extents(source));
    b.tabulate(destination, &mut |b, packed| {
        let (mut plain, mut inside) = (Values::from(&packed[..outer.len()]), b.bool(true));
        outer.iter().zip(packed).for_each(|(&dimension, &index)| plain[dimension] = index);
        for ((&dimension, &tile), &within) in inner.iter().zip(&tiles).zip(&packed[outer.len()..]) {
            plain[dimension] = b.linear(within, &[plain[dimension]], &[tile]);
            if !padding.is_empty() {
                let fits = b.cmpi(IntPredicate::Slt, plain[dimension], extents[dimension]);
                inside = b.both(inside, fits);
            }
        }
        let element = b.ctx.element(b.ty(source));
        b.choose(inside, &[element], &mut |b| Values::from([b.element_at(source, &plain)]), &mut |_| padding.clone())[0]
    })
}

fn unpack(b: &mut Builder, op: Op) -> Value {
    let ([source, destination], [outer, inner]) = (b.inputs(op), tiling(b.ctx, b, op).expect("the op is verified"));
    let tiles = b.list(op, key::STATIC_INNER_TILES, 2);
    b.tabulate(destination, &mut |b, plain| {
        let (mut tile_numbers, mut within) = (plain.to_vec(), Vec::new());
        for (&dimension, &tile) in inner.iter().zip(&tiles) {
            tile_numbers[dimension] = b.binary(arith::DIVUI, plain[dimension], tile);
            within.push(b.binary(arith::REMUI, plain[dimension], tile));
        }
        b.element_at(source, &[picked(&tile_numbers, &outer), within].concat())
    })
}

/// The greatest element is taken out first, so that no exponential overflows.
fn softmax(b: &mut Builder, op: Op) -> Values {
    let (ctx, [input, output]) = (b.ctx, b.inputs(op));
    let (ty, extents, along) =
        (b.ty(input), b.extents(input), b.int_attr(ctx, op, key::DIMENSION).unwrap_or(0) as usize);
    let (rank, kept) = (extents.len(), others(extents.len(), &[along]));
    let (each, row) = (AffineMap::identity(rank), AffineMap::choosing(rank, kept.clone()));
    let shaped = if ctx.is_tensor(ty) { Context::tensor_type } else { Context::memref_type };
    let reduce = |b: &mut Builder, source: Value, start: f64, combine: Opcode| {
        let start = b.float(ctx.element(ty), start);
        let totals =
            b.filled(shaped(ctx, &picked(ctx.shape(ty), &kept), ctx.element(ty)), &picked(&extents, &kept), start);
        b.generic(&[each.clone(), row.clone()], &[source, totals], &mut |b, elements| {
            b.binary(combine, elements[1], elements[0])
        })
    };
    let peaks = reduce(b, input, f64::NEG_INFINITY, arith::MAXIMUMF);
    let weights = b.generic(&[each.clone(), row.clone(), each.clone()], &[input, peaks, output], &mut |b, elements| {
        let lowered = b.binary(arith::SUBF, elements[0], elements[1]);
        b.unary(math::EXP, lowered)
    });
    let sums = reduce(b, weights, 0.0, arith::ADDF);
    let shares = b.generic(&[row.clone(), each.clone()], &[sums, weights], &mut |b, elements| {
        b.binary(arith::DIVF, elements[1], elements[0])
    });
    for temporary in [peaks, sums].into_iter().filter(|_| ctx.is_memref(ty)) {
        b.op(crate::dialects::memref::DEALLOC, &[temporary], &[], &[]);
    }
    b.results(op).map(|_| shares).collect()
}
