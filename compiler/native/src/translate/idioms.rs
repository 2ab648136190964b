//! Integer ops that have a cheaper form than their own instruction: products with a power of two, rotations, and
//! division by a constant, after Granlund and Montgomery's "Division by Invariant Integers using Multiplication".

use super::Translator;
use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::{self as clif, InstBuilder, types};
use terrace_dialects::{Inspect, llvm};
use terrace_ir::{Op, Type, Value};

/// Its block, its operands, and whether it is signed.
pub type Division = (Option<clif::Block>, clif::Value, u128, bool);

impl Translator<'_> {
    /// The result of `op`, if it is one of those.
    pub(super) fn idiom(&mut self, op: Op) -> Option<clif::Value> {
        let (body, opcode) = (self.body, self.body.opcode(op));
        let bits = match body.ty(body.result(op)) {
            Type::I32 => 32,
            Type::I64 => 64,
            _ => return None,
        };
        if matches!(opcode, llvm::OR | llvm::XOR | llvm::ADD) {
            let [lhs, rhs] = body.inputs(op);
            return self.rotation(op, lhs, rhs, bits).or_else(|| self.rotation(op, rhs, lhs, bits));
        }
        let constant = body.constant_int(self.ctx, *body.operands(op).get(1)?)?;
        let unsigned = constant as u128 & u128::MAX >> (128 - bits);
        let (operand, is_signed) = match opcode {
            llvm::MUL if unsigned.is_power_of_two() => {
                let [operand] = self.inputs(op);
                return Some(self.at.ins().ishl_imm_u(operand, i64::from(unsigned.ilog2())));
            }
            llvm::SDIV | llvm::SREM if constant.unsigned_abs() > 1 => (self.inputs::<1>(op)[0], true),
            llvm::UDIV | llvm::UREM if unsigned > 2 && !unsigned.is_power_of_two() => (self.inputs::<1>(op)[0], false),
            _ => return None,
        };
        let divisor = if is_signed { constant.unsigned_abs() } else { unsigned };
        let division = (self.at.current_block(), operand, divisor, is_signed);
        let quotient = match self.quotients.get(&division) {
            Some(&known) => known,
            None if is_signed => self.signed_quotient(operand, divisor, bits),
            None => self.unsigned_quotient(operand, divisor, bits),
        };
        self.quotients.insert(division, quotient);
        Some(match opcode {
            llvm::SDIV if constant < 0 => self.at.ins().ineg(quotient),
            llvm::SDIV | llvm::UDIV => quotient,
            _ => {
                let whole = match divisor.is_power_of_two() {
                    true => self.at.ins().ishl_imm_u(quotient, i64::from(divisor.ilog2())),
                    false => self.times(quotient, divisor),
                };
                self.at.ins().isub(operand, whole)
            }
        })
    }

    /// `x << n | x >> (bits - n)`. Where `n` is not a constant, one of the counts may be 0, and only `|` will do.
    fn rotation(&mut self, op: Op, left: Value, right: Value, bits: u32) -> Option<clif::Value> {
        let (ctx, body) = (self.ctx, self.body);
        let [value, up] = body.inputs(body.defined_by(left, llvm::SHL)?);
        let [other, down] = body.inputs(body.defined_by(right, llvm::LSHR)?);
        let is_rest = |count: Value, of: Value| {
            body.defined_by(count, llvm::SUB)
                .map(|difference| body.inputs(difference))
                .is_some_and(|[whole, part]| part == of && body.constant_int(ctx, whole) == Some(bits.into()))
        };
        let fill_the_width = match [up, down].map(|count| body.constant_int(ctx, count)) {
            [Some(up @ 1..), Some(down @ 1..)] => up + down == bits.into(),
            _ => body.opcode(op) == llvm::OR && (is_rest(up, down) || is_rest(down, up)),
        };
        (value == other && fill_the_width).then(|| {
            let (value, count) = (self.value(value), self.value(up));
            self.at.ins().rotl(value, count)
        })
    }

    fn times(&mut self, value: clif::Value, factor: u128) -> clif::Value {
        let factor = self.steady_integer(self.machine_type_of(value), factor as i128);
        self.at.ins().imul(value, factor)
    }

    fn signed_quotient(&mut self, operand: clif::Value, divisor: u128, bits: u32) -> clif::Value {
        let (log, sign) = ((divisor - 1).ilog2() + 1, self.at.ins().sshr_imm_u(operand, i64::from(bits - 1)));
        if divisor.is_power_of_two() {
            let bias = self.at.ins().ushr_imm_u(sign, i64::from(bits - log));
            let biased = self.at.ins().iadd(operand, bias);
            return self.at.ins().sshr_imm_u(biased, i64::from(log));
        }
        let factor = (1 << (bits + log - 1)) / divisor + 1;
        let floor = if bits == 32 {
            let wide = self.at.ins().sextend(types::I64, operand);
            let product = self.times(wide, factor);
            let high = self.at.ins().sshr_imm_u(product, i64::from(31 + log));
            self.at.ins().ireduce(types::I32, high)
        } else {
            // The factor has its top bit set, so as a signed number it is 2^64 too small.
            let factor = self.steady_integer(types::I64, factor as i128);
            let high = self.at.ins().smulhi(operand, factor);
            let high = self.at.ins().iadd(high, operand);
            self.at.ins().sshr_imm_u(high, i64::from(log - 1))
        };
        self.at.ins().isub(floor, sign)
    }

    fn unsigned_quotient(&mut self, operand: clif::Value, divisor: u128, bits: u32) -> clif::Value {
        let log = (divisor - 1).ilog2() + 1;
        let factor = (1 << (bits + log - 1)) / divisor + 1;
        if factor * divisor - (1 << (bits + log - 1)) <= 1 << (log - 1) {
            let high = self.high_product(operand, factor, bits);
            return self.at.ins().ushr_imm_u(high, i64::from(log - 1));
        }
        // The exact factor has one bit too many, which is added without overflowing.
        let high = self.high_product(operand, (((1 << log) - divisor) << bits) / divisor + 1, bits);
        let rest = self.at.ins().isub(operand, high);
        let half = self.at.ins().ushr_imm_u(rest, 1);
        let sum = self.at.ins().iadd(half, high);
        self.at.ins().ushr_imm_u(sum, i64::from(log - 1))
    }

    fn high_product(&mut self, operand: clif::Value, factor: u128, bits: u32) -> clif::Value {
        if bits == 64 {
            let factor = self.steady_integer(types::I64, factor as i128);
            return self.at.ins().umulhi(operand, factor);
        }
        let wide = self.at.ins().uextend(types::I64, operand);
        let product = self.times(wide, factor);
        let high = self.at.ins().ushr_imm_u(product, 32);
        self.at.ins().ireduce(types::I32, high)
    }
}
