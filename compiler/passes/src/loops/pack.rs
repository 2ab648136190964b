//! Makes vectors within one trip of an innermost loop, where it does the same to neighbouring places: the fields of a
//! point, or the elements of a loop that was unrolled by hand.
//!
//! ```text
//! y(i)     = y(i)     + a*x(i)          =>     y(i:i + 1) = y(i:i + 1) + a*x(i:i + 1)
//! y(i + 1) = y(i + 1) + a*x(i + 1)
//! ```
//!
//! All of it happens where the last of the stores was. The scalar ops are left for `dce`.

use super::lockstep::{lane_position, splat};
use super::nest::{Access, Nest};
use super::{ops_in, straight_loops};
use crate::Env;
use crate::analysis::alias::Aliases;
use rustc_hash::FxHashMap;
use terrace_dialects::{arith, key, llvm, math, vector};
use terrace_ir::*;

const VECTOR_BYTES: i64 = 16;
const MAX_DEPTH: u32 = 8;

/// How to compute a vector.
enum Pack {
    /// Of values from before the loop.
    Steady(Values),
    Same(Value),
    /// This and the next hold the op of the first lane.
    Load(Op),
    Apply(Op, Vec<Pack>),
}

struct Packer<'a> {
    nest: &'a Nest,
    uses: FxHashMap<Value, u32>,
}

pub fn run(env: &Env, b: &mut Builder) {
    let mut loops = straight_loops(b);
    loops.retain(|&op| ops_in(b, op).into_iter().filter(|&inner| b.opcode(inner) == llvm::STORE).count() > 1);
    let Some(aliases) = (!loops.is_empty()).then(|| Aliases::new(b)) else { return };
    for op in loops {
        // Each pack moves accesses, so the next is judged afresh.
        while let Ok(nest) = Nest::new(b, &aliases, op)
            && let Some((stores, pack)) = Packer::new(b, &nest).find(b)
        {
            let (first, last) =
                (stores[0].op, stores.iter().map(|store| store.op).max_by_key(|&store| nest.position(store)));
            b.before(last.expect("a vector has lanes"));
            let ty = b.ctx.vector_type(stores.len() as u64, b.ty(b.operand(first, 0)));
            let value = build(b, &pack, ty, op);
            widen_access(b, first, &[value, b.operand(first, 1)], &[]);
            stores.iter().for_each(|store| b.erase(store.op));
            env.remarks.vectors(b.body.span(op), Ok("vectorised within a trip".to_owned()));
        }
    }
}

impl<'a> Packer<'a> {
    fn new(b: &Builder, nest: &'a Nest) -> Packer<'a> {
        let mut uses = FxHashMap::default();
        nest.ops.iter().flat_map(|op| b.operands(op.0)).for_each(|&value| *uses.entry(value).or_insert(0) += 1);
        Packer { nest, uses }
    }

    /// The first stores that can become one, in the order of their places, and their values.
    fn find(&self, b: &Builder) -> Option<(Vec<&'a Access>, Pack)> {
        let all = || self.nest.accesses.iter().filter(|access| access.is_store);
        let ty = |store: &Access| b.ty(b.operand(store.op, 0));
        all().filter(|first| matches!(ty(first), Type::F32 | Type::F64 | Type::I32 | Type::I64)).find_map(|first| {
            let at = |lane: i64| all().find(|store| ty(store) == ty(first) && is_lane(store, first, lane));
            let stores = (0..VECTOR_BYTES / first.place.size).map(at).collect::<Option<Vec<&Access>>>()?;
            let mut loads = Vec::new();
            let pack =
                self.pack(b, &stores.iter().map(|store| b.operand(store.op, 0)).collect::<Values>(), &mut loads, 0)?;
            self.can_gather(&stores, &loads).then_some((stores, pack))
        })
    }

    /// Adds the accesses that it takes over to `loads`.
    fn pack(&self, b: &Builder, lanes: &[Value], loads: &mut Vec<&'a Access>, depth: u32) -> Option<Pack> {
        if !lanes.iter().any(|&lane| self.nest.counted.holds(b, lane)) {
            return Some(Pack::Steady(lanes.into()));
        }
        if lanes.iter().all(|&lane| lane == lanes[0]) {
            return Some(Pack::Same(lanes[0]));
        }
        let opcode = b.opcode(b.defining_op(lanes[0]).filter(|_| depth < MAX_DEPTH)?);
        let ops = lanes.iter().map(|&lane| b.defined_by(lane, opcode)).collect::<Option<Vec<Op>>>()?;
        if opcode == llvm::LOAD {
            let accesses = ops.iter().map(|&op| self.nest.access(op)).collect::<Option<Vec<&Access>>>()?;
            // A place that stays put has likely just been stored lane by lane, and a wider load would have to wait.
            let fits = (0..).zip(&accesses).all(|(lane, load)| is_lane(load, accesses[0], lane) && !load.has_stride(0));
            loads.extend(accesses);
            return fits.then_some(Pack::Load(ops[0]));
        }
        let is_own = |lane: &Value| self.nest.counted.holds(b, *lane) && self.uses[lane] == 1;
        if !has_vector_form(opcode) || !lanes.iter().all(is_own) {
            return None;
        }
        let operand = |position: usize| {
            let column: Values =
                ops.iter().map(|&op| b.operand(op, position ^ usize::from(is_swapped(b, op, ops[0])))).collect();
            self.pack(b, &column, loads, depth + 1)
        };
        Some(Pack::Apply(ops[0], (0..b.operands(ops[0]).len()).map(operand).collect::<Option<_>>()?))
    }

    /// Whether the `loads`, and then the `stores`, can all wait until the last of those.
    fn can_gather(&self, stores: &[&Access], loads: &[&Access]) -> bool {
        let position = |access: &Access| self.nest.position(access.op);
        let last = stores.iter().map(|store| position(store)).max().unwrap_or(0);
        stores.iter().chain(loads).all(|moved| {
            let passed =
                self.nest.accesses.iter().filter(|other| (position(moved) + 1..last).contains(&position(other)));
            let mut conflicts = passed.filter(|other| (moved.is_store || other.is_store) && may_overlap(moved, other));
            conflicts.all(|other| stores.iter().any(|store| store.op == other.op))
        })
    }
}

fn is_lane(access: &Access, first: &Access, lane: i64) -> bool {
    distance(access, first) == Some(lane * first.place.size)
}

/// How many bytes after `other` it is on every trip, if that is known.
fn distance(access: &Access, other: &Access) -> Option<i64> {
    access.address.as_ref()?.outer.distance_from(&other.address.as_ref()?.outer)
}

/// Within one trip.
fn may_overlap(access: &Access, other: &Access) -> bool {
    match distance(access, other) {
        Some(distance) => -access.place.size < distance && distance < other.place.size,
        None => access.place.may_overlap(&other.place),
    }
}

fn has_vector_form(opcode: Opcode) -> bool {
    use arith::*;
    matches!(opcode, ADDF | SUBF | MULF | DIVF | NEGF | math::ABSF | math::SQRT | ADDI | SUBI | ANDI | ORI | XORI)
}

/// Whether the operands of `op` look more like those of `model` in the other order.
fn is_swapped(b: &Builder, op: Op, model: Op) -> bool {
    let likeness = |value: Value, other: Value| match (b.defining_op(value), b.defining_op(other)) {
        _ if value == other => 2,
        (Some(first), Some(second)) => u32::from(b.opcode(first) == b.opcode(second)),
        _ => 0,
    };
    b.has(op, Traits::COMMUTATIVE) && {
        let ([left, right], [first, second]) = (b.inputs(op), b.inputs(model));
        likeness(left, second) + likeness(right, first) > likeness(left, first) + likeness(right, second)
    }
}

fn build(b: &mut Builder, pack: &Pack, ty: Type, around: Op) -> Value {
    match pack {
        Pack::Steady(lanes) => b.detour(|b| {
            b.before(around);
            let others = (0..).zip(lanes).filter(|lane| *lane.1 != lanes[0]);
            others.fold(splat(b, lanes[0], ty), |whole, (lane, &value)| {
                b.value(vector::INSERT, &[value, whole], ty, &lane_position(b, lane))
            })
        }),
        Pack::Same(value) => splat(b, *value, ty),
        &Pack::Load(first) => {
            let load = widen_access(b, first, &[b.operand(first, 0)], &[ty]);
            b.result(load)
        }
        Pack::Apply(first, operands) => {
            let operands: Values = operands.iter().map(|operand| build(b, operand, ty, around)).collect();
            b.value(b.opcode(*first), &operands, ty, &[])
        }
    }
}

/// An access like `first` but of a whole vector, which promises no alignment and no type.
fn widen_access(b: &mut Builder, first: Op, operands: &[Value], results: &[Type]) -> Op {
    b.op(b.opcode(first), operands, results, &[(key::ALIGNMENT, Attr::small(1))])
}
