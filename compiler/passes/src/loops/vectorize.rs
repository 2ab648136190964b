//! Runs an innermost loop 128 bits at a time, where it steps through memory one element of one width after another.
//!
//! A vector loop goes first and takes as many whole rounds as fit; the scalar loop stays, for the rest. What cannot be
//! proved here (that strides are one element, that no store lands just ahead of an earlier access) is tested before
//! the loop, and if it fails the vector loop takes no rounds.

use super::counted_loops;
use super::induction::{Carried, Counted, Linear, Step};
use crate::Env;
use crate::analysis::alias::{Aliases, Effect, Place};
use crate::legalize::is_simd;
use crate::lower::to_llvm::counterpart;
use rustc_hash::FxHashMap;
use terrace_dialects::{Build, Inspect, IntPredicate, arith, key, llvm, scf, vector};
use terrace_ir::*;

const VECTOR_BYTES: i64 = 16;
/// A body of up to this many ops is done twice in a round.
const MAX_DOUBLED_OPS: usize = 24;
const MAX_ACCESSES: usize = 32;
const MAX_TESTS: usize = 12;

struct Access {
    op: Op,
    address: Linear,
    place: Place,
    is_store: bool,
}

struct Plan {
    element_bytes: i64,
    /// The ops to repeat on vectors, in order.
    ops: Vec<Op>,
    accesses: Vec<Access>,
    /// Accesses, by index, of which the second must not be just ahead of the first.
    tests: Vec<(usize, usize)>,
    /// Carried values that are not induction variables, each with the op that accumulates into it.
    reductions: Vec<(Carried, Opcode)>,
    /// Induction variables whose values are computed with.
    counters: Vec<(Carried, Value)>,
}

pub fn run(env: &Env, b: &mut Builder) {
    let loops = counted_loops(b);
    if loops.is_empty() {
        return;
    }
    let aliases = Aliases::new(b);
    let plans: Vec<(Op, Plan)> =
        loops.into_iter().filter_map(|op| Some((op, plan(env, b, &aliases, &Counted::new(b, op))?))).collect();
    for (op, plan) in &plans {
        transform(b, &Counted::new(b, *op), plan);
    }
}

/// The op that accumulates into `carried`, if nothing else in the loop sees the running total and order does not matter.
fn reduction(env: &Env, b: &Builder, counted: &Counted, carried: &Carried) -> Option<Opcode> {
    use arith::*;
    let op = b
        .defining_op(carried.next)
        .filter(|&op| b.block_of(op) == Some(counted.block) && b.operands(op).contains(&carried.arg))?;
    let uses = |value: Value| {
        b.ops(counted.block).flat_map(|user| b.operands(user)).filter(|&&operand| operand == value).count()
    };
    let is_unordered = match b.opcode(op) {
        ADDI | MULI | ANDI | ORI | XORI | MINSI | MAXSI | MINUI | MAXUI | MINIMUMF | MAXIMUMF => true,
        ADDF | MULF => env.fast_math || b.small_attr(op, key::FASTMATH) & REASSOC != 0,
        _ => false,
    };
    (is_unordered && uses(carried.arg) == 1 && uses(carried.next) == 1).then(|| b.opcode(op))
}

fn plan(env: &Env, b: &Builder, aliases: &Aliases, counted: &Counted) -> Option<Plan> {
    let ctx = b.ctx;
    let mut plan = Plan {
        element_bytes: 0,
        ops: Vec::new(),
        accesses: Vec::new(),
        tests: Vec::new(),
        reductions: Vec::new(),
        counters: Vec::new(),
    };
    for carried in counted.carried.iter().filter(|carried| carried.step.is_none()) {
        plan.reductions.push((*carried, reduction(env, b, counted, carried)?));
    }
    // Going backwards finds what stores and reductions need. Address arithmetic is not among it.
    let mut needed: rustc_hash::FxHashSet<Value> = plan.reductions.iter().map(|reduction| reduction.0.next).collect();
    for op in
        std::iter::successors(b.last_op(counted.block), |&op| b.prev_op(op)).filter(|&op| b.opcode(op) != scf::YIELD)
    {
        let data = match aliases.effect(ctx, b, op) {
            Effect::None | Effect::Load(..)
                if crate::opt::dce::is_removable(b, op) && !b.results(op).any(|result| needed.contains(&result)) =>
            {
                continue;
            }
            Effect::Load(place, value) | Effect::Store(place, value) => {
                let address = counted.linear(b, b.operands(op)[b.operands(op).len() - 1])?;
                plan.accesses.push(Access { op, address, place, is_store: b.opcode(op) == llvm::STORE });
                Values::from_elem(value, 1)
            }
            Effect::None if is_vectorizable(b, counted, op) => {
                b.operands(op).iter().copied().chain(b.results(op)).collect()
            }
            _ => return None,
        };
        for &value in &data {
            let is_mask = matches!(b.opcode(op), arith::CMPI | arith::CMPF) && value == b.result(op)
                || b.opcode(op) == arith::SELECT && value == b.operand(op, 0);
            let bytes = matches!(b.ty(value), Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::F32 | Type::F64)
                .then(|| ctx.size_of(b.ty(value)) as i64);
            if !is_mask && ![0, bytes?].contains(&std::mem::replace(&mut plan.element_bytes, bytes?)) {
                return None;
            }
        }
        needed.extend(data);
        plan.ops.push(op);
    }
    plan.ops.reverse();
    plan.accesses.reverse();
    for carried in counted.carried.iter().filter(|carried| needed.contains(&carried.arg)) {
        match carried.step {
            Some(Step::Value(step)) => plan.counters.push((*carried, step)),
            Some(Step::Bytes(_)) => return None,
            None => {}
        }
    }
    let is_short = b
        .constant_int(ctx, counted.trips)
        .is_some_and(|trips| trips * i128::from(plan.element_bytes) < (2 * VECTOR_BYTES).into());
    let may_be_dense =
        |access: &Access| access.address.stride.as_constant().is_none_or(|stride| stride == plan.element_bytes);
    if !(1..=MAX_ACCESSES).contains(&plan.accesses.len())
        || is_short
        || needed.contains(&b.args(counted.block)[0])
        || !plan.accesses.iter().all(may_be_dense)
    {
        return None;
    }
    plan.tests = overlap_tests(&plan.accesses)?;
    Some(plan)
}

fn is_vectorizable(b: &Builder, counted: &Counted, op: Op) -> bool {
    let Some(opcode) = counterpart(b.opcode(op)).filter(|_| b.has(op, Traits::ELEMENTWISE)) else { return false };
    let has_fit_operands = match opcode {
        llvm::SHL | llvm::LSHR | llvm::ASHR => b.constant_int(b.ctx, b.operand(op, 1)).is_some(),
        llvm::SELECT => {
            counted.varies(b, b.operand(op, 0))
                && b.defining_op(b.operand(op, 0))
                    .is_some_and(|test| matches!(b.opcode(test), arith::CMPI | arith::CMPF))
        }
        // No target of ours multiplies 64-bit lanes in one instruction.
        llvm::MUL => b.ty(b.result(op)) != Type::I64,
        _ => true,
    };
    has_fit_operands && is_simd(b.ctx, b, op, opcode)
}

/// None if some pair is known to be too close.
fn overlap_tests(accesses: &[Access]) -> Option<Vec<(usize, usize)>> {
    let mut tests = Vec::new();
    for (later, second) in accesses.iter().enumerate() {
        for (earlier, first) in accesses[..later].iter().enumerate() {
            match second.address.distance_from(&first.address) {
                _ if !(first.is_store || second.is_store) => {}
                Some(1..VECTOR_BYTES) => return None,
                Some(_) => {}
                None => tests.extend(first.place.may_share_object(&second.place).then_some((earlier, later))),
            }
        }
    }
    (tests.len() <= MAX_TESTS).then_some(tests)
}

fn splat(b: &mut Builder, scalar: Value, lanes: i64) -> Value {
    let ty = b.ctx.vector_type(lanes as u64, b.ty(scalar));
    match b.constant(b.ctx, scalar) {
        Some(number) => b.number(ty, b.ctx.attr(number)),
        None => b.value(vector::BROADCAST, &[scalar], ty, &[]),
    }
}

fn lane_position(b: &Builder, lane: i64) -> [(Symbol, Attr); 1] {
    [(key::STATIC_POSITION, b.ctx.ints_attr(Type::I64, &[lane]))]
}

/// What each lane of a reduction starts with, so that combining it with the scalar total changes nothing.
fn neutral(b: &mut Builder, carried: &Carried, opcode: Opcode) -> Value {
    let ty = b.ty(carried.arg);
    match opcode {
        arith::ADDI | arith::XORI => b.int(ty, 0),
        arith::MULI => b.int(ty, 1),
        arith::ADDF => b.float(ty, -0.0),
        arith::MULF => b.float(ty, 1.0),
        _ => carried.initial,
    }
}

/// How many rounds of `round` trips the vector loop takes.
fn build_rounds(b: &mut Builder, counted: &Counted, plan: &Plan, starts: &[Value], round: i64) -> Value {
    let (intptr, mut is_safe) = (b.ctx.intptr(), b.bool(true));
    for access in plan.accesses.iter().filter(|access| access.address.stride.as_constant().is_none()) {
        let stride = access.address.stride.build(b);
        let is_dense = b.cmpi_imm(IntPredicate::Eq, stride, plan.element_bytes);
        is_safe = b.binary(arith::ANDI, is_safe, is_dense);
    }
    for &(earlier, later) in &plan.tests {
        let [first, second] = [earlier, later].map(|index| b.cast(llvm::PTRTOINT, starts[index], intptr));
        let ahead = b.binary(arith::SUBI, second, first);
        let ahead = b.binary_imm(arith::ADDI, ahead, -1);
        let is_clear = b.cmpi_imm(IntPredicate::Uge, ahead, VECTOR_BYTES - 1);
        is_safe = b.binary(arith::ANDI, is_safe, is_clear);
    }
    let (rounds, none) = (b.binary_imm(arith::DIVUI, counted.trips, round), b.size(0));
    b.select(is_safe, rounds, none)
}

fn transform(b: &mut Builder, counted: &Counted, plan: &Plan) {
    let (ctx, lanes) = (b.ctx, VECTOR_BYTES / plan.element_bytes);
    let copies = if plan.ops.len() <= MAX_DOUBLED_OPS { 2 } else { 1 };
    b.before(counted.op);
    let starts: Vec<Value> = plan.accesses.iter().map(|access| access.address.build_start(b)).collect();
    let rounds = build_rounds(b, counted, plan, &starts, lanes * copies);
    let mut vectors: FxHashMap<Value, Value> = FxHashMap::default();
    for &op in &plan.ops {
        let data = b.operands(op).len() - usize::from(matches!(b.opcode(op), llvm::LOAD | llvm::STORE));
        for operand in Values::from(&b.operands(op)[..data])
            .into_iter()
            .filter(|&operand| !counted.varies(b, operand))
            .collect::<Values>()
        {
            vectors.entry(operand).or_insert_with(|| splat(b, operand, lanes));
        }
    }
    // Each copy of the body has totals of its own, so that they do not wait for each other.
    let (mut initial, mut gains) = (Vec::new(), Vec::new());
    for (carried, opcode) in (0..copies).flat_map(|_| &plan.reductions) {
        let neutral = neutral(b, carried, *opcode);
        initial.push(splat(b, neutral, lanes));
    }
    for (carried, step) in &plan.counters {
        let (first, mut value) = (splat(b, carried.initial, lanes), carried.initial);
        initial.push((1..lanes).fold(first, |vector, lane| {
            value = b.binary(arith::ADDI, value, *step);
            b.value(vector::INSERT, &[value, vector], b.ty(vector), &lane_position(b, lane))
        }));
        let gain = b.binary_imm(arith::MULI, *step, lanes);
        gains.push(splat(b, gain, lanes));
    }

    let (zero, one) = (b.size(0), b.size(1));
    let wide = b.begin_for(zero, rounds, one, &initial);
    let (round, mut carried) = (b.args(b.block())[0], b.args(b.block())[1..].to_vec());
    let (totals, counters) = carried.split_at_mut(plan.reductions.len() * copies as usize);
    for copy in 0..copies {
        let totals = &mut totals[copy as usize * plan.reductions.len()..];
        vectors.extend(plan.reductions.iter().map(|reduction| reduction.0.arg).zip(totals.iter().copied()));
        vectors.extend(plan.counters.iter().map(|counter| counter.0.arg).zip(counters.iter().copied()));
        let mut starts = plan.accesses.iter().zip(&starts).peekable();
        for &op in &plan.ops {
            b.span = b.body.span(op);
            let mut operands: Values =
                b.operands(op).iter().map(|operand| *vectors.get(operand).unwrap_or(operand)).collect();
            // Reordered sums may wrap where the scalar ones did not.
            let mut attrs: Vec<(Symbol, Attr)> =
                b.attrs(op).iter().copied().filter(|attr| attr.0 != key::OVERFLOW_FLAGS).collect();
            if let Some((_, &start)) = starts.next_if(|(access, _)| access.op == op) {
                let address = b.index(start, ctx.array_type((VECTOR_BYTES * copies) as u64, Type::I8), round);
                *operands.last_mut().expect("an access has an address") = b.offset(address, copy * VECTOR_BYTES);
                attrs.extend(
                    (!b.flag(op, key::ALIGNMENT)).then_some((key::ALIGNMENT, Attr::small(plan.element_bytes as u8))),
                );
            }
            let types: Vec<Type> = b.results(op).map(|result| ctx.vector_type(lanes as u64, b.ty(result))).collect();
            let widened = b.op(b.opcode(op), &operands, &types, &attrs);
            vectors.extend(b.results(op).zip(b.results(widened)));
        }
        totals.iter_mut().zip(&plan.reductions).for_each(|(total, reduction)| *total = vectors[&reduction.0.next]);
        counters.iter_mut().zip(&gains).for_each(|(counter, &gain)| *counter = b.binary(arith::ADDI, *counter, gain));
    }
    b.span = b.body.span(counted.op);
    b.leave(wide, &carried);

    let done = b.binary_imm(arith::MULI, rounds, lanes * copies);
    let mut operands = vec![zero, b.binary(arith::SUBI, counted.trips, done), one];
    for carried in &counted.carried {
        let resumed = carried.build_after(b, done).unwrap_or_else(|| {
            let index = plan
                .reductions
                .iter()
                .position(|reduction| reduction.0.arg == carried.arg)
                .expect("what is no induction is a reduction");
            let (opcode, parts) = (
                plan.reductions[index].1,
                b.results(wide).skip(index).step_by(plan.reductions.len()).take(copies as usize),
            );
            let total = parts.reduce(|total, part| b.binary(opcode, total, part)).expect("there is a copy");
            (0..lanes).fold(carried.initial, |sum, lane| {
                let part = b.value(vector::EXTRACT, &[total], b.ty(sum), &lane_position(b, lane));
                b.binary(opcode, sum, part)
            })
        });
        operands.push(resumed);
    }
    b.set_operands(counted.op, &operands);
}
