//! Lets a Wasm engine optimise a loop that is already running.
//!
//! Engines start with quickly made code, and switch to better code only at a call. A program that spends its time in
//! one call of one function never gets it, and runs several times slower. So the outer loops of functions that are
//! called only a few times move to functions of their own, which return now and then and are called again:
//!
//! ```text
//! ^loop(%i):                              ^loop(%i):
//!   ...                                     %way, %next = call @f.loop.0(%n, %i)
//!   cond_br %more, ^loop(%next), ^done      switch %way [0: ^loop(%next), default: ^done]
//! ```
//!
//! Each call runs twice as many iterations as the one before, so the calls themselves cost next to nothing.

use super::loop_depths;
use super::outline::outline;
use crate::analysis::loops::{Loop, find_loops};
use crate::opt::symbols::references;
use rustc_hash::FxHashMap;
use terrace_dialects::{Inspect, llvm};
use terrace_ir::*;

/// A function that is called inside this many loops is called often enough as it is.
const OFTEN: u32 = 2;

pub fn make_loops_resumable(ctx: &Context, module: &mut Module) {
    let mut work: Vec<(usize, u32, u32)> =
        call_depths(ctx, module).into_iter().map(|(item, depth)| (item, depth, 1)).collect();
    let mut count = 0;
    while let Some((item, call_depth, nesting)) = work.pop() {
        let made = Builder::edit(ctx, &mut module.items[item], |b| {
            let cfg = Cfg::of_function(b);
            let loops = loops_at(b, &cfg, nesting, call_depth + nesting == 1);
            outline(b, &cfg, loops, usize::MAX, "loop", &mut count)
        });
        for body in made {
            // The outermost loop of all may go round only a few times, so the nests inside it move too.
            let goes_deeper = body.is_function() && call_depth + nesting < OFTEN;
            work.extend(goes_deeper.then_some((module.items.len(), call_depth, nesting + 1)));
            module.items.push(body);
        }
    }
}

/// The functions that are not called often, each with the most loops that are around a call of it.
fn call_depths(ctx: &Context, module: &Module) -> Vec<(usize, u32)> {
    let is_defined = |(_, body): &(usize, &Body)| body.is_function() && !body.is_declaration();
    let functions = module.items.iter().enumerate().filter(is_defined);
    let places: FxHashMap<Symbol, usize> = functions.filter_map(|(item, body)| Some((body.name(ctx)?, item))).collect();
    let (mut callees, mut callers) = (vec![Vec::new(); module.items.len()], vec![0; module.items.len()]);
    for (item, body) in module.items.iter().enumerate().filter(|(_, body)| !body.top_blocks().is_empty()) {
        let depths = loop_depths(body);
        references(ctx, body, |op, name| {
            let Some(&callee) = places.get(&name) else { return };
            let block = body.block_of(op).filter(|_| body.opcode(op) == llvm::CALL);
            callees[item].push((callee, block.map_or(OFTEN, |block| depths[block])));
            callers[callee] += 1;
        });
    }
    // Callers come first. A recursive function always waits for one, and is left alone with all that it calls.
    let mut ready: Vec<usize> = (0..callers.len()).filter(|&item| callers[item] == 0).collect();
    let (mut depths, mut found) = (vec![0; callers.len()], Vec::new());
    while let Some(item) = ready.pop() {
        found
            .extend((depths[item] < OFTEN && is_defined(&(item, &module.items[item]))).then_some((item, depths[item])));
        for &(callee, depth) in &callees[item] {
            depths[callee] = depths[callee].max(depths[item] + depth);
            callers[callee] -= 1;
            ready.extend((callers[callee] == 0).then_some(callee));
        }
    }
    found
}

/// The loops that are `nesting` deep.
fn loops_at(body: &Body, cfg: &Cfg, nesting: u32, also_innermost: bool) -> Vec<Loop> {
    let depths = loop_depths(body);
    let is_chosen = |found: &Loop| {
        depths[found.header] == nesting && (also_innermost || found.blocks.iter().any(|&block| depths[block] > nesting))
    };
    find_loops(cfg).into_iter().filter(is_chosen).collect()
}
