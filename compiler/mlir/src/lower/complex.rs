//! A complex number becomes a struct of its parts, and each op the real arithmetic behind it.

use crate::dialects::complex::*;
use crate::dialects::{llvm, math};
use crate::rewrite::{Lowered, gives, retype, rewrite};
use terrace_dialects::arith::{self, ADDF, DIVF, MULF, NEGF, SUBF};
use terrace_dialects::{Build, FloatPredicate, key};
use terrace_ir::*;
use terrace_passes::{Env, Outcome};

/// The real part and the imaginary one.
type Parts = [Value; 2];

pub fn run(env: &Env, module: &mut Module) -> Outcome {
    let ctx = env.ctx;
    let convert = |ty: Type| (ctx.part(ty) != ty).then(|| ctx.struct_type(&[ctx.part(ty); 2]));
    retype(ctx, module, convert, |b, _| rewrite(b, &|opcode| opcode.dialect() == ID, &mut lower))
}

fn lower(b: &mut Builder, op: Op) -> Lowered {
    let (ctx, opcode, operands, ty) = (b.ctx, b.opcode(op), Values::from(b.operands(op)), b.ty(b.result(op)));
    let parts = match opcode {
        CREATE => [operands[0], operands[1]],
        CONSTANT => {
            let given = b.attr(op, key::VALUE).and_then(|parts| ctx.as_array(parts)).expect("the op is verified");
            [0, 1].map(|part| b.constant_of(ctx.attr_type(given[part]).expect("the op is verified"), given[part]))
        }
        _ => {
            let [z, w] = [operands[0], operands[operands.len() - 1]]
                .map(|number| [0, 1].map(|part| b.extract_value(number, part)));
            match measure(b, opcode, z, w) {
                Some(real) => return gives(real),
                None => apply(b, opcode, z, w),
            }
        }
    };
    gives((0..2).fold(b.value(llvm::UNDEF, &[], ty, &[]), |whole, part| b.insert_value(whole, parts[part], part)))
}

/// The ops whose result is not complex.
fn measure(b: &mut Builder, opcode: Opcode, z: Parts, w: Parts) -> Option<Value> {
    Some(match opcode {
        RE => z[0],
        IM => z[1],
        ABS => magnitude(b, z),
        ANGLE => b.binary(math::ATAN2, z[1], z[0]),
        EQ | NEQ => {
            let (predicate, combine) =
                if opcode == EQ { (FloatPredicate::Oeq, arith::ANDI) } else { (FloatPredicate::Une, arith::ORI) };
            let [real, imaginary] = [0, 1].map(|part| b.cmpf(predicate, z[part], w[part]));
            b.binary(combine, real, imaginary)
        }
        _ => return None,
    })
}

fn real(b: &mut Builder, like: Parts, value: f64) -> Value {
    let ty = b.ty(like[0]);
    b.float(ty, value)
}

fn constant(b: &mut Builder, like: Parts, parts: [f64; 2]) -> Parts {
    parts.map(|part| real(b, like, part))
}

fn scale(b: &mut Builder, opcode: Opcode, z: Parts, factor: Value) -> Parts {
    z.map(|part| b.binary(opcode, part, factor))
}

/// `if_zero` where `test` is zero, else `otherwise`.
fn unless_zero(b: &mut Builder, test: Value, if_zero: Value, otherwise: Value) -> Value {
    let zero = real(b, [test; 2], 0.0);
    let is_zero = b.cmpf(FloatPredicate::Oeq, test, zero);
    b.select(is_zero, if_zero, otherwise)
}

/// The greater of the parts' absolute values. Dividing by it keeps squares from overflowing.
fn size(b: &mut Builder, z: Parts) -> Value {
    let [x, y] = z.map(|part| b.unary(math::ABSF, part));
    b.binary(arith::MAXIMUMF, x, y)
}

fn norm(b: &mut Builder, z: Parts) -> Value {
    let [x, y] = z.map(|part| b.binary(MULF, part, part));
    b.binary(ADDF, x, y)
}

fn magnitude(b: &mut Builder, z: Parts) -> Value {
    let size = size(b, z);
    let scaled = scale(b, DIVF, z, size);
    let norm = norm(b, scaled);
    let root = b.unary(math::SQRT, norm);
    let product = b.binary(MULF, root, size);
    // Zero and infinity leave a NaN. An infinite part decides the magnitude, even beside a NaN.
    let (is_lost, infinity) = (b.cmpf(FloatPredicate::Uno, product, product), real(b, z, f64::INFINITY));
    z.into_iter().fold(b.select(is_lost, size, product), |length, part| {
        let part = b.unary(math::ABSF, part);
        let is_infinite = b.cmpf(FloatPredicate::Oeq, part, infinity);
        b.select(is_infinite, infinity, length)
    })
}

/// Applies `steps` in turn, each with its own second operand.
fn chain(b: &mut Builder, z: Parts, steps: &[(Opcode, Parts)]) -> Parts {
    steps.iter().fold(z, |z, &(opcode, w)| apply(b, opcode, z, w))
}

/// `w` is ignored where the op has one operand.
fn apply(b: &mut Builder, opcode: Opcode, z: Parts, w: Parts) -> Parts {
    let [x, y] = z;
    match opcode {
        ADD | SUB => [0, 1].map(|part| b.binary(if opcode == ADD { ADDF } else { SUBF }, z[part], w[part])),
        NEG => z.map(|part| b.unary(NEGF, part)),
        CONJ => [x, b.unary(NEGF, y)],
        MUL => {
            let (by_real, by_imaginary) = (scale(b, MULF, z, w[0]), scale(b, MULF, z, w[1]));
            [b.binary(SUBF, by_real[0], by_imaginary[1]), b.binary(ADDF, by_real[1], by_imaginary[0])]
        }
        DIV => {
            let size = size(b, w);
            let [z, w] = [z, w].map(|number| scale(b, DIVF, number, size));
            let (numerator, norm) = (chain(b, w, &[(CONJ, w), (MUL, z)]), norm(b, w));
            scale(b, DIVF, numerator, norm)
        }
        SIGN => {
            let length = magnitude(b, z);
            let unit = scale(b, DIVF, z, length);
            [0, 1].map(|part| unless_zero(b, length, z[part], unit[part]))
        }
        SQRT => square_root(b, z),
        EXP => {
            let (length, turned) = (b.unary(math::EXP, x), [math::COS, math::SIN].map(|function| b.unary(function, y)));
            scale(b, MULF, turned, length)
        }
        LOG => {
            let length = magnitude(b, z);
            [b.unary(math::LOG, length), b.binary(math::ATAN2, y, x)]
        }
        SIN | COS => {
            let [sine, cosine, odd, even] = [(math::SIN, x), (math::COS, x), (math::SINH, y), (math::COSH, y)]
                .map(|(function, part)| b.unary(function, part));
            let (value, slope) = if opcode == SIN { (sine, cosine) } else { (cosine, b.unary(NEGF, sine)) };
            [b.binary(MULF, value, even), b.binary(MULF, slope, odd)]
        }
        POW => {
            let (power, base, exponent) = (chain(b, z, &[(LOG, z), (MUL, w), (EXP, z)]), size(b, z), size(b, w));
            let [zero, one] = constant(b, z, [0.0, 1.0]);
            let of_zero = [unless_zero(b, exponent, one, zero), zero];
            [0, 1].map(|part| unless_zero(b, base, of_zero[part], power[part]))
        }
        _ => derived(b, opcode, z, w),
    }
}

/// The functions that are built from other complex ones.
fn derived(b: &mut Builder, opcode: Opcode, z: Parts, w: Parts) -> Parts {
    let [one, i, minus_i] = [[1.0, 0.0], [0.0, 1.0], [0.0, -1.0]].map(|parts| constant(b, z, parts));
    match opcode {
        EXPM1 => chain(b, z, &[(EXP, z), (SUB, one)]),
        LOG1P => chain(b, z, &[(ADD, one), (LOG, z)]),
        RSQRT => {
            let root = square_root(b, z);
            apply(b, DIV, one, root)
        }
        TAN => chain(b, z, &[(MUL, i), (TANH, z), (MUL, minus_i)]),
        // By the sum formula, which stays finite where the hyperbolic sine would not.
        TANH => {
            let (along, across) = (b.unary(math::TANH, z[0]), b.unary(math::TAN, z[1]));
            let product = b.binary(MULF, along, across);
            apply(b, DIV, [along, across], [one[0], product])
        }
        _ => {
            let squared = apply(b, MUL, w, w);
            let radius = chain(b, z, &[(MUL, z), (ADD, squared), (SQRT, z)]);
            chain(b, z, &[(MUL, i), (ADD, w), (DIV, radius), (LOG, z), (MUL, minus_i)])
        }
    }
}

/// The larger part comes from a sum of positive numbers, and the other from a quotient, so no digits cancel.
fn square_root(b: &mut Builder, z: Parts) -> Parts {
    let ([x, y], length, [zero, half]) =
        (z.map(|part| b.unary(math::ABSF, part)), magnitude(b, z), constant(b, z, [0.0, 0.5]));
    let [x, length, y] = [x, length, y].map(|value| b.binary(MULF, value, half));
    let sum = b.binary(ADDF, x, length);
    let larger = b.unary(math::SQRT, sum);
    let quotient = b.binary(DIVF, y, larger);
    let (smaller, is_left) = (unless_zero(b, larger, zero, quotient), b.cmpf(FloatPredicate::Olt, z[0], zero));
    let imaginary = b.select(is_left, larger, smaller);
    [b.select(is_left, smaller, larger), b.binary(math::COPYSIGN, imaginary, z[1])]
}
