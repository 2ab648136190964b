//! Values that are defined in a loop and used after it. A region's values are out of scope beyond it, so each such
//! value is passed to the label of the exit that leads to its use.

use super::loops::Loops;
use rustc_hash::FxHashMap;
use terrace_ir::{Block, Builder, Cfg, Value, Values};

#[derive(Default)]
pub struct Escapes {
    /// Placeholders for the values that an exit takes, after its own arguments.
    params: FxHashMap<Block, Values>,
    /// What the edges from a block to an exit pass for them.
    args: FxHashMap<(Block, Block), Values>,
}

struct Finder<'a> {
    cfg: &'a Cfg,
    loops: &'a Loops,
    preorder: Vec<usize>,
    /// For each loop, the first blocks outside it on paths down the dominator tree, in preorder.
    exits: FxHashMap<usize, Vec<Block>>,
    /// The parameter that an exit has for a value.
    known: FxHashMap<(Block, Value), Value>,
    homes: FxHashMap<Value, Block>,
    /// Exits and values, in the order of their parameters.
    added: Vec<(Block, Value)>,
    escapes: Escapes,
}

impl Escapes {
    /// Finds the values, and makes their uses refer to the new parameters.
    pub fn find(b: &mut Builder, cfg: &Cfg, loops: &Loops) -> Escapes {
        if !loops.any {
            return Escapes::default();
        }
        let mut finder = Finder::new(cfg, loops);
        for (number, &block) in cfg.order.iter().enumerate() {
            let mut next = b.first_op(block);
            while let Some(op) = next {
                for index in 0..b.operands(op).len() {
                    let value = b.operand(op, index);
                    b.operands_mut(op)[index] = finder.visible(b, value, number);
                }
                next = b.next_op(op);
            }
        }
        let mut done = 0;
        while let Some(&(exit, value)) = finder.added.get(done) {
            let forward = cfg.preds(exit).iter().filter(|(from, _)| cfg.number(*from) < cfg.number(exit));
            let mut previous = None;
            for &(from, _) in forward.filter(|(from, _)| previous.replace(*from) != Some(*from)) {
                let arg = finder.visible(b, value, cfg.number(from));
                finder.escapes.args.entry((from, exit)).or_default().push(arg);
            }
            done += 1;
        }
        finder.escapes
    }

    pub fn params(&self, exit: Block) -> &[Value] {
        self.params.get(&exit).map_or(&[], |values| values)
    }

    pub fn args(&self, from: Block, exit: Block) -> &[Value] {
        self.args.get(&(from, exit)).map_or(&[], |values| values)
    }
}

impl<'a> Finder<'a> {
    fn new(cfg: &'a Cfg, loops: &'a Loops) -> Self {
        let (mut preorder, mut exits) = (vec![0; cfg.order.len()], FxHashMap::<_, Vec<_>>::default());
        for (place, block) in cfg.dominator_preorder().into_iter().enumerate() {
            preorder[cfg.number(block)] = place;
            if let Some(dominator) = cfg.idom(block) {
                for header in loops.left_between(cfg.number(dominator), cfg.number(block)) {
                    exits.entry(header).or_default().push(block);
                }
            }
        }
        let (known, homes) = Default::default();
        Finder { cfg, loops, preorder, exits, known, homes, added: Vec::new(), escapes: Escapes::default() }
    }

    /// What stands for `value` in the block numbered `user`.
    fn visible(&mut self, b: &mut Builder, mut value: Value, user: usize) -> Value {
        loop {
            let home = match b.defining_block(value) {
                Some(block) => self.loops.innermost(self.cfg.number(block)),
                None => self.loops.enclosing(self.cfg.number(self.homes[&value])),
            };
            let Some(header) = home.filter(|&header| !self.loops.contains(header, user)) else { return value };
            let exits = &self.exits[&header];
            let exit =
                exits[exits.partition_point(|&exit| self.preorder[self.cfg.number(exit)] <= self.preorder[user]) - 1];
            value = *self.known.entry((exit, value)).or_insert_with(|| {
                let param = b.body.placeholder(b.body.ty(value));
                self.escapes.params.entry(exit).or_default().push(param);
                self.homes.insert(param, exit);
                self.added.push((exit, value));
                param
            });
        }
    }
}
