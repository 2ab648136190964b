//! Removes ops and block arguments that nothing with an effect depends on, cycles of them included.

use crate::Env;
use terrace_dialects::{Inspect, key};
use terrace_ir::*;

/// Whether `op` has `MAY_TRAP`, and its divisor is not a constant that rules a trap out.
pub fn may_trap(b: &Builder, op: Op) -> bool {
    b.has(op, Traits::MAY_TRAP)
        && b.operands(op)
            .get(1)
            .and_then(|&divisor| b.constant_int(b.ctx, divisor))
            .is_none_or(|value| matches!(value, 0 | -1))
}

/// Whether leaving `op` out changes nothing but its results.
pub fn is_removable(b: &Builder, op: Op) -> bool {
    let traits = b.ctx.def(b.opcode(op)).traits;
    if traits.contains(Traits::RECURSIVE) {
        let mut all = true;
        b.walk(op, &mut |inner| {
            all &= b.has(inner, Traits::TERMINATOR | Traits::RECURSIVE)
                || b.regions(inner).is_empty() && is_removable(b, inner)
        });
        return all;
    }
    !traits.contains(Traits::TERMINATOR)
        && !may_trap(b, op)
        && (traits.intersects(Traits::PURE | Traits::ALLOCATES)
            || traits.contains(Traits::READS) && !b.flag(op, key::VOLATILE)
            || b.flag(op, key::PURE))
}

pub fn run(_: &Env, b: &mut Builder) {
    b.resolve_all();
    let (ops, entry) = (b.all_ops(), b.top_blocks()[0]);
    let mut incoming: SecondaryMap<Block, smallvec::SmallVec<[(Op, u32); 2]>> =
        SecondaryMap::with_capacity(b.block_count());
    let (mut live_ops, mut live, mut work) =
        (EntitySet::with_capacity(b.op_count()), EntitySet::with_capacity(b.value_count()), Vec::new());
    for &op in &ops {
        for (index, edge) in (0..).zip(b.edges(op)) {
            incoming[edge.target].push((op, index));
        }
        // The terminator of a nested region lives or dies with its owner, which is simplest to keep whole.
        if !is_removable(b, op) {
            live_ops.insert(op);
            work.extend(if b.opcode(op) == Opcode::UNKNOWN { b.operands(op) } else { b.own_operands(op) });
        }
    }
    while let Some(value) = work.pop() {
        if !live.insert(value) {
            continue;
        }
        match b.def(value) {
            ValueDef::Result(op) if live_ops.insert(op) => work.extend(b.operands(op)),
            ValueDef::Argument(block) => {
                let position = b.args(block).iter().position(|&arg| arg == value).expect("the block has this argument");
                work.extend(
                    incoming[block]
                        .iter()
                        .filter_map(|&(op, index)| b.edge_args(op, b.edges(op)[index as usize]).get(position)),
                );
            }
            _ => {}
        }
    }
    let is_pruned = |b: &Builder, block: Block| {
        block != entry
            && !incoming[block].is_empty()
            && incoming[block].iter().all(|&(op, _)| b.opcode(op) != Opcode::UNKNOWN)
            && b.args(block).iter().any(|&arg| !live.contains(arg))
    };
    let mut pruned = EntitySet::<Block>::new();
    pruned.extend(incoming.keys().filter(|&block| is_pruned(b, block)));
    for &op in &ops {
        if !live_ops.contains(op) {
            b.erase(op);
        } else if b.edges(op).iter().any(|edge| pruned.contains(edge.target)) {
            let mut edges = b.edge_list(op);
            for (target, args) in edges.iter_mut().filter(|edge| pruned.contains(edge.0)) {
                let mut params = b.args(*target).iter();
                args.retain(|_| params.next().is_some_and(|&param| live.contains(param)));
            }
            b.set_edges(op, &edges);
        }
    }
    for block in pruned.iter() {
        let kept: Values = b.args(block).iter().copied().filter(|&arg| live.contains(arg)).collect();
        b.set_args(block, &kept);
    }
}
