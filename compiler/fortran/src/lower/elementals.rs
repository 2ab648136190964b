//! The elemental intrinsics, on scalars.

use super::Lowerer;
use super::place::{Scalar, machine_type};
use crate::abi;
use crate::asr::{Base, Expr, Intrinsic, Operator};
use terrace_dialects::{Build, FloatPredicate, Inspect, IntPredicate, arith, key, math};
use terrace_ir::{Opcode, Type, Value};

/// The op that applies an intrinsic to reals, where there is one.
fn real_opcode(intrinsic: Intrinsic) -> Option<Opcode> {
    use Intrinsic::*;
    Some(match intrinsic {
        Abs => math::ABSF,
        Truncate => math::TRUNC,
        Round => math::ROUND,
        RoundEven => math::ROUNDEVEN,
        Floor => math::FLOOR,
        Ceiling => math::CEIL,
        Mod => arith::REMF,
        Sign => math::COPYSIGN,
        Fma => math::FMA,
        Sqrt => math::SQRT,
        Exp => math::EXP,
        Log => math::LOG,
        Log10 => math::LOG10,
        Sin => math::SIN,
        Cos => math::COS,
        Tan => math::TAN,
        Asin => math::ASIN,
        Acos => math::ACOS,
        Atan => math::ATAN,
        Atan2 => math::ATAN2,
        Sinh => math::SINH,
        Cosh => math::COSH,
        Tanh => math::TANH,
        Erf => math::ERF,
        _ => return None,
    })
}

impl<'a> Lowerer<'a> {
    pub fn elemental(&mut self, intrinsic: Intrinsic, expr: &Expr, operands: &[Option<Scalar>]) -> Scalar {
        let given: Vec<Scalar> = operands.iter().flatten().cloned().collect();
        let from = expr.args[0].ty.base;
        match (intrinsic, from) {
            (Intrinsic::Merge, _) => {
                let mask = self.number(given[2].clone());
                self.select_scalar(mask, given[0].clone(), given[1].clone())
            }
            (Intrinsic::Max | Intrinsic::Min, _) => {
                self.extremum(intrinsic == Intrinsic::Max, from, given[0].clone(), given[1].clone())
            }
            (_, Base::Character(_)) | (Intrinsic::Char, _) => self.string_intrinsic(intrinsic, expr.ty.base, given),
            (_, Base::Complex(_)) => {
                let (re, im) = self.parts(given[0].clone());
                let Some(function) = intrinsic.complex_function() else {
                    return Scalar::Number(self.on_reals(Intrinsic::Hypot, &[re, im]));
                };
                let function = self.b.int(Type::I32, function as i32);
                let (re, im) = self.complex_runtime(&abi::COMPLEX_FUNCTION, &[function, re, im], self.b.ty(re));
                Scalar::Complex(re, im)
            }
            _ => {
                let values: Vec<Value> = given.into_iter().map(|operand| self.number(operand)).collect();
                match intrinsic {
                    Intrinsic::MakeComplex => Scalar::Complex(values[0], values[1]),
                    _ if from.is_integer() => {
                        Scalar::Number(self.on_integers(intrinsic, &values, machine_type(expr.ty.base)))
                    }
                    _ => Scalar::Number(self.on_reals(intrinsic, &values)),
                }
            }
        }
    }

    /// `MAX` or `MIN`. A NaN loses to a number.
    pub fn extremum(&mut self, is_max: bool, base: Base, left: Scalar, right: Scalar) -> Scalar {
        let (left, right) = (self.loaded(left), self.loaded(right));
        if let (Base::Integer(_), &Scalar::Number(a), &Scalar::Number(b)) = (base, &left, &right) {
            return Scalar::Number(self.b.binary(if is_max { arith::MAXSI } else { arith::MINSI }, a, b));
        }
        let wins =
            self.binary(if is_max { Operator::Greater } else { Operator::Less }, base, right.clone(), left.clone());
        let mut wins = self.number(wins);
        match (&left, &right) {
            (Scalar::Memory(a), Scalar::Memory(b)) if a.element.bytes != b.element.bytes => {
                let bytes = self.max(a.element.bytes, b.element.bytes);
                let longest = self.temporary(super::place::Element { bytes, ..a.element }, &[]);
                let winner = self.select_scalar(wins, right, left);
                self.store(&longest, winner);
                return Scalar::Memory(longest);
            }
            (&Scalar::Number(a), _) => {
                let is_nan = self.b.cmpf(FloatPredicate::Une, a, a);
                wins = self.either(wins, is_nan);
            }
            _ => {}
        }
        self.select_scalar(wins, right, left)
    }

    /// Calls a pure function of the C library, or its `f` form for `real(4)`.
    fn libm(&mut self, name: &str, arguments: &[Value], result: Type) -> Value {
        let is_single = arguments.iter().any(|&argument| self.b.ty(argument) == Type::F32);
        self.call_c(&format!("{name}{}", if is_single { "f" } else { "" }), arguments, &[result], Some(key::PURE))[0]
    }

    fn on_reals(&mut self, intrinsic: Intrinsic, values: &[Value]) -> Value {
        let (x, ty) = (values[0], self.b.ty(values[0]));
        if ty == Type::F128 {
            let result = if intrinsic == Intrinsic::Exponent { Type::I32 } else { ty };
            if let Some(function) = intrinsic.quad_function() {
                return self.quad_call(function, values, result);
            }
        }
        if let Some(opcode) = real_opcode(intrinsic) {
            return self.b.value(opcode, values, ty, &[]);
        }
        match intrinsic {
            Intrinsic::Modulo => {
                let (p, zero) = (values[1], self.b.zero(ty));
                let rest = self.b.binary(arith::REMF, x, p);
                let [is_negative, is_divisor_negative] =
                    [rest, p].map(|value| self.b.cmpf(FloatPredicate::Olt, value, zero));
                let (signs_differ, moved) =
                    (self.b.binary(arith::XORI, is_negative, is_divisor_negative), self.b.binary(arith::ADDF, rest, p));
                let (result, is_zero) =
                    (self.b.select(signs_differ, moved, rest), self.b.cmpf(FloatPredicate::Oeq, rest, zero));
                let signed_zero = self.b.binary(math::COPYSIGN, zero, p);
                self.b.select(is_zero, signed_zero, result)
            }
            Intrinsic::Exponent => {
                let (logarithm, zero) = (self.libm("ilogb", &[x], Type::I32), self.b.zero(ty));
                let (exponent, is_zero) =
                    (self.b.binary_imm(arith::ADDI, logarithm, 1), self.b.cmpf(FloatPredicate::Oeq, x, zero));
                let none = self.b.zero(Type::I32);
                self.b.select(is_zero, none, exponent)
            }
            Intrinsic::Scale => {
                let exponent = self.b.resize(arith::EXTSI, values[1], Type::I32);
                self.libm("scalbn", &[x, exponent], ty)
            }
            Intrinsic::Random => {
                let number =
                    self.runtime(if ty == Type::F32 { &abi::RANDOM_REAL4 } else { &abi::RANDOM_REAL8 }, &[])[0];
                self.b.resize(arith::EXTF, number, ty)
            }
            Intrinsic::NextAfter => self.libm("nextafter", values, ty),
            Intrinsic::Remainder => self.libm("remainder", values, ty),
            _ => self.libm(intrinsic.real_function().map_or("hypot", |function| function.0), values, ty),
        }
    }

    fn modulo(&mut self, i: Value, j: Value) -> Value {
        let positive = self.b.constant_int(self.ctx, j).filter(|&divisor| divisor > 0);
        if let Some(power) = positive.filter(|divisor| divisor.count_ones() == 1) {
            return self.b.binary_imm(arith::ANDI, i, power - 1);
        }
        let rest = self.b.binary(arith::REMSI, i, j);
        let must_move = if positive.is_some() {
            self.b.cmpi_imm(IntPredicate::Slt, rest, 0)
        } else {
            let signs = self.b.binary(arith::XORI, rest, j);
            let (signs_differ, is_inexact) =
                (self.b.cmpi_imm(IntPredicate::Slt, signs, 0), self.b.cmpi_imm(IntPredicate::Ne, rest, 0));
            self.both(signs_differ, is_inexact)
        };
        let moved = self.b.binary(arith::ADDI, rest, j);
        self.b.select(must_move, moved, rest)
    }

    fn on_integers(&mut self, intrinsic: Intrinsic, values: &[Value], result: Type) -> Value {
        use Intrinsic::*;
        let (i, j, ty) = (values[0], values[values.len() - 1], self.b.ty(values[0]));
        match intrinsic {
            Abs => self.b.unary(math::ABSI, i),
            Iand => self.b.binary(arith::ANDI, i, j),
            Ior => self.b.binary(arith::ORI, i, j),
            Ieor => self.b.binary(arith::XORI, i, j),
            Mod | Modulo => {
                self.check_divisor(j);
                if intrinsic == Mod { self.b.binary(arith::REMSI, i, j) } else { self.modulo(i, j) }
            }
            Sign => {
                let (size, zero) = (self.b.unary(math::ABSI, i), self.b.zero(ty));
                let (negated, is_negative) =
                    (self.b.binary(arith::SUBI, zero, size), self.b.cmpi(IntPredicate::Slt, j, zero));
                self.b.select(is_negative, negated, size)
            }
            Shiftl | Shiftr | Shifta => self.shift(intrinsic, i, j),
            BesselJ | BesselY => {
                let (order, x) = (self.b.resize(arith::EXTSI, i, Type::I32), self.b.resize(arith::EXTF, j, Type::F64));
                let value = self.libm(if intrinsic == BesselJ { "jn" } else { "yn" }, &[order, x], Type::F64);
                self.b.resize(arith::EXTF, value, result)
            }
            _ => {
                let opcode = match intrinsic {
                    Leadz => math::CTLZ,
                    Trailz => math::CTTZ,
                    _ => math::CTPOP,
                };
                let count = self.b.unary(opcode, i);
                self.b.resize(arith::EXTUI, count, result)
            }
        }
    }

    /// Fortran may shift by the whole width, which machines take as no shift.
    fn shift(&mut self, intrinsic: Intrinsic, value: Value, count: Value) -> Value {
        let ty = self.b.ty(value);
        let (bits, count) = (super::size::Size::Known(self.ctx.size_of(ty) as i64 * 8), self.size_from(count));
        let is_inside = self.compare(IntPredicate::Ult, count, bits);
        let last = self.sub(bits, super::size::ONE);
        let count = self.choose(is_inside, count, last);
        let count = self.integer_from(count, ty);
        let shifted = match intrinsic {
            Intrinsic::Shifta => return self.b.binary(arith::SHRSI, value, count),
            Intrinsic::Shiftl => self.b.binary(arith::SHLI, value, count),
            _ => self.b.binary(arith::SHRUI, value, count),
        };
        if self.truth(is_inside) == Some(true) {
            return shifted;
        }
        let zero = self.b.zero(ty);
        self.b.select(is_inside, shifted, zero)
    }
}
