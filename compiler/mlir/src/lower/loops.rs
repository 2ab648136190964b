//! Parallel loops to nests of `scf.for`, and the rarer `affine` ops to `memref`, `vector` and `arith`.

use crate::dialects::{affine, integers, llvm, memref, scf, tensor, vector};
use crate::rewrite::{Lowered, erased, gives, refuse, rewrite_all};
use crate::shapes::{Range, Shapes, Trip};
use terrace_dialects::{Build, Inspect, arith, key};
use terrace_ir::*;
use terrace_passes::lower::affine::evaluate;
use terrace_passes::{Env, Outcome};

pub fn parallel(env: &Env, module: &mut Module) -> Outcome {
    rewrite_all(
        env.ctx,
        module,
        |opcode| matches!(opcode, scf::PARALLEL | scf::FORALL),
        |b, op| Ok(Some(if b.opcode(op) == scf::FORALL { forall(b, op) } else { reducing(b, op) })),
    )
}

fn ranges([lower, upper, steps]: [Values; 3]) -> Vec<Range> {
    (0..lower.len()).map(|level| [lower[level], upper[level], steps[level]]).collect()
}

/// A nest for the parallel loop `op`. Its loops may become kernels, unless trips meet in an atomic op or a tensor.
fn independent_nest<'c>(
    b: &mut Builder<'c>,
    op: Op,
    ranges: &[Range],
    initial: &[Value],
    trip: Trip<'_, 'c>,
) -> Values {
    let mut is_independent = initial.iter().all(|&value| !b.ctx.is_tensor(b.ty(value)));
    let is_atomic =
        |opcode| matches!(opcode, memref::ATOMIC_RMW | memref::GENERIC_RMW | llvm::ATOMICRMW | llvm::CMPXCHG);
    b.walk(op, &mut |inner| is_independent &= !is_atomic(b.opcode(inner)));
    b.nest(ranges, initial, &mut |b, counters, carried| {
        for &counter in counters.iter().filter(|_| is_independent) {
            let counted = b.defining_block(counter).and_then(|body| b.owner(b.region_of(body)?));
            b.set_attr(counted.expect("a counter belongs to a loop"), key::PARALLEL, Attr::UNIT);
        }
        trip(b, counters, carried)
    })
}

fn reducing(b: &mut Builder, op: Op) -> Values {
    let (ctx, body) = (b.ctx, b.loop_body(op));
    let (ranges, initial) = (ranges([0, 1, 2].map(|slot| b.slot(ctx, op, slot))), b.slot(ctx, op, 3));
    independent_nest(b, op, &ranges, &initial, &mut |b, counters, totals| {
        let end = b.inline(body, counters);
        let combine = |(index, &total)| {
            let (combiner, next) = (b.entry(end, index).expect("each value has a region"), b.operand(end, index));
            b.inline_values(combiner, &[total, next])[0]
        };
        totals.iter().enumerate().map(combine).collect()
    })
}

/// Each trip sees the shared tensors as the trips before it have left them.
pub fn forall(b: &mut Builder, op: Op) -> Values {
    let (ranges, initial) = (ranges([0, 1, 2].map(|slot| b.list(op, scf::BOUNDS[slot], slot))), b.slot(b.ctx, op, 3));
    let body = b.loop_body(op);
    independent_nest(b, op, &ranges, &initial, &mut |b, counters, shared| {
        let (end, mut latest) = (b.inline(body, &[counters, shared].concat()), Values::from(shared));
        for part in b.ops(b.loop_body(end)).collect::<Vec<Op>>() {
            let which = shared.iter().position(|&tensor| tensor == b.operand(part, 1)).expect("the op is verified");
            let (mut operands, attrs, ty) =
                (Values::from(b.operands(part)), b.attrs(part).to_vec(), b.ty(shared[which]));
            operands[1] = latest[which];
            latest[which] = b.value(tensor::INSERT_SLICE, &operands, ty, &attrs);
        }
        latest
    })
}

pub fn affine(env: &Env, module: &mut Module) -> Outcome {
    rewrite_all(env.ctx, module, |opcode| opcode.dialect() == affine::ID, lower_affine)
}

fn lower_affine(b: &mut Builder, op: Op) -> Lowered {
    let (ctx, opcode) = (b.ctx, b.opcode(op));
    match opcode {
        affine::PREFETCH => erased(),
        affine::DMA_START | affine::DMA_WAIT => Ok(None),
        affine::PARALLEL => affine_parallel(b, op),
        affine::VECTOR_LOAD | affine::VECTOR_STORE => {
            let ((front, inputs), map) = (affine::access_operands(ctx, b, op), b.map_attr(ctx, op, key::MAP));
            let (mut operands, inputs) = (Values::from(front), Values::from(inputs));
            operands.extend(map.results.iter().map(|result| evaluate(b, result, inputs.split_at(map.dims as usize))));
            b.set_opcode(op, if opcode == affine::VECTOR_LOAD { vector::LOAD } else { vector::STORE });
            b.set_operands(op, &operands);
            b.clear_attrs(op);
            Ok(None)
        }
        _ => {
            let (entries, open, given) = (affine::basis(ctx, b, op), b.slot(ctx, op, 1), b.slot(ctx, op, 0));
            // The first digit has no bound, whether the basis gives one or not.
            let (mut basis, count) = (b.mixed(&entries, open), given.len().max(b.results(op).len()));
            if basis.len() < count {
                basis.insert(0, given[0]);
            }
            let (zero, one) = (b.idx(0), b.idx(1));
            let strides = b.row_major(&basis, one);
            if opcode == affine::LINEARIZE {
                return gives(b.linear(zero, &given, &strides));
            }
            let [dim, symbol] = [AffineExpr::Dim(0), AffineExpr::Symbol(0)];
            let mut apply = |op: AffineOp, lhs: Value, rhs: Value| {
                evaluate(b, &AffineExpr::binary(op, dim.clone(), symbol.clone()), (&[lhs], &[rhs]))
            };
            let mut rest = given[0];
            let digit = |&stride: &Value| {
                let remainder = apply(AffineOp::Mod, rest, stride);
                apply(AffineOp::FloorDiv, std::mem::replace(&mut rest, remainder), stride)
            };
            Ok(Some(strides.iter().map(digit).collect()))
        }
    }
}

fn affine_parallel(b: &mut Builder, op: Op) -> Lowered {
    let (ctx, body) = (b.ctx, b.loop_body(op));
    let [lower, upper] = [(0, arith::MAXSI), (1, arith::MINSI)].map(|(side, combine)| {
        let ([dims, symbols], groups) = affine::parallel_bounds(ctx, b, op, side);
        let extreme = |group: &[AffineExpr]| {
            let bounds = Values::from_iter(group.iter().map(|bound| evaluate(b, bound, (&dims, &symbols))));
            bounds.into_iter().reduce(|best, next| b.binary(combine, best, next))
        };
        groups.into_iter().filter_map(extreme).collect()
    });
    let [steps, kinds] = [key::STEPS, key::REDUCTIONS].map(|key| integers(ctx, b.attr(op, key)));
    let Some(combiners) =
        kinds.iter().map(|&kind| memref::update_opcode(kind as usize)).collect::<Option<Vec<Opcode>>>()
    else {
        return refuse(b, op, "cannot reduce by \"assign\"");
    };
    let initial = Values::from_iter(b.results(op).zip(&combiners).map(|(result, &combine)| {
        let ty = b.ty(result);
        neutral(b, combine, ty)
    }));
    let ranges = ranges([lower, upper, b.indices(&steps)]);
    Ok(Some(independent_nest(b, op, &ranges, &initial, &mut |b, counters, totals| {
        let given = b.inline_values(body, counters);
        (0..totals.len()).map(|index| b.binary(combiners[index], totals[index], given[index])).collect()
    })))
}

/// The value that `combine` leaves any other unchanged with.
pub fn neutral(b: &mut Builder, combine: Opcode, ty: Type) -> Value {
    use arith::*;
    let least = -1i128 << (b.ctx.int_bits(b.ctx.element(ty)).unwrap_or(1) - 1);
    match combine {
        MULF => b.float(ty, 1.0),
        MAXIMUMF | MAXNUMF => b.float(ty, f64::NEG_INFINITY),
        MINIMUMF | MINNUMF => b.float(ty, f64::INFINITY),
        MULI => b.int(ty, 1),
        ANDI | MINUI => b.int(ty, -1),
        MAXSI => b.int(ty, least),
        MINSI => b.int(ty, !least),
        _ => b.zero(ty),
    }
}
