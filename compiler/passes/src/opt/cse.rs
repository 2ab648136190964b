//! Value numbering: a pure op that repeats one that dominates it is dropped, in nested regions too. Constants gather
//! in the entry block, and a branch's condition counts as a constant wherever only one of its edges leads.

use crate::Env;
use hashbrown::HashTable;
use rustc_hash::{FxHashMap, FxHasher};
use std::hash::{Hash, Hasher};
use terrace_dialects::{Build, Inspect, cf, key};
use terrace_ir::*;

struct Numbering {
    /// The latest of each set of equal ops, with its hash. One that does not dominate the present op never dominates a
    /// later one either.
    seen: HashTable<(u64, Op)>,
    /// A condition's value, and the block below which it is known.
    known: FxHashMap<Value, (bool, Block)>,
    cfg: Cfg,
}

pub fn run(_: &Env, b: &mut Builder) {
    let seen = HashTable::with_capacity(b.op_count().min(1 << 16) / 2);
    let mut numbering = Numbering { seen, known: FxHashMap::default(), cfg: Cfg::of_function(b) };
    for block in numbering.cfg.dominator_preorder() {
        if let [(pred, index)] = *numbering.cfg.preds(block)
            && let Some(branch) = b.last_op(pred).filter(|&end| b.opcode(end) == cf::COND_BR)
        {
            numbering.known.insert(b.operand(branch, 0), (index == 0, block));
        }
        numbering.block(b, block, block);
    }
}

impl Numbering {
    /// `top` is the block of the function's own region that `block` is in.
    fn block(&mut self, b: &mut Builder, block: Block, top: Block) {
        let mut cursor = b.first_op(block);
        while let Some(op) = cursor {
            cursor = b.next_op(op);
            b.resolve_operands(op);
            if b.opcode(op) == cf::COND_BR
                && let Some(&(value, _)) =
                    self.known.get(&b.operand(op, 0)).filter(|known| self.cfg.dominates(known.1, top))
            {
                b.before(op);
                let constant = b.bool(value);
                b.operands_mut(op)[0] = constant;
            }
            if b.has(op, Traits::PURE) && !b.has(op, Traits::TERMINATOR) || b.flag(op, key::PURE) {
                self.number(b, op, top);
            }
            for region in b.regions(op).to_vec() {
                if let ([inner], false) = (b.blocks(region), b.has(op, Traits::ISOLATED)) {
                    self.block(b, *inner, top);
                }
            }
        }
    }

    fn number(&mut self, b: &mut Builder, op: Op, top: Block) {
        if b.has(op, Traits::COMMUTATIVE) && b.constant(b.ctx, b.operand(op, 1)).is_none() {
            b.operands_mut(op).sort_unstable();
        }
        let mut hasher = FxHasher::default();
        (b.opcode(op), b.operands(op), b.attrs(op), b.results(op).next().map(|result| b.ty(result))).hash(&mut hasher);
        let hash = hasher.finish();
        let is_equal = |&(other, earlier): &(u64, Op)| {
            other == hash
                && (b.opcode(earlier), b.operands(earlier), b.attrs(earlier))
                    == (b.opcode(op), b.operands(op), b.attrs(op))
                && b.types(b.results(earlier)) == b.types(b.results(op))
        };
        let earlier = &mut self.seen.entry(hash, is_equal, |entry| entry.0).or_insert((hash, op)).into_mut().1;
        let home = b.block_of(*earlier).expect("a numbered op stays");
        let dominates =
            if self.cfg.is_reachable(home) { self.cfg.dominates(home, top) } else { b.block_of(op) == Some(home) };
        if *earlier != op && dominates {
            let values: Values = b.results(*earlier).collect();
            return b.replace(op, &values);
        }
        *earlier = op;
        let entry = self.cfg.order[0];
        if b.has(op, Traits::CONSTANT) && b.block_of(op) != Some(entry) {
            let first = b.first_op(entry);
            b.place(op, entry, first);
        }
    }
}
