//! Finds the outermost loops whose trips are independent, and cuts each into chunks that may run at the same time:
//!
//! ```text
//! scf.for %trip = 0 to %trips {       %sums = scf.if %is_large_and_safe {
//!   ...                         =>      scf.for %chunk = 0 to %chunks {
//! }                                       %part = scf.for ... { the trips of the chunk }
//!                                         store %part in %parts[%chunk]
//!                                       } {terrace.kernel}
//!                                       scf.yield the parts, put together in order
//!                                     } else { the loop as it was }
//! ```
//!
//! The chunks depend only on the number of trips, so the result does not depend on the number of threads. The other
//! loop passes run on them in place, where they know the most; [`outline`] then makes the kernels.

pub mod coherence;
pub mod offload;
pub mod outline;
mod wgsl;

use super::dependence::{CARRIED, Dependences, Order};
use super::induction::{Carried, Counted};
use super::nest::Nest;
use super::plan::{WAITS, op_cost};
use super::reduction::Reduction;
use super::{Obstacle, counted_loops, enclosing_loop, inner_loops, ops_in};

use crate::analysis::alias::Aliases;
use crate::opt::canonicalize::folded;
use crate::opt::duplicate::copy_op;
use crate::{Env, Outcome, Support};
use rustc_hash::FxHashMap;
use terrace_dialects::{Build, Inspect, IntPredicate, arith, key, llvm};
use terrace_ir::*;

const MAX_CHUNKS: i64 = 32;
/// Where there are enough trips, a chunk has a multiple of this many, which leaves vectors no remainder.
const GRAIN: i64 = 16;
/// What an inner loop is taken to have, if its number of trips is not known before the nest.
const LIKELY_TRIPS: i64 = 64;

pub fn run(env: &Env, b: &mut Builder) {
    find(env, b, None);
}

/// Likewise, and offers each kernel to the GPU first, if that could run it.
pub fn run_with_gpu(env: &Env, module: &mut Module) -> Outcome {
    Support::edit(env.ctx, module, |b, support| {
        find(env, b, Some(support));
        Ok(())
    })
}

fn find(env: &Env, b: &mut Builder, mut gpu: Option<&mut Support>) {
    explain_uncounted(env, b);
    let mut work: Vec<Op> = counted_loops(b).into_iter().filter(|&op| enclosing_loop(b, op).is_none()).collect();
    let Some(aliases) = (!work.is_empty()).then(|| Aliases::new(b)) else { return };
    while let Some(op) = work.pop() {
        let span = b.span(op);
        match divide(env, b, &aliases, op, gpu.as_deref_mut()) {
            Ok(is_tested) => env.remarks.kernel(span, is_tested),
            Err(obstacle) => {
                env.remarks.serial(span, obstacle);
                work.extend(inner_loops(b, op));
            }
        }
    }
}

/// Says why the loops that are still branches were not lifted.
fn explain_uncounted(env: &Env, b: &Builder) {
    if !env.remarks.are_wanted() {
        return;
    }
    let cfg = Cfg::of_function(b);
    for found in crate::analysis::loops::find_loops(&cfg) {
        let has_call = |&block: &Block| b.ops(block).any(|op| b.flag(op, key::CALLEE) && !b.flag(op, key::PURE));
        let obstacle = match found.exits(b, &cfg).len() {
            _ if found.blocks.iter().any(has_call) => super::nest::CALLS,
            1 => "its number of trips, or that of a loop in it, is not known when it starts",
            _ => "it may be left early",
        };
        found
            .latches(&cfg)
            .filter_map(|latch| b.last_op(latch))
            .for_each(|end| env.remarks.serial(b.span(end), obstacle));
    }
}

/// Gives whether the chunks run only if a test of overlap passes.
fn divide(env: &Env, b: &mut Builder, aliases: &Aliases, op: Op, gpu: Option<&mut Support>) -> Result<bool, Obstacle> {
    let nest = Nest::new(b, aliases, op)?;
    let counted = &nest.counted;
    let mut totals = Vec::new();
    let reduction_of = |carried: &Carried| {
        let found = carried.step.is_none().then(|| Reduction::of(b, &nest, carried).ok_or(WAITS)).transpose()?;
        Ok(found.map(|(reduction, values)| {
            totals.extend(values);
            reduction
        }))
    };
    let reductions = counted.carried.iter().map(reduction_of).collect::<Result<Vec<_>, _>>()?;
    // A variable that a loop promised to be independent sets on every trip is meant to be each trip's own.
    let is_given =
        b.flag(op, key::PARALLEL) && !nest.accesses.iter().any(|access| access.is_store && access.has_stride(0));
    let dependences = (!is_given).then(|| Dependences::new(b, &nest, Order::Any)).transpose()?;

    b.before(op);
    let is_large = folded(b, |b| {
        let (work, one) = (build_work(b, counted, op), b.size(1));
        let (is_heavy, is_long) =
            (b.cmpi_imm(IntPredicate::Uge, work, env.kernel_threshold), b.cmpi(IntPredicate::Ugt, counted.trips, one));
        b.binary(arith::ANDI, is_heavy, is_long)
    });
    if b.constant_int(b.ctx, is_large) == Some(0) {
        return Err("it has too little work");
    }
    let (no, test) = (b.bool(false), b.begin_if(is_large, &[Type::I1]));
    let is_safe = folded(b, |b| match &dependences {
        Some(dependences) => dependences.build_tests(b),
        None => b.bool(true),
    });
    b.begin_else(test, &[is_safe]);
    b.leave(test, &[no]);
    let verdict = b.constant_int(b.ctx, is_safe);
    if verdict == Some(0) {
        b.erase(test);
        return Err(CARRIED);
    }

    let (condition, types) = (b.result(test), b.types(b.results(op)));
    let choice = b.begin_if(condition, &types);
    let chunks = Chunks::new(b, counted, &reductions, &totals);
    let offer = gpu.map(|support| offload::offer(b, support, &nest, &chunks));
    offer.inspect(|offer| env.remarks.device(b.span(op), offer.err()));
    let declined = offer.and_then(Result::ok).map(|is_taken| {
        let is_declined = b.not(is_taken);
        b.begin_if(is_declined, &[])
    });
    chunks.build_loop(b, chunks.size, chunks.count);
    declined.into_iter().for_each(|declined| b.leave(declined, &[]));
    let results = chunks.build_results(b);
    b.begin_else(choice, &results);
    let serial = copy_op(b, op, &mut FxHashMap::default());
    let (serial, chosen): (Values, Values) = (b.results(serial).collect(), b.results(choice).collect());
    b.leave(choice, &serial);
    b.replace(op, &chosen);
    Ok(verdict.is_none())
}

/// About how many instructions `op` takes, which is the loop of `outer` or one inside it.
fn build_work(b: &mut Builder, outer: &Counted, op: Op) -> Value {
    let own = ops_in(b, op).into_iter().filter(|&inner| enclosing_loop(b, inner) == Some(op));
    let cost =
        own.filter(|&inner| b.results(inner).all(|result| b.ty(result) != Type::PTR)).map(|inner| op_cost(b, inner));
    let cost = cost.sum::<f32>() as i64;
    let per_trip = inner_loops(b, op).into_iter().fold(b.int(Type::I64, cost), |sum, inner| {
        let work = build_work(b, outer, inner);
        b.binary(arith::ADDI, sum, work)
    });
    let trips = b.operand(op, 1);
    let trips =
        if outer.holds(b, trips) { b.int(Type::I64, LIKELY_TRIPS) } else { b.resize(arith::EXTUI, trips, Type::I64) };
    b.binary(arith::MULI, trips, per_trip)
}

fn divide_up(b: &mut Builder, count: Value, by: Value) -> Value {
    let below = b.binary_imm(arith::ADDI, count, -1);
    let whole = b.binary(arith::DIVUI, below, by);
    b.binary_imm(arith::ADDI, whole, 1)
}

/// A loop, cut up.
struct Chunks<'a> {
    counted: &'a Counted,
    /// None for an induction variable.
    reductions: &'a [Option<Reduction>],
    /// The values that hold their running totals.
    totals: &'a [Value],
    size: Value,
    count: Value,
    /// For each reduction: its place among the carried values, and an array for what each chunk makes of it.
    parts: Vec<(usize, &'a Reduction, Value)>,
}

impl<'a> Chunks<'a> {
    fn new(b: &mut Builder, counted: &'a Counted, reductions: &'a [Option<Reduction>], totals: &'a [Value]) -> Self {
        let most = b.size(MAX_CHUNKS);
        let even = divide_up(b, counted.trips, most);
        let (above, is_long) =
            (b.binary_imm(arith::ADDI, even, GRAIN - 1), b.cmpi_imm(IntPredicate::Uge, counted.trips, 2 * GRAIN));
        let rounded = b.binary_imm(arith::ANDI, above, -GRAIN);
        let size = b.select(is_long, rounded, even);
        let count = divide_up(b, counted.trips, size);
        let parts = counted.carried.iter().zip(reductions).enumerate().filter_map(|(index, (carried, reduction))| {
            let array = b.ctx.array_type(MAX_CHUNKS as u64, b.ty(carried.arg));
            Some((index, reduction.as_ref()?, b.alloca(array, 1)))
        });
        Chunks { counted, reductions, totals, size, count, parts: parts.collect() }
    }

    fn build_loop(&self, b: &mut Builder, size: Value, count: Value) -> Op {
        let (counted, zero, one) = (self.counted, b.size(0), b.size(1));
        let kernel = b.begin_for(zero, count, one, &[]);
        b.set_attr(kernel, key::KERNEL, Attr::UNIT);
        let chunk = b.args(b.block())[0];
        let first = b.binary(arith::MULI, chunk, size);
        let left = b.binary(arith::SUBI, counted.trips, first);
        let mut operands = vec![zero, b.binary(arith::MINUI, left, size), one];
        for (carried, reduction) in counted.carried.iter().zip(self.reductions) {
            let start = reduction.as_ref().map(|reduction| reduction.neutral(b, carried.initial));
            operands.extend(start.or_else(|| carried.build_after(b, first)));
        }
        let mut copies = FxHashMap::default();
        let part = copy_op(b, counted.op, &mut copies);
        b.set_operands(part, &operands);
        Counted::new(b, part).start_at(b, first);
        for total in self.totals {
            b.defining_op(copies[total]).into_iter().for_each(|step| allow_reordering(b, step));
        }
        b.after(part);
        for &(index, _, parts) in &self.parts {
            let value = b.results(part).nth(index).expect("the loop carries it");
            let slot = b.index(parts, b.ty(value), chunk);
            b.store(value, slot);
        }
        b.leave(kernel, &[]);
        kernel
    }

    /// The loop's results, once all chunks are done.
    fn build_results(&self, b: &mut Builder) -> Values {
        let (counted, zero, one) = (self.counted, b.size(0), b.size(1));
        let initial: Values = self.parts.iter().map(|&(index, ..)| counted.carried[index].initial).collect();
        // This loop is none of the source's, and gets no remark.
        let span = std::mem::replace(&mut b.span, terrace_source::Span::NONE);
        let sum = b.begin_for(zero, self.count, one, &initial);
        let args = Values::from(b.args(b.block()));
        let combine = |(&(index, reduction, parts), &total): (&(usize, &Reduction, Value), &Value)| {
            let slot = b.index(parts, b.ty(total), args[0]);
            let part = b.load(b.ty(total), slot);
            reduction.combine(b, counted.carried[index].initial, total, part)
        };
        let totals: Values = self.parts.iter().zip(&args[1..]).map(combine).collect();
        b.leave(sum, &totals);
        b.span = span;
        let mut totals = b.results(sum);
        counted
            .carried
            .iter()
            .filter_map(|carried| carried.build_after(b, counted.trips).or_else(|| totals.next()))
            .collect()
    }
}

/// What the loop `op` uses from outside it: constants and the addresses of globals, and other values.
fn free_values(b: &Builder, op: Op) -> (Vec<Value>, Vec<Value>) {
    let (counted, mut seen) = (Counted::new(b, op), EntitySet::new());
    let used = ops_in(b, op).into_iter().flat_map(|inner| b.operands(inner)).map(|&value| b.resolve(value));
    let is_fixed = |&value: &Value| {
        b.defining_op(value).is_some_and(|made| b.has(made, Traits::CONSTANT) || b.opcode(made) == llvm::ADDRESSOF)
    };
    used.filter(|&value| !counted.holds(b, value) && seen.insert(value)).partition(is_fixed)
}

/// A total that starts afresh in each chunk may wrap where the whole did not, and its order is given up anyway.
fn allow_reordering(b: &mut Builder, step: Op) {
    match b.opcode(step) {
        arith::ADDF | arith::MULF => b.set_attr(step, key::FASTMATH, Attr::small(arith::REASSOC)),
        _ => _ = b.remove_attr(step, key::OVERFLOW_FLAGS),
    }
}
