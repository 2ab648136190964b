//! Arithmetic. Where an `arith` op is undefined and the instruction traps, a test comes first.

use super::function::{Code, Trap};
use crate::instructions::{Numeric, is_vector};
use crate::{Lifted, fail};
use terrace_dialects::wasmstack::Shape;
use terrace_dialects::{Build, FloatPredicate, Inspect, IntPredicate, arith, key, llvm, math, wasmssa as op};
use terrace_ir::print::op_name;
use terrace_ir::{Body, Op, Opcode, Type, Value};

/// The op with the same meaning and operands, if there is one.
fn counterpart(opcode: Opcode, is_float: bool) -> Option<Opcode> {
    let either = |int, float| if is_float { float } else { int };
    Some(match opcode {
        op::ADD => either(arith::ADDI, arith::ADDF),
        op::SUB => either(arith::SUBI, arith::SUBF),
        op::MUL => either(arith::MULI, arith::MULF),
        op::ABS => either(math::ABSI, math::ABSF),
        op::NEG if is_float => arith::NEGF,
        op::DIV => arith::DIVF,
        op::AND => arith::ANDI,
        op::OR => arith::ORI,
        op::XOR => arith::XORI,
        op::MIN => arith::MINIMUMF,
        op::MAX => arith::MAXIMUMF,
        op::MIN_S => arith::MINSI,
        op::MIN_U => arith::MINUI,
        op::MAX_S => arith::MAXSI,
        op::MAX_U => arith::MAXUI,
        op::COPYSIGN => math::COPYSIGN,
        op::SQRT => math::SQRT,
        op::CEIL => math::CEIL,
        op::FLOOR => math::FLOOR,
        op::TRUNC => math::TRUNC,
        op::NEAREST => math::ROUNDEVEN,
        op::REINTERPRET => llvm::BITCAST,
        _ => return None,
    })
}

/// The same, for scalars only. Our back ends' conversions to integers saturate.
fn scalar_counterpart(opcode: Opcode) -> Option<Opcode> {
    Some(match opcode {
        op::CLZ => math::CTLZ,
        op::CTZ => math::CTTZ,
        op::POPCNT => math::CTPOP,
        op::WRAP => arith::TRUNCI,
        op::EXTEND_S => arith::EXTSI,
        op::EXTEND_U => arith::EXTUI,
        op::TRUNC_SAT_S => arith::FPTOSI,
        op::TRUNC_SAT_U => arith::FPTOUI,
        op::CONVERT_S => arith::SITOFP,
        op::CONVERT_U => arith::UITOFP,
        op::DEMOTE => arith::TRUNCF,
        op::PROMOTE => arith::EXTF,
        _ => return None,
    })
}

impl Code<'_, '_> {
    /// The result of an op that depends only on its operands.
    pub fn pure(&mut self, source: &Body, op: Op, operands: &[Value]) -> Lifted<Value> {
        let (ctx, opcode) = (self.b.ctx, source.opcode(op));
        let misfit =
            || fail(source.span(op), format!("'{}' cannot be lifted with these types", op_name(ctx, source, op)));
        let Some(ty) = source.results(op).next().map(|result| source.ty(result)) else { return misfit() };
        let shape = |value: &Value| Shape::of(ctx, self.b.ty(*value));
        let (from, to) = match (operands.first().and_then(shape), Shape::of(ctx, ty), source.attr(op, key::VALUE)) {
            (Some(from), Some(to), _) => (from, to),
            (.., Some(value)) if opcode == op::CONST => return Ok(self.b.constant_of(ty, value)),
            _ => return misfit(),
        };
        if opcode == op::SELECT && shape(&operands[2]) == Some(Shape::I32) {
            let condition = self.truth(operands[2]);
            return Ok(self.choose(condition, operands[0], operands[1]));
        }
        let numeric = Numeric { opcode, from, to };
        let is_retyping = opcode == op::REINTERPRET && is_vector(from) && is_vector(to);
        let others_fit = operands[1..].iter().all(|operand| shape(operand) == Some(numeric.other_operands()));
        if !(others_fit && self.module.numerics.exists(numeric) || is_retyping) {
            return misfit();
        }
        let is_float = matches!(from, Shape::F32 | Shape::F64 | Shape::F32x4 | Shape::F64x2);
        let is_scalar = !is_vector(from) && !is_vector(to);
        if let Some(opcode) = counterpart(opcode, is_float).or(scalar_counterpart(opcode).filter(|_| is_scalar)) {
            return Ok(self.b.value(opcode, operands, ty, &[]));
        }
        Ok(match self.comparison(opcode, is_float, operands) {
            Some(bit) if is_scalar => self.b.cast(arith::EXTUI, bit, ty),
            Some(mask) => {
                let [ones, zeros] = [-1, 0].map(|lane| self.b.int(ty, lane));
                self.b.select(mask, ones, zeros)
            }
            None if is_scalar => self.scalar(opcode, operands, ty),
            None => self.vector(source, op, operands, ty),
        })
    }

    /// Left to the legaliser, a choice between vectors would be made a lane at a time.
    fn choose(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        match self.b.ty(then) {
            ty if ty.is_built_in() => self.b.select(condition, then, otherwise),
            ty => self.instruction("select", &[condition, then, otherwise], ty),
        }
    }

    fn comparison(&mut self, opcode: Opcode, is_float: bool, operands: &[Value]) -> Option<Value> {
        use {FloatPredicate::*, IntPredicate as Int};
        let predicate = match opcode {
            op::EQZ => return Some(self.b.cmpi_imm(Int::Eq, operands[0], 0)),
            op::EQ if is_float => Err(Oeq),
            op::NE if is_float => Err(Une),
            op::LT => Err(Olt),
            op::LE => Err(Ole),
            op::GT => Err(Ogt),
            op::GE => Err(Oge),
            op::EQ => Ok(Int::Eq),
            op::NE => Ok(Int::Ne),
            op::LT_S => Ok(Int::Slt),
            op::LE_S => Ok(Int::Sle),
            op::GT_S => Ok(Int::Sgt),
            op::GE_S => Ok(Int::Sge),
            op::LT_U => Ok(Int::Ult),
            op::LE_U => Ok(Int::Ule),
            op::GT_U => Ok(Int::Ugt),
            op::GE_U => Ok(Int::Uge),
            _ => return None,
        };
        Some(match predicate {
            Ok(predicate) => self.b.cmpi(predicate, operands[0], operands[1]),
            Err(predicate) => self.b.cmpf(predicate, operands[0], operands[1]),
        })
    }

    fn scalar(&mut self, opcode: Opcode, operands: &[Value], ty: Type) -> Value {
        let bits = self.b.ctx.int_bits(ty).expect("the other scalar instructions give integers");
        match opcode {
            op::SHL => self.shift(arith::SHLI, operands, bits),
            op::SHR_S => self.shift(arith::SHRSI, operands, bits),
            op::SHR_U => self.shift(arith::SHRUI, operands, bits),
            op::ROTL => self.instruction("rotl", operands, ty),
            op::ROTR => self.instruction("rotr", operands, ty),
            op::EXTEND8_S => self.extend(operands[0], Type::I8),
            op::EXTEND16_S => self.extend(operands[0], Type::I16),
            op::EXTEND32_S => self.extend(operands[0], Type::I32),
            op::DIV_S => self.divide(arith::DIVSI, operands[0], operands[1], bits),
            op::DIV_U => self.divide(arith::DIVUI, operands[0], operands[1], bits),
            op::REM_S => self.divide(arith::REMSI, operands[0], operands[1], bits),
            op::REM_U => self.divide(arith::REMUI, operands[0], operands[1], bits),
            op::TRUNC_S => self.truncate(arith::FPTOSI, operands[0], ty, -(2f64.powi(bits as i32 - 1)), bits - 1),
            op::TRUNC_U => self.truncate(arith::FPTOUI, operands[0], ty, 0.0, bits),
            _ => unreachable!("WebAssembly has no scalar {}", self.b.ctx.def(opcode).name),
        }
    }

    fn shift(&mut self, opcode: Opcode, operands: &[Value], bits: u32) -> Value {
        let count = match self.b.constant_int(self.b.ctx, operands[1]) {
            Some(count) if (0..bits.into()).contains(&count) => operands[1],
            _ => self.b.binary_imm(arith::ANDI, operands[1], bits - 1),
        };
        self.b.binary(opcode, operands[0], count)
    }

    fn extend(&mut self, value: Value, narrow: Type) -> Value {
        let (ty, low) = (self.b.ty(value), self.b.cast(arith::TRUNCI, value, narrow));
        self.b.cast(arith::EXTSI, low, ty)
    }

    fn divide(&mut self, opcode: Opcode, dividend: Value, mut divisor: Value, bits: u32) -> Value {
        if self.b.constant_int(self.b.ctx, divisor).is_none_or(|divisor| divisor == 0 || divisor == -1) {
            let is_zero = self.b.cmpi_imm(IntPredicate::Eq, divisor, 0);
            self.trap_if(is_zero, Trap::DivisionByZero);
            let is_minus_one = self.b.cmpi_imm(IntPredicate::Eq, divisor, -1);
            if opcode == arith::DIVSI {
                let is_least = self.b.cmpi_imm(IntPredicate::Eq, dividend, -1i128 << (bits - 1));
                let overflows = self.b.binary(arith::ANDI, is_least, is_minus_one);
                self.trap_if(overflows, Trap::Overflow);
            } else if opcode == arith::REMSI {
                // The remainder is 0 by either.
                let one = self.b.int(self.b.ty(divisor), 1);
                divisor = self.b.select(is_minus_one, one, divisor);
            }
        }
        self.b.binary(opcode, dividend, divisor)
    }

    /// The result must be at least `least`, and below 2 to the power `bits`.
    fn truncate(&mut self, opcode: Opcode, value: Value, to: Type, least: f64, bits: u32) -> Value {
        let is_nan = self.b.cmpf(FloatPredicate::Une, value, value);
        self.trap_if(is_nan, Trap::InvalidConversion);
        let whole = self.b.unary(math::TRUNC, value);
        for (predicate, bound) in [(FloatPredicate::Olt, least), (FloatPredicate::Oge, (1u128 << bits) as f64)] {
            let bound = self.b.float(self.b.ty(value), bound);
            let is_beyond = self.b.cmpf(predicate, whole, bound);
            self.trap_if(is_beyond, Trap::Overflow);
        }
        self.b.cast(opcode, value, to)
    }
}
