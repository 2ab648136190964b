//! Cuts huge functions into pieces. The time of Cranelift's register allocator grows faster than the size of a function,
//! and a Wasm engine's optimiser can take minutes over one.

use super::outline::outline;
use crate::analysis::loops::Loop;
use terrace_dialects::{Inspect, llvm};
use terrace_ir::*;

/// In ops: a function that is cut, and the range that a piece lies in.
const HUGE: usize = 20_000;
const SMALLEST_PIECE: usize = 1_000;
const LARGEST_PIECE: usize = 4_000;
/// The most values that all the ways out of a piece may return. Natively, more would cost more than the cut saves.
const MOST_RETURNED_NATIVELY: usize = 1_000;

pub fn split_huge_functions(ctx: &Context, module: &mut Module) {
    let (mut made, mut count) = (Vec::new(), 0);
    let most_returned = if ctx.target.cpu() == Cpu::Wasm32 { usize::MAX } else { MOST_RETURNED_NATIVELY };
    for body in module.items.iter_mut().filter(|body| body.op_count() > HUGE && body.is_function()) {
        let cfg = Cfg::of_function(body);
        let pieces = pieces(body, &cfg);
        made.extend(Builder::edit(ctx, body, |b| outline(b, &cfg, pieces, most_returned, "part", &mut count)));
    }
    module.items.extend(made);
}

/// Runs of blocks in reverse postorder that are entered only at their first. The entry block keeps the allocas, and
/// blocks that return stay behind.
fn pieces(body: &Body, cfg: &Cfg) -> Vec<Loop> {
    let sizes: Vec<usize> = cfg.order.iter().map(|&block| body.ops(block).count()).collect();
    if sizes.iter().sum::<usize>() <= HUGE {
        return Vec::new();
    }
    let returns = |block: Block| body.last_op(block).is_some_and(|op| body.opcode(op) == llvm::RETURN);
    let (mut pieces, mut start) = (Vec::new(), 1);
    while start < cfg.order.len() {
        let (mut size, mut last_source, mut end) = (0, start, None);
        for (number, &block) in cfg.order.iter().enumerate().skip(start) {
            size += sizes[number];
            // The edges into a block are in the order of their sources.
            let sources = cfg.preds(block);
            let [first, last] = [sources[0], sources[sources.len() - 1]].map(|(from, _)| cfg.number(from));
            if size > LARGEST_PIECE || if number == start { returns(block) } else { first < start && !returns(block) } {
                break;
            }
            if returns(block) {
                continue;
            }
            last_source = last_source.max(if number > start { last } else { start });
            if size >= SMALLEST_PIECE && last_source <= number {
                end = Some(number + 1);
            }
        }
        let blocks = |end: usize| cfg.order[start..end].iter().copied().filter(|&block| !returns(block)).collect();
        pieces.extend(end.map(|end| Loop { header: cfg.order[start], blocks: blocks(end) }));
        start = end.unwrap_or(start + 1);
    }
    pieces
}
