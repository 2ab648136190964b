//! Removes loads of what is already in a value, and stores that are overwritten before anything can read them.

use super::mem2reg::reinterpret;
use crate::Env;
use crate::analysis::alias::{Aliases, Effect, Place, loop_effects};
use crate::analysis::loops::find_loops;
use terrace_dialects::llvm;
use terrace_ir::*;

/// How many places are remembered, which keeps the pass linear.
const MAX_KNOWN: usize = 48;

type Known = Vec<(Place, Value)>;

pub fn run(_: &Env, b: &mut Builder) {
    if !b.any_opcode(|opcode| matches!(opcode, llvm::LOAD | llvm::STORE)) {
        return;
    }
    let (cfg, aliases) = (Cfg::of_function(b), Aliases::new(b));
    let mut loops = find_loops(&cfg);
    // What is known at the end of each block, until its last successor has had it.
    let mut ends: Vec<(Known, usize)> = Vec::new();
    for (number, &block) in cfg.order.iter().enumerate() {
        let (forward, backward): (Vec<usize>, Vec<usize>) =
            cfg.preds(block).iter().map(|pred| cfg.number(pred.0)).partition(|&pred| pred < number);
        let mut known = forward.first().map_or(Known::new(), |&first| ends[first].0.clone());
        for &pred in &forward {
            let (other, waiting) = &mut ends[pred];
            if pred != forward[0] {
                known.retain(|(place, value)| other.iter().any(|(other, held)| held == value && other.is_same(place)));
            }
            *waiting -= 1;
            if *waiting == 0 {
                *other = Known::new();
            }
        }
        match loops.pop_if(|found| found.header == block) {
            _ if backward.iter().any(|&pred| !cfg.dominates(block, cfg.order[pred])) => known.clear(),
            Some(found) if !known.is_empty() => {
                let effects = loop_effects(b, &aliases, &found.blocks);
                known.retain(|(place, _)| !effects.iter().any(|(_, effect)| effect.may_write(place)));
            }
            _ => {}
        }
        visit(b, &aliases, block, &mut known);
        ends.push((known, b.successors(block).len()));
    }
}

fn visit(b: &mut Builder, aliases: &Aliases, block: Block, known: &mut Known) {
    let (mut cursor, mut unread): (_, Vec<(Place, Op)>) = (b.first_op(block), Vec::new());
    while let Some(op) = cursor {
        cursor = b.next_op(op);
        let effect = aliases.effect(b.ctx, b, op);
        let held = |place: &Place| known.iter().rev().find(|entry| entry.0.is_same(place)).map(|entry| entry.1);
        match effect {
            Effect::None => continue,
            Effect::Load(place, result) => {
                // A pointer made from a number would hide where it points.
                let is_number = |ty: Type| matches!(ty, Type::I32 | Type::I64 | Type::F32 | Type::F64);
                if let Some(value) = held(&place)
                    .filter(|&value| b.ty(value) == b.ty(result) || is_number(b.ty(value)) && is_number(b.ty(result)))
                {
                    b.before(op);
                    let value = reinterpret(b, value, b.ty(result));
                    b.replace(op, &[value]);
                    continue;
                }
            }
            Effect::Store(place, value) if held(&place) == Some(value) => {
                b.erase(op);
                continue;
            }
            Effect::Store(place, _) => {
                unread.extract_if(.., |entry| entry.0.is_same(&place)).for_each(|(_, store)| b.erase(store));
                unread.push((place, op));
            }
            _ => {}
        }
        known.retain(|(place, _)| !effect.may_write(place));
        unread.retain(|(place, _)| !effect.may_read(place));
        if let Effect::Load(place, value) | Effect::Store(place, value) = effect {
            known.push((place, value));
        }
        known.drain(..known.len().saturating_sub(MAX_KNOWN));
        unread.drain(..unread.len().saturating_sub(MAX_KNOWN));
    }
}
