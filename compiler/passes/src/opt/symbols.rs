//! Removes private functions and data, and declarations, that nothing public reaches.

use crate::{Env, Outcome};
use rustc_hash::FxHashMap;
use terrace_dialects::{Inspect, Linkage, arith, llvm};
use terrace_ir::*;

/// Visits each op of `body` that names a symbol, with that symbol.
pub fn references(ctx: &Context, body: &Body, mut visit: impl FnMut(Op, Symbol)) {
    body.warm();
    body.walk(body.root(), &mut |op| {
        if matches!(body.opcode(op), arith::CONSTANT | llvm::CONSTANT) {
            return;
        }
        for &(_, attr) in body.attrs(op).iter().filter(|entry| entry.1.as_small().is_none()) {
            if let AttrKind::SymbolRef(name) = *ctx.attr_kind(attr) {
                visit(op, name);
            }
        }
    });
}

pub fn run(env: &Env, module: &mut Module) -> Outcome {
    let (ctx, items) = (env.ctx, &module.items);
    let places: FxHashMap<Symbol, usize> =
        items.iter().enumerate().filter_map(|(index, body)| Some((body.name(ctx)?, index))).collect();
    let is_root =
        |body: &Body| body.name(ctx).is_none() || !body.is_declaration() && body.linkage(ctx) != Linkage::Private;
    let mut reached: Vec<bool> = items.iter().map(is_root).collect();
    let mut work: Vec<usize> = (0..items.len()).filter(|&index| reached[index]).collect();
    while let Some(index) = work.pop() {
        references(ctx, &items[index], |_, name| {
            work.extend(places.get(&name).filter(|&&place| !std::mem::replace(&mut reached[place], true)))
        });
    }
    let mut reached = reached.into_iter();
    module.items.retain(|_| reached.next() == Some(true));
    Ok(())
}
