//! Every view of a memref to a `reinterpret_cast` of its allocation, and the rarer `memref` ops to loads and stores.

use crate::dialects::memref::*;
use crate::dialects::{bufferization, picked, vector};
use crate::rewrite::{Lowered, erased, gives, refuse, rewrite_all};
use crate::shapes::{Layout, Shapes};
use terrace_dialects::{Build, Inspect, IntPredicate, arith, builtin, key};
use terrace_ir::*;
use terrace_passes::{Env, Outcome};

pub fn run(env: &Env, module: &mut Module) -> Outcome {
    let is_wanted = |opcode: Opcode| {
        opcode.dialect() == ID && !env.ctx.has(opcode, Traits::TERMINATOR)
            || matches!(opcode, bufferization::CLONE | bufferization::DEALLOC | vector::TYPE_CAST)
    };
    rewrite_all(env.ctx, module, is_wanted, lower)
}

fn lower(b: &mut Builder, op: Op) -> Lowered {
    let (ctx, opcode, operands) = (b.ctx, b.opcode(op), Values::from(b.operands(op)));
    let ty = b.results(op).next().map_or(Type::NONE, |result| b.ty(result));
    gives(match opcode {
        PREFETCH => return erased(),
        DMA_START | DMA_WAIT => return Ok(None),
        bufferization::DEALLOC => return Ok(Some(free_unless_retained(b, op))),
        ASSUME_ALIGNMENT => return Ok(Some(b.results(op).map(|_| operands[0]).collect())),
        ALLOCA_SCOPE => {
            let body = b.loop_body(op);
            return Ok(Some(b.inline_values(body, &[])));
        }
        SPACE_CAST => b.cast(builtin::CAST, operands[0], ty),
        ATOMIC_RMW => {
            let (old, combine) =
                (b.element_at(operands[1], &operands[2..]), update_opcode(b.small_attr(op, key::KIND).into()));
            let new = combine.map_or(operands[0], |combine| b.binary(combine, old, operands[0]));
            b.store_at(new, operands[1], &operands[2..]);
            old
        }
        GENERIC_RMW => {
            let (old, body) = (b.element_at(operands[0], &operands[1..]), b.loop_body(op));
            let new = b.inline_values(body, &[old])[0];
            b.store_at(new, operands[0], &operands[1..]);
            old
        }
        // These are left until memrefs with no rank have their descriptors.
        _ if ctx.is_unranked(b.ty(operands[0])) || opcode == RESHAPE && ctx.is_unranked(ty) => return Ok(None),
        bufferization::CLONE => {
            let copy = b.copy_of(operands[0]);
            b.cast(CAST, copy, ty)
        }
        _ if ctx.strides(ty).is_none() || ctx.strides(b.ty(operands[0])).is_none() => {
            return refuse(b, op, "needs memrefs with strides to be compiled");
        }
        REALLOC => {
            let extents = b.mixed(ctx.shape(ty), operands[1..].into());
            let (moved, old) = (b.blank(ty, &extents), b.extent(operands[0], 0));
            let kept = b.binary(arith::MINSI, old, extents[0]);
            let ranges = b.ranges(&[kept]);
            b.nest(&ranges, &[], &mut |b, index, _| {
                let element = b.element_at(operands[0], index);
                b.store_at(element, moved, index);
                Values::new()
            });
            b.op(DEALLOC, &operands[..1], &[], &[]);
            moved
        }
        _ => {
            let source = b.layout(operands[0]);
            let layout = viewed(b, op, source);
            b.view(ty, &layout)
        }
    })
}

/// Frees each allocation that is owned, once, unless a retained memref is in it. Gives whether each of those is owned.
fn free_unless_retained(b: &mut Builder, op: Op) -> Values {
    let [buffers, conditions, retained] = [0, 1, 2].map(|slot| b.slot(b.ctx, op, slot));
    let [starts, kept] = [&buffers, &retained]
        .map(|list| Values::from_iter(list.iter().map(|&buffer| b.value(POINTER, &[buffer], Type::INDEX, &[]))));
    let any_at = |b: &mut Builder, start: Value, others: &[Value], flags: &[Value]| {
        others.iter().zip(flags).fold(b.bool(false), |any, (&other, &flag)| {
            let is_same = b.cmpi(IntPredicate::Eq, start, other);
            let counts = b.both(is_same, flag);
            b.binary(arith::ORI, any, counts)
        })
    };
    let always = vec![b.bool(true); kept.len()];
    for (index, &buffer) in buffers.iter().enumerate() {
        let is_spared =
            any_at(b, starts[index], &[&starts[..index], &kept].concat(), &[&conditions[..index], &always].concat());
        let is_free = b.not(is_spared);
        let frees = b.both(conditions[index], is_free);
        let mut free = |b: &mut Builder| {
            let op = b.op(DEALLOC, &[buffer], &[], &[]);
            b.results(op).collect()
        };
        b.choose(frees, &[], &mut free, &mut |_| Values::new());
    }
    kept.iter().map(|&start| any_at(b, start, &starts, &conditions)).collect()
}

/// The layout of the view `op`, given that of its source.
pub fn viewed(b: &mut Builder, op: Op, source: Layout) -> Layout {
    let (ctx, ty, one) = (b.ctx, b.ty(b.result(op)), b.idx(1));
    let (shape, Layout { mut base, mut offset, extents, strides }) = (ctx.shape(ty), source);
    let (extents, strides): (Values, Option<Values>) = match b.opcode(op) {
        SUBVIEW => {
            let ([starts, sizes, steps], fixed_sizes) = (b.slice_lists(op), b.ints_attr(ctx, op, key::STATIC_SIZES));
            let kept = kept_dimensions(fixed_sizes, shape).expect("the op is verified");
            offset = b.linear(offset, &starts, &strides);
            (picked(&sizes, &kept).into(), Some(kept.iter().map(|&at| b.times(strides[at], steps[at])).collect()))
        }
        TRANSPOSE => {
            let order: Vec<usize> =
                b.map_attr(ctx, op, key::PERMUTATION).results.iter().filter_map(AffineExpr::as_dim).collect();
            (picked(&extents, &order).into(), Some(picked(&strides, &order).into()))
        }
        COLLAPSE_SHAPE => {
            let groups = groups(ctx, b, op);
            let stride = |b: &mut Builder, group: &[usize]| {
                // The stride of a dimension of extent 1 says nothing.
                strides[group.iter().copied().rfind(|&at| b.fixed(extents[at]) != 1).unwrap_or(group[group.len() - 1])]
            };
            let strides = groups.iter().map(|group| stride(b, group)).collect();
            (groups.iter().map(|group| b.product(&picked(&extents, group))).collect(), Some(strides))
        }
        EXPAND_SHAPE => {
            let (given, mut split, mut steps) = (b.list(op, key::STATIC_OUTPUT_SHAPE, 1), Values::new(), Values::new());
            for (at, group) in groups(ctx, b, op).into_iter().enumerate() {
                let fixed =
                    group.iter().map(|&at| shape[at]).filter(|&extent| extent != DYNAMIC).product::<i64>().max(1);
                let part = |&place: &usize| match (shape[place], given.get(place)) {
                    (DYNAMIC, Some(&given)) => given,
                    (DYNAMIC, None) => b.binary_imm(arith::DIVUI, extents[at], fixed),
                    (known, _) => b.idx(known),
                };
                let parts = Values::from_iter(group.iter().map(part));
                steps.extend(b.row_major(&parts, strides[at]));
                split.extend(parts);
            }
            steps.resize(shape.len(), one);
            (split, Some(steps))
        }
        RESHAPE => {
            let list = b.operand(op, 1);
            let extent = |at: usize| {
                let at = b.idx(at as i64);
                let extent = b.element_at(list, &[at]);
                b.cast(arith::INDEX_CAST, extent, Type::INDEX)
            };
            ((0..shape.len()).map(extent).collect(), None)
        }
        _ => {
            // The elements change their type, so the view starts at an address of its own.
            let (element, shift) = (ctx.element(b.ty(base)), b.operands(op).get(1).copied());
            let start = shift.map_or(offset, |shift| b.plus(offset, shift));
            let (address, start) = (b.address(base), b.resize(arith::EXTSI, start, Type::I64));
            let address = b.index(address, ctx.array_type(ctx.size_of(element), Type::I8), start);
            (base, offset) = (b.base_at(address, ctx.element(ty)), b.idx(0));
            let open = b.operands(op).iter().skip(2).copied().collect();
            (b.mixed(shape, open), None)
        }
    };
    let strides = strides.unwrap_or_else(|| b.row_major(&extents, one));
    Layout { base, offset, extents, strides }
}
