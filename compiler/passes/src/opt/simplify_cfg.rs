//! Tidies control flow: takes branches that are decided, skips empty blocks, drops arguments that are always the same,
//! turns small conditionals into selects, and joins blocks that always run together. Blocks end in reverse postorder.

use super::dce::may_trap;
use crate::Env;
use terrace_dialects::{Build, Inspect, arith, cf, math};
use terrace_ir::*;

/// The most ops that one side of a conditional may run needlessly, and the most selects that may replace it.
const MAX_SPECULATED: usize = 2;
const MAX_SELECTS: usize = 2;

pub fn run(_: &Env, b: &mut Builder) {
    let region = b.regions(b.root())[0];
    for _ in 0..6 {
        let mut changed = false;
        for block in b.top_blocks().to_vec() {
            let end = b.last_op(block).expect("a block has a terminator");
            if b.opcode(end).dialect() == cf::ID {
                b.resolve_operands(end);
                changed |= skip_empty_blocks(b, end) | take_decided_branch(b, end);
            }
        }
        let cfg = Cfg::of_function(b);
        b.set_blocks(region, &cfg.order);
        changed |= drop_uniform_arguments(b, &cfg);
        changed |= join_blocks(b, &cfg);
        b.resolve_all();
        let order = Cfg::reverse_postorder(b, region);
        b.set_blocks(region, &order);
        if !changed {
            break;
        }
    }
}

/// The jump that is all that a block with no arguments holds.
fn lone_jump(b: &Builder, block: Block) -> Option<Op> {
    b.first_op(block).filter(|&op| b.opcode(op) == cf::BR && b.args(block).is_empty() && b.edges(op)[0].target != block)
}

fn skip_empty_blocks(b: &mut Builder, end: Op) -> bool {
    if b.edges(end).iter().all(|edge| lone_jump(b, edge.target).is_none()) {
        return false;
    }
    let mut edges = b.edge_list(end);
    for edge in &mut edges {
        for _ in 0..16 {
            let Some(jump) = lone_jump(b, edge.0) else { break };
            *edge = b.edge_list(jump).remove(0);
        }
    }
    b.set_edges(end, &edges);
    b.resolve_operands(end);
    true
}

fn take_decided_branch(b: &mut Builder, end: Op) -> bool {
    let (ctx, Some(&selector)) = (b.ctx, b.own_operands(end).first()) else { return false };
    let is_same = |edge: &Edge| {
        edge.target == b.edges(end)[0].target && b.edge_args(end, *edge) == b.edge_args(end, b.edges(end)[0])
    };
    let taken = match b.constant_int(ctx, selector) {
        Some(value) if b.opcode(end) == cf::COND_BR => usize::from(value == 0),
        Some(value) => b.case_values(ctx, end).iter().position(|&case| case == value).map_or(0, |index| index + 1),
        None if b.edges(end).iter().all(is_same) => 0,
        None => {
            let negation = b
                .defined_by(selector, arith::XORI)
                .filter(|&xor| b.opcode(end) == cf::COND_BR && b.constant_int(ctx, b.operand(xor, 1)) == Some(-1));
            if let Some(negation) = negation {
                let (condition, mut edges) = (b.operand(negation, 0), b.edge_list(end));
                edges.reverse();
                b.set_edges(end, &edges);
                b.operands_mut(end)[0] = condition;
            }
            return false;
        }
    };
    keep_edge(b, end, taken);
    true
}

/// Replaces a branch by a jump along one of its edges, and gives the jump.
pub fn keep_edge(b: &mut Builder, branch: Op, index: usize) -> Op {
    let (target, args) = b.edge_list(branch).swap_remove(index);
    b.before(branch);
    let jump = b.br(target, &args);
    b.erase(branch);
    jump
}

fn drop_uniform_arguments(b: &mut Builder, cfg: &Cfg) -> bool {
    let mut kept: SecondaryMap<Block, Vec<bool>> = SecondaryMap::new();
    let terminator = |b: &Builder, block: Block| b.last_op(block).expect("a block has a terminator");
    for &block in &cfg.order[1..] {
        if b.args(block).is_empty()
            || cfg.preds(block).iter().any(|pred| b.opcode(terminator(b, pred.0)) == Opcode::UNKNOWN)
        {
            continue;
        }
        let mut keeps = Vec::new();
        for (position, arg) in Values::from(b.args(block)).into_iter().enumerate() {
            let given = |&(pred, index): &(Block, u32)| {
                b.resolve(b.edge_args(terminator(b, pred), b.successors(pred)[index as usize])[position])
            };
            let mut others = cfg.preds(block).iter().map(given).filter(|&value| value != arg);
            let only = others.next().filter(|&first| others.all(|value| value == first));
            only.inspect(|&value| b.replace_uses(arg, value));
            keeps.push(only.is_none());
        }
        if keeps.contains(&false) {
            kept[block] = keeps;
        }
    }
    retain_arguments(b, &cfg.order.iter().map(|&block| terminator(b, block)).collect::<Vec<Op>>(), &kept)
}

/// Removes the arguments that `kept` has as false from their blocks, and from the edges of `branches`. An empty
/// entry leaves a block alone. Gives whether there were any.
pub fn retain_arguments(b: &mut Builder, branches: &[Op], kept: &SecondaryMap<Block, Vec<bool>>) -> bool {
    let chosen = |values: &[Value], block: Block| -> Values {
        values.iter().zip(&kept[block]).filter(|pair| *pair.1).map(|pair| *pair.0).collect()
    };
    for &branch in branches {
        if b.edges(branch).iter().any(|edge| !kept[edge.target].is_empty()) {
            let mut edges = b.edge_list(branch);
            edges.iter_mut().filter(|edge| !kept[edge.0].is_empty()).for_each(|edge| edge.1 = chosen(&edge.1, edge.0));
            b.set_edges(branch, &edges);
        }
    }
    for block in kept.keys().filter(|&block| !kept[block].is_empty()) {
        let args = chosen(b.args(block), block);
        b.set_args(block, &args);
    }
    kept.values().any(|keeps| !keeps.is_empty())
}

fn join_blocks(b: &mut Builder, cfg: &Cfg) -> bool {
    let mut entries: Vec<usize> = cfg.order.iter().map(|&block| cfg.preds(block).len()).collect();
    let mut changed = false;
    for &block in &cfg.order {
        while let Some(end) = b.last_op(block).filter(|_| entries[cfg.number(block)] > 0 || block == cfg.order[0]) {
            if b.opcode(end) == cf::COND_BR && convert_to_selects(b, cfg, end, &mut entries) {
                changed = true;
                continue;
            }
            let Some(next) = (b.opcode(end) == cf::BR)
                .then(|| b.edges(end)[0].target)
                .filter(|&next| next != block && entries[cfg.number(next)] == 1)
            else {
                break;
            };
            absorb_successor(b, end);
            entries[cfg.number(next)] = 0;
            changed = true;
        }
    }
    changed
}

/// Puts the ops of the block that only `jump` leads to in the jump's place.
pub fn absorb_successor(b: &mut Builder, jump: Op) {
    let (block, next) = (b.block_of(jump).expect("the jump is in a block"), b.edges(jump)[0].target);
    for (arg, value) in Values::from(b.args(next)).into_iter().zip(Values::from(b.operands(jump))) {
        b.replace_uses(arg, value);
    }
    let first = b.first_op(next);
    b.erase(jump);
    b.move_tail(first, block);
}

/// Replaces a branch whose two sides compute little and meet at once. `entries` counts the edges into each block.
fn convert_to_selects(b: &mut Builder, cfg: &Cfg, branch: Op, entries: &mut [usize]) -> bool {
    let is_cheap = |op: Op| {
        let is_slow = matches!(
            b.opcode(op),
            arith::DIVF | arith::REMF | arith::DIVSI | arith::DIVUI | arith::REMSI | arith::REMUI
        ) || b.opcode(op).dialect() == math::ID && !matches!(b.opcode(op), math::ABSF | math::ABSI);
        let is_shift = || {
            let divisor = b.constant_int(b.ctx, b.operand(op, 1));
            divisor.is_some_and(|divisor| divisor > 0 && divisor.count_ones() == 1)
        };
        b.has(op, Traits::PURE) && !may_trap(b, op) && (!is_slow || b.opcode(op) == arith::DIVSI && is_shift())
    };
    // Each side as the block to dissolve, if any, and the op and edge that reach the meeting point.
    let sides = [0, 1].map(|index| {
        let (edge, side) = (b.edges(branch)[index], b.edges(branch)[index].target);
        let jump = b
            .last_op(side)
            .filter(|&end| b.opcode(end) == cf::BR && entries[cfg.number(side)] == 1 && b.args(side).is_empty());
        let is_light = |&jump: &Op| {
            b.ops(side)
                .take_while(|&op| op != jump)
                .filter(|&op| !b.has(op, Traits::CONSTANT))
                .enumerate()
                .all(|(count, op)| count < MAX_SPECULATED && is_cheap(op))
        };
        jump.filter(is_light).map_or((None, branch, edge), |jump| (Some(side), jump, b.edges(jump)[0]))
    });
    let [then, otherwise] =
        sides.map(|(_, op, edge)| b.edge_args(op, edge).iter().map(|&value| b.resolve(value)).collect::<Values>());
    let (meeting, differing) =
        (sides[0].2.target, then.iter().zip(&otherwise).filter(|(first, second)| first != second));
    if meeting != sides[1].2.target
        || differing.clone().count() > MAX_SELECTS
        || differing.clone().any(|pair| !b.ty(*pair.0).is_built_in())
    {
        return false;
    }
    for (side, jump) in sides.into_iter().filter_map(|(side, jump, _)| Some((side?, jump))) {
        while let Some(op) = b.first_op(side).filter(|&op| op != jump) {
            // It will now run with operands that its promise was not about.
            b.remove_attr(op, terrace_dialects::key::OVERFLOW_FLAGS);
            b.move_before(op, branch);
        }
        entries[cfg.number(side)] = 0;
    }
    let condition = b.operand(branch, 0);
    b.before(branch);
    let args: Values = then
        .into_iter()
        .zip(otherwise)
        .map(|(first, second)| if first == second { first } else { b.select(condition, first, second) })
        .collect();
    b.br(meeting, &args);
    b.erase(branch);
    entries[cfg.number(meeting)] -= 1;
    true
}
