//! Passes a number in place of its address, to a private function that only reads it. Fortran passes everything by
//! address, which would otherwise keep the caller's variables in memory, and a recursion from becoming a loop.

use super::symbols::references;
use crate::analysis::locals::access;
use crate::{Env, Outcome, each_function, pipeline};
use rustc_hash::FxHashMap;
use terrace_dialects::{Inspect, Linkage, func, key, llvm};
use terrace_ir::*;

/// A parameter, and the load that each caller is to make of it.
struct Promotion {
    position: usize,
    ty: Type,
    attrs: Vec<(Symbol, Attr)>,
}

pub fn run(env: &Env, module: &mut Module) -> Outcome {
    let ctx = env.ctx;
    let is_private = |body: &&Body| {
        body.opcode(body.root()) == func::FUNC && !body.is_declaration() && body.linkage(ctx) == Linkage::Private
    };
    let found =
        module.items.iter().filter(is_private).filter_map(|body| Some((body.name(ctx)?, promotions(ctx, body))));
    let mut plans: FxHashMap<Symbol, Vec<Promotion>> = found.filter(|plan| !plan.1.is_empty()).collect();
    if plans.is_empty() {
        return Ok(());
    }
    for body in &module.items {
        references(ctx, body, |op, name| {
            if body.opcode(op) != func::CALL {
                plans.remove(&name);
            }
        });
    }
    each_function(ctx, module, |b| {
        b.name(ctx).and_then(|name| plans.get(&name)).inspect(|plan| take_values(b, plan));
        let planned = |op: Op| Some((op, plans.get(&b.callee(ctx, op)?)?));
        let calls: Vec<_> = b.all_ops().into_iter().filter_map(planned).collect();
        for &(call, plan) in &calls {
            b.before(call);
            for Promotion { position, ty, attrs } in plan {
                let value = b.value(llvm::LOAD, &[b.operand(call, *position)], *ty, attrs);
                b.operands_mut(call)[*position] = value;
            }
        }
        if !calls.is_empty() {
            pipeline::clean_up(env, b);
        }
        Ok(())
    })
}

/// The parameters that nothing else can change, and that are loaded before the function has done anything.
fn promotions(ctx: &Context, body: &Body) -> Vec<Promotion> {
    let (root, entry) = (body.root(), body.top_blocks()[0]);
    let is_quiet =
        |&op: &Op| body.opcode(op) == llvm::LOAD || ctx.has(body.opcode(op), Traits::PURE | Traits::ALLOCATES);
    let mut first_loads: FxHashMap<Value, Op> = FxHashMap::default();
    for load in body.ops(entry).take_while(is_quiet).filter(|&op| body.opcode(op) == llvm::LOAD) {
        first_loads.entry(body.operand(load, 0)).or_insert(load);
    }
    if first_loads.is_empty() {
        return Vec::new();
    }
    body.walk(root, &mut |op| {
        for operand in body.operands(op) {
            let is_alike = |&first: &Op| body.ty(body.result(first)) == body.ty(body.result(op));
            let is_load = body.opcode(op) == llvm::LOAD && !body.flag(op, key::VOLATILE);
            if !is_load || !first_loads.get(operand).is_some_and(is_alike) {
                first_loads.remove(operand);
            }
        }
    });
    let promotion = |(position, parameter): (usize, &Value)| {
        let load = *first_loads.get(parameter)?;
        let ty = body.ty(body.result(load));
        (body.param_attr(ctx, root, position, key::NOALIAS).is_some() && ty.is_built_in()).then(|| Promotion {
            position,
            ty,
            attrs: body.attrs(load).to_vec(),
        })
    };
    body.args(entry).iter().enumerate().filter_map(promotion).collect()
}

fn take_values(b: &mut Builder, plan: &[Promotion]) {
    let (ctx, root, entry) = (b.ctx, b.root(), b.top_blocks()[0]);
    let (mut parameters, mut values) = (Values::from(b.args(entry)), FxHashMap::default());
    let mut promises = b.attr(root, key::ARG_ATTRS).and_then(|list| ctx.as_array(list)).unwrap_or_default().to_vec();
    for &Promotion { position, ty, .. } in plan {
        let value = b.placeholder(ty);
        values.insert(std::mem::replace(&mut parameters[position], value), value);
        promises[position] = ctx.dict_attr(&[]);
    }
    b.set_args(entry, &parameters);
    for op in b.all_ops() {
        if let Some(&value) = access(b, op).and_then(|(address, _)| values.get(&address)) {
            b.replace(op, &[value]);
        }
    }
    let ty = ctx.function_type(&b.types(&parameters), ctx.signature(b.function_type(ctx)).1);
    b.set_attr(root, key::FUNCTION_TYPE, ctx.type_attr(ty));
    b.set_attr(root, key::ARG_ATTRS, ctx.array_attr(&promises));
    b.resolve_all();
}
