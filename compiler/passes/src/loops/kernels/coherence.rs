//! Lets arrays stay on the GPU from one kernel to the next: results come back only when the CPU may look at them.
//!
//! Only a function that leads to a launch can find anything left on the GPU. In those, a call of the runtime comes
//! before whatever may touch an array of any kernel, and does nothing if all is back already.

use super::offload::BOOKKEEPING;
use crate::analysis::locals::access;
use crate::opt::symbols::references;
use crate::{Env, Outcome, Support};
use rustc_hash::FxHashSet;
use terrace_dialects::{Inspect, Linkage, func, key, llvm, scf};
use terrace_ir::*;

struct Facts {
    /// The functions that launch a kernel, or call one that may.
    launchers: FxHashSet<Symbol>,
    /// Those of them that may be called from where no such care is taken.
    exposed: FxHashSet<Symbol>,
    /// The alias classes of what kernels touch.
    classes: FxHashSet<i64>,
}

pub fn run(env: &Env, module: &mut Module) -> Outcome {
    let facts = Facts::new(env.ctx, module);
    Support::edit(env.ctx, module, |b, support| {
        if b.name(b.ctx).is_some_and(|name| facts.launchers.contains(&name)) {
            b.top_blocks().to_vec().into_iter().for_each(|block| facts.guard(b, support, block));
        }
        Ok(())
    })
}

impl Facts {
    fn new(ctx: &Context, module: &Module) -> Facts {
        let (mut facts, mut calls) = (
            Facts { launchers: Default::default(), exposed: Default::default(), classes: Default::default() },
            Vec::new(),
        );
        let mut work = Vec::new();
        for (body, name) in module.items.iter().filter_map(|body| Some((body, body.name(ctx)?))) {
            facts.exposed.extend((body.linkage(ctx) != Linkage::Private).then_some(name));
            references(ctx, body, |op, target| match body.callee(ctx, op) {
                Some(_) if body.flag(op, key::SHADER) => {
                    facts.classes.extend(body.ints_attr(ctx, op, key::DEVICE_CLASSES));
                    work.push(name);
                }
                Some(_) => calls.push((target.index(), name)),
                None => _ = facts.exposed.insert(target),
            });
        }
        calls.sort_by_key(|call| call.0);
        while let Some(name) = work.pop() {
            if facts.launchers.insert(name) {
                let callers = calls[calls.partition_point(|call| call.0 < name.index())..].iter();
                work.extend(callers.take_while(|call| call.0 == name.index()).map(|call| call.1));
            }
        }
        facts
    }

    fn launches(&self, b: &Builder, op: Op) -> bool {
        b.flag(op, key::SHADER) || b.callee(b.ctx, op).is_some_and(|callee| self.launchers.contains(&callee))
    }

    fn may_touch(&self, b: &Builder, op: Op) -> bool {
        let class = b.small_attr(op, key::ALIAS);
        match b.opcode(op) {
            _ if access(b, op).is_some() => {
                class != BOOKKEEPING
                    && (class == 0 || self.classes.contains(&0) || self.classes.contains(&class.into()))
            }
            // A local array must not come back into a frame that has gone.
            func::RETURN | llvm::RETURN => {
                let is_local = |op: Op| b.opcode(op) == llvm::ALLOCA && b.small_attr(op, key::ALIAS) != BOOKKEEPING;
                b.name(b.ctx).is_some_and(|name| self.exposed.contains(&name)) || b.ops(b.top_blocks()[0]).any(is_local)
            }
            _ if self.launches(b, op) || b.flag(op, key::PURE) => false,
            _ => !b.has(op, Traits::PURE | Traits::ALLOCATES | Traits::TERMINATOR | Traits::RECURSIVE),
        }
    }

    fn guard(&self, b: &mut Builder, support: &mut Support, block: Block) {
        let mut is_back = false;
        for op in b.ops(block).collect::<Vec<Op>>() {
            let within = [vec![op], crate::loops::ops_in(b, op)].concat();
            let launches = within.iter().any(|&inner| self.launches(b, inner));
            if !b.regions(op).is_empty() && (launches || b.opcode(op) == scf::IF && !is_back) {
                let blocks: Vec<Block> = b.regions(op).iter().flat_map(|&region| b.blocks(region)).copied().collect();
                blocks.into_iter().for_each(|inner| self.guard(b, support, inner));
            } else if !is_back && within.iter().any(|&inner| self.may_touch(b, inner)) {
                b.before(op);
                support.call(b, "_terrace_device_fetch", &[], &[], &[]);
                is_back = true;
            }
            is_back &= !launches;
        }
    }
}
