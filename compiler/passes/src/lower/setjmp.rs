//! `setjmp` and `longjmp` as ordinary control flow, the same on every target. Expects the whole program, with no
//! structured ops left and variables still in memory.
//!
//! `setjmp` writes a jump to its buffer: its frame's identity and its own number. `longjmp` copies that to a global,
//! and returns. Every call that may reach `longjmp` is followed by a test of the global:
//!
//! ```text
//!   call @work()
//!   cond_br %jumping, ^unwind, ^next
//! ^unwind:                  // Frees local arrays and returns, so that the caller's test fires, unless the jump is to here:
//!   br ^after_setjmp(%value)
//! ```

use crate::{Env, Outcome, Support};
use rustc_hash::{FxHashMap, FxHashSet};
use terrace_dialects::{Build, Function, Global, Inspect, IntPredicate, Linkage, cf, func, key, llvm};
use terrace_ir::*;
use terrace_source::{Diagnostic, Span};

/// Where the parts of a jump lie, after the frame's identity, in a buffer or in the global.
const NUMBER_OFFSET: i64 = 8;
const VALUE_OFFSET: i64 = 12;
const JUMP_SIZE: u64 = 16;

/// The library functions that call back into the program, and then return.
const CALLERS_BACK: [&str; 2] = ["qsort", "bsearch"];

pub fn run(env: &Env, module: &mut Module) -> Outcome {
    let ctx = env.ctx;
    let [setjmp, longjmp] = ["setjmp", "longjmp"].map(|name| declaration(ctx, module, name));
    if setjmp.is_none() && longjmp.is_none() {
        return Ok(());
    }
    let name_of = |index: Option<usize>| index.and_then(|index| module.items[index].name(ctx));
    let (setjmp, global) = (name_of(setjmp), ctx.symbol("jump.pending"));
    let unwinding = Unwinding::find(ctx, module, name_of(longjmp));
    Support::edit(ctx, module, |b, support| {
        rewrite(b, support, &unwinding, setjmp, global);
        Ok(())
    })?;
    if let Some(index) = longjmp {
        module.items[index] = define_longjmp(ctx, &module.items[index], global)?;
    }
    let state = Global { constant: false, ..Global::constant(global, vec![0; JUMP_SIZE as usize], 8) };
    module.items.push(state.define(ctx, Type::I64, Span::NONE));
    Ok(())
}

/// An object file cannot unwind through the frames of others.
pub fn refuse_jumps_between_objects(ctx: &Context, module: &Module) -> Outcome {
    match ["setjmp", "longjmp"].into_iter().find(|name| declaration(ctx, module, name).is_some()) {
        Some(name) => Err(Diagnostic::error(
            Span::NONE,
            format!("'{name}' needs the whole program, so it cannot be used with -c"),
        )),
        None => Ok(()),
    }
}

fn declaration(ctx: &Context, module: &Module, name: &str) -> Option<usize> {
    let name = Some(ctx.symbol(name));
    module.items.iter().position(|body| body.is_function() && body.is_declaration() && body.name(ctx) == name)
}

fn is_call(body: &Body, op: Op) -> bool {
    matches!(body.opcode(op), func::CALL | func::CALL_INDIRECT | llvm::CALL)
}

struct Unwinding {
    /// The callees that may return with a jump pending. `None` stands for all calls through pointers.
    callees: FxHashSet<Option<Symbol>>,
    address_taken: FxHashSet<Symbol>,
}

impl Unwinding {
    fn find(ctx: &Context, module: &Module, longjmp: Option<Symbol>) -> Unwinding {
        let mut callers = FxHashMap::<Option<Symbol>, Vec<Option<Symbol>>>::default();
        let mut address_taken = FxHashSet::default();
        callers.insert(None, CALLERS_BACK.map(|name| Some(ctx.symbol(name))).to_vec());
        for body in &module.items {
            for op in body.all_ops() {
                match body.opcode(op) {
                    func::CONSTANT => address_taken.extend(body.symbol_attr(ctx, op, key::VALUE)),
                    llvm::ADDRESSOF => address_taken.extend(body.symbol_attr(ctx, op, key::GLOBAL_NAME)),
                    _ if is_call(body, op) => callers.entry(body.callee(ctx, op)).or_default().push(body.name(ctx)),
                    _ => {}
                }
            }
        }
        let (mut callees, mut worklist) = (FxHashSet::default(), Vec::from_iter(longjmp.map(Some)));
        while let Some(callee) = worklist.pop() {
            if callees.insert(callee) {
                worklist.extend(callers.remove(&callee).unwrap_or_default());
                worklist.extend(callee.is_some_and(|name| address_taken.contains(&name)).then_some(None));
            }
        }
        Unwinding { callees, address_taken }
    }
}

fn define_longjmp(ctx: &Context, declared: &Body, global: Symbol) -> Result<Body, Diagnostic> {
    let (ty, span) = (ctx.function_type(&[Type::PTR, Type::I32], &[]), declared.span(declared.root()));
    if declared.function_type(ctx) != ty {
        return Err(Diagnostic::error(span, "'longjmp' must be declared as <setjmp.h> declares it"));
    }
    let mut b = Function::new(ctx, ctx.symbol("longjmp"), ty, span).define(Linkage::Private);
    let (buffer, value) = (b.args(b.block())[0], b.args(b.block())[1]);
    let (pending, size) = (b.address_of(global), b.size(VALUE_OFFSET));
    b.transfer(llvm::MEMCPY, pending, buffer, size);
    let (is_zero, one) = (b.cmpi_imm(IntPredicate::Eq, value, 0), b.int(Type::I32, 1));
    let (value, address) = (b.select(is_zero, one, value), b.offset(pending, VALUE_OFFSET));
    b.store(value, address);
    b.ret(&[]);
    Ok(b.finish())
}

fn rewrite(b: &mut Builder, support: &mut Support, unwinding: &Unwinding, setjmp: Option<Symbol>, global: Symbol) {
    let calls: Vec<Op> = b.all_ops().into_iter().filter(|&op| is_call(b, op)).collect();
    let is_setjmp =
        |op: &Op| setjmp.is_some() && b.callee(b.ctx, *op) == setjmp && b.types(b.operands(*op))[..] == [Type::PTR];
    let setjmps: Vec<Op> = calls.iter().copied().filter(is_setjmp).collect();
    let push_block = Some(b.ctx.symbol("_terrace_push_block"));
    let heap_lists: Values =
        calls.iter().filter(|&&op| b.callee(b.ctx, op) == push_block).map(|&op| b.operand(op, 0)).collect();
    let unwinds: Vec<Op> = calls.into_iter().filter(|&op| unwinding.callees.contains(&b.callee(b.ctx, op))).collect();
    if setjmps.is_empty() && unwinds.is_empty() {
        return;
    }
    let (root, unwind, leave) = (b.root(), b.new_block(&[]), b.new_block(&[]));
    b.span = b.body.span(root);
    let frame = b.alloca(Type::I8, 0);
    let landings: Vec<Block> = setjmps.iter().enumerate().map(|(number, &call)| mark(b, call, frame, number)).collect();
    b.remove_attr(root, key::NO_RETURN);
    for call in unwinds {
        b.remove_attr(call, key::NO_RETURN);
        test_after(b, call, global, unwind);
    }
    // The library knows nothing of jumps, and may call a comparison function again while one is pending.
    if unwinding.callees.contains(&b.name(b.ctx))
        && b.name(b.ctx).is_some_and(|name| unwinding.address_taken.contains(&name))
    {
        let last_alloca = b.ops(b.top_blocks()[0]).filter(|&op| b.opcode(op) == llvm::ALLOCA).last();
        test_after(b, last_alloca.expect("the frame is one"), global, leave);
    }
    b.switch_to(unwind);
    if !landings.is_empty() {
        land(b, frame, global, &landings);
    }
    for list in heap_lists {
        support.call(b, "_terrace_free_blocks", &[list], &[], &[]);
    }
    b.br(leave, &[]);
    b.switch_to(leave);
    let results: Values = b.ctx.signature(b.function_type(b.ctx)).1.iter().map(|&ty| b.zero(ty)).collect();
    b.ret(&results);
    if !landings.is_empty() {
        demote(b);
    }
}

/// Moves what follows `op` to a new block, and goes to the end of the block that it was in.
fn split_after(b: &mut Builder, op: Op, arg_types: &[Type]) -> Block {
    let (rest, next) = (b.new_block(arg_types), b.next_op(op));
    b.move_tail(next, rest);
    b.after(op);
    b.detour(|b| b.switch_to(rest));
    rest
}

fn test_after(b: &mut Builder, op: Op, global: Symbol, unwind: Block) {
    let rest = split_after(b, op, &[]);
    let pending = b.address_of(global);
    let (target, null) = (b.load(Type::PTR, pending), b.zero(Type::PTR));
    let is_calm = b.cmpi(IntPredicate::Eq, target, null);
    b.cond_br(is_calm, rest, unwind);
}

/// Replaces a call of `setjmp`, and gives the block where it returns, whose argument is its result.
fn mark(b: &mut Builder, call: Op, frame: Value, number: usize) -> Block {
    let (buffer, landing) = (b.operand(call, 0), split_after(b, call, &[Type::I32]));
    b.store(frame, buffer);
    let (number, address, zero) = (b.int(Type::I32, number as u64), b.offset(buffer, NUMBER_OFFSET), b.zero(Type::I32));
    b.store(number, address);
    b.br(landing, &[zero]);
    let result = b.args(landing)[0];
    b.replace(call, &[result]);
    landing
}

/// Ends the pending jump if it is to this frame. The builder is left where it is not.
fn land(b: &mut Builder, frame: Value, global: Symbol, landings: &[Block]) {
    let (pending, here, elsewhere) = (b.address_of(global), b.new_block(&[]), b.new_block(&[]));
    let target = b.load(Type::PTR, pending);
    let is_here = b.cmpi(IntPredicate::Eq, target, frame);
    b.cond_br(is_here, here, elsewhere);
    b.switch_to(here);
    let null = b.zero(Type::PTR);
    b.store(null, pending);
    let [number, value] = [NUMBER_OFFSET, VALUE_OFFSET].map(|offset| {
        let address = b.offset(pending, offset);
        b.load(Type::I32, address)
    });
    for (index, &landing) in landings.iter().enumerate().skip(1) {
        let (is_it, next) = (b.cmpi_imm(IntPredicate::Eq, number, index as u64), b.new_block(&[]));
        b.branch(cf::COND_BR, &[is_it], &[(landing, &[value][..]), (next, &[])]);
        b.switch_to(next);
    }
    b.br(landings[0], &[value]);
    b.switch_to(elsewhere);
}

/// The new edges bypass definitions. So every value that is used outside its block, unless that is the entry, goes
/// through a variable, for mem2reg to turn back into SSA.
fn demote(b: &mut Builder) {
    b.resolve_all();
    let (entry, mut slots) = (b.top_blocks()[0], FxHashMap::default());
    for op in b.all_ops() {
        for index in 0..b.operands(op).len() {
            let value = b.operand(op, index);
            let (ty, home) = (b.ty(value), b.defining_block(value).expect("the value is defined"));
            if home == entry || Some(home) == b.block_of(op) {
                continue;
            }
            let slot = *slots.entry(value).or_insert_with(|| {
                let slot = b.alloca(ty, 0);
                match b.defining_op(value) {
                    Some(definition) => b.after(definition),
                    None => b.at_start(home),
                }
                b.store(value, slot);
                slot
            });
            b.before(op);
            b.operands_mut(op)[index] = b.load(ty, slot);
        }
    }
}
