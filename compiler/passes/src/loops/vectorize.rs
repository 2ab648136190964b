//! Chooses the loops whose trips run in lockstep, and how many at a time.
//!
//! [`innermost`] fills 128-bit vectors with consecutive trips. [`outer`] helps an inner loop that cannot do that, such
//! as a sum that must keep its order or a walk across rows: it runs that loop for several trips of the one around it
//! at once, on vectors or on scalars (unroll-and-jam). No sum is reordered, and several are in flight.

use super::induction::Carried;
use super::lockstep::{Widened, Width, widen};
use super::nest::{Access, Nest};
use super::plan::{INNER_TRIPS, Mode, Plan, reduction};
use super::{Obstacle, counted_loops, enclosing_loop, inner_loops};
use crate::Env;
use crate::analysis::alias::Aliases;
use terrace_dialects::{Build, Inspect, key, scf};
use terrace_ir::*;

/// A plan must cost less than this share of the loop as it is.
const WORTHWHILE: f32 = 0.8;
/// What a trip costs that must wait for a float, or for memory, that the trip before has written.
const WAITING_COST: f32 = 12.0;
/// A body of up to this many ops is done twice in a round.
const MAX_DOUBLED_OPS: usize = 24;
/// How many running values stay in registers beside what they are computed from, and the most ops in a jammed body.
const ACCUMULATORS: i64 = 8;
const MAX_JAMMED_OPS: i64 = 160;
/// Where trips are a run-time distance apart, each needs a register for its address.
const MAX_POINTERS: i64 = 8;

pub fn innermost(env: &Env, b: &mut Builder) {
    let loops = counted_loops(b);
    let Some(aliases) = (!loops.is_empty()).then(|| Aliases::new(b)) else { return };
    for op in loops.into_iter().filter(|&op| inner_loops(b, op).is_empty()).collect::<Vec<Op>>() {
        let outcome = vectorize(env, b, &aliases, op);
        remark(env, b, op, outcome, "not vectorised");
    }
}

/// A loop that updates one place on every trip, through a pointer that may also lead to what it reads, gets a twin
/// that keeps the place in a register, for when a test shows that it does not.
pub fn hold_places(env: &Env, b: &mut Builder) {
    let loops = counted_loops(b);
    let Some(aliases) = (!loops.is_empty()).then(|| Aliases::new(b)) else { return };
    for op in loops.into_iter().filter(|&op| inner_loops(b, op).is_empty()).collect::<Vec<Op>>() {
        let Ok(nest) = Nest::new(b, &aliases, op) else { continue };
        let is_updated = |store: &Access| {
            let is_same = |load: &Access| !load.is_store && load.place.is_same(&store.place);
            store.is_store && store.has_stride(0) && nest.accesses.iter().any(is_same)
        };
        let is_plain = nest.ops.iter().all(|inner| b.regions(inner.0).is_empty()) && b.flag(op, key::AT_LEAST_ONCE);
        if !is_plain
            || !nest.accesses.iter().any(is_updated)
            || nest.accesses.iter().any(|access| access.address.is_none())
        {
            continue;
        }
        let wrapper = wrap_in_one_trip(b, op);
        let plain = Plan::candidates(env, b, &aliases, wrapper).into_iter().flatten().find(|plan| plan.lanes() == 1);
        if let Some(plan) = plain {
            let outcome = widen(b, &plan, Width { groups: 1, repeats: 1 });
            let text = "keeps what it updates in a register, if a test of overlap passes";
            remark(env, b, op, outcome.map(|_| text.to_owned()), "updates memory on every trip");
        }
    }
}

/// Lockstep on a loop of one trip copies its body as it is, behind the tests.
fn wrap_in_one_trip(b: &mut Builder, op: Op) -> Op {
    let (operands, attrs, region) = (Values::from(b.operands(op)), b.attrs(op).to_vec(), b.regions(op)[0]);
    b.before(op);
    let (zero, one) = (b.size(0), b.size(1));
    let wrapper = b.begin_for(zero, one, one, &operands[3..]);
    let inner = b.op(scf::FOR, &operands, &b.types(&operands[3..]), &attrs);
    b.set_regions(inner, &[region]);
    let (results, outputs): (Values, Values) = (b.results(inner).collect(), b.results(wrapper).collect());
    b.leave(wrapper, &results);
    b.replace(op, &outputs);
    wrapper
}

pub fn outer(env: &Env, b: &mut Builder) {
    let mut work: Vec<Op> = counted_loops(b).into_iter().filter(|&op| enclosing_loop(b, op).is_none()).collect();
    work.retain(|&op| !inner_loops(b, op).is_empty());
    let Some(aliases) = (!work.is_empty()).then(|| Aliases::new(b)) else { return };
    while let Some(op) = work.pop() {
        let children = inner_loops(b, op);
        if b.flag(op, key::KERNEL) {
            work.extend(children);
            continue;
        }
        let grandchildren: Vec<Op> = children.iter().flat_map(|&child| inner_loops(b, child)).collect();
        if grandchildren.is_empty() {
            if let Some((plan, width)) = jam_for_inner_loops(env, b, &aliases, op) {
                let outcome = widen(b, &plan, width).map(|widened| description(&plan, width, &widened, true));
                remark(env, b, op, outcome, "not jammed");
            }
            continue;
        }
        if grandchildren.iter().all(|&inner| inner_loops(b, inner).is_empty())
            && let Some((plan, width)) = jam_for_reuse(env, b, &aliases, op, &children)
        {
            let widened = widen(b, &plan, width);
            work.extend(widened.iter().flat_map(|widened| inner_loops(b, widened.op)));
            remark(env, b, op, widened.map(|widened| description(&plan, width, &widened, true)), "not jammed");
        }
        work.extend(children);
    }
}

fn remark(env: &Env, b: &Builder, op: Op, outcome: Result<String, Obstacle>, refusal: &str) {
    env.remarks.vectors(b.span(op), outcome.map_err(|obstacle| format!("{refusal}, because {obstacle}")));
}

fn description(plan: &Plan, width: Width, widened: &Widened, is_outer: bool) -> String {
    let what = match (plan.lanes(), is_outer) {
        (1, _) => "unrolled and jammed",
        (_, true) => "vectorised across its inner loop",
        (_, false) => "vectorised",
    };
    let condition = if widened.is_tested { ", if a test of strides and overlap passes" } else { "" };
    format!("{what}: {} trips at a time{condition}", plan.lanes() * width.groups * width.repeats)
}

fn takes_fewer_trips(b: &Builder, op: Op, than: i64) -> bool {
    b.constant_int(b.ctx, b.operand(op, 1)).is_some_and(|trips| (0..than.into()).contains(&trips))
}

/// The cheapest of `plans` with vectors, if it beats the one without; and the cost of the better.
fn best_vector_plan(b: &Builder, plans: Vec<Plan>) -> (Option<Plan>, f32) {
    let plain = plans.iter().find(|plan| plan.lanes() == 1).map_or(f32::MAX, |plan| plan.cost(b, 1));
    let costed = plans.into_iter().filter(|plan| plan.lanes() > 1).map(|plan| (plan.cost(b, plan.lanes()), plan));
    match costed.min_by(|first, second| first.0.total_cmp(&second.0)) {
        Some((cost, plan)) if cost < plain * WORTHWHILE => (Some(plan), cost),
        _ => (None, plain),
    }
}

fn vectorize(env: &Env, b: &mut Builder, aliases: &Aliases, op: Op) -> Result<String, Obstacle> {
    let plan = best_vector_plan(b, Plan::candidates(env, b, aliases, op)?).0;
    let plan = plan.ok_or("too little of its work can be done on vectors")?;
    if takes_fewer_trips(b, op, 2 * plan.lanes()) {
        return Err("it takes too few trips");
    }
    let ops = plan.nest.ops.iter().filter(|inner| plan.mode_of_op(b, inner.0).is_some()).count();
    let width = Width { groups: 1, repeats: if ops <= MAX_DOUBLED_OPS { 2 } else { 1 } };
    widen(b, &plan, width).map(|widened| description(&plan, width, &widened, false))
}

/// What a trip of an innermost loop costs at best, if the loop around it is left alone.
fn cost_alone(env: &Env, b: &Builder, aliases: &Aliases, op: Op) -> Option<f32> {
    let nest = Nest::new(b, aliases, op).ok()?;
    let is_ordered_float = |carried: &Carried| {
        b.ctx.float_bits(b.ty(carried.arg)).is_some()
            && nest.ops.iter().any(|user| b.operands(user.0).contains(&carried.arg))
            && reduction(env, b, &nest, carried).is_none()
    };
    let waits = nest.counted.carried.iter().any(is_ordered_float)
        || nest.accesses.iter().any(|access| access.is_store && access.has_stride(0));
    let cost =
        Plan::candidates(env, b, aliases, op).map_or(nest.ops.len() as f32, |plans| best_vector_plan(b, plans).1);
    // Each step across rows brings in a cache line for one element.
    let is_wasteful = |access: &&Access| {
        access.stride().is_some_and(|stride| {
            stride.terms.iter().map(|term| term.1).chain([stride.constant / 64]).any(|bytes| bytes.abs() > 1)
        })
    };
    let cost = cost + 2.0 * nest.accesses.iter().filter(is_wasteful).count() as f32;
    Some(if waits { cost.max(WAITING_COST) } else { cost })
}

/// The values that the inner loops of `plan` carry for each trip, or store to one place again and again.
fn accumulators(b: &Builder, plan: &Plan) -> i64 {
    let of_loop = |inner: Op| {
        let carried = b.args(b.loop_body(inner)).iter().filter(|&&arg| plan.mode(arg) != Mode::Uniform).count();
        let stays = |access: &&Access| {
            access.is_store
                && enclosing_loop(b, access.op) == Some(inner)
                && access.address.as_ref().is_some_and(|address| address.inner.iter().all(|step| step.0 != inner))
        };
        carried + plan.nest.accesses.iter().filter(stays).count()
    };
    let loops = plan.nest.ops.iter().filter(|op| b.opcode(op.0) == scf::FOR);
    loops.map(|op| of_loop(op.0) as i64).max().unwrap_or(0)
}

/// How to run a loop that holds innermost loops in lockstep, if that makes those cheaper.
fn jam_for_inner_loops(env: &Env, b: &Builder, aliases: &Aliases, op: Op) -> Option<(Plan, Width)> {
    let children = inner_loops(b, op);
    let alone: f32 = children.iter().map(|&child| cost_alone(env, b, aliases, child)).sum::<Option<f32>>()?;
    let plans = Plan::candidates(env, b, aliases, op).ok().filter(|_| !children.is_empty())?;
    let sized = plans.into_iter().filter_map(|plan| {
        let ops = plan.nest.ops.iter().filter(|inner| inner.1 > 0 && plan.mode_of_op(b, inner.0).is_some()).count();
        let most = (ACCUMULATORS / accumulators(b, &plan).max(1)).min(MAX_JAMMED_OPS / ops.max(1) as i64);
        let is_scattered =
            |access: &&Access| access.depth > 0 && access.stride().is_none_or(|stride| stride.as_constant().is_none());
        let pointers = plan.nest.accesses.iter().filter(is_scattered).count() as i64 * plan.lanes();
        let most = most.min(MAX_POINTERS / pointers.max(1));
        let fits = |&groups: &i64| groups <= most.max(1) && !takes_fewer_trips(b, op, groups * plan.lanes());
        let groups = [4, 2, 1].into_iter().find(fits).filter(|groups| groups * plan.lanes() > 1)?;
        let trips = groups * plan.lanes();
        let cost = (plan.cost(b, trips) / INNER_TRIPS).max(WAITING_COST / trips as f32);
        Some((cost, plan, Width { groups, repeats: 1 }))
    });
    let (cost, plan, width) = sized.min_by(|first, second| first.0.total_cmp(&second.0))?;
    (cost < alone * WORTHWHILE).then_some((plan, width))
}

/// Two trips of a loop over loops that will run in lockstep, if they then share what the innermost loop loads. This
/// is what makes a register tile of a matrix product.
fn jam_for_reuse(env: &Env, b: &Builder, aliases: &Aliases, op: Op, children: &[Op]) -> Option<(Plan, Width)> {
    let plan = Plan::candidates(env, b, aliases, op).ok()?.into_iter().find(|plan| plan.lanes() == 1)?;
    let is_shared = |access: &Access| {
        !access.is_store
            && access.has_stride(0)
            && access.address.as_ref().is_some_and(|address| address.inner.len() == 2)
    };
    let gains = plan.nest.accesses.iter().any(is_shared)
        && accumulators(b, &plan) == 1
        && !takes_fewer_trips(b, op, 8)
        && children.iter().any(|&child| jam_for_inner_loops(env, b, aliases, child).is_some());
    gains.then_some((plan, Width { groups: 2, repeats: 1 }))
}
