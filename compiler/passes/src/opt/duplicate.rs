//! Two optimisations that copy a small block onto an edge into it.
//!
//! A copied block's values would need new block arguments wherever they are used. They go through stack slots
//! instead, and `mem2reg` works out the arguments.

use super::mem2reg;
use crate::Env;
use crate::analysis::loops::{find_loops, interpose, loops_with_preheaders};
use rustc_hash::FxHashMap;
use terrace_dialects::{Build, Inspect, arith, cf, llvm};
use terrace_ir::*;

const MAX_ROTATED_OPS: usize = 24;
const MAX_THREADED_OPS: usize = 4;

fn is_copyable(b: &Builder, block: Block, most: usize) -> bool {
    let is_plain = |op: Op| b.regions(op).is_empty() && b.opcode(op) != llvm::ALLOCA && b.opcode(op) != Opcode::UNKNOWN;
    let fits_slot = |value: Value| b.ctx.size_of(b.ty(value)) > 0;
    b.ops(block).enumerate().all(|(count, op)| count <= most && is_plain(op) && b.results(op).all(fits_slot))
        && b.args(block).iter().copied().all(fits_slot)
}

/// Makes `while (test) body` into `if (test) do body while (test)`: a trip takes one branch, and what is hoisted out
/// of the body runs only if the body does.
pub fn rotate_loops(env: &Env, b: &mut Builder) {
    let (cfg, loops) = loops_with_preheaders(b);
    let mut edges = Vec::new();
    for found in &loops {
        // A failed check is no way out.
        let leaves = |block: Block| {
            b.successors(block).iter().any(|edge| {
                !found.contains(&cfg, edge.target)
                    && b.last_op(edge.target).is_some_and(|end| b.opcode(end) != llvm::UNREACHABLE)
            })
        };
        let is_test = b.last_op(found.header).is_some_and(|end| b.opcode(end) == cf::COND_BR) && leaves(found.header);
        if is_test && !found.latches(&cfg).all(leaves) && is_copyable(b, found.header, MAX_ROTATED_OPS) {
            edges.extend(found.preheader(b, &cfg).map(|preheader| (preheader, 0, found.header)));
        }
    }
    duplicate(env, b, &edges);
}

/// Where an edge passes a constant that decides the branch of its target, gives it a copy in which that can fold.
pub fn thread_jumps(env: &Env, b: &mut Builder) {
    let (ctx, cfg) = (b.ctx, Cfg::of_function(b));
    let headers: rustc_hash::FxHashSet<Block> = find_loops(&cfg).iter().map(|found| found.header).collect();
    let mut edges = Vec::new();
    for &block in cfg.order.iter().filter(|block| !b.args(**block).is_empty() && !headers.contains(block)) {
        let Some(end) = b
            .last_op(block)
            .filter(|&end| matches!(b.opcode(end), cf::COND_BR | cf::SWITCH) && b.edges(end).len() <= 8)
        else {
            continue;
        };
        let test = b
            .defined_by(b.operand(end, 0), arith::CMPI)
            .filter(|&test| b.constant_int(ctx, b.operand(test, 1)).is_some());
        let decider = b.operand(test.unwrap_or(end), 0);
        let Some(position) =
            b.args(block).iter().position(|&arg| arg == decider).filter(|_| is_copyable(b, block, MAX_THREADED_OPS))
        else {
            continue;
        };
        for &(pred, index) in cfg.preds(block) {
            let branch = b.last_op(pred).expect("the block has an edge");
            if b.opcode(branch).dialect() == cf::ID
                && b.constant_int(ctx, b.edge_args(branch, b.edges(branch)[index as usize])[position]).is_some()
            {
                edges.push((pred, index as usize, block));
            }
        }
    }
    duplicate(env, b, &edges);
}

/// Each edge is its source, its index there, and its target.
fn duplicate(env: &Env, b: &mut Builder, edges: &[(Block, usize, Block)]) {
    if edges.is_empty() {
        return;
    }
    let mut copied = EntitySet::<Block>::new();
    copied.extend(edges.iter().map(|edge| edge.2));
    spill_outside_uses(b, &copied);
    for &(pred, index, target) in edges {
        let jump = interpose(b, target, [(pred, index)]);
        let mut map: FxHashMap<Value, Value> =
            b.args(target).iter().copied().zip(b.operands(jump).iter().copied()).collect();
        b.before(jump);
        for op in b.ops(target).collect::<Vec<Op>>() {
            copy_op(b, op, &mut map);
        }
        b.erase(jump);
    }
    mem2reg::run(env, b);
}

/// Repeats an op, whose regions have at most one block, at the builder's place, with its operands as `map` has them; `map` learns its results.
pub fn copy_op(b: &mut Builder, op: Op, map: &mut FxHashMap<Value, Value>) -> Op {
    let regions = b.regions(op).to_vec();
    let copy_region = |region: Region| {
        let Some(&block) = b.blocks(region).first() else { return b.new_region() };
        let (types, args) = (b.types(b.args(block)), Values::from(b.args(block)));
        b.region(&types, |b, new_args| {
            map.extend(args.into_iter().zip(new_args.iter().copied()));
            b.ops(block).collect::<Vec<Op>>().into_iter().for_each(|inner| _ = copy_op(b, inner, map));
        })
    };
    let regions = regions.into_iter().map(copy_region).collect();
    let mapped = |values: &[Value]| -> Values {
        values.iter().map(|&value| b.resolve(value)).map(|value| *map.get(&value).unwrap_or(&value)).collect()
    };
    let edges = b.edge_list(op).into_iter().map(|(target, args)| (target, mapped(&args))).collect();
    let state = OpState {
        operands: mapped(b.own_operands(op)),
        results: b.types(b.results(op))[..].into(),
        attrs: b.attrs(op).into(),
        edges,
        regions,
        ..OpState::default()
    };
    b.span = b.body.span(op);
    let copy = b.op_from(b.opcode(op), &state);
    map.extend(b.results(op).zip(b.results(copy)));
    copy
}

fn spill_outside_uses(b: &mut Builder, blocks: &EntitySet<Block>) {
    let mut slots: FxHashMap<Value, Value> = FxHashMap::default();
    for op in b.all_ops() {
        for position in 0..b.operands(op).len() {
            let value = b.operand(op, position);
            let Some(home) =
                b.defining_block(value).filter(|&home| blocks.contains(home) && b.block_of(op) != Some(home))
            else {
                continue;
            };
            let ty = b.ty(value);
            let slot = *slots.entry(value).or_insert_with(|| {
                b.before(b.last_op(home).expect("a block has a terminator"));
                let slot = b.alloca(ty, 1);
                if let Some(&name) = b.names.get(&value) {
                    b.names.insert(slot, name);
                }
                b.store(value, slot);
                slot
            });
            b.before(op);
            let loaded = b.load(ty, slot);
            b.operands_mut(op)[position] = loaded;
        }
    }
}
