//! Operators and elemental intrinsics on scalar constants.

use super::{Table, quads, text};
use crate::asr::{Base, Expr, Intrinsic, Op, Operator};
use std::cmp::Ordering;
use terrace_source::Span;

const BLANK: u32 = b' ' as u32;
/// Longer text is made at run time.
pub const MAX_TEXT: i64 = 1 << 24;

/// `value` modulo the range of an integer kind.
pub fn wrap(value: i128, kind: u8) -> i128 {
    let spare = 128 - 8 * u32::from(kind);
    (value << spare) >> spare
}

pub fn characters(value: &Expr) -> Option<Vec<u32>> {
    let Op::Text(bytes) = &value.op else { return None };
    let code = |bytes: &[u8]| bytes.iter().rev().fold(0, |code, &byte| code << 8 | u32::from(byte));
    Some(bytes.chunks(value.ty.base.kind()?.into()).map(code).collect())
}

/// A constant with its text cut or padded to `length`; other constants are unchanged.
pub fn fit_text(value: Expr, length: Option<i64>) -> Option<Expr> {
    let (Base::Character(kind), Some(length)) = (value.ty.base, length) else { return Some(value) };
    let length = (length <= MAX_TEXT).then_some(length.max(0))?;
    if let Op::Table(table) = &value.op {
        let elements =
            table.elements.iter().map(|element| fit_text(element.clone(), Some(length))).collect::<Option<_>>()?;
        return Some(Expr::table(value.ty.base, Table { shape: table.shape.clone(), length, elements }, value.span));
    }
    let padded = characters(&value)?.into_iter().chain(std::iter::repeat(BLANK)).take(length as usize);
    Some(Expr { op: text(padded, kind), ..value })
}

/// Rounds or wraps a result to its kind.
pub fn constant(op: Op, base: Base) -> Expr {
    let kind = base.kind().unwrap_or(16);
    let round = |value: f64| if kind == 4 { f64::from(value as f32) } else { value };
    let op = match op {
        Op::Integer(value) => Op::Integer(wrap(value, kind)),
        Op::Real(value) => Op::Real(round(value)),
        Op::Complex(re, im) => Op::Complex(round(re), round(im)),
        other => other,
    };
    Expr::leaf(op, base, Span::NONE)
}

pub fn apply(op: &Op, base: Base, args: &[Expr]) -> Option<Expr> {
    let result = match (op, &args.first()?.op) {
        (Op::Parentheses, _) => return Some(args[0].clone()),
        (Op::Intrinsic(Intrinsic::Merge), _) => {
            return Some(args[usize::from(args[2].op == Op::Logical(false))].clone());
        }
        (Op::Negate | Op::RealPart | Op::ImaginaryPart | Op::Intrinsic(_), Op::Quad(_) | Op::ComplexQuad(..)) => {
            quads::apply(op, args)?
        }
        (Op::Binary(operator), _) => binary(*operator, &args[0], &args[1])?,
        (Op::Negate, Op::Integer(value)) => Op::Integer(value.wrapping_neg()),
        (Op::Negate, Op::Real(value)) => Op::Real(-value),
        (Op::Negate, Op::Complex(re, im)) => Op::Complex(-re, -im),
        (Op::Not, Op::Logical(value)) => Op::Logical(!value),
        (Op::Convert, _) => convert(&args[0], base)?,
        (Op::RealPart, Op::Complex(part, _)) | (Op::ImaginaryPart, Op::Complex(_, part)) => Op::Real(*part),
        (Op::Substring, Op::Text(_)) => {
            let all = characters(&args[0])?;
            let start = args[1].present().map_or(Some(1), Expr::as_integer)?;
            let end = args[2].present().map_or(Some(all.len() as i64), Expr::as_integer)?;
            let part = if end < start { &[] } else { all.get(usize::try_from(start - 1).ok()?..end as usize)? };
            text(part.iter().copied(), base.kind()?)
        }
        (Op::Intrinsic(intrinsic), Op::Integer(value)) => on_integer(*intrinsic, *value, args, base)?,
        (Op::Intrinsic(intrinsic), Op::Real(value)) => on_real(*intrinsic, *value, args)?,
        (Op::Intrinsic(intrinsic), Op::Complex(re, im)) => on_complex(*intrinsic, (*re, *im))?,
        (Op::Intrinsic(intrinsic), Op::Text(_)) => on_text(*intrinsic, args)?,
        _ => return None,
    };
    Some(constant(result, base))
}

fn convert(value: &Expr, base: Base) -> Option<Op> {
    if [value.ty.base, base].into_iter().any(Base::is_quad) {
        return quads::convert(value, base);
    }
    let (re, im) = match (&value.op, base) {
        (Op::Integer(value), Base::Integer(_)) => return Some(Op::Integer(*value)),
        (Op::Integer(value), Base::Logical(_)) => return Some(Op::Logical(*value != 0)),
        (Op::Logical(value), Base::Logical(_)) => return Some(Op::Logical(*value)),
        (Op::Logical(value), Base::Integer(_)) => return Some(Op::Integer((*value).into())),
        (Op::Text(_), Base::Character(kind)) => return Some(text(characters(value)?, kind)),
        (Op::Integer(value), _) if base.kind() == Some(4) => (f64::from(*value as f32), 0.0),
        (Op::Integer(value), _) => (*value as f64, 0.0),
        (Op::Real(value), _) => (*value, 0.0),
        (Op::Complex(re, im), _) => (*re, *im),
        _ => return None,
    };
    match base {
        Base::Integer(kind) => {
            (re.is_finite() && wrap(re as i128, kind) == re as i128).then_some(Op::Integer(re as i128))
        }
        Base::Real(_) => Some(Op::Real(re)),
        Base::Complex(_) => Some(Op::Complex(re, im)),
        _ => None,
    }
}

/// The order of two constants; `None` if they are unordered.
pub fn compare(left: &Expr, right: &Expr) -> Option<Ordering> {
    match (&left.op, &right.op) {
        (Op::Integer(a), Op::Integer(b)) => a.partial_cmp(b),
        (Op::Real(a), Op::Real(b)) => a.partial_cmp(b),
        (Op::Quad(a), Op::Quad(b)) => a.partial_cmp(b),
        (Op::Text(_), Op::Text(_)) => {
            let (mut a, mut b) = (characters(left)?, characters(right)?);
            let length = a.len().max(b.len());
            a.resize(length, BLANK);
            b.resize(length, BLANK);
            a.partial_cmp(&b)
        }
        (a, b) => (a == b).then_some(Ordering::Equal),
    }
}

pub fn binary(operator: Operator, left: &Expr, right: &Expr) -> Option<Op> {
    use Operator::*;
    let holds = |test: fn(Ordering) -> bool| Op::Logical(compare(left, right).is_some_and(test));
    Some(match (operator, &left.op, &right.op) {
        (Equal | Eqv, ..) => holds(Ordering::is_eq),
        (NotEqual | Neqv, ..) => Op::Logical(compare(left, right) != Some(Ordering::Equal)),
        (Less, ..) => holds(Ordering::is_lt),
        (LessEqual, ..) => holds(Ordering::is_le),
        (Greater, ..) => holds(Ordering::is_gt),
        (GreaterEqual, ..) => holds(Ordering::is_ge),
        (_, Op::Quad(_) | Op::ComplexQuad(..), _) => quads::binary(operator, left, right)?,
        (And, Op::Logical(a), Op::Logical(b)) => Op::Logical(*a && *b),
        (Or, Op::Logical(a), Op::Logical(b)) => Op::Logical(*a || *b),
        (Concat, Op::Text(a), Op::Text(b)) => Op::Text([&a[..], &b[..]].concat().into()),
        (_, &Op::Integer(a), &Op::Integer(b)) => Op::Integer(match operator {
            Add => a.wrapping_add(b),
            Subtract => a.wrapping_sub(b),
            Multiply => a.wrapping_mul(b),
            Divide => a.checked_div(b)?,
            _ if b < 0 => 1i128.checked_div(a)?.pow((b % 2 + 2) as u32),
            _ => a.wrapping_pow(b.try_into().ok()?),
        }),
        (Power, &Op::Real(a), &Op::Integer(b)) => Op::Real(libm::pow(a, b as f64)),
        (_, &Op::Real(a), &Op::Real(b)) => Op::Real(match operator {
            Add => a + b,
            Subtract => a - b,
            Multiply => a * b,
            Divide => a / b,
            _ => libm::pow(a, b),
        }),
        (Power, &Op::Complex(a, b), &Op::Integer(n)) => complex(crate::complex::power((a, b), (n as f64, 0.0))),
        (_, &Op::Complex(a, b), &Op::Complex(c, d)) => complex(match operator {
            Add => (a + c, b + d),
            Subtract => (a - c, b - d),
            Multiply => crate::complex::multiply((a, b), (c, d)),
            Divide => crate::complex::divide((a, b), (c, d)),
            _ => crate::complex::power((a, b), (c, d)),
        }),
        _ => return None,
    })
}

fn complex((re, im): (f64, f64)) -> Op {
    Op::Complex(re, im)
}

fn on_integer(intrinsic: Intrinsic, value: i128, args: &[Expr], base: Base) -> Option<Op> {
    use Intrinsic::*;
    let bits = 8 * u32::from(args[0].ty.base.kind()?);
    let unsigned = value as u128 & (u128::MAX >> (128 - bits));
    let other = match args.get(1).map(|arg| &arg.op) {
        Some(&Op::Integer(other)) => other,
        Some(&Op::Real(x)) if intrinsic == BesselJ => {
            return Some(Op::Real(libm::jn(i16::try_from(value).ok()?.into(), x)));
        }
        Some(&Op::Real(x)) if intrinsic == BesselY => {
            return Some(Op::Real(libm::yn(i16::try_from(value).ok()?.into(), x)));
        }
        _ => 0,
    };
    let shift = u32::try_from(other).unwrap_or(u32::MAX);
    Some(Op::Integer(match intrinsic {
        Abs => value.wrapping_abs(),
        Mod => value.checked_rem(other)?,
        Modulo => value.checked_rem(other)?.checked_add(other)? % other,
        Sign => value.wrapping_abs().wrapping_mul(if other < 0 { -1 } else { 1 }),
        Max => value.max(other),
        Min => value.min(other),
        Iand => value & other,
        Ior => value | other,
        Ieor => value ^ other,
        Shiftl => value.unbounded_shl(shift),
        Shiftr => unsigned.unbounded_shr(shift) as i128,
        Shifta => value.unbounded_shr(shift),
        Popcnt => unsigned.count_ones().into(),
        Leadz => (unsigned.leading_zeros() - (128 - bits)).into(),
        Trailz => unsigned.trailing_zeros().min(bits).into(),
        Char => return Some(text([value as u32], base.kind()?)),
        _ => return None,
    }))
}

fn on_real(intrinsic: Intrinsic, x: f64, args: &[Expr]) -> Option<Op> {
    use Intrinsic::*;
    let real = |index: usize| if let Op::Real(value) = args.get(index)?.op { Some(value) } else { None };
    Some(Op::Real(match intrinsic {
        Abs => x.abs(),
        MakeComplex => return Some(Op::Complex(x, real(1)?)),
        Exponent => return Some(Op::Integer(libm::frexp(x).1.into())),
        Mod => libm::fmod(x, real(1)?),
        Modulo => match (libm::fmod(x, real(1)?), real(1)?) {
            (0.0, p) => 0f64.copysign(p),
            (rest, p) if (rest < 0.0) != (p < 0.0) => rest + p,
            (rest, _) => rest,
        },
        Sign => x.copysign(real(1)?),
        Max => x.max(real(1)?),
        Min => x.min(real(1)?),
        Scale => libm::scalbn(x, args[1].as_integer()?.clamp(-100_000, 100_000) as i32),
        NextAfter if args[0].ty.base == Base::Real(4) => libm::nextafterf(x as f32, real(1)? as f32).into(),
        NextAfter => libm::nextafter(x, real(1)?),
        Remainder => libm::remainder(x, real(1)?),
        Fma => libm::fma(x, real(1)?, real(2)?),
        Atan2 => libm::atan2(x, real(1)?),
        Hypot => libm::hypot(x, real(1)?),
        _ => intrinsic.real_function()?.1(x),
    }))
}

fn on_complex(intrinsic: Intrinsic, z: (f64, f64)) -> Option<Op> {
    match intrinsic {
        Intrinsic::Abs => Some(Op::Real(libm::hypot(z.0, z.1))),
        _ => Some(complex(crate::complex::apply(intrinsic.complex_function()?, z))),
    }
}

fn on_text(intrinsic: Intrinsic, args: &[Expr]) -> Option<Op> {
    use Intrinsic::*;
    let (mut string, kind) = (characters(&args[0])?, args[0].ty.base.kind()?);
    let other = args.get(1).and_then(characters).unwrap_or_default();
    let length = string.len();
    let trimmed = string.iter().rposition(|&code| code != BLANK).map_or(0, |last| last + 1);
    let search = |count: usize, test: &dyn Fn(usize) -> bool| {
        let back = args[2].op == Op::Logical(true);
        let found = if back { (0..count).rfind(|&at| test(at)) } else { (0..count).find(|&at| test(at)) };
        Some(Op::Integer(found.map_or(0, |at| at as i128 + 1)))
    };
    match intrinsic {
        Ichar => return Some(Op::Integer((*string.first()?).into())),
        LenTrim => return Some(Op::Integer(trimmed as i128)),
        Index => return search((length + 1).saturating_sub(other.len()), &|at| string[at..].starts_with(&other)),
        Scan => return search(length, &|at| other.contains(&string[at])),
        Verify => return search(length, &|at| !other.contains(&string[at])),
        Adjustl => {
            let blanks = string.iter().take_while(|&&code| code == BLANK).count();
            string.rotate_left(blanks);
        }
        Adjustr => string.rotate_left(trimmed),
        Trim => string.truncate(trimmed),
        Repeat => {
            let count = args[1].as_integer().filter(|count| (0..=MAX_TEXT / length.max(1) as i64).contains(count))?;
            string = string.repeat(count as usize);
        }
        Max | Min => {
            let longer = length.max(other.len());
            if compare(&args[0], &args[1])?.is_lt() == (intrinsic == Max) {
                string = other;
            }
            string.resize(longer, BLANK);
        }
        _ => return None,
    }
    Some(text(string, kind))
}
