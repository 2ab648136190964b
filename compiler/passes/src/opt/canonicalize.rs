//! Folds constants and simplifies arithmetic, one op at a time and in nested regions too. It leaves dead ops for `dce`.
//!
//! Afterwards a constant operand is on the right, `x - c` is `x + -c`, and an address is a base plus one scaled index,
//! then plus a constant.

use super::fold::{fold, unsigned};
use crate::Env;
use crate::analysis::alias::base_and_offset;
use terrace_dialects::{Build, Inspect, IntPredicate, arith, key, llvm, math};
use terrace_ir::*;

/// Moving a larger constant out of an index could make the address before it wrap round, which Wasm does not undo.
const MAX_MOVED_OFFSET: i64 = 512;

pub fn run(_: &Env, b: &mut Builder) {
    let (region, mut ops) = (b.regions(b.root())[0], Vec::with_capacity(b.op_count()));
    for block in Cfg::reverse_postorder(b, region) {
        for op in b.ops(block) {
            ops.push(op);
            b.walk(op, &mut |inner| ops.push(inner));
        }
    }
    for op in ops {
        simplify_fully(b, op, 0);
    }
}

/// Simplifies the ops that `build` makes, so that the caller can see whether its value is a constant.
pub fn folded<'c>(b: &mut Builder<'c>, build: impl FnOnce(&mut Builder<'c>) -> Value) -> Value {
    let first = b.op_count();
    let value = build(b);
    b.detour(|b| (first..b.op_count()).for_each(|index| _ = simplify_fully(b, Op::new(index), 0)));
    b.resolve(value)
}

/// Gives the value that stands for the op's result afterwards.
fn simplify_fully(b: &mut Builder, op: Op, depth: u32) -> Option<Value> {
    if b.results(op).len() != 1 || !b.has(op, Traits::PURE) || b.has(op, Traits::CONSTANT) {
        return None;
    }
    b.resolve_operands(op);
    b.before(op);
    let first_new = b.op_count();
    let mut value = simplify(b, op)?;
    if let Some(made) = b.defining_op(value).filter(|made| made.index() >= first_new && depth < 8) {
        value = simplify_fully(b, made, depth + 1).unwrap_or(value);
    }
    b.replace(op, &[value]);
    Some(value)
}

fn simplify(b: &mut Builder, op: Op) -> Option<Value> {
    let (ctx, ty) = (b.ctx, b.ty(b.result(op)));
    if let Some(constant) = fold(ctx, b, op) {
        return Some(b.constant_of(ty, constant));
    }
    if b.has(op, Traits::COMMUTATIVE) && b.constant(ctx, b.operand(op, 0)).is_some() {
        b.operands_mut(op).swap(0, 1);
    }
    match b.opcode(op) {
        llvm::GEP => address(b, op),
        arith::SELECT => select(b, op),
        arith::CMPI | llvm::ICMP if ty == Type::I1 => comparison(b, op),
        arith::EXTSI | arith::EXTUI | arith::TRUNCI | arith::TRUNCF | arith::BITCAST | llvm::PTRTOINT => cast(b, op),
        llvm::EXTRACTVALUE => {
            let insert = b.defined_by(b.operand(op, 0), llvm::INSERTVALUE)?;
            (b.attr(insert, key::POSITION) == b.attr(op, key::POSITION)).then(|| b.operand(insert, 1))
        }
        arith::NEGF => Some(b.operand(b.defined_by(b.operand(op, 0), arith::NEGF)?, 0)),
        arith::MULF | arith::DIVF | arith::SUBF | math::POWF => float(b, op),
        opcode if opcode.dialect() == arith::ID && b.operands(op).len() == 2 && ctx.int_bits(ty).is_some() => {
            integer(b, op)
        }
        _ => None,
    }
}

pub fn is_nsw(body: &Body, op: Op) -> bool {
    body.small_attr(op, key::OVERFLOW_FLAGS) & arith::NSW != 0
}

/// `x` and `c`, if `value` is `x` combined with the constant `c` by `opcode`.
fn with_constant(b: &Builder, value: Value, opcode: Opcode) -> Option<(Op, Value, i128)> {
    let op = b.defined_by(value, opcode)?;
    Some((op, b.operand(op, 0), b.constant_int(b.ctx, b.operand(op, 1))?))
}

fn combine(b: &mut Builder, opcode: Opcode, lhs: Value, rhs: Option<i128>, wrapped: i128, nsw: bool) -> Value {
    let constant = b.int(b.ty(lhs), wrapped);
    if nsw && b.constant_int(b.ctx, constant) == rhs {
        b.binary_nsw(opcode, lhs, constant)
    } else {
        b.binary(opcode, lhs, constant)
    }
}

fn integer(b: &mut Builder, op: Op) -> Option<Value> {
    use arith::*;
    let (opcode, [lhs, rhs], ty) = (b.opcode(op), b.inputs(op), b.ty(b.result(op)));
    let Some(constant) = b.constant_int(b.ctx, rhs) else {
        return match opcode {
            SUBI | XORI if lhs == rhs => Some(b.int(ty, 0)),
            ANDI | ORI | MINSI | MAXSI | MINUI | MAXUI if lhs == rhs => Some(lhs),
            SUBI => b
                .defined_by(lhs, ADDI)
                .map(|sum| b.inputs(sum))
                .and_then(|[x, y]| (x == rhs).then_some(y).or((y == rhs).then_some(x))),
            ANDI | ORI | XORI => {
                let [left, right] =
                    [b.defined_by(lhs, EXTUI)?, b.defined_by(rhs, EXTUI)?].map(|widened| b.operand(widened, 0));
                let both =
                    (b.ty(left) == Type::I1 && b.ty(right) == Type::I1).then(|| b.binary(opcode, left, right))?;
                Some(b.cast(EXTUI, both, ty))
            }
            _ => None,
        };
    };
    let magnitude = unsigned(constant, b.ctx.int_bits(ty)?);
    match (opcode, constant) {
        (ADDI | SUBI | ORI | XORI | SHLI | SHRSI | SHRUI, 0) | (MULI | DIVSI | DIVUI, 1) | (ANDI, -1) => Some(lhs),
        (MULI | ANDI, 0) | (ORI, -1) => Some(rhs),
        (REMSI | REMUI, 1) => Some(b.int(ty, 0)),
        (SUBI, _) => Some(combine(b, ADDI, lhs, constant.checked_neg(), constant.wrapping_neg(), is_nsw(b, op))),
        (DIVUI, _) if magnitude.is_power_of_two() => Some(b.binary_imm(SHRUI, lhs, magnitude.ilog2())),
        (REMUI, _) if magnitude.is_power_of_two() => Some(b.binary_imm(ANDI, lhs, constant.wrapping_sub(1))),
        (XORI, -1) if b.defined_by(lhs, CMPI).is_some() => {
            let test = b.defining_op(lhs)?;
            let [left, right] = b.inputs(test);
            Some(b.cmpi(IntPredicate::of(b, test).negated(), left, right))
        }
        (ADDI | MULI | ANDI | ORI | XORI, _) => {
            let (inner, operand, first) = with_constant(b, lhs, opcode)?;
            let (exact, wrapped) = match opcode {
                ADDI => (first.checked_add(constant), first.wrapping_add(constant)),
                MULI => (first.checked_mul(constant), first.wrapping_mul(constant)),
                ANDI => (None, first & constant),
                ORI => (None, first | constant),
                _ => (None, first ^ constant),
            };
            Some(combine(b, opcode, operand, exact, wrapped, is_nsw(b, op) && is_nsw(b, inner)))
        }
        _ => None,
    }
}

fn float(b: &mut Builder, op: Op) -> Option<Value> {
    let ([lhs, rhs], ty) = (b.inputs(op), b.ty(b.result(op)));
    let constant = b.constant_float(b.ctx, rhs)?;
    let is_power_of_two = constant.to_bits() << 12 == 0 && (1e-30..1e30).contains(&constant.abs());
    match b.opcode(op) {
        arith::MULF | arith::DIVF | math::POWF if constant == 1.0 => Some(lhs),
        math::POWF if constant == 2.0 => Some(b.binary(arith::MULF, lhs, lhs)),
        arith::SUBF if constant.to_bits() == 0 => Some(lhs),
        arith::DIVF if is_power_of_two => {
            let inverse = b.float(ty, 1.0 / constant);
            Some(b.binary(arith::MULF, lhs, inverse))
        }
        _ => None,
    }
}

fn comparison(b: &mut Builder, op: Op) -> Option<Value> {
    let (ctx, predicate, [lhs, rhs]) = (b.ctx, IntPredicate::of(b, op), b.inputs(op));
    if lhs == rhs {
        return Some(b.bool(super::fold::compare(predicate, 0, 0)));
    }
    if b.constant_int(ctx, lhs).is_some() && b.constant_int(ctx, rhs).is_none() {
        return Some(b.cmpi(predicate.swapped(), rhs, lhs));
    }
    let is_equal = [IntPredicate::Ne, IntPredicate::Eq].iter().position(|&known| known == predicate)? == 1;
    if b.defined_by(rhs, llvm::ZERO).is_some() {
        let is_object = b.defined_by(base_and_offset(ctx, b, lhs).0, llvm::ALLOCA).is_some();
        return is_object.then(|| b.bool(!is_equal));
    }
    let constant = b.constant_int(ctx, rhs)?;
    // Whether a number is a multiple of a power of two does not depend on its sign.
    if let Some((_, number, divisor @ 1..)) = with_constant(b, lhs, arith::REMSI)
        && (constant, divisor.count_ones()) == (0, 1)
    {
        let low_bits = b.binary_imm(arith::ANDI, number, divisor - 1);
        return Some(b.cmpi(predicate, low_bits, rhs));
    }
    // A truth value that was widened only to be tested again.
    let (condition, if_true, if_false) = match (b.defined_by(lhs, arith::EXTUI), b.defined_by(lhs, arith::SELECT)) {
        _ if b.ty(lhs) == Type::I1 => (lhs, -1, 0),
        (Some(widened), _) if b.ty(b.operand(widened, 0)) == Type::I1 => (b.operand(widened, 0), 1, 0),
        (_, Some(choice)) => (
            b.operand(choice, 0),
            b.constant_int(ctx, b.operand(choice, 1))?,
            b.constant_int(ctx, b.operand(choice, 2))?,
        ),
        _ => return None,
    };
    Some(match [if_true, if_false].map(|value| (value == constant) == is_equal) {
        [true, false] => condition,
        [false, true] => b.not(condition),
        [always, _] => b.bool(always),
    })
}

fn select(b: &mut Builder, op: Op) -> Option<Value> {
    let (ctx, [condition, then, otherwise], ty) = (b.ctx, b.inputs(op), b.ty(b.result(op)));
    match [condition, then, otherwise].map(|value| b.constant_int(ctx, value)) {
        _ if then == otherwise => Some(then),
        [Some(known), ..] => Some(if known != 0 { then } else { otherwise }),
        [_, Some(-1), _] if ty == Type::I1 => Some(b.binary(arith::ORI, condition, otherwise)),
        [_, _, Some(0)] if ty == Type::I1 => Some(b.binary(arith::ANDI, condition, then)),
        [_, Some(1), Some(0)] => Some(b.resize(arith::EXTUI, condition, ty)),
        _ => {
            use IntPredicate::*;
            let test = b.defined_by(condition, arith::CMPI)?;
            let predicate = match b.inputs(test) {
                compared if compared == [then, otherwise] => IntPredicate::of(b, test),
                compared if compared == [otherwise, then] => IntPredicate::of(b, test).swapped(),
                _ => return None,
            };
            let opcode = match predicate {
                Slt | Sle => arith::MINSI,
                Sgt | Sge => arith::MAXSI,
                Ult | Ule => arith::MINUI,
                Ugt | Uge => arith::MAXUI,
                Eq | Ne => return Some(if predicate == Eq { otherwise } else { then }),
            };
            Some(b.binary(opcode, then, otherwise))
        }
    }
}

fn cast(b: &mut Builder, op: Op) -> Option<Value> {
    use arith::*;
    let (inner, ty) = (b.defining_op(b.operand(op, 0))?, b.ty(b.result(op)));
    let source = *b.operands(inner).first()?;
    match (b.opcode(op), b.opcode(inner)) {
        (EXTSI | TRUNCI, extension @ (EXTSI | EXTUI)) | (EXTUI, extension @ EXTUI) => {
            Some(b.resize(extension, source, ty))
        }
        (TRUNCI, TRUNCI) | (BITCAST, BITCAST) => Some(b.cast(b.opcode(op), source, ty)),
        (TRUNCI, ORI | SHRUI | SHLI) if ty.is_built_in() => match packed_field(b, b.operand(op, 0), 0, ty, 0)? {
            Field::Value(value) => Some(value),
            Field::Constant(bits) => Some(b.int(ty, bits as i128)),
        },
        (TRUNCF, EXTF) if b.ty(source) == ty => Some(source),
        (llvm::PTRTOINT, llvm::INTTOPTR) if b.ty(source) == ty && ty == b.ctx.intptr() => Some(source),
        _ => None,
    }
}

enum Field {
    Value(Value),
    Constant(u128),
}

/// The `ty` that starts at bit `start` of `word`, if that was put together from such fields by shifts.
fn packed_field(b: &Builder, word: Value, start: u32, ty: Type, depth: u32) -> Option<Field> {
    let (width, total) = (b.ctx.int_bits(ty)?, b.ctx.int_bits(b.ty(word))?);
    if start + width > total || depth > 6 {
        return None;
    }
    if let Some(constant) = b.constant_int(b.ctx, word) {
        return Some(Field::Constant(unsigned(constant >> start, width)));
    }
    let op = b.defining_op(word)?;
    let inner = |position: usize, start: u32| packed_field(b, b.operand(op, position), start, ty, depth + 1);
    let count = || u32::try_from(b.constant_int(b.ctx, b.operand(op, 1))?).ok().filter(|&count| count < total);
    match b.opcode(op) {
        arith::EXTUI if start == 0 && b.ty(b.operand(op, 0)) == ty => Some(Field::Value(b.operand(op, 0))),
        arith::EXTUI if start >= b.ctx.int_bits(b.ty(b.operand(op, 0)))? => Some(Field::Constant(0)),
        arith::SHLI if start + width <= count()? => Some(Field::Constant(0)),
        arith::SHLI => inner(0, start.checked_sub(count()?)?),
        arith::SHRUI => inner(0, start + count()?),
        arith::ORI => match (inner(0, start)?, inner(1, start)?) {
            (Field::Constant(0), field) | (field, Field::Constant(0)) => Some(field),
            _ => None,
        },
        _ => None,
    }
}

/// The constant term of an index, as far as it can be taken out without changing the sign-extended value.
fn constant_term(b: &Builder, index: Value, depth: u32) -> i64 {
    let term = |op: Op, position: usize| constant_term(b, b.operand(op, position), depth + 1);
    let is_wide = b.ctx.size_of(b.ty(index)) >= b.ctx.target.pointer_bytes();
    match (b.constant_int(b.ctx, index), b.defining_op(index).filter(|_| depth < 5)) {
        (Some(value), _) => value as i64,
        (_, Some(op)) if b.opcode(op) == arith::EXTSI => term(op, 0),
        (_, Some(op)) if is_wide || is_nsw(b, op) => match b.opcode(op) {
            arith::ADDI => term(op, 0).wrapping_add(term(op, 1)),
            arith::SUBI => term(op, 0).wrapping_sub(term(op, 1)),
            arith::MULI => {
                b.constant_int(b.ctx, b.operand(op, 1)).map_or(0, |factor| term(op, 0).wrapping_mul(factor as i64))
            }
            _ => 0,
        },
        _ => 0,
    }
}

/// The rest of that index, as wide as a pointer; none if it is all constant.
fn variable_terms(b: &mut Builder, index: Value, depth: u32) -> Option<Value> {
    if b.constant_int(b.ctx, index).is_some() {
        return None;
    }
    let Some(op) = b.defining_op(index).filter(|_| constant_term(b, index, depth) != 0) else {
        return Some(b.resize(arith::EXTSI, index, b.ctx.intptr()));
    };
    let (opcode, lhs) = (b.opcode(op), variable_terms(b, b.operand(op, 0), depth + 1));
    match opcode {
        arith::EXTSI => lhs,
        arith::MULI => Some(b.binary_imm(opcode, lhs?, b.constant_int(b.ctx, b.operand(op, 1))?)),
        _ => match (lhs, variable_terms(b, b.operand(op, 1), depth + 1)) {
            (Some(lhs), Some(rhs)) => Some(b.binary(opcode, lhs, rhs)),
            (None, Some(rhs)) if opcode == arith::SUBI => Some(b.binary_imm(arith::MULI, rhs, -1)),
            (lhs, rhs) => lhs.or(rhs),
        },
    }
}

fn address(b: &mut Builder, op: Op) -> Option<Value> {
    let (ctx, step) = (b.ctx, b.pointer_offset(b.ctx, op));
    let (base, before) = base_and_offset(ctx, b, b.operand(op, 0));
    let (index, scale) = match step.scaled[..] {
        [] if base == b.operand(op, 0) && step.constant != 0 && b.operands(op).len() == 1 => return None,
        [] if step.constant.unsigned_abs() < 1 << 27 && before.abs() < 1 << 27 => {
            return Some(b.offset(base, before + step.constant));
        }
        [only] => only,
        _ => return None,
    };
    let moved = constant_term(b, index, 0).wrapping_mul(scale).wrapping_add(before).wrapping_add(step.constant);
    let is_canonical = before == 0 && step.constant == 0 && constant_term(b, index, 0) == 0;
    if is_canonical || !(-1 << 27..=MAX_MOVED_OFFSET).contains(&moved) || b.ty(index) == Type::INDEX {
        return None;
    }
    let element = b.type_attr(ctx, op, key::ELEM_TYPE);
    let element = if ctx.size_of(element) as i64 == scale { element } else { ctx.array_type(scale as u64, Type::I8) };
    let indexed = variable_terms(b, index, 0).map_or(base, |index| b.index(base, element, index));
    Some(b.offset(indexed, moved))
}
