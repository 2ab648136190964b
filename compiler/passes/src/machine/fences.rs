//! Keeps the floats that a loop carries in registers, although calls come before or after it.
//!
//! No float register survives a call on x86-64. Cranelift's allocator treats a carried value, its initial value and
//! its final value as one, and spills that on every trip. So where a loop calls nothing, they enter and leave it through
//! stack slots, which parts their lives.

use crate::analysis::loops::{Loop, find_loops};
use rustc_hash::FxHashMap;
use terrace_dialects::{Build, Inspect, key, llvm};
use terrace_ir::*;

pub fn fence_loops(b: &mut Builder) {
    let is_float = |b: &Builder, value: Value| {
        matches!(b.ctx.element(b.ty(value)), Type::F32 | Type::F64)
            && b.defining_op(value).is_none_or(|op| !b.has(op, Traits::CONSTANT))
    };
    let calls =
        |b: &Builder, block: Block| b.ops(block).any(|op| b.opcode(op) == llvm::CALL && !b.flag(op, key::NO_RETURN));
    if !b.any_type(|ty| matches!(ty, Type::F32 | Type::F64)) || !b.top_blocks().iter().any(|&block| calls(b, block)) {
        return;
    }
    let cfg = Cfg::of_function(b);
    // Each block and carried value of an outermost loop with no call, with that loop's header.
    let (mut headers, mut carried) = (SecondaryMap::<Block, Option<Block>>::new(), FxHashMap::default());
    let mut exits = Vec::new();
    for found in find_loops(&cfg).iter().rev() {
        if headers[found.header].is_some() || found.blocks.iter().any(|&block| calls(b, block)) {
            continue;
        }
        found.blocks.iter().for_each(|&block| headers[block] = Some(found.header));
        let mut values = carried_values(b, &cfg, found);
        values.retain(|&value| is_float(b, value));
        carried.extend(values.iter().map(|&value| (value, found.header)));
        for (source, index) in found.exits(b, &cfg).into_iter().filter(|_| !values.is_empty()) {
            let is_defined = |&value: &Value| b.defining_block(value).is_some_and(|home| cfg.dominates(home, source));
            let defined: Values = values.iter().copied().filter(is_defined).collect();
            exits.push((split_edge(b, source, index), defined));
        }
    }
    if carried.is_empty() {
        return;
    }
    let mut slots: FxHashMap<Value, Value> = FxHashMap::default();
    for op in b.all_ops() {
        let inside = b.block_of(op).and_then(|block| headers[block]);
        for position in 0..b.operands(op).len() {
            let value = b.operand(op, position);
            if carried.get(&value).is_some_and(|&header| inside != Some(header)) {
                b.before(op);
                let ty = b.ty(value);
                let slot = *slots.entry(value).or_insert_with(|| b.alloca(ty, 1));
                b.operands_mut(op)[position] = b.load(ty, slot);
            }
        }
        let enters = |target: Block| headers[target] == Some(target) && inside != Some(target);
        if b.edges(op).iter().any(|edge| enters(edge.target)) {
            let mut edges = b.edge_list(op);
            b.before(op);
            for initial in edges.iter_mut().filter(|edge| enters(edge.0)).flat_map(|edge| &mut edge.1) {
                if is_float(b, *initial) {
                    let ty = b.ty(*initial);
                    let slot = b.alloca(ty, 1);
                    b.store(*initial, slot);
                    *initial = b.load(ty, slot);
                }
            }
            b.set_edges(op, &edges);
        }
    }
    for (block, defined) in exits {
        b.at_start(block);
        defined
            .iter()
            .filter_map(|value| Some((*value, *slots.get(value)?)))
            .for_each(|(value, slot)| _ = b.store(value, slot));
    }
    let region = b.regions(b.root())[0];
    let order = Cfg::reverse_postorder(b, region);
    b.set_blocks(region, &order);
}

/// The values that a loop's blocks take or pass each other, and that are defined in it.
fn carried_values(b: &Builder, cfg: &Cfg, found: &Loop) -> Vec<Value> {
    let mut values = Vec::new();
    for &block in &found.blocks {
        let end = b.last_op(block).expect("a block has a terminator");
        values.extend(b.args(block));
        let inner = b.edges(end).iter().filter(|edge| found.contains(cfg, edge.target));
        values.extend(inner.flat_map(|&edge| b.edge_args(end, edge)));
    }
    values.retain(|&value| b.defining_block(value).is_some_and(|home| found.contains(cfg, home)));
    values.sort_unstable();
    values.dedup();
    values
}

/// Sends an edge through a new block, which passes on its arguments.
fn split_edge(b: &mut Builder, source: Block, index: usize) -> Block {
    let (branch, region) = (b.last_op(source).expect("the block has an edge"), b.regions(b.root())[0]);
    let mut edges = b.edge_list(branch);
    b.span = b.body.span(branch);
    let block = b.enter(region, &[]);
    let onward = std::mem::replace(&mut edges[index], (block, Values::new()));
    b.set_edges(branch, &edges);
    b.branch(llvm::BR, &[], &[onward]);
    block
}
