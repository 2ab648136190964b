//! `scf` to `cf`. A counted loop is tested once before it starts and then at the bottom, so that a trip takes one branch:
//!
//! ```text
//!   cf.cond_br %lower < %upper, ^body(%lower, %initial), ^after(%initial)
//! ^body(%i, %carried):
//!   ...
//!   %next = arith.addi %i, %step
//!   cf.cond_br %next < %upper, ^body(%next, %yielded), ^after(%yielded)
//! ^after(%results):
//! ```

use crate::Env;
use terrace_dialects::{Build, Inspect, IntPredicate, arith, cf, key, scf};
use terrace_ir::*;

pub fn run(_: &Env, b: &mut Builder) {
    let is_structured = |opcode: Opcode| opcode.dialect() == scf::ID && !matches!(opcode, scf::YIELD | scf::CONDITION);
    if !b.any_opcode(is_structured) {
        return;
    }
    // Going backwards, a split moves only the ops up to the previous split. `pending` is in program order, and
    // `done` in reverse.
    let (mut pending, mut done) = (b.top_blocks().to_vec(), Vec::new());
    while let Some(block) = pending.pop() {
        let last = std::iter::successors(b.last_op(block), |&op| b.prev_op(op)).find(|&op| is_structured(b.opcode(op)));
        let Some(op) = last else {
            done.push(block);
            continue;
        };
        let region = b.regions(b.root())[0];
        let after = b.new_block(&[]);
        b.append_block(region, after);
        for result in b.results(op) {
            let ty = b.ty(result);
            let arg = b.add_arg(after, ty);
            b.replace_uses(result, arg);
        }
        let next = b.next_op(op);
        b.move_tail(next, after);
        done.push(after);
        pending.push(block);
        pending.extend(b.regions(op).iter().flat_map(|&region| b.blocks(region)));
        b.before(op);
        lower(b, op, after);
        b.erase(op);
    }
    done.reverse();
    let region = b.regions(b.root())[0];
    b.set_blocks(region, &done);
}

fn lower(b: &mut Builder, op: Op, after: Block) {
    let operands = Values::from(b.operands(op));
    let first = b.entry(op, 0).expect("the op has a body");
    match b.opcode(op) {
        scf::FOR => return lower_for(b, op, &operands, first, after),
        scf::WHILE => {
            let second = b.entry(op, 1).expect("the loop has a body");
            b.br(first, &operands);
            replace_terminator(b, first, |b, given| {
                b.branch(cf::COND_BR, &given[..1], &[(second, &given[1..]), (after, &given[1..])])
            });
            return replace_terminator(b, second, |b, given| b.br(first, given));
        }
        scf::IF => {
            let otherwise = b.entry(op, 1).unwrap_or(after);
            b.cond_br(operands[0], first, otherwise)
        }
        scf::INDEX_SWITCH => {
            let targets = b.regions(op)[1..].iter().map(|&region| b.blocks(region)[0]);
            let cases: Vec<(i128, Block)> =
                b.ints_attr(b.ctx, op, key::CASES).iter().map(|&value| value.into()).zip(targets).collect();
            let flag = b.cast(arith::INDEX_CAST, operands[0], Type::I64);
            b.switch(flag, first, &cases)
        }
        _ => b.br(first, &[]),
    };
    for block in
        b.regions(op).iter().flat_map(|&region| b.blocks(region)).copied().collect::<smallvec::SmallVec<Block, 2>>()
    {
        let Some(end) = b.last_op(block).filter(|&end| b.opcode(end) == scf::YIELD) else { continue };
        let never_ends = b.prev_op(end).is_some_and(|call| b.flag(call, key::NO_RETURN));
        replace_terminator(b, block, |b, given| if never_ends { b.unreachable() } else { b.br(after, given) });
    }
}

fn lower_for(b: &mut Builder, op: Op, operands: &[Value], body: Block, after: Block) {
    let ([lower, upper, step], counter) = ([operands[0], operands[1], operands[2]], b.args(body)[0]);
    let is_unsigned = b.flag(op, key::UNSIGNED);
    let test = |b: &mut Builder, position: Value, carried: &[Value]| {
        let inside = b.cmpi(if is_unsigned { IntPredicate::Ult } else { IntPredicate::Slt }, position, upper);
        b.branch(
            cf::COND_BR,
            &[inside],
            &[(body, Values::from_iter([position].iter().chain(carried).copied())), (after, carried.into())],
        )
    };
    match [lower, upper].map(|bound| b.constant_int(b.ctx, bound)) {
        bounds if b.flag(op, key::AT_LEAST_ONCE) || matches!(bounds, [Some(first), Some(end)] if first < end) => {
            b.br(body, &[&[lower], &operands[3..]].concat())
        }
        _ => test(b, lower, &operands[3..]),
    };
    replace_terminator(b, body, |b, yielded| {
        let next =
            if is_unsigned { b.binary(arith::ADDI, counter, step) } else { b.binary_nsw(arith::ADDI, counter, step) };
        let latch = test(b, next, yielded);
        b.attr(op, key::PARALLEL).inspect(|&given| b.set_attr(latch, key::PARALLEL, given));
        latch
    });
}

fn replace_terminator(b: &mut Builder, block: Block, build: impl FnOnce(&mut Builder, &[Value]) -> Op) {
    let end = b.last_op(block).expect("a block has a terminator");
    let given = Values::from(b.operands(end));
    b.before(end);
    build(b, &given);
    b.erase(end);
}
