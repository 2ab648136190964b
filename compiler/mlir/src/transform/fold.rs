//! `--canonicalize`: the common folding of arithmetic, and that of the ops above it.

use crate::dialects::{affine, index, memref, mg, scf, tensor};
use crate::rewrite::{Lowered, gives, rewrite_once};
use crate::shapes::Shapes;
use rustc_hash::FxHashMap;
use terrace_dialects::{Build, Inspect, arith, key};
use terrace_ir::*;
use terrace_passes::opt::{canonicalize, dce, simplify_cfg};
use terrace_passes::{Env, Outcome, each_function};

/// One fold can allow another in a later round only across a loop or a branch, so a few are enough.
const ROUNDS: usize = 4;

pub fn canonicalize(env: &Env, module: &mut Module) -> Outcome {
    each_function(env.ctx, module, |b| {
        for _ in 0..ROUNDS {
            let before = b.op_count();
            rewrite_once(b, &mut fold)?;
            canonicalize::run(env, b);
            b.resolve_all();
            if b.top_blocks().len() > 1 {
                simplify_cfg::run(env, b);
            }
            dce::run(env, b);
            if b.op_count() == before {
                break;
            }
        }
        gather_constants(b);
        Ok(())
    })
}

/// Leaves one of each constant, at the start of the function.
fn gather_constants(b: &mut Builder) {
    let (entry, mut seen, mut last) = (b.top_blocks()[0], FxHashMap::default(), None);
    for op in b.all_ops().into_iter().filter(|&op| b.has(op, Traits::CONSTANT)).collect::<Vec<Op>>() {
        let first = *seen.entry((b.opcode(op), b.attrs(op).to_vec(), b.ty(b.result(op)))).or_insert(op);
        if first == op {
            b.erase(op);
            let next = last.replace(op).map_or(b.first_op(entry), |last| b.next_op(last));
            b.place(op, entry, next);
        } else {
            let value = b.result(first);
            b.replace(op, &[value]);
        }
    }
}

fn fold(b: &mut Builder, op: Op) -> Lowered {
    b.resolve_operands(op);
    let (ctx, opcode, operands) = (b.ctx, b.opcode(op), Values::from(b.operands(op)));
    let (known, ty) = (
        Vec::from_iter(operands.iter().map(|&operand| b.fixed(operand))),
        b.results(op).next().map(|result| b.ty(result)),
    );
    let is_known = !known.contains(&DYNAMIC);
    let chosen = |b: &mut Builder, region: usize, args: &[Value]| {
        Ok(Some(b.entry(op, region).map_or(Values::new(), |block| b.inline_values(block, args))))
    };
    match opcode {
        scf::IF if is_known => chosen(b, usize::from(known[0] == 0), &[]),
        scf::INDEX_SWITCH if is_known => {
            let case = b.ints_attr(ctx, op, key::CASES).iter().position(|&case| case == known[0]);
            chosen(b, case.map_or(0, |case| case + 1), &[])
        }
        scf::EXECUTE_REGION
            if b.blocks(b.regions(op)[0]).len() == 1
                && b.last_op(b.loop_body(op)).is_some_and(|end| b.opcode(end) == scf::YIELD) =>
        {
            chosen(b, 0, &[])
        }
        scf::FOR if !known[..3].contains(&DYNAMIC) && !b.flag(op, key::UNSIGNED) => {
            match known[1].saturating_sub(known[0]) {
                ..=0 => Ok(Some(operands[3..].into())),
                span if span <= known[2] => chosen(b, 0, &[&operands[..1], &operands[3..]].concat()),
                _ => Ok(None),
            }
        }
        affine::APPLY | affine::MIN | affine::MAX if is_known => {
            let map = b.map_attr(ctx, op, key::MAP);
            let values = map
                .results
                .iter()
                .map(|result| affine_value(result, known.split_at(map.dims as usize)))
                .collect::<Option<Vec<i64>>>();
            let value = values.and_then(|values| {
                if opcode == affine::MIN { values.into_iter().min() } else { values.into_iter().max() }
            });
            value.map_or(Ok(None), |value| gives(b.idx(value)))
        }
        memref::DIM | tensor::DIM => {
            let (shape, source) =
                (ctx.shape(b.ty(operands[0])), b.defining_op(operands[0]).map(|source| (source, b.opcode(source))));
            match (usize::try_from(known[1]).ok().filter(|&at| at < shape.len()), source) {
                (Some(at), _) if shape[at] != DYNAMIC => gives(b.idx(shape[at])),
                (Some(at), Some((source, memref::ALLOC | memref::ALLOCA | tensor::EMPTY))) => {
                    gives(b.operand(source, shape[..at].iter().filter(|&&extent| extent == DYNAMIC).count()))
                }
                (Some(at), Some((source, memref::CAST | tensor::CAST)))
                    if !ctx.is_unranked(b.ty(b.operand(source, 0))) =>
                {
                    let uncast = b.operand(source, 0);
                    gives(b.extent(uncast, at))
                }
                _ => Ok(None),
            }
        }
        memref::RANK | tensor::RANK if !ctx.is_unranked(b.ty(operands[0])) => {
            let rank = ctx.shape(b.ty(operands[0])).len();
            gives(b.idx(rank as i64))
        }
        memref::CAST | tensor::CAST if Some(b.ty(operands[0])) == ty => gives(operands[0]),
        // Each of these undoes another of its kind, if that gives back the first type.
        memref::CAST | tensor::CAST | mg::TRANSPOSE => {
            let source = b.defined_by(operands[0], opcode).map(|inner| b.operand(inner, 0));
            source.filter(|&source| Some(b.ty(source)) == ty).map_or(Ok(None), gives)
        }
        tensor::EXTRACT if !known[1..].contains(&DYNAMIC) => {
            Ok(known_element(b, operands[0], &known[1..]).map(|element| Values::from([element])))
        }
        mg::ADD => Ok(add_constants(b, op).map(|sum| Values::from([sum]))),
        _ if opcode.dialect() == index::ID && is_known => crate::lower::scalars::lower(b, op),
        _ => Ok(None),
    }
}

fn affine_value(expr: &AffineExpr, inputs: (&[i64], &[i64])) -> Option<i64> {
    let (op, left, right) = match expr {
        AffineExpr::Dim(index) => return Some(inputs.0[*index as usize]),
        AffineExpr::Symbol(index) => return Some(inputs.1[*index as usize]),
        AffineExpr::Constant(value) => return Some(*value),
        AffineExpr::Binary(op, operands) => {
            (op, affine_value(&operands[0], inputs)?, affine_value(&operands[1], inputs)?)
        }
    };
    match op {
        AffineOp::Add => left.checked_add(right),
        AffineOp::Mul => left.checked_mul(right),
        _ if right <= 0 => None,
        AffineOp::Mod => Some(left.rem_euclid(right)),
        AffineOp::FloorDiv => Some(left.div_euclid(right)),
        AffineOp::CeilDiv => Some(-left.checked_neg()?.div_euclid(right)),
    }
}

fn known_element(b: &mut Builder, source: Value, place: &[i64]) -> Option<Value> {
    let (ctx, op) = (b.ctx, b.defining_op(source)?);
    let (shape, element) = (ctx.shape(b.ty(source)), ctx.element(b.ty(source)));
    let position = place
        .iter()
        .zip(shape)
        .all(|(at, &extent)| (0..extent).contains(at))
        .then(|| crate::dialects::vector::rank_of(shape, place))?;
    match b.opcode(op) {
        tensor::SPLAT => Some(b.operand(op, 0)),
        tensor::FROM_ELEMENTS => Some(b.operand(op, position)),
        arith::CONSTANT if ctx.part(element) == element => {
            let number = ctx.dense_elements(b.attr(op, key::VALUE)?).take(position + 1).last()?;
            Some(b.constant_of(element, ctx.attr(number)))
        }
        _ => None,
    }
}

fn add_constants(b: &mut Builder, op: Op) -> Option<Value> {
    let (ctx, ty) = (b.ctx, b.ty(b.result(op)));
    let numbers = |operand: Value| {
        let value = b.attr(b.defined_by(operand, mg::CONSTANT).filter(|_| b.ty(operand) == ty)?, key::VALUE)?;
        ctx.dense_elements(value).map(|number| ctx.as_float(ctx.attr(number))).collect::<Option<Vec<f64>>>()
    };
    let [left, right] = b.inputs(op).map(numbers);
    let (left, right) = (left?, right?);
    let sums = left
        .iter()
        .cycle()
        .zip(right.iter().cycle())
        .take(left.len().max(right.len()))
        .flat_map(|(x, y)| (x + y).to_le_bytes());
    Some(b.value(mg::CONSTANT, &[], ty, &[(key::VALUE, ctx.dense_attr(ty, &Vec::from_iter(sums)))]))
}
