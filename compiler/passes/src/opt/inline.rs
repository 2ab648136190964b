//! Inlines small functions, callees first, so that each is judged and copied after its own inlining and clean-up.

use super::symbols::references;
use crate::analysis::loops::find_loops;
use crate::{Env, Outcome, pipeline};
use rustc_hash::FxHashMap;
use terrace_dialects::{Build, Inspect, Linkage, builtin, func, key, llvm};
use terrace_ir::*;

/// The most ops in a function that is inlined anywhere, in a loop, and at its only call.
const SMALL: usize = 30;
const IN_LOOP: usize = 150;
const ONLY_CALL: usize = 600;
/// Likewise into itself, which may make it twice as large as this.
const RECURSIVE: usize = 40;
/// A caller that has grown by this many ops takes only functions that are hardly larger than a call.
const MAX_GROWTH: usize = 2000;
const TINY: usize = 8;
/// Inlined frames stay for as long as the caller's, in every level of a recursion.
const MAX_FRAME_BYTES: u64 = 512;

/// What is known of a function that may be inlined.
#[derive(Clone, Copy)]
struct Summary {
    size: usize,
    has_loops: bool,
    has_noalias: bool,
    is_recursive: bool,
}

pub fn run(env: &Env, module: &mut Module) -> Outcome {
    let ctx = env.ctx;
    let defined = module.items.iter().enumerate().filter(|(_, body)| body.is_function() && !body.is_declaration());
    let places: FxHashMap<Symbol, usize> = defined.filter_map(|(index, body)| Some((body.name(ctx)?, index))).collect();
    let (mut callees, mut uses) = (vec![Vec::new(); module.items.len()], vec![0; module.items.len()]);
    for (index, body) in module.items.iter().enumerate() {
        references(ctx, body, |_, name| callees[index].extend(places.get(&name).inspect(|&&callee| uses[callee] += 1)));
    }
    let mut summaries: Vec<Option<Summary>> = vec![None; module.items.len()];
    for index in callees_first(&callees) {
        if !module.items[index].is_function() || module.items[index].is_declaration() {
            continue;
        }
        let mut body = std::mem::take(&mut module.items[index]);
        Builder::edit(ctx, &mut body, |b| {
            let (calls, mut growth) = (direct_calls(b), 0);
            let mut chosen = Vec::new();
            for (call, is_in_loop) in calls {
                let Some((callee, summary)) = b
                    .callee(ctx, call)
                    .and_then(|name| places.get(&name))
                    .and_then(|&callee| Some((callee, summaries[callee]?)))
                else {
                    continue;
                };
                let is_only_call = uses[callee] == 1 && module.items[callee].linkage(ctx) == Linkage::Private;
                let most = match summary {
                    Summary { is_recursive: true, .. } => 0,
                    _ if growth > MAX_GROWTH => TINY,
                    // Its loops gain little here, and would lose what its parameters promise.
                    Summary { has_loops: true, has_noalias: true, .. } => 0,
                    Summary { has_loops: false, .. } if is_only_call => ONLY_CALL,
                    _ if is_only_call || is_in_loop && !summary.has_loops => IN_LOOP,
                    _ => SMALL,
                };
                if summary.size <= most && !b.flag(call, key::NO_RETURN) {
                    growth += summary.size;
                    chosen.push((call, callee));
                }
            }
            // Last first, so that splitting a block moves each op once.
            chosen.iter().rev().for_each(|&(call, callee)| inline_call(b, call, &module.items[callee]));
            if !chosen.is_empty() {
                pipeline::clean_up(env, b);
            }
            inline_into_itself(env, b);
        });
        summaries[index] = summarize(ctx, &body);
        module.items[index] = body;
    }
    Ok(())
}

/// A small recursive function spends most of its time on calls that end at once. Copies of it in itself save those.
fn inline_into_itself(env: &Env, b: &mut Builder) {
    let ctx = b.ctx;
    let own_calls = |b: &Builder| -> Vec<Op> {
        let ops = b.top_blocks().iter().flat_map(|&block| b.ops(block));
        ops.filter(|&op| b.opcode(op) == func::CALL && b.callee(ctx, op) == b.name(ctx)).collect()
    };
    let Some(summary) = (!own_calls(b).is_empty()).then(|| summarize(ctx, b)).flatten() else { return };
    if summary.size > RECURSIVE
        || summary.has_noalias && summary.has_loops
        || b.any_opcode(|opcode| opcode == llvm::ALLOCA)
    {
        return;
    }
    let (original, mut size) = (b.body.clone(), summary.size);
    loop {
        let calls = own_calls(b);
        size += calls.len() * summary.size;
        if size > 2 * RECURSIVE || calls.is_empty() {
            return pipeline::clean_up(env, b);
        }
        calls.into_iter().rev().for_each(|call| inline_call(b, call, &original));
        b.resolve_all();
    }
}

fn callees_first(callees: &[Vec<usize>]) -> Vec<usize> {
    let (mut order, mut seen) = (Vec::new(), vec![false; callees.len()]);
    let mut stack: Vec<(usize, bool)> = (0..callees.len()).rev().map(|index| (index, false)).collect();
    while let Some((index, is_finished)) = stack.pop() {
        if is_finished {
            order.push(index);
        } else if !std::mem::replace(&mut seen[index], true) {
            stack.push((index, true));
            stack.extend(callees[index].iter().map(|&callee| (callee, false)));
        }
    }
    order
}

/// The calls of the function's own region, and whether each is in a loop. A call through the address of a function
/// of the right type becomes direct on the way.
fn direct_calls(b: &mut Builder) -> Vec<(Op, bool)> {
    let (ctx, cfg) = (b.ctx, Cfg::of_function(b));
    let mut in_loop = EntitySet::<Block>::new();
    in_loop.extend(find_loops(&cfg).into_iter().flat_map(|found| found.blocks));
    let is_call = |&(op, _): &(Op, bool)| matches!(b.opcode(op), func::CALL | llvm::CALL);
    let calls: Vec<(Op, bool)> = cfg
        .order
        .iter()
        .flat_map(|&block| b.ops(block).zip(std::iter::repeat(in_loop.contains(block))))
        .filter(is_call)
        .collect();
    for &(call, _) in
        calls.iter().filter(|call| !b.flag(call.0, key::CALLEE) && b.attrs(call.0).is_empty()).collect::<Vec<_>>()
    {
        let Some(function) = b
            .defined_by(b.operand(call, 0), builtin::CAST)
            .and_then(|cast| b.defined_by(*b.operands(cast).first()?, func::CONSTANT))
        else {
            continue;
        };
        let (args, name) =
            (Values::from(b.call_args(call)), b.attr(function, key::VALUE).expect("the op names a function"));
        if ctx.signature(b.ty(b.result(function))) == (&b.types(&args), &b.types(b.results(call))) {
            b.set_opcode(call, func::CALL);
            b.set_operands(call, &args);
            b.set_attr(call, key::CALLEE, name);
        }
    }
    calls
}

fn summarize(ctx: &Context, body: &Body) -> Option<Summary> {
    let (root, ty) = (body.root(), body.function_type(ctx));
    if ctx.is_variadic(ty)
        || body.linkage(ctx) == Linkage::Weak
        || [key::NO_INLINE, key::NO_RETURN, key::VARIADIC].iter().any(|&key| body.flag(root, key))
    {
        return None;
    }
    let (mut size, mut frame, mut is_recursive) = (0, 0u64, false);
    for op in body.all_ops() {
        size += usize::from(!ctx.has(body.opcode(op), Traits::CONSTANT));
        if body.opcode(op) == llvm::ALLOCA {
            let count =
                body.constant_int(ctx, body.operand(op, 0)).filter(|_| body.block_of(op) == body.entry(root, 0))?;
            frame = frame.saturating_add((count as u64).saturating_mul(ctx.size_of(body.type_attr(
                ctx,
                op,
                key::ELEM_TYPE,
            ))));
        }
        if body.opcode(op) == terrace_dialects::memref::ALLOCA {
            return None;
        }
        is_recursive |= body.callee(ctx, op).is_some_and(|callee| Some(callee) == body.name(ctx));
    }
    let has_noalias =
        (0..ctx.signature(ty).0.len()).any(|index| body.param_attr(ctx, root, index, key::NOALIAS).is_some());
    (size <= ONLY_CALL && frame <= MAX_FRAME_BYTES).then(|| Summary {
        size,
        has_loops: !find_loops(&Cfg::of_function(body)).is_empty(),
        has_noalias,
        is_recursive,
    })
}

fn inline_call(b: &mut Builder, call: Op, callee: &Body) {
    let (ctx, region) = (b.ctx, b.regions(b.root())[0]);
    let (blocks, mut map) = (Cfg::reverse_postorder(callee, callee.regions(callee.root())[0]), SecondaryMap::new());
    let copies = b.copy_blocks(callee, &blocks, &mut map);
    let (result_types, next) = (b.types(b.results(call)), b.next_op(call));
    let after = b.new_block(&result_types);
    copies.iter().chain([&after]).for_each(|&block| b.append_block(region, block));
    b.move_tail(next, after);
    b.before(call);
    let mut args = Values::from(b.operands(call));
    for (index, arg) in args.iter_mut().enumerate() {
        if let Some(ty) = callee.param_attr(ctx, callee.root(), index, key::BYVAL).and_then(|ty| ctx.as_type(ty)) {
            let (copy, size) = (b.alloca(ty, 16), b.size(ctx.size_of(ty) as i64));
            b.transfer(llvm::MEMCPY, copy, std::mem::replace(arg, copy), size);
        }
    }
    b.br(copies[0], &args);
    let results = Values::from(b.args(after));
    b.replace(call, &results);
    for end in copies
        .iter()
        .filter_map(|&block| b.last_op(block))
        .filter(|&end| matches!(b.opcode(end), func::RETURN | llvm::RETURN))
        .collect::<Vec<Op>>()
    {
        let values = Values::from(b.operands(end));
        b.before(end);
        b.br(after, &values);
        b.erase(end);
    }
    for alloca in b.ops(copies[0]).filter(|&op| b.opcode(op) == llvm::ALLOCA).collect::<Vec<Op>>() {
        crate::legalize::move_to_entry(b, alloca);
    }
}
