//! Lifts each loop whose number of trips is known on entry to an `scf.for` over that number, innermost first. A loop
//! with branches is lifted if they all become `scf.if`, and it calls nothing that has an effect.
//!
//! ```text
//! ^loop(%i, %sum):                              %trips = max(%n - %first, 1)
//!   ...                                         scf.for %trip = 0 to %trips iter_args(%i = %first, %sum = %zero) {
//!   %next = arith.addi %i, 1            =>        ...
//!   cf.cond_br %next < %n, ^loop(...), ^exit      scf.yield %next, %new_sum
//!                                               }
//! ```

use super::conditionals::collapse;
use super::induction::Counted;
use super::ops_in;
use crate::analysis::alias::base_and_offset;
use crate::analysis::loops::{Loop, depths, innermost, loops_with_preheaders};
use crate::opt::canonicalize::is_nsw;
use crate::opt::dce::is_removable;
use crate::{Env, Outcome, Support};
use rustc_hash::{FxHashMap, FxHashSet};
use terrace_dialects::{Build, Inspect, IntPredicate, arith, cf, func, key, llvm, math, scf};
use terrace_ir::*;
use terrace_source::SourceMap;

/// How many levels of a nest are lifted, and the most ops in a loop with branches that is.
const MAX_LEVELS: usize = 5;
const MAX_OPS: usize = 500;

/// The loop goes on while `predicate(first + step * trip + offset, bound)`.
pub(super) struct Test {
    pub position: usize,
    pub step: i64,
    pub offset: i64,
    pub predicate: IntPredicate,
    pub bound: Value,
}

/// A loop that is entered by one jump, and left only by the branch at its end.
pub(super) struct Candidate {
    block: Block,
    pub entry: Op,
    pub end: Op,
    /// The index of the edge that goes round again.
    pub back: usize,
    pub test: Test,
    /// The block's values that are used after the loop, each with the value that stands in for it there.
    outputs: Vec<(Value, Value)>,
}

/// What it takes to lift a loop whose counter is wider than a pointer: its number of trips is checked to fit one.
struct Wide<'a> {
    sources: &'a SourceMap,
    support: &'a mut Support,
}

const NARROW_TRIPS: &str = "_terrace_narrow_trips";

pub fn run(_: &Env, b: &mut Builder) {
    lift_nests(b, None);
}

/// On a 32-bit target, also lifts loops whose 64-bit counter is a subscript, and so is all but sure to fit.
pub fn run_wide(env: &Env, module: &mut Module) -> Outcome {
    Support::edit(env.ctx, module, |b, support| {
        lift_nests(b, Some(Wide { sources: env.sources, support }));
        Ok(())
    })
}

fn lift_nests(b: &mut Builder, mut wide: Option<Wide>) {
    for _ in 0..MAX_LEVELS {
        if !lift_innermost(b, &mut wide) {
            break;
        }
    }
}

/// Gives whether a loop around one that was lifted may now follow.
fn lift_innermost(b: &mut Builder, wide: &mut Option<Wide>) -> bool {
    let (cfg, loops) = loops_with_preheaders(b);
    let mut candidates: Vec<Candidate> = Vec::new();
    for found in innermost(&loops) {
        if let Some(candidate) = as_candidate(b, &cfg, found)
            && let counter = b.args(candidate.block)[candidate.test.position]
            && (!is_wide(b, counter) || wide.is_some() && is_subscript(b, found, counter))
            && collapse(b, &cfg, found)
        {
            candidates.push(candidate);
        }
    }
    b.resolve_all();
    let region = b.regions(b.root())[0];
    let order = Cfg::reverse_postorder(b, region);
    b.set_blocks(region, &order);
    if candidates.is_empty() {
        return false;
    }
    find_outputs(b, &mut candidates);
    let lifted: Vec<Op> = candidates.iter().map(|candidate| lift(b, candidate, wide)).collect();
    let rest: Vec<Block> = order.into_iter().filter(|&block| b.region_of(block) == Some(region)).collect();
    b.set_blocks(region, &rest);
    b.resolve_all();
    lifted.into_iter().for_each(|op| hoist_invariants(b, op));
    let depths = depths(&loops);
    candidates.iter().any(|candidate| depths[candidate.block] > 1)
}

pub(super) fn as_candidate(b: &Builder, cfg: &Cfg, found: &Loop) -> Option<Candidate> {
    let (block, entry) = (found.header, b.last_op(found.preheader(b, cfg)?)?);
    let latch = found.latches(cfg).next().filter(|_| cfg.preds(block).len() == 2)?;
    let back = b.successors(latch).iter().position(|edge| edge.target == block).expect("a loop goes round");
    let test = find_test(b, block, latch, back, |value| {
        b.defining_block(value).is_some_and(|home| found.contains(cfg, home))
    })?;
    let is_straight = found.blocks.len() == 1;
    let is_plain = |op: Op| match b.opcode(op) {
        llvm::ALLOCA => false,
        func::CALL | func::CALL_INDIRECT | llvm::CALL => is_straight || b.flag(op, key::PURE),
        opcode => b.regions(op).is_empty() || matches!(opcode, scf::FOR | scf::IF),
    };
    let mut ops = found.blocks.iter().flat_map(|&own| b.ops(own)).enumerate();
    (ops.all(|(count, op)| is_plain(op) && (is_straight || count < MAX_OPS))
        && found.exits(b, cfg) == [(latch, 1 - back)])
    .then_some(Candidate { block, entry, end: b.last_op(latch)?, back, test, outputs: Vec::new() })
}

fn is_wide(b: &Builder, counter: Value) -> bool {
    b.ctx.size_of(b.ty(counter)) > b.ctx.target.pointer_bytes()
}

fn is_subscript(b: &Builder, found: &Loop, counter: Value) -> bool {
    let mut moving = FxHashSet::from_iter([counter]);
    let ops = found.blocks.iter().flat_map(|&block| b.ops(block));
    ops.flat_map(|op| [op].into_iter().chain(ops_in(b, op))).any(|op| {
        let moves = b.operands(op).iter().any(|operand| moving.contains(operand));
        if moves && matches!(b.opcode(op), arith::ADDI | arith::SUBI | arith::MULI | arith::SHLI | arith::TRUNCI) {
            moving.insert(b.result(op));
        }
        moves && b.opcode(op) == llvm::GEP
    })
}

/// Brings the trip counts of inner loops out to where tests before the nest can use them.
fn hoist_invariants(b: &mut Builder, op: Op) {
    let counted = Counted::new(b, op);
    for inner in ops_in(b, op) {
        let is_cheap = b.has(inner, Traits::PURE) && is_removable(b, inner) && b.opcode(inner).dialect() != math::ID;
        let is_count = || b.attr(inner, key::CALLEE) == Some(b.ctx.symbol_attr(b.ctx.symbol(NARROW_TRIPS)));
        if (is_cheap || b.flag(inner, key::PURE) && is_count())
            && !b.operands(inner).iter().any(|&operand| counted.holds(b, operand))
        {
            b.move_before(inner, op);
        }
    }
}

/// `value` as another plus a constant, and whether that sum cannot wrap.
fn as_sum(b: &Builder, value: Value) -> (Value, i64, bool) {
    if b.ty(value) == Type::PTR {
        let (base, offset) = base_and_offset(b.ctx, b, value);
        return (base, offset, true);
    }
    let sum = b.defined_by(value, arith::ADDI).and_then(|sum| {
        Some((b.operand(sum, 0), i32::try_from(b.constant_int(b.ctx, b.operand(sum, 1))?).ok()?.into(), is_nsw(b, sum)))
    });
    sum.unwrap_or((value, 0, true))
}

fn find_test(b: &Builder, block: Block, latch: Block, back: usize, varies: impl Fn(Value) -> bool) -> Option<Test> {
    use IntPredicate::*;
    let end = b.last_op(latch).filter(|&end| b.opcode(end) == cf::COND_BR)?;
    let comparison = b.defining_op(b.operand(end, 0)).filter(|&op| matches!(b.opcode(op), arith::CMPI | llvm::ICMP))?;
    let [lhs, rhs] = b.inputs(comparison);
    let predicate = if back == 0 { IntPredicate::of(b, comparison) } else { IntPredicate::of(b, comparison).negated() };
    let (moving, bound, predicate) = if varies(rhs) { (rhs, lhs, predicate.swapped()) } else { (lhs, rhs, predicate) };
    let (counter, offset, _) = as_sum(b, moving);
    let position = b.args(block).iter().position(|&arg| arg == counter)?;
    let (from, step, never_wraps) = as_sum(b, b.edge_args(end, b.edges(end)[back])[position]);
    let is_signed = matches!(predicate, Slt | Sle | Sgt | Sge);
    // A counter that steps by one cannot jump over a bound that it must stay short of.
    let reaches_bound = match predicate {
        // One that may wrap could take 2^32 trips, which 32 bits cannot count.
        Ne => step.abs() == 1 && (never_wraps || b.ctx.intptr() == Type::I64) || b.ty(counter) == Type::PTR,
        Slt | Ult if step == 1 => true,
        Sgt | Ugt if step == -1 => true,
        Eq => false,
        _ => {
            never_wraps
                && (is_signed || b.ty(counter) == Type::PTR)
                && (step > 0) == matches!(predicate, Slt | Sle | Ult | Ule)
        }
    };
    let fits =
        (4..=8).contains(&b.ctx.size_of(b.ty(counter))) && b.ty(counter).is_built_in() && b.ty(counter) != Type::INDEX;
    let is_counter = from == counter && step != 0 && (offset == 0 || offset == step) && !varies(bound);
    (is_counter && reaches_bound && fits).then_some(Test { position, step, offset, predicate, bound })
}

/// Points each use after a loop, of a value made in it, at a placeholder.
fn find_outputs(b: &mut Builder, candidates: &mut [Candidate]) {
    let owners: FxHashMap<Block, usize> =
        candidates.iter().enumerate().map(|(index, candidate)| (candidate.block, index)).collect();
    let mut stand_ins: FxHashMap<Value, Value> = FxHashMap::default();
    let mut stand_in = |b: &mut Builder, candidates: &mut [Candidate], value: Value, user: Option<Block>| {
        let Some(&owner) =
            b.defining_block(value).filter(|&home| Some(home) != user).and_then(|home| owners.get(&home))
        else {
            return value;
        };
        *stand_ins.entry(value).or_insert_with(|| {
            let ty = b.ty(value);
            let placeholder = b.placeholder(ty);
            candidates[owner].outputs.push((value, placeholder));
            placeholder
        })
    };
    for op in b.all_ops() {
        let outermost =
            std::iter::successors(Some(op), |&inner| b.parent(inner).filter(|&outer| outer != b.root())).last();
        let home = outermost.and_then(|outermost| b.block_of(outermost));
        // The arguments of a loop's exit edge are used after it.
        let exit = home.and_then(|home| owners.get(&home)).filter(|_| !b.edges(op).is_empty()).map(|&owner| {
            let first = b.edge_args(op, b.edges(op)[0]).len() + 1;
            if candidates[owner].back == 0 { first..b.operands(op).len() } else { 1..first }
        });
        for position in 0..b.operands(op).len() {
            let user = home.filter(|_| !exit.as_ref().is_some_and(|exit| exit.contains(&position)));
            let value = stand_in(b, candidates, b.operands(op)[position], user);
            b.operands_mut(op)[position] = value;
        }
    }
    for index in 0..candidates.len() {
        let bound = b.resolve(candidates[index].test.bound);
        candidates[index].test.bound = stand_in(b, candidates, bound, None);
    }
}

fn trip_count(b: &mut Builder, test: &Test, first: Value, wide: &mut Option<Wide>) -> Value {
    use IntPredicate::*;
    let intptr = b.ctx.intptr();
    let [first, bound] = [first, test.bound]
        .map(|value| if b.ty(value) == Type::PTR { b.cast(llvm::PTRTOINT, value, intptr) } else { value });
    let tested = b.binary_imm(arith::ADDI, first, test.offset);
    let mut distance =
        if test.step > 0 { b.binary(arith::SUBI, bound, tested) } else { b.binary(arith::SUBI, tested, bound) };
    // The first trip always runs. After it come as many as there are values that pass the test.
    if !matches!(test.predicate, Sle | Sge | Ule | Uge) {
        distance = b.binary_imm(arith::ADDI, distance, -1);
    }
    let steps = b.binary_imm(arith::DIVUI, distance, test.step.abs());
    let goes_on = b.cmpi(test.predicate, tested, bound);
    let steps = match wide.as_mut().filter(|_| is_wide(b, first)) {
        Some(Wide { sources, support }) => {
            let none = b.zero(Type::I64);
            let problem = "this loop has 2^32 trips or more, which is too many to run in parallel on Wasm";
            let arguments = [b.select(goes_on, steps, none), support.message(b, sources, problem)];
            support.call(b, NARROW_TRIPS, &arguments, &[intptr], &[key::PURE])[0]
        }
        None => b.resize(arith::EXTUI, steps, intptr),
    };
    let (many, one) = (b.binary_imm(arith::ADDI, steps, 2), b.size(1));
    b.select(goes_on, many, one)
}

fn lift(
    b: &mut Builder,
    Candidate { block, entry, back, test, outputs, .. }: &Candidate,
    wide: &mut Option<Wide>,
) -> Op {
    let (block, end) = (*block, b.last_op(*block).expect("a block has a terminator"));
    let (mut initial, mut edges) = (Values::from(b.operands(*entry)), b.edge_list(end));
    let (mut yielded, (exit, exit_args)) = (edges.remove(*back).1, edges.remove(0));
    b.before(*entry);
    b.span = b.body.span(end);
    let trips = trip_count(b, test, initial[test.position], wide);
    let positions: Vec<usize> = outputs
        .iter()
        .map(|&(value, _)| {
            yielded.iter().position(|&given| given == value).unwrap_or_else(|| {
                let ty = b.ty(value);
                initial.push(b.zero(ty));
                b.add_arg(block, ty);
                yielded.push(value);
                yielded.len() - 1
            })
        })
        .collect();
    let (bounds, types) = ([b.size(0), trips, b.size(1)], b.types(&initial));
    let (op, region) = (b.op(scf::FOR, &[&bounds[..], &initial].concat(), &types, &[]), b.new_region());
    b.set_regions(op, &[region]);
    super::count_unsigned(b, op);
    b.set_attr(op, key::AT_LEAST_ONCE, Attr::UNIT);
    b.attr(end, key::PARALLEL).inspect(|&given| b.set_attr(op, key::PARALLEL, given));
    b.append_block(region, block);
    let intptr = b.ctx.intptr();
    let args = [&[b.placeholder(intptr)], b.args(block)].concat();
    b.set_args(block, &args);
    for (&(_, placeholder), position) in outputs.iter().zip(positions) {
        let result = b.results(op).nth(position).expect("the loop gives each output");
        b.replace_uses(placeholder, result);
    }
    b.set_edges(*entry, &[(exit, exit_args)]);
    b.before(end);
    b.op(scf::YIELD, &yielded, &[], &[]);
    b.erase(end);
    op
}
