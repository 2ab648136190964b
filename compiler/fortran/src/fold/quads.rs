//! Scalar operations on real and complex constants of kind 16.

use crate::asr::{Base, Expr, Intrinsic, Op, Operator};
use crate::quad::Quad;

fn parts(value: &Expr) -> Option<(Quad, Quad)> {
    Some(match value.op {
        Op::Integer(number) => (Quad::from_integer(number), Quad::ZERO),
        Op::Real(number) => (Quad::from_f64(number), Quad::ZERO),
        Op::Complex(re, im) => (Quad::from_f64(re), Quad::from_f64(im)),
        Op::Quad(number) => (number, Quad::ZERO),
        Op::ComplexQuad(ref parts) => (parts[0], parts[1]),
        _ => return None,
    })
}

pub fn convert(value: &Expr, to: Base) -> Option<Op> {
    let (re, im) = parts(value)?;
    let narrow = |part: Quad| match to.kind() {
        Some(4) => f32::from_bits(part.narrowed(23, 8) as u32).into(),
        _ => f64::from_bits(part.narrowed(52, 11) as u64),
    };
    Some(match to {
        Base::Integer(_) => Op::Integer(re.is_finite().then(|| re.to_integer())?),
        Base::Real(16) => Op::Quad(re),
        Base::Complex(16) => Op::complex_quad(re, im),
        Base::Real(_) => Op::Real(narrow(re)),
        _ => Op::Complex(narrow(re), narrow(im)),
    })
}

pub fn binary(operator: Operator, left: &Expr, right: &Expr) -> Option<Op> {
    let ((a, b), (c, d)) = (parts(left)?, parts(right)?);
    Some(match (operator, &left.op, &right.op) {
        (Operator::Add, Op::Quad(_), _) => Op::Quad(a + c),
        (Operator::Subtract, Op::Quad(_), _) => Op::Quad(a - c),
        (Operator::Multiply, Op::Quad(_), _) => Op::Quad(a * c),
        (Operator::Divide, Op::Quad(_), _) => Op::Quad(a / c),
        (Operator::Power, Op::Quad(_), Op::Integer(exponent)) => Op::Quad(a.powi(*exponent)),
        (Operator::Power, Op::Quad(_), _) => Op::Quad(a.pow(c)),
        (Operator::Add, ..) => Op::complex_quad(a + c, b + d),
        (Operator::Subtract, ..) => Op::complex_quad(a - c, b - d),
        (Operator::Multiply, ..) => Op::complex_quad(a * c - b * d, a * d + b * c),
        (Operator::Divide, ..) => {
            Op::complex_quad((a * c + b * d) / (c * c + d * d), (b * c - a * d) / (c * c + d * d))
        }
        _ => return None,
    })
}

pub fn apply(op: &Op, args: &[Expr]) -> Option<Op> {
    let ((re, im), is_complex) = (parts(&args[0])?, matches!(args[0].op, Op::ComplexQuad(..)));
    let bits = |index: usize| match args.get(index).map(|arg| &arg.op) {
        Some(Op::Quad(number)) => number.0,
        Some(&Op::Integer(number)) => number as u128,
        _ => 0,
    };
    let other = Quad(bits(1));
    Some(match op {
        Op::Negate if is_complex => Op::complex_quad(-re, -im),
        Op::Negate => Op::Quad(-re),
        Op::RealPart => Op::Quad(re),
        Op::ImaginaryPart => Op::Quad(im),
        Op::Intrinsic(Intrinsic::Abs) if is_complex => Op::Quad(re.hypot(im)),
        Op::Intrinsic(Intrinsic::MakeComplex) => Op::complex_quad(re, other),
        Op::Intrinsic(Intrinsic::Max) => Op::Quad(if other > re || re.is_nan() { other } else { re }),
        Op::Intrinsic(Intrinsic::Min) => Op::Quad(if other < re || re.is_nan() { other } else { re }),
        Op::Intrinsic(Intrinsic::Exponent) => Op::Integer(re.exponent().into()),
        Op::Intrinsic(intrinsic) if !is_complex => {
            Op::Quad(Quad(intrinsic.quad_function()?.apply([0, 1, 2].map(bits))))
        }
        _ => return None,
    })
}
