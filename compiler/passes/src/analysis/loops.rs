//! Natural loops: a header, and the blocks that it dominates and that lead back to it.

use terrace_dialects::{Build, cf};
use terrace_ir::*;

pub struct Loop {
    pub header: Block,
    /// In reverse postorder, those of inner loops included.
    pub blocks: Vec<Block>,
}

impl Loop {
    pub fn contains(&self, cfg: &Cfg, block: Block) -> bool {
        cfg.is_reachable(block) && self.blocks.binary_search_by_key(&cfg.number(block), |&own| cfg.number(own)).is_ok()
    }

    /// The blocks that jump back to the header.
    pub fn latches(&self, cfg: &Cfg) -> impl Iterator<Item = Block> {
        cfg.preds(self.header).iter().map(|pred| pred.0).filter(|&pred| cfg.dominates(self.header, pred))
    }

    /// The one block that enters the loop, if it goes nowhere else.
    pub fn preheader(&self, body: &Body, cfg: &Cfg) -> Option<Block> {
        let mut entries =
            cfg.preds(self.header).iter().map(|pred| pred.0).filter(|&pred| !cfg.dominates(self.header, pred));
        entries.next().filter(|&only| {
            entries.next().is_none() && body.last_op(only).is_some_and(|end| body.opcode(end) == cf::BR)
        })
    }

    /// The edges that leave the loop: where each starts, and its index there.
    pub fn exits(&self, body: &Body, cfg: &Cfg) -> Vec<(Block, usize)> {
        let edges = self.blocks.iter().flat_map(|&block| {
            body.successors(block).iter().enumerate().map(move |(index, edge)| (block, index, edge.target))
        });
        edges.filter(|edge| !self.contains(cfg, edge.2)).map(|edge| (edge.0, edge.1)).collect()
    }
}

/// Inner loops come before those around them.
pub fn find_loops(cfg: &Cfg) -> Vec<Loop> {
    let (mut loops, mut member_of) = (Vec::new(), vec![None; cfg.order.len()]);
    for &header in cfg.order.iter().rev() {
        let mut found = Loop { header, blocks: Vec::new() };
        let mut work: Vec<Block> = found.latches(cfg).collect();
        while let Some(block) = work.pop() {
            if member_of[cfg.number(block)].replace(header) != Some(header) {
                found.blocks.push(block);
                work.extend(cfg.preds(block).iter().map(|pred| pred.0).filter(|_| block != header));
            }
        }
        found.blocks.sort_unstable_by_key(|&block| cfg.number(block));
        loops.extend((!found.blocks.is_empty()).then_some(found));
    }
    loops
}

/// How many of `loops` each block is in.
pub fn depths(loops: &[Loop]) -> SecondaryMap<Block, u32> {
    let mut depths = SecondaryMap::new();
    loops.iter().flat_map(|found| &found.blocks).for_each(|&block| depths[block] += 1);
    depths
}

/// Those of `loops` that hold no other.
pub fn innermost(loops: &[Loop]) -> impl Iterator<Item = &Loop> {
    let depths = depths(loops);
    loops.iter().filter(move |found| found.blocks.iter().all(|&block| depths[block] == depths[found.header]))
}

/// Gives every loop a preheader, and finds the loops after that.
pub fn loops_with_preheaders(b: &mut Builder) -> (Cfg, Vec<Loop>) {
    let cfg = Cfg::of_function(b);
    let (loops, blocks) = (find_loops(&cfg), b.block_count());
    for found in &loops {
        if found.preheader(b, &cfg).is_none() {
            let entries = cfg.preds(found.header).iter().filter(|pred| !cfg.dominates(found.header, pred.0));
            interpose(b, found.header, entries.map(|&(pred, index)| (pred, index as usize)));
        }
    }
    if b.block_count() == blocks {
        return (cfg, loops);
    }
    let cfg = Cfg::of_function(b);
    let loops = find_loops(&cfg);
    (cfg, loops)
}

/// Sends some edges to `target` through a new block, and gives that block's jump.
pub fn interpose(b: &mut Builder, target: Block, edges: impl IntoIterator<Item = (Block, usize)>) -> Op {
    let edges: Vec<(Op, usize)> =
        edges.into_iter().map(|(pred, index)| (b.last_op(pred).expect("the block has an edge"), index)).collect();
    let (region, types) = (b.regions(b.root())[0], b.types(b.args(target)));
    b.span = b.body.span(edges[0].0);
    // A lone edge hands its arguments to the jump, where constants among them can still be seen.
    if let [(branch, index)] = edges[..]
        && b.edges(branch).len() <= 2
    {
        let mut all = b.edge_list(branch);
        let (_, args) = std::mem::replace(&mut all[index], (b.enter(region, &[]), Values::new()));
        b.set_edges(branch, &all);
        return b.br(target, &args);
    }
    let block = b.enter(region, &types);
    edges.into_iter().for_each(|(branch, index)| b.set_edge_target(branch, index, block));
    let args = Values::from(b.args(block));
    b.br(target, &args)
}
