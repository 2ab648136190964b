//! An object file that is made from MLIR reports failed checks by itself, so that it links with the C library alone.

use terrace_dialects::{Build, Function, Inspect, Linkage, key};
use terrace_ir::*;
use terrace_passes::{Env, Outcome, Support};
use terrace_source::Span;

/// The runtime's functions, and a `printf` format for their arguments.
const REPORTS: [(&str, &str); 2] =
    [("_terrace_fail", "%s\n"), ("_terrace_index_error", "%s: index %lld is outside the bounds %lld:%lld\n")];
const STANDARD_ERROR: i32 = 2;
const FAILURE_STATUS: i32 = 2;

pub fn define(env: &Env, module: &mut Module) -> Outcome {
    let (ctx, mut support) = (env.ctx, Support::of(env.ctx, module));
    let (print, print_type) =
        (ctx.symbol("dprintf"), ctx.llvm_function_type(&[Type::I32, Type::PTR], &[Type::I32], true));
    let own = module.items.iter().find(|body| body.name(ctx) == Some(print));
    let is_declared = match own {
        Some(own) if !own.is_function() || own.function_type(ctx) != print_type => return Ok(()),
        _ => own.is_some(),
    };
    let mut is_called = false;
    for body in module.items.iter_mut().filter(|body| body.is_function() && body.is_declaration()) {
        let Some((name, format)) = REPORTS.into_iter().find(|report| body.name(ctx) == Some(ctx.symbol(report.0)))
        else {
            continue;
        };
        let mut b = Function::new(ctx, ctx.symbol(name), body.function_type(ctx), Span::NONE)
            .flag(key::NO_RETURN)
            .define(Linkage::Private);
        let (all, stream, status) =
            (b.zero(Type::PTR), b.int(Type::I32, STANDARD_ERROR), b.int(Type::I32, FAILURE_STATUS));
        let args = [&[stream, support.string(&mut b, format.as_bytes())], b.args(b.block())].concat();
        support.call(&mut b, "fflush", &[all], &[Type::I32], &[]);
        b.call(print, print_type, &args);
        support.call(&mut b, "exit", &[status], &[], &[key::NO_RETURN]);
        b.unreachable();
        (*body, is_called) = (b.finish(), true);
    }
    module
        .items
        .extend((is_called && !is_declared).then(|| Function::new(ctx, print, print_type, Span::NONE).declare()));
    support.finish(module);
    Ok(())
}
