//! Inlining, code motion and promotion inside structured ops. The common passes then do the same for flat graphs.

use super::is_inside;
use crate::dialects::{affine, memref, scf, volume};
use crate::rewrite::{erased, gives, rewrite_once};
use crate::shapes::Shapes;
use rustc_hash::FxHashMap;
use terrace_dialects::{Build, Inspect, func, key};
use terrace_ir::*;
use terrace_passes::opt::dce::may_trap;
use terrace_passes::{Env, Outcome, each_function, pipeline};

/// The most ops in a function that is inlined, and the most calls that are followed from one.
const MAX_INLINED: usize = 1000;
const MAX_DEPTH: usize = 4;

pub fn inline(env: &Env, module: &mut Module) -> Outcome {
    let ctx = env.ctx;
    for _ in 0..MAX_DEPTH {
        let is_suited = |body: &&Body| {
            let is_plain =
                |op: Op| body.callee(ctx, op) != body.name(ctx) && !ctx.def(body.opcode(op)).name.ends_with(".alloca");
            let ops = body.all_ops();
            body.opcode(body.root()) == func::FUNC
                && body.top_blocks().len() == 1
                && ops.len() <= MAX_INLINED
                && ops.into_iter().all(is_plain)
        };
        let is_allowed = |body: &&Body| {
            [key::NO_INLINE, key::WEAK, key::NO_RETURN, ctx.symbol("no_inline")]
                .iter()
                .all(|&key| !body.flag(body.root(), key))
        };
        let has_return = |body: &&Body| {
            body.last_op(body.top_blocks()[0]).is_some_and(|end| body.opcode(end) == func::RETURN)
                && !body.flag(body.root(), key::ARG_ATTRS)
        };
        let callees: FxHashMap<Option<Symbol>, Body> = module
            .items
            .iter()
            .filter(is_suited)
            .filter(is_allowed)
            .filter(has_return)
            .map(|body| (body.name(ctx), body.clone()))
            .collect();
        each_function(ctx, module, |b| {
            rewrite_once(b, &mut |b, op| {
                let Some(callee) = callees.get(&b.callee(ctx, op)).filter(|_| b.opcode(op) == func::CALL) else {
                    return Ok(None);
                };
                let (copy, args) = (
                    b.copy_blocks(callee, callee.top_blocks(), &mut SecondaryMap::new())[0],
                    Values::from(b.operands(op)),
                );
                Ok(Some(b.inline_values(copy, &args)))
            })
        })?;
    }
    [pipeline::INLINE, pipeline::SYMBOL_DCE].iter().try_for_each(|pass| pass.run(env, module))
}

pub fn hoist(env: &Env, module: &mut Module) -> Outcome {
    each_function(env.ctx, module, |b| {
        // Inner loops come first, so that an op can leave several.
        for op in b.all_ops().into_iter().rev() {
            if matches!(
                b.opcode(op),
                scf::FOR | scf::WHILE | scf::PARALLEL | scf::FORALL | affine::FOR | affine::PARALLEL
            ) {
                for inner in b
                    .regions(op)
                    .iter()
                    .flat_map(|&region| b.blocks(region))
                    .flat_map(|&block| b.ops(block))
                    .collect::<Vec<Op>>()
                {
                    let is_movable =
                        b.has(inner, Traits::PURE) && !b.has(inner, Traits::TERMINATOR) && !may_trap(b, inner);
                    if is_movable && b.operands(inner).iter().all(|&operand| !is_inside(b, operand, op)) {
                        b.move_before(inner, op);
                    }
                }
            }
        }
        Ok(())
    })?;
    pipeline::LICM.run(env, module)
}

/// A `memref.alloca` of one element, which only the function's own blocks load and store, becomes an `llvm.alloca`.
pub fn mem2reg(env: &Env, module: &mut Module) -> Outcome {
    let ctx = env.ctx;
    each_function(ctx, module, |b| {
        let (mut slots, ops) = (FxHashMap::default(), b.all_ops());
        for &op in ops.iter().filter(|&&op| b.opcode(op) == memref::ALLOCA && b.parent(op) == Some(b.root())) {
            let ty = b.ty(b.result(op));
            slots.extend((volume(ctx.shape(ty)) == 1 && ctx.element(ty).is_built_in()).then_some((b.result(op), None)));
        }
        for &op in &ops {
            let is_access = |position: usize| {
                matches!((b.opcode(op), position), (memref::LOAD, 0) | (memref::STORE, 1))
                    && b.parent(op) == Some(b.root())
            };
            b.operands(op)
                .iter()
                .enumerate()
                .filter(|&(position, _)| !is_access(position))
                .for_each(|(_, operand)| _ = slots.remove(operand));
        }
        rewrite_once(b, &mut |b, op| {
            let buffer = b.operands(op).get(usize::from(b.opcode(op) == memref::STORE)).copied();
            let Some((buffer, slot)) = buffer.and_then(|buffer| Some((buffer, slots.get_mut(&buffer)?))) else {
                return Ok(None);
            };
            let (element, value) = (ctx.element(b.ty(buffer)), b.operand(op, 0));
            let address = *slot.get_or_insert_with(|| b.alloca(element, 1));
            if b.opcode(op) == memref::LOAD {
                return gives(b.load(element, address));
            }
            b.store(value, address);
            erased()
        })?;
        ops.into_iter()
            .filter(|&op| b.opcode(op) == memref::ALLOCA && slots.contains_key(&b.result(op)))
            .collect::<Vec<Op>>()
            .into_iter()
            .for_each(|op| b.erase(op));
        let first_new = b.op_count();
        terrace_passes::opt::mem2reg::run(env, b);
        crate::rewrite::sweep_where(b, |b, op| {
            op.index() >= first_new || b.opcode(op) == terrace_dialects::llvm::CONSTANT
        });
        Ok(())
    })
}
