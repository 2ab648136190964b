//! Counts what one trip of each structured loop does, with an inner loop's trips counted in where their number is a
//! constant. Address arithmetic is left out, and both sides of a branch are counted.

use crate::Env;
use crate::analysis::locals::access;
use terrace_dialects::{Inspect, affine, arith, key, llvm, math, memref, scf};
use terrace_ir::*;

#[derive(Clone, Copy, Default)]
struct Counts {
    float_ops: u64,
    integer_ops: u64,
    loads: u64,
    stores: u64,
    bytes: u64,
    /// Whether it holds a loop that is counted as one trip, for want of knowing better.
    is_partial: bool,
}

pub fn run(env: &Env, b: &mut Builder) {
    if !b.any_opcode(is_loop) {
        return;
    }
    // What only leads to an address is not among the values that are computed with.
    let (mut addresses, mut data) = (EntitySet::new(), EntitySet::new());
    for op in b.all_ops().into_iter().rev() {
        let is_address =
            b.results(op).next().is_some_and(|result| addresses.contains(result) && !data.contains(result));
        for (position, &operand) in b.operands(op).iter().enumerate() {
            let is_subscript =
                moved(b, op).is_some_and(|(value, is_store)| !is_store || position > 0 || operand != value);
            if is_subscript || is_address {
                addresses.insert(operand)
            } else {
                data.insert(operand)
            };
        }
    }
    count(env, b, b.root(), &data);
}

fn is_loop(opcode: Opcode) -> bool {
    matches!(opcode, scf::FOR | scf::WHILE | affine::FOR)
}

/// The value that `op` loads or stores, and whether it stores.
fn moved(b: &Builder, op: Op) -> Option<(Value, bool)> {
    match b.opcode(op) {
        memref::LOAD | affine::LOAD => Some((b.result(op), false)),
        memref::STORE | affine::STORE => Some((b.operand(op, 0), true)),
        opcode => access(b, op).map(|(_, value)| (value, opcode == llvm::STORE)),
    }
}

fn constant_trips(b: &Builder, op: Op) -> Option<u64> {
    let bounds = match b.opcode(op) {
        scf::FOR => b.inputs(op).map(|bound| b.constant_int(b.ctx, bound)),
        affine::FOR => {
            let bound = |key| match b.map_attr(b.ctx, op, key).results[..] {
                [AffineExpr::Constant(bound)] => Some(bound.into()),
                _ => None,
            };
            [bound(key::LOWER_BOUND_MAP), bound(key::UPPER_BOUND_MAP), b.int_attr(b.ctx, op, key::STEP).map(i128::from)]
        }
        _ => return None,
    };
    let [Some(lower), Some(upper), Some(step @ 1..)] = bounds else { return None };
    u64::try_from((upper - lower + step - 1).max(0) / step).ok()
}

/// For one run of the regions of `op`.
fn count(env: &Env, b: &Builder, op: Op, data: &EntitySet<Value>) -> Counts {
    let (ctx, mut total) = (b.ctx, Counts::default());
    for inner in b.regions(op).iter().flat_map(|&region| b.blocks(region)).flat_map(|&block| b.ops(block)) {
        let (mut own, trips) = (count(env, b, inner, data), constant_trips(b, inner));
        own.is_partial |= is_loop(b.opcode(inner)) && trips.is_none();
        if let Some((value, is_store)) = moved(b, inner) {
            *(if is_store { &mut own.stores } else { &mut own.loads }) = 1;
            own.bytes = ctx.size_of(b.ty(value));
        } else if matches!(b.opcode(inner).dialect(), arith::ID | math::ID) && !b.has(inner, Traits::CONSTANT) {
            let (ty, is_data) = (b.ty(b.operand(inner, b.operands(inner).len() - 1)), data.contains(b.result(inner)));
            let counter =
                if ctx.float_bits(ctx.element(ty)).is_some() { &mut own.float_ops } else { &mut own.integer_ops };
            *counter = ctx.lanes(ty).unwrap_or(1) * u64::from(is_data) * (1 + u64::from(b.opcode(inner) == math::FMA));
        }
        let add = |sum: u64, more: u64| sum.saturating_add(more.saturating_mul(trips.unwrap_or(1)));
        total = Counts {
            float_ops: add(total.float_ops, own.float_ops),
            integer_ops: add(total.integer_ops, own.integer_ops),
            loads: add(total.loads, own.loads),
            stores: add(total.stores, own.stores),
            bytes: add(total.bytes, own.bytes),
            is_partial: total.is_partial || own.is_partial,
        };
    }
    if is_loop(b.opcode(op)) {
        env.remarks.estimate(b.span(op), description(total));
    }
    total
}

fn description(counts: Counts) -> String {
    let Counts { float_ops, integer_ops, loads, stores, bytes, is_partial } = counts;
    let subject = if is_partial { "a trip, with one of each inner loop of unknown length" } else { "a trip" };
    let intensity = (bytes > 0).then(|| format!(", {:.3} float ops a byte", float_ops as f64 / bytes as f64));
    format!(
        "{subject}: {float_ops} float and {integer_ops} integer ops, loads {loads}, stores {stores}{}",
        intensity.unwrap_or_default()
    )
}
