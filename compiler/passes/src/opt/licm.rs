//! Loop-invariant code motion. Pure ops and loads that give the same on every trip move before the loop, and a place
//! in memory that only plain accesses touch is kept in a value while the loop runs.

use super::dce::may_trap;
use super::mem2reg;
use crate::Env;
use crate::analysis::alias::{Aliases, Effect, Place, loop_effects};
use crate::analysis::loops::{Loop, interpose, loops_with_preheaders};
use terrace_dialects::{Build, Inspect, key, llvm, math};
use terrace_ir::*;

const MAX_SPECULATED_BLOCKS: usize = 40;

pub fn run(env: &Env, b: &mut Builder) {
    let (cfg, loops) = loops_with_preheaders(b);
    if loops.is_empty() {
        return;
    }
    let aliases = Aliases::new(b);
    let mut promotions = Vec::new();
    let mut taken = EntitySet::<Block>::new();
    for found in &loops {
        let Some(entry) = found.preheader(b, &cfg).and_then(|preheader| b.last_op(preheader)) else { continue };
        let motion = Motion {
            cfg: &cfg,
            found,
            entry,
            effects: loop_effects(b, &aliases, &found.blocks),
            exits: found.exits(b, &cfg),
        };
        motion.hoist(b, &aliases);
        // Promotion adds blocks, so it waits for the end, and takes one loop of a nest.
        if !found.blocks.iter().any(|&block| taken.contains(block)) {
            let places = motion.promotable(b, &aliases);
            if !places.is_empty() {
                taken.extend(found.blocks.iter().copied());
                promotions.push((entry, motion.exits, places));
            }
        }
    }
    for (entry, exits, places) in &promotions {
        promote(b, *entry, exits, places);
    }
    if !promotions.is_empty() {
        mem2reg::run(env, b);
    }
}

struct Motion<'a> {
    cfg: &'a Cfg,
    found: &'a Loop,
    /// The jump into the loop.
    entry: Op,
    effects: Vec<(Op, Effect)>,
    exits: Vec<(Block, usize)>,
}

impl Motion<'_> {
    fn is_invariant(&self, b: &Builder, value: Value) -> bool {
        b.defining_block(value).is_some_and(|home| !self.found.contains(self.cfg, home))
    }

    /// The last block that runs on every trip before the loop can be left. None if a call could end the program.
    fn last_certain_block(&self) -> Option<Block> {
        if self.effects.iter().any(|effect| matches!(effect.1, Effect::Call | Effect::Barrier)) {
            return None;
        }
        self.common_dominator(self.exits.iter().map(|exit| exit.0).chain(self.found.latches(self.cfg)))
    }

    fn common_dominator(&self, ends: impl Iterator<Item = Block>) -> Option<Block> {
        ends.reduce(|common, end| {
            std::iter::successors(Some(common), |&block| self.cfg.idom(block))
                .find(|&block| self.cfg.dominates(block, end))
                .unwrap_or(common)
        })
    }

    fn hoist(&self, b: &mut Builder, aliases: &Aliases) {
        let certain = self.last_certain_block();
        let last_common = self.common_dominator(self.found.latches(self.cfg));
        for &block in &self.found.blocks {
            let mut always_runs =
                block == self.found.header || certain.is_some_and(|last| self.cfg.dominates(block, last));
            // What a rare path computes would only crowd the registers, or the way in, of a loop with many paths.
            let is_on_every_trip = last_common.is_some_and(|last| self.cfg.dominates(block, last));
            if self.found.blocks.len() > MAX_SPECULATED_BLOCKS && !is_on_every_trip {
                continue;
            }
            let mut cursor = b.first_op(block);
            while let Some(op) = cursor {
                cursor = b.next_op(op);
                let is_pure = b.has(op, Traits::PURE) && !b.has(op, Traits::TERMINATOR);
                always_runs &= certain.is_some() || is_pure || b.has(op, Traits::READS);
                if !(is_pure || b.opcode(op) == llvm::LOAD || b.flag(op, key::PURE))
                    || !b.operands(op).iter().all(|&operand| self.is_invariant(b, operand))
                {
                    continue;
                }
                let can_move = match aliases.effect(b.ctx, b, op) {
                    Effect::None => always_runs || is_pure && !may_trap(b, op) && b.opcode(op).dialect() != math::ID,
                    Effect::Load(place, _) => {
                        (always_runs || place.is_always_readable(b.ctx, b))
                            && !self.effects.iter().any(|effect| effect.1.may_write(&place))
                    }
                    _ => false,
                };
                if can_move {
                    b.move_before(op, self.entry);
                }
            }
        }
    }

    /// The loads and stores of each fixed place that every trip stores to, and that nothing else in the loop touches.
    fn promotable(&self, b: &Builder, aliases: &Aliases) -> Vec<Vec<Op>> {
        let Some(certain) = self.last_certain_block().filter(|_| self.exits.len() <= 4) else { return Vec::new() };
        let effects = loop_effects(b, aliases, &self.found.blocks);
        let mut groups: Vec<Vec<Op>> = Vec::new();
        for (store, effect) in &effects {
            let Effect::Store(place, value) = effect else { continue };
            let is_certain = b.block_of(*store).is_some_and(|block| self.cfg.dominates(block, certain));
            if !is_certain
                || !self.is_invariant(b, b.operand(*store, 1))
                || !b.ty(*value).is_built_in()
                || groups.iter().any(|group| group.contains(store))
            {
                continue;
            }
            let is_whole = |other: &Place, moved: &Value| other.is_same(place) && b.ty(*moved) == b.ty(*value);
            let touching = effects.iter().filter(|(_, effect)| effect.may_write(place) || effect.may_read(place));
            if touching.clone().all(|(_, effect)| matches!(effect, Effect::Load(other, moved) | Effect::Store(other, moved) if is_whole(other, moved))) {
                groups.push(std::iter::once(*store).chain(touching.map(|effect| effect.0).filter(|op| op != store)).collect());
            }
        }
        groups
    }
}

/// Points each group of accesses at a new stack slot, filled before the loop and written back on every way out.
fn promote(b: &mut Builder, entry: Op, exits: &[(Block, usize)], groups: &[Vec<Op>]) {
    let jumps: Vec<Op> =
        exits.iter().map(|&(block, index)| interpose(b, b.successors(block)[index].target, [(block, index)])).collect();
    for group in groups {
        let ([value, address], attrs) = (b.inputs(group[0]), b.attrs(group[0]).to_vec());
        let ty = b.ty(value);
        b.before(entry);
        let (slot, first) = (b.alloca(ty, 1), b.value(llvm::LOAD, &[address], ty, &attrs));
        b.store(first, slot);
        for &op in group {
            *b.operands_mut(op).last_mut().expect("an access has an address") = slot;
        }
        for &jump in &jumps {
            b.before(jump);
            let last = b.load(ty, slot);
            b.op(llvm::STORE, &[last, address], &[], &attrs);
        }
    }
}
