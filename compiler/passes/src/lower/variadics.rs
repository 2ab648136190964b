//! Our convention for variadic calls, the same on every target: one more parameter, which points to the extra
//! arguments. Each has a slot of 8 bytes, or a multiple of that if it is larger.

use crate::Outcome;
use rustc_hash::FxHashSet;
use terrace_dialects::{Build, Inspect, key, llvm};
use terrace_ir::*;
use terrace_source::Diagnostic;

const SLOT: u64 = 8;

/// Gives the variadic functions that `is_ours` picks their last parameter, and gives their names.
pub fn expand_signatures(ctx: &Context, module: &mut Module, is_ours: fn(&Body) -> bool) -> FxHashSet<Symbol> {
    let mut expanded = FxHashSet::default();
    for body in module
        .items
        .iter_mut()
        .filter(|body| body.is_function() && ctx.is_variadic(body.function_type(ctx)) && is_ours(body))
    {
        let (root, (params, results)) = (body.root(), ctx.signature(body.function_type(ctx)));
        let ty = ctx.llvm_function_type(&[params, &[Type::PTR]].concat(), results, false);
        body.set_attr(root, key::FUNCTION_TYPE, ctx.type_attr(ty));
        body.set_attr(root, key::VARIADIC, Attr::UNIT);
        if let Some(entry) = body.entry(root, 0) {
            body.add_arg(entry, Type::PTR);
        }
        expanded.extend(body.name(ctx));
    }
    expanded
}

/// Rewrites one function's `va_start`, its calls to the `expanded` functions, and all its variadic calls through pointers.
pub fn expand_uses(b: &mut Builder, expanded: &FxHashSet<Symbol>) -> Outcome {
    let ctx = b.ctx;
    if !b.any_attr(|key, _| key == key::VAR_CALLEE_TYPE)
        && !b.any_opcode(|it| matches!(it, llvm::VASTART | llvm::VAEND))
    {
        return Ok(());
    }
    let mut calls = Vec::new();
    for op in b.all_ops() {
        match b.opcode(op) {
            llvm::CALL
                if b.flag(op, key::VAR_CALLEE_TYPE)
                    && b.callee(ctx, op).is_none_or(|name| expanded.contains(&name)) =>
            {
                calls.push(op)
            }
            llvm::VASTART if !b.flag(b.root(), key::VARIADIC) => {
                return Err(Diagnostic::error(b.span(op), "va_start needs a variadic function"));
            }
            llvm::VASTART => {
                let (arguments, list) =
                    (*b.args(b.top_blocks()[0]).last().expect("the buffer is a parameter"), b.operand(op, 0));
                b.before(op);
                b.store(arguments, list);
                b.erase(op);
            }
            llvm::VAEND => b.erase(op),
            _ => {}
        }
    }
    pack_arguments(b, &calls);
    Ok(())
}

/// All calls of a function share one buffer: each fills it just before it runs.
fn pack_arguments(b: &mut Builder, calls: &[Op]) {
    let ctx = b.ctx;
    let first_extra = |b: &Builder, call: Op| {
        usize::from(!b.flag(call, key::CALLEE)) + ctx.signature(b.type_attr(ctx, call, key::VAR_CALLEE_TYPE)).0.len()
    };
    let slot = |b: &Builder, value: Value| ctx.size_of(b.ty(value)).next_multiple_of(SLOT);
    let sizes = calls
        .iter()
        .map(|&call| b.operands(call)[first_extra(b, call)..].iter().map(|&value| slot(b, value)).sum::<u64>());
    let Some(size) = sizes.max() else { return };
    let buffer = b.alloca(ctx.array_type((size / SLOT).max(1), Type::I64), SLOT);
    for &call in calls {
        let (mut operands, mut offset) = (Values::from(b.operands(call)), 0);
        b.before(call);
        for value in operands.drain(first_extra(b, call)..) {
            let address = b.offset(buffer, offset);
            b.op(llvm::STORE, &[value, address], &[], &[(key::ALIGNMENT, Attr::small(SLOT as u8))]);
            offset += slot(b, value) as i64;
        }
        operands.push(buffer);
        b.set_operands(call, &operands);
        b.remove_attr(call, key::VAR_CALLEE_TYPE);
    }
}
