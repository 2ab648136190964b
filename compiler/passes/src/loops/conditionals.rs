//! Turns the branches inside a loop into `scf.if`, so that the loop becomes one block.

use crate::analysis::loops::Loop;
use crate::opt::simplify_cfg::absorb_successor;
use rustc_hash::FxHashMap;
use terrace_dialects::{Build, cf, scf};
use terrace_ir::*;

/// How many edges lead to each block of the loop.
type Entries = FxHashMap<Block, usize>;

/// Gives whether only the header is left. The loop holds no other, and only its one latch leaves it. Blocks that are
/// no longer reached stay in the function's region.
pub fn collapse(b: &mut Builder, cfg: &Cfg, found: &Loop) -> bool {
    let mut entries: Entries = found.blocks.iter().map(|&block| (block, cfg.preds(block).len())).collect();
    let goes_round = |b: &Builder, block: Block| b.successors(block).iter().any(|edge| edge.target == found.header);
    for &block in found.blocks.iter().rev() {
        while let Some(end) = b.last_op(block).filter(|_| !goes_round(b, block)) {
            match b.opcode(end) {
                cf::BR if entries[&b.edges(end)[0].target] == 1 => absorb_successor(b, end),
                cf::COND_BR if make_conditional(b, end, &mut entries) => {}
                _ => break,
            }
        }
    }
    goes_round(b, found.header)
}

/// Replaces a branch whose sides are at most one block each before they meet.
fn make_conditional(b: &mut Builder, branch: Op, entries: &mut Entries) -> bool {
    let edges = b.edge_list(branch);
    let jump_of = |side: Block| b.last_op(side).filter(|&end| entries[&side] == 1 && b.opcode(end) == cf::BR);
    let jumps = [jump_of(edges[0].0), jump_of(edges[1].0)];
    let [meeting, other] = [0, 1].map(|side| jumps[side].map_or(edges[side].0, |jump| b.edges(jump)[0].target));
    if meeting != other {
        return false;
    }
    let (condition, types) = (b.operand(branch, 0), b.types(b.args(meeting)));
    b.before(branch);
    let regions = [0, 1].map(|side| {
        b.region(&[], |b, _| {
            let mut end = b.br(edges[side].0, &edges[side].1);
            if let Some(jump) = jumps[side] {
                absorb_successor(b, end);
                end = jump;
            }
            let yielded = Values::from(b.operands(end));
            b.erase(end);
            b.op(scf::YIELD, &yielded, &[], &[]);
        })
    });
    let conditional = b.op(scf::IF, &[condition], &types, &[]);
    b.set_regions(conditional, &regions);
    let results: Values = b.results(conditional).collect();
    b.br(meeting, &results);
    b.erase(branch);
    *entries.get_mut(&meeting).expect("the sides meet in the loop") -= 1;
    true
}
