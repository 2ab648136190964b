//! `real(16)`. The rest of the lowering builds ordinary ops on `f128`. Once a function is complete, each becomes a
//! call of the run-time library, and every `f128` an `i128` with the same bits.

use super::Lowerer;
use crate::abi;
use crate::asr::Base;
use crate::quad::{self, Function, Quad};
use terrace_dialects::{Build, FloatPredicate, Inspect, IntPredicate, arith, math};
use terrace_ir::{AttrKind, Op, Type, Value, Values};

const OPERAND_BYTES: i64 = 16;

impl<'a> Lowerer<'a> {
    pub fn quad_constant(&mut self, number: Quad) -> Value {
        self.b.number(Type::F128, self.ctx.attr(AttrKind::Float(number.0, Type::F128)))
    }

    /// Operands and the result pass through memory, since the C ABI of 128-bit values differs among targets.
    pub fn quad_call(&mut self, function: Function, operands: &[Value], result: Type) -> Value {
        let memory = self.stack_bytes(3 * OPERAND_BYTES as u64, Base::Integer(16));
        for (index, &operand) in (0..).zip(operands) {
            let is_integer = self.ctx.int_bits(self.b.ty(operand)).is_some();
            let operand = if is_integer { self.b.resize(arith::EXTSI, operand, Type::I128) } else { operand };
            let slot = self.b.offset(memory, index * OPERAND_BYTES);
            self.b.store(operand, slot);
        }
        let function = self.b.int(Type::I32, function as i32);
        self.runtime(&abi::QUAD_FUNCTION, &[function, memory]);
        self.b.load(result, memory)
    }

    pub fn expand_quads(&mut self) {
        if !self.b.any_type(|ty| ty == Type::F128) {
            return;
        }
        let mut ops = self.b.all_ops();
        ops.retain(|&op| {
            self.b.operands(op).iter().copied().chain(self.b.results(op)).any(|value| self.b.ty(value) == Type::F128)
        });
        for op in ops {
            self.b.resolve_operands(op);
            if self.b.results(op).len() == 1 {
                self.b.before(op);
                self.expanded(op).into_iter().for_each(|value| self.b.replace(op, &[value]));
            }
        }
        self.b.map_types(|ty| if ty == Type::F128 { Type::I128 } else { ty });
    }

    /// `None` for an op that only moves bits.
    fn expanded(&mut self, op: Op) -> Option<Value> {
        let (mut operands, result) = (Values::from(self.b.operands(op)), self.b.ty(self.b.result(op)));
        let function = match self.b.opcode(op) {
            arith::CONSTANT => {
                let AttrKind::Float(bits, _) = self.b.constant(self.ctx, self.b.result(op))? else { return None };
                return Some(self.b.int(Type::I128, bits as i128));
            }
            arith::BITCAST => return Some(operands[0]),
            arith::CMPF => return Some(self.quad_comparison(FloatPredicate::of(&self.b, op), &operands)),
            arith::ADDF => Function::Add,
            arith::SUBF => Function::Subtract,
            arith::MULF => Function::Multiply,
            arith::DIVF => Function::Divide,
            arith::NEGF => Function::Negate,
            math::ABSF => Function::Abs,
            math::POWF => Function::Power,
            math::FPOWI => Function::IntegerPower,
            arith::SITOFP => Function::FromInteger,
            arith::FPTOSI => Function::ToInteger,
            arith::TRUNCF if result == Type::F32 => Function::ToSingle,
            arith::TRUNCF => Function::ToDouble,
            arith::EXTF => {
                operands[0] = self.b.resize(arith::EXTF, operands[0], Type::F64);
                Function::FromDouble
            }
            _ => return None,
        };
        Some(self.quad_call(function, &operands, result))
    }

    fn quad_comparison(&mut self, predicate: FloatPredicate, operands: &[Value]) -> Value {
        let accepted = match predicate {
            FloatPredicate::Oeq => quad::EQUAL,
            FloatPredicate::Olt => quad::LESS,
            FloatPredicate::Ole => quad::LESS | quad::EQUAL,
            FloatPredicate::Ogt => quad::GREATER,
            FloatPredicate::Oge => quad::GREATER | quad::EQUAL,
            _ => quad::LESS | quad::GREATER | quad::UNORDERED,
        };
        let order = self.quad_call(Function::Compare, operands, Type::I32);
        let matched = self.b.binary_imm(arith::ANDI, order, accepted as i128);
        self.b.cmpi_imm(IntPredicate::Ne, matched, 0)
    }
}
