//! Makes the body of each loop over chunks a function, whose parameters are its free values and the chunk. The
//! runtime's threads call it through a second function, which takes those values from a struct.

use super::free_values;
use crate::{Env, Outcome, Support};
use terrace_dialects::{Build, Function, Inspect, Linkage, key};
use terrace_ir::*;

pub fn run(env: &Env, module: &mut Module) -> Outcome {
    outline_all(env, module, "_terrace_run_chunks")
}

/// For the page, which has the threads that a WASI command cannot start.
pub fn run_hosted(env: &Env, module: &mut Module) -> Outcome {
    outline_all(env, module, "_terrace_run_hosted_chunks")
}

fn outline_all(env: &Env, module: &mut Module, runner: &str) -> Outcome {
    Support::edit(env.ctx, module, |b, support| {
        let kernels: Vec<Op> = b.all_ops().into_iter().filter(|&op| b.flag(op, key::KERNEL)).collect();
        for (number, op) in kernels.into_iter().enumerate() {
            let name = format!("{}.kernel.{number}", b.name(b.ctx).map_or("", |name| b.ctx.name(name)));
            outline(b, support, op, &name, runner);
        }
        Ok(())
    })
}

fn outline(b: &mut Builder, support: &mut Support, op: Op, name: &str, runner: &str) {
    let (ctx, (fixed, free)) = (b.ctx, free_values(b, op));
    let (types, span) = (b.types(&free), b.span(op));

    let (symbol, ty) = (ctx.symbol(name), ctx.function_type(&[&types[..], &[ctx.intptr()]].concat(), &[]));
    let mut kernel = Function::new(ctx, symbol, ty, span).define(Linkage::Private);
    let (params, mut map) = (Values::from(kernel.args(kernel.block())), SecondaryMap::new());
    for (&value, &param) in free.iter().zip(&params) {
        map[value] = Some(param);
        kernel.names.extend(b.names.get(&value).map(|&name| (param, name)));
    }
    for (value, made) in fixed.into_iter().filter_map(|value| Some((value, b.defining_op(value)?))) {
        map[value] = Some(kernel.value(b.opcode(made), &[], b.ty(value), b.attrs(made)));
    }
    let body = kernel.copy_blocks(b, &[b.loop_body(op)], &mut map)[0];
    let jump = kernel.br(body, &params[free.len()..]);
    crate::opt::simplify_cfg::absorb_successor(&mut kernel, jump);
    let end = kernel.last_op(kernel.block()).expect("the loop yields");
    kernel.erase(end);
    kernel.ret(&[]);
    support.define(ctx, kernel.finish());

    let (record, task_type) = (ctx.struct_type(&types), ctx.function_type(&[Type::PTR, ctx.intptr()], &[]));
    let field = |b: &mut Builder, base: Value, index: usize| b.offset(base, ctx.offset_of(record, index) as i64);
    let task_name = ctx.symbol(&format!("{name}.task"));
    let mut task = Function::new(ctx, task_name, task_type, span).define(Linkage::Private);
    let [context, chunk] = [0, 1].map(|index| task.args(task.block())[index]);
    let load = |(index, &ty): (usize, &Type)| {
        let address = field(&mut task, context, index);
        task.load(ty, address)
    };
    let args: Values = types.iter().enumerate().map(load).chain([chunk]).collect();
    task.call(symbol, ty, &args);
    task.ret(&[]);
    support.define(ctx, task.finish());

    b.before(op);
    let context = b.alloca(record, 1);
    for (index, &value) in free.iter().enumerate() {
        let address = field(b, context, index);
        b.store(value, address);
    }
    let task = b.function_address(task_name, task_type);
    support.call(b, runner, &[task, context, b.operand(op, 1)], &[], &[]);
    b.erase(op);
}
