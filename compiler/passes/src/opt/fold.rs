//! Computes `arith` and `math` ops whose operands are scalar constants. What is undefined is left to run time.

use smallvec::SmallVec;
use terrace_dialects::{FloatPredicate, Inspect, IntPredicate, arith, math};
use terrace_ir::*;

pub fn fold(ctx: &Context, body: &Body, op: Op) -> Option<Attr> {
    if !ctx.has(body.opcode(op), Traits::ELEMENTWISE) {
        return None;
    }
    let operands = body
        .operands(op)
        .iter()
        .map(|&operand| body.constant(ctx, operand))
        .collect::<Option<SmallVec<AttrKind, 2>>>()?;
    let ty = body.ty(body.result(op));
    match operands[..] {
        [AttrKind::Int(value, from)] => of_integer(ctx, body.opcode(op), value, ctx.int_bits(from)?, ty),
        [AttrKind::Int(lhs, from), AttrKind::Int(rhs, _)] => {
            Some(ctx.int_attr(ty, of_integers(body, op, lhs, rhs, ctx.int_bits(from)?)?))
        }
        [AttrKind::Float(bits, _)] if body.opcode(op) == arith::BITCAST && ctx.int_bits(ty).is_some() => {
            Some(ctx.int_attr(ty, bits as i128))
        }
        _ => {
            let floats = body
                .operands(op)
                .iter()
                .map(|&operand| body.constant_float(ctx, operand))
                .collect::<Option<SmallVec<f64, 2>>>()?;
            of_floats(ctx, body, op, floats[0], floats[floats.len() - 1])
        }
    }
}

/// A sign-extended integer of this width, read as unsigned.
pub fn unsigned(value: i128, bits: u32) -> u128 {
    value as u128 & u128::MAX >> (128 - bits)
}

fn of_integer(ctx: &Context, opcode: Opcode, value: i128, bits: u32, to: Type) -> Option<Attr> {
    let positive = unsigned(value, bits);
    let result = match (opcode, to) {
        (arith::EXTSI | arith::TRUNCI | arith::INDEX_CAST, _) => value,
        (arith::EXTUI | arith::INDEX_CASTUI, _) => positive as i128,
        (math::ABSI, _) => value.wrapping_abs(),
        (math::CTPOP, _) => positive.count_ones().into(),
        (math::CTLZ, _) => (positive.leading_zeros() - (128 - bits)).into(),
        (math::CTTZ, _) => positive.trailing_zeros().min(bits).into(),
        (arith::SITOFP, Type::F32) => return Some(ctx.float_attr(to, (value as f32).into())),
        (arith::UITOFP, Type::F32) => return Some(ctx.float_attr(to, (positive as f32).into())),
        (arith::SITOFP, Type::F64) => return Some(ctx.float_attr(to, value as f64)),
        (arith::UITOFP, Type::F64) => return Some(ctx.float_attr(to, positive as f64)),
        (arith::BITCAST, Type::F32 | Type::F64) => return Some(ctx.attr(AttrKind::Float(positive, to))),
        _ => return None,
    };
    Some(ctx.int_attr(to, result))
}

pub fn compare(predicate: IntPredicate, lhs: i128, rhs: i128) -> bool {
    use IntPredicate::*;
    // Sign extension keeps the unsigned order too.
    let (left, right) = (lhs as u128, rhs as u128);
    match predicate {
        Eq => lhs == rhs,
        Ne => lhs != rhs,
        Slt => lhs < rhs,
        Sle => lhs <= rhs,
        Sgt => lhs > rhs,
        Sge => lhs >= rhs,
        Ult => left < right,
        Ule => left <= right,
        Ugt => left > right,
        Uge => left >= right,
    }
}

fn of_integers(body: &Body, op: Op, lhs: i128, rhs: i128, bits: u32) -> Option<i128> {
    let (left, right) = (unsigned(lhs, bits), unsigned(rhs, bits));
    let shift = (right < bits.into()).then_some(right as u32);
    Some(match body.opcode(op) {
        arith::ADDI => lhs.wrapping_add(rhs),
        arith::SUBI => lhs.wrapping_sub(rhs),
        arith::MULI => lhs.wrapping_mul(rhs),
        arith::DIVSI => lhs.checked_div(rhs)?,
        arith::REMSI => lhs.checked_rem(rhs)?,
        arith::DIVUI => left.checked_div(right)? as i128,
        arith::REMUI => left.checked_rem(right)? as i128,
        arith::FLOORDIVSI => lhs.checked_div(rhs)? - i128::from(lhs % rhs != 0 && (lhs < 0) != (rhs < 0)),
        arith::CEILDIVSI => lhs.checked_div(rhs)? + i128::from(lhs % rhs != 0 && (lhs < 0) == (rhs < 0)),
        arith::CEILDIVUI => (left.checked_div(right)? + u128::from(left % right != 0)) as i128,
        arith::ANDI => lhs & rhs,
        arith::ORI => lhs | rhs,
        arith::XORI => lhs ^ rhs,
        arith::SHLI => lhs << shift?,
        arith::SHRSI => lhs >> shift?,
        arith::SHRUI => (left >> shift?) as i128,
        arith::MAXSI => lhs.max(rhs),
        arith::MINSI => lhs.min(rhs),
        arith::MAXUI => left.max(right) as i128,
        arith::MINUI => left.min(right) as i128,
        arith::CMPI => compare(IntPredicate::of(body, op), lhs, rhs).into(),
        _ => return None,
    })
}

/// Working on `f32` values in `f64` and rounding afterwards gives the same result for each of these ops.
fn of_floats(ctx: &Context, body: &Body, op: Op, lhs: f64, rhs: f64) -> Option<Attr> {
    let ty = body.ty(body.result(op));
    let whole = |least: f64, end: f64| (least..end).contains(&lhs.trunc()).then(|| ctx.int_attr(ty, lhs as i128));
    let limit = || Some((1u128 << (ctx.int_bits(ty)?.min(127) - 1)) as f64);
    let result = match body.opcode(op) {
        arith::ADDF => lhs + rhs,
        arith::SUBF => lhs - rhs,
        arith::MULF => lhs * rhs,
        arith::DIVF => lhs / rhs,
        arith::NEGF => -lhs,
        arith::EXTF | arith::TRUNCF => lhs,
        math::ABSF => lhs.abs(),
        math::COPYSIGN => lhs.copysign(rhs),
        math::SQRT => lhs.sqrt(),
        math::FLOOR => lhs.floor(),
        math::CEIL => lhs.ceil(),
        math::TRUNC => lhs.trunc(),
        arith::FPTOSI => return whole(-limit()?, limit()?),
        arith::FPTOUI => return whole(0.0, 2.0 * limit()?),
        arith::CMPF => {
            use FloatPredicate::*;
            let holds_for: &[FloatPredicate] = match lhs.partial_cmp(&rhs) {
                None => &[Ueq, Ugt, Uge, Ult, Ule, Une, Uno, True],
                Some(std::cmp::Ordering::Less) => &[Olt, Ole, One, Ord, Ult, Ule, Une, True],
                Some(std::cmp::Ordering::Equal) => &[Oeq, Oge, Ole, Ord, Ueq, Uge, Ule, True],
                Some(std::cmp::Ordering::Greater) => &[Ogt, Oge, One, Ord, Ugt, Uge, Une, True],
            };
            return Some(ctx.int_attr(ty, holds_for.contains(&FloatPredicate::of(body, op))));
        }
        _ => return None,
    };
    // The bits of a NaN depend on the machine that makes it, and the output must not depend on ours.
    (!result.is_nan() && matches!(ty, Type::F32 | Type::F64)).then(|| ctx.float_attr(ty, result))
}
