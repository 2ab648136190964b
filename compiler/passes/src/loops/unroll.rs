//! Writes out every trip of the loops that take a few, such as those over the coordinates of a point. Their subscripts
//! become constants, so small arrays can leave memory, and the loop around them becomes an innermost one.
//!
//! All trips but the last are copies in front of the loop. The last is the loop itself, which is all that what
//! follows refers to.

use super::lift::{Candidate, as_candidate};
use crate::analysis::loops::{Loop, innermost, loops_with_preheaders};
use crate::opt::duplicate::copy_op;
use crate::opt::fold::compare;
use crate::opt::simplify_cfg::keep_edge;
use crate::{Env, pipeline};
use rustc_hash::FxHashMap;
use terrace_dialects::{Inspect, func, llvm};
use terrace_ir::*;

/// More trips than this fill two vectors of any float.
const MAX_TRIPS: usize = 7;
/// The most ops in all the trips of a loop, and the most that a function may gain.
const MAX_OPS: usize = 256;
const MAX_GROWTH: usize = 2000;
const MAX_LEVELS: usize = 3;

pub fn run(env: &Env, b: &mut Builder) {
    let mut growth = 0;
    for _ in 0..MAX_LEVELS {
        let ((cfg, loops), before) = (loops_with_preheaders(b), growth);
        for found in innermost(&loops) {
            if let Some(candidate) = as_candidate(b, &cfg, found)
                && let Some(trips) = constant_trips(b, &candidate)
                && let Some(ops) = size(b, found).map(|size| size * trips)
                && ops <= MAX_OPS.min(MAX_GROWTH - growth)
            {
                env.remarks.vectors(b.body.span(candidate.end), Ok("unrolled in full".to_owned()));
                unroll(b, found, &candidate, trips);
                growth += ops;
            }
        }
        if growth == before {
            return;
        }
        pipeline::clean_up(env, b);
    }
}

fn constant_trips(b: &Builder, Candidate { entry, test, .. }: &Candidate) -> Option<usize> {
    let [first, bound] = [b.operand(*entry, test.position), test.bound].map(|value| b.constant_int(b.ctx, value));
    for trip in 0..MAX_TRIPS {
        let tested = first? + i128::from(test.step) * trip as i128 + i128::from(test.offset);
        // No counter that is this small has wrapped round.
        if !compare(test.predicate, i32::try_from(tested).ok()?.into(), bound?) {
            return Some(trip + 1);
        }
    }
    None
}

/// None if it calls anything, which costs more than the loop does.
fn size(b: &Builder, found: &Loop) -> Option<usize> {
    let mut ops = found.blocks.iter().flat_map(|&block| b.ops(block));
    ops.try_fold(0, |size, op| match b.opcode(op) {
        func::CALL | func::CALL_INDIRECT | llvm::CALL => None,
        _ => b.regions(op).is_empty().then(|| size + usize::from(!b.has(op, Traits::CONSTANT))),
    })
}

fn unroll(b: &mut Builder, found: &Loop, &Candidate { mut entry, end, back, .. }: &Candidate, trips: usize) {
    let region = b.regions(b.root())[0];
    for _ in 1..trips {
        let (mut values, mut blocks) = (FxHashMap::default(), FxHashMap::default());
        for &block in &found.blocks {
            let types = b.types(b.args(block));
            let copy = b.enter(region, &types);
            values.extend(b.args(block).iter().copied().zip(b.args(copy).iter().copied()));
            blocks.insert(block, copy);
        }
        b.set_edge_target(entry, 0, blocks[&found.header]);
        for &block in &found.blocks {
            b.switch_to(blocks[&block]);
            for op in b.ops(block).collect::<Vec<Op>>() {
                let copy = copy_op(b, op, &mut values);
                if op == end {
                    entry = keep_edge(b, copy, back);
                    continue;
                }
                for (index, (target, _)) in b.edge_list(op).into_iter().enumerate() {
                    b.set_edge_target(copy, index, blocks[&target]);
                }
            }
        }
    }
    keep_edge(b, end, 1 - back);
}
