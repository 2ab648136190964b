//! The control-flow graph of a region: block order, predecessors and dominators. Nothing here recurses.

use crate::{Block, Body, EntityRef, Region};

const UNREACHABLE: u32 = u32::MAX;

/// A snapshot: make a new one after changing any edge. Only blocks that the entry reaches are in it.
pub struct Cfg {
    /// Reverse postorder, entry first: every block comes after its dominators.
    pub order: Vec<Block>,
    number: Vec<u32>,
    pred_starts: Vec<u32>,
    preds: Vec<(Block, u32)>,
    idom: Vec<u32>,
    /// Each block's place in a preorder walk of the dominator tree, and the size of its subtree.
    subtree: Vec<(u32, u32)>,
}

impl Cfg {
    /// The graph of a function's body.
    pub fn of_function(body: &Body) -> Cfg {
        Cfg::new(body, body.regions(body.root())[0])
    }

    pub fn new(body: &Body, region: Region) -> Cfg {
        let order = Cfg::reverse_postorder(body, region);
        let mut number = vec![UNREACHABLE; order.iter().map(|block| block.index() + 1).max().unwrap_or(0)];
        for (index, block) in order.iter().enumerate() {
            number[block.index()] = index as u32;
        }
        let mut pred_starts = vec![0; order.len() + 1];
        for edge in order.iter().flat_map(|&block| body.successors(block)) {
            pred_starts[number[edge.target.index()] as usize] += 1;
        }
        for index in 1..pred_starts.len() {
            pred_starts[index] += pred_starts[index - 1];
        }
        let mut preds = vec![(Block::new(0), 0); pred_starts[order.len()] as usize];
        for &block in order.iter().rev() {
            for (index, edge) in body.successors(block).iter().enumerate().rev() {
                let start = &mut pred_starts[number[edge.target.index()] as usize];
                *start -= 1;
                preds[*start as usize] = (block, index as u32);
            }
        }
        let mut cfg = Cfg { order, number, pred_starts, preds, idom: Vec::new(), subtree: Vec::new() };
        cfg.find_dominators();
        cfg
    }

    /// Just [`Cfg::order`]. A block's first successor comes right after it where it can.
    pub fn reverse_postorder(body: &Body, region: Region) -> Vec<Block> {
        let entry = match *body.blocks(region) {
            [] => return Vec::new(),
            [only] => return vec![only],
            [entry, ..] => entry,
        };
        let mut seen = vec![false; body.block_count()];
        let mut order = Vec::with_capacity(body.blocks(region).len());
        let mut stack = vec![(entry, body.successors(entry).iter())];
        seen[entry.index()] = true;
        while let Some((block, edges)) = stack.last_mut() {
            match edges.next_back() {
                Some(edge) if std::mem::replace(&mut seen[edge.target.index()], true) => {}
                Some(edge) => stack.push((edge.target, body.successors(edge.target).iter())),
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
        order.reverse();
        order
    }

    /// The iteration of Cooper, Harvey and Kennedy's "A Simple, Fast Dominance Algorithm".
    fn find_dominators(&mut self) {
        let count = self.order.len();
        let mut idom = vec![UNREACHABLE; count];
        let mut changed = count > 0;
        if changed {
            idom[0] = 0;
        }
        while std::mem::take(&mut changed) {
            // The join for which each block was last climbed through. Climbing stops there, so many jumps to one
            // exit cost no more than the tree above them.
            let mut climbed = vec![0; count];
            for index in 1..count {
                let known = self.preds(self.order[index]).iter().map(|&(pred, _)| self.number[pred.index()]);
                let common =
                    known.filter(|&pred| idom[pred as usize] != UNREACHABLE).reduce(|mut common, mut other| {
                        while common != other && climbed[other as usize] != index {
                            let lower = if common > other { &mut common } else { &mut other };
                            climbed[*lower as usize] = index;
                            *lower = idom[*lower as usize];
                        }
                        common
                    });
                let common = common.expect("a predecessor comes earlier");
                changed |= std::mem::replace(&mut idom[index], common) != common;
            }
        }
        let mut subtree = vec![(0, 1); count];
        for index in (1..count).rev() {
            subtree[idom[index] as usize].1 += subtree[index].1;
        }
        let mut next_child = vec![1; count];
        for index in 1..count {
            let parent = idom[index] as usize;
            subtree[index].0 = subtree[parent].0 + next_child[parent];
            next_child[parent] += subtree[index].1;
        }
        (self.idom, self.subtree) = (idom, subtree);
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.number.get(block.index()).is_some_and(|&number| number != UNREACHABLE)
    }

    /// The place of a reachable block in [`Cfg::order`].
    #[inline]
    pub fn number(&self, block: Block) -> usize {
        self.number[block.index()] as usize
    }

    /// The edges into a reachable block, in block order: where each comes from, and its index there.
    #[inline]
    pub fn preds(&self, block: Block) -> &[(Block, u32)] {
        let number = self.number(block);
        &self.preds[self.pred_starts[number] as usize..self.pred_starts[number + 1] as usize]
    }

    /// The immediate dominator; none for the entry.
    pub fn idom(&self, block: Block) -> Option<Block> {
        let number = self.number(block);
        (number > 0).then(|| self.order[self.idom[number] as usize])
    }

    /// Whether every path to `block` passes `dominator`, which may be `block` itself. Takes constant time.
    #[inline]
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        let (start, size) = self.subtree[self.number(dominator)];
        (start..start + size).contains(&self.subtree[self.number(block)].0)
    }

    /// The blocks in a preorder walk of the dominator tree, with children in block order.
    pub fn dominator_preorder(&self) -> Vec<Block> {
        let mut blocks = self.order.clone();
        for (&block, &(place, _)) in self.order.iter().zip(&self.subtree) {
            blocks[place as usize] = block;
        }
        blocks
    }
}
