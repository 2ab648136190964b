//! Makes a loop of the calls that a function ends with to itself. What is left to do after such a call may be to add
//! to its result, or multiply it, if that is an integer:
//!
//! ```text
//!   %rest = func.call @f(%m)                ^start(%n, %total):
//!   %sum = arith.addi %rest, %x      =>       ...
//!   func.return %sum                          cf.br ^start(%m, %total + %x)
//!   ...                                       ...
//!   func.return %y                            func.return %total + %y
//! ```

use crate::Env;
use terrace_dialects::{Build, Inspect, Linkage, arith, cf, func, key, llvm};
use terrace_ir::*;

/// A call, the op that combines its result with another value, and the terminator that returns what comes of that.
struct TailCall {
    call: Op,
    combination: Option<Op>,
    end: Op,
}

pub fn run(_: &Env, b: &mut Builder) {
    let (ctx, root, entry) = (b.ctx, b.root(), b.top_blocks()[0]);
    let mut calls: Vec<TailCall> = b.top_blocks().iter().filter_map(|&block| tail_call(b, block)).collect();
    // A call may be given the address of a local, which the next trip would use again.
    let has_frame = || b.any_opcode(|opcode| opcode == llvm::ALLOCA || opcode == terrace_dialects::memref::ALLOCA);
    let has_promise =
        |index: usize| [key::BYVAL, key::NOALIAS].iter().any(|&key| b.param_attr(ctx, root, index, key).is_some());
    if calls.is_empty() || has_frame() || (0..b.args(entry).len()).any(has_promise) || b.linkage(ctx) == Linkage::Weak {
        return;
    }
    let opcode = calls.iter().find_map(|tail| tail.combination).map(|op| b.opcode(op));
    calls.retain(|tail| tail.combination.is_none_or(|op| Some(b.opcode(op)) == opcode));

    let (region, old_blocks, types) = (b.regions(root)[0], b.top_blocks().to_vec(), b.types(b.args(entry)));
    let new_entry = b.new_block(&types);
    b.set_blocks(region, &[&[new_entry], &old_blocks[..]].concat());
    b.switch_to(new_entry);
    b.span = b.body.span(root);
    let mut args = Values::from(b.args(new_entry));
    let total = opcode.map(|opcode| {
        let ty = ctx.signature(b.function_type(ctx)).1[0];
        args.push(b.int(ty, i32::from(opcode == arith::MULI)));
        (opcode, b.add_arg(entry, ty))
    });
    b.br(entry, &args);

    for TailCall { call, combination, end } in calls {
        b.before(end);
        let mut args = Values::from(b.operands(call));
        args.extend(total.map(|(opcode, total)| {
            let other = combination.and_then(|op| b.inputs::<2>(op).into_iter().find(|&value| value != b.result(call)));
            other.map_or(total, |other| b.binary(opcode, total, other))
        }));
        b.br(entry, &args);
        [call, end].into_iter().chain(combination).for_each(|op| b.erase(op));
    }
    let returns =
        old_blocks.into_iter().filter_map(|block| b.last_op(block)).filter(|&end| b.opcode(end) == func::RETURN);
    for (end, (opcode, total)) in returns.zip(total.into_iter().cycle()).collect::<Vec<_>>() {
        b.before(end);
        let whole = b.binary(opcode, total, b.operand(end, 0));
        b.set_operands(end, &[whole]);
    }
}

fn tail_call(b: &Builder, block: Block) -> Option<TailCall> {
    let end = b.last_op(block)?;
    let only_returns = |target: Block| {
        b.first_op(target).is_some_and(|op| b.opcode(op) == func::RETURN && b.operands(op) == b.args(target))
    };
    if b.opcode(end) != func::RETURN && !(b.opcode(end) == cf::BR && only_returns(b.edges(end)[0].target)) {
        return None;
    }
    let is_recursive = |&op: &Op| b.opcode(op) == func::CALL && b.callee(b.ctx, op) == b.name(b.ctx);
    let last = b.prev_op(end)?;
    if !b.results(last).eq(b.operands(end).iter().copied()) {
        return None;
    }
    if is_recursive(&last) {
        return Some(TailCall { call: last, combination: None, end });
    }
    let call = b.prev_op(last).filter(is_recursive).filter(|&call| b.results(call).len() == 1)?;
    let uses = b.operands(last).iter().filter(|&&operand| operand == b.result(call)).count();
    (matches!(b.opcode(last), arith::ADDI | arith::MULI) && uses == 1 && b.ty(b.result(last)).is_built_in())
        .then_some(TailCall { call, combination: Some(last), end })
}
