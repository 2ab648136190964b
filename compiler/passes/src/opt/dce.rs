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
    let ops = b.all_ops();
    let mut incoming: SecondaryMap<Block, smallvec::SmallVec<(Op, u32), 2>> =
        SecondaryMap::with_capacity(b.block_count());
    let (mut live_ops, mut live, mut work) =
        (EntitySet::with_capacity(b.op_count()), EntitySet::with_capacity(b.value_count()), Vec::new());
    for &op in &ops {
        for (index, edge) in (0..).zip(b.edges(op)) {
            incoming[edge.target].push((op, index));
        }

        if !is_removable(b, op) {
            live_ops.insert(op);
            work.extend(if b.opcode(op) == Opcode::UNKNOWN { b.operands(op) } else { b.own_operands(op) });
        }
    }
    let mut positions = SecondaryMap::<Value, u32>::new();
    for block in incoming.keys() {
        b.args(block).iter().zip(0..).for_each(|(&arg, position)| positions[arg] = position);
    }
    while let Some(value) = work.pop() {
        if !live.insert(value) {
            continue;
        }
        match b.def(value) {
            ValueDef::Result(op) if live_ops.insert(op) => work.extend(b.operands(op)),
            ValueDef::Argument(block) => {
                let position = positions[value] as usize;
                work.extend(
                    incoming[block]
                        .iter()
                        .filter_map(|&(op, index)| b.edge_args(op, b.edges(op)[index as usize]).get(position)),
                );
            }
            _ => {}
        }
    }
    let mut kept: SecondaryMap<Block, Vec<bool>> = SecondaryMap::new();
    for (block, edges) in incoming.iter().filter(|(_, edges)| !edges.is_empty()) {
        if b.args(block).iter().any(|&arg| !live.contains(arg))
            && edges.iter().all(|&(op, _)| b.opcode(op) != Opcode::UNKNOWN)
        {
            kept[block] = b.args(block).iter().map(|&arg| live.contains(arg)).collect();
        }
    }
    ops.iter().filter(|&&op| !live_ops.contains(op)).for_each(|&op| b.erase(op));
    super::simplify_cfg::retain_arguments(b, &ops, &kept);
}
