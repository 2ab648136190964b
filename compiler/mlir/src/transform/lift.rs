//! Lifts branches to `scf` by shrinking the graph of blocks, until no rule applies:
//!
//! - A block that only one jump reaches joins the block that it jumps from.
//! - A fork whose two arms meet again becomes an `scf.if`.
//! - A fork with an arm that leads back to it becomes an `scf.while`.
//!
//! An arm is an edge, or one block that only that edge reaches. Loops with several exits stay as branches.

use crate::shapes::Shapes;
use rustc_hash::FxHashMap;
use terrace_dialects::{Build, Inspect, cf, func, scf};
use terrace_ir::*;
use terrace_passes::{Env, Outcome, each_function};

pub fn run(env: &Env, module: &mut Module) -> Outcome {
    each_function(env.ctx, module, |b| {
        let region = b.regions(b.root())[0];
        share_returns(b);
        loop {
            let cfg = Cfg::of_function(b);
            b.set_blocks(region, &cfg.order);
            let mut entries = SecondaryMap::new();
            cfg.order.iter().for_each(|&block| entries[block] = cfg.preds(block).len());
            let mut has_changed = false;
            for &block in cfg.order.iter().rev() {
                while b.first_op(block).is_some() && shrink(b, block, &mut entries) {
                    has_changed = true;
                }
            }
            if !has_changed {
                return Ok(());
            }
        }
    })
}

/// Makes every return a jump to one, so that arms that return meet.
fn share_returns(b: &mut Builder) {
    let returns: Vec<Op> = b
        .top_blocks()
        .iter()
        .filter_map(|&block| b.last_op(block))
        .filter(|&end| b.opcode(end) == func::RETURN)
        .collect();
    if let [first, _, ..] = returns[..] {
        let (region, types) = (b.regions(b.root())[0], b.ctx.signature(b.function_type(b.ctx)).1);
        b.before(first);
        let exit = b.enter(region, types);
        let values = Values::from(b.args(exit));
        b.ret(&values);
        for end in returns {
            b.set_opcode(end, cf::BR);
            let values = Values::from(b.operands(end));
            b.set_operands(end, &[]);
            b.set_edges(end, &[(exit, values)]);
        }
    }
}

/// An edge, and the block on it if there is one.
struct Arm {
    args: Values,
    through: Option<Block>,
    target: Block,
}

impl Arm {
    fn new(body: &Body, (first, args): (Block, Values), entries: &SecondaryMap<Block, usize>) -> Arm {
        match body.last_op(first).filter(|&end| entries[first] == 1 && body.opcode(end) == cf::BR) {
            Some(end) => Arm { args, through: Some(first), target: body.edges(end)[0].target },
            None => Arm { args, through: None, target: first },
        }
    }

    /// Moves the arm's ops to the builder's place, and yields what it passes to its target.
    fn finish(&self, b: &mut Builder) {
        let passed = self.through.map_or(self.args.clone(), |block| {
            let end = b.inline(block, &self.args);
            b.erase(end);
            b.operands(end).into()
        });
        b.op(scf::YIELD, &passed, &[], &[]);
    }
}

/// Applies one rule at `block`, if any fits. `entries` counts the edges into each block.
fn shrink(b: &mut Builder, block: Block, entries: &mut SecondaryMap<Block, usize>) -> bool {
    let end = b.last_op(block).expect("a block has a terminator");
    b.before(end);
    b.resolve_operands(end);
    let edges = b.edge_list(end);
    let arms = Vec::from_iter(edges.iter().map(|edge| Arm::new(b, edge.clone(), entries)));
    match (b.opcode(end), &arms[..]) {
        (cf::BR, _) if entries[edges[0].0] == 1 && edges[0].0 != block => {
            let last = b.inline(edges[0].0, &edges[0].1);
            b.insert(last);
        }
        (cf::COND_BR, [then, otherwise]) if then.target == otherwise.target => {
            let (condition, types) = (b.operand(end, 0), b.types(b.args(then.target)));
            let conditional = b.op(scf::IF, &[condition], &types, &[]);
            let regions = [then, otherwise].map(|arm| b.region(&[], |b, _| arm.finish(b)));
            b.set_regions(conditional, &regions);
            let results = Values::from_iter(b.results(conditional));
            b.br(then.target, &results);
            entries[then.target] -= 1;
        }
        (cf::COND_BR, _) if let Some(back) = arms.iter().position(|arm| arm.target == block) => {
            lift_loop(b, block, back, entries);
            entries[block] -= 1;
            return true;
        }
        _ => return false,
    }
    b.erase(end);
    true
}

/// The ops of `header` become the first region, and the arm at edge `back` the second.
fn lift_loop(b: &mut Builder, header: Block, back: usize, entries: &SecondaryMap<Block, usize>) {
    b.resolve_all();
    let (end, args) = (b.last_op(header).expect("a block has a terminator"), Values::from(b.args(header)));
    let through = Arm::new(b, b.edge_list(end).swap_remove(back), entries).through;
    // The block that holds each op, itself or in its regions.
    let home = |b: &Builder, op: Op| {
        std::iter::successors(Some(op), |&inner| b.parent(inner))
            .find(|&outer| b.parent(outer) == Some(b.root()))
            .and_then(|top| b.block_of(top))
    };
    let later = Vec::from_iter(
        b.all_ops().into_iter().map(|op| (op, home(b, op))).filter(|&(op, home)| op == end || home != Some(header)),
    );
    let mut passed = Values::new();
    for &value in later.iter().flat_map(|&(op, _)| &b.operands(op)[usize::from(op == end)..]) {
        passed.extend((b.defining_block(value) == Some(header) && !passed.contains(&value)).then_some(value));
    }
    let (inputs, types, condition, mut edges) = (b.types(&args), b.types(&passed), b.operand(end, 0), b.edge_list(end));
    let (before, test) = (b.new_region(), b.new_block(&[]));
    b.append_block(before, test);
    b.set_args(header, &[]);
    b.set_args(test, &args);
    b.erase(end);
    let first = b.first_op(header);
    b.move_tail(first, test);
    b.switch_to(test);
    let goes_on = if back == 0 { condition } else { b.not(condition) };
    b.op(scf::CONDITION, &[&[goes_on], &passed[..]].concat(), &[], &[]);
    b.switch_to(header);
    let initial = Values::from_iter(inputs.iter().map(|&ty| b.add_arg(header, ty)));
    let whole = b.op(scf::WHILE, &initial, &types, &[]);
    let mut redirect = |b: &mut Builder, stand_ins: &[Value], edge: usize| {
        let stand_ins: FxHashMap<Value, Value> = passed.iter().copied().zip(stand_ins.iter().copied()).collect();
        let swap = |value: &mut Value| *value = stand_ins.get(value).copied().unwrap_or(*value);
        later
            .iter()
            .filter(|&&(op, home)| op != end && (home == through) == (edge == back))
            .for_each(|&(op, _)| b.operands_mut(op).iter_mut().for_each(swap));
        edges[edge].1.iter_mut().for_each(swap);
        edges[edge].clone()
    };
    let after = b
        .region(&types, |b, stand_ins| Arm { args: redirect(b, stand_ins, back).1, through, target: header }.finish(b));
    b.set_regions(whole, &[before, after]);
    let results = Values::from_iter(b.results(whole));
    let (exit, args) = redirect(b, &results, 1 - back);
    b.br(exit, &args);
}
