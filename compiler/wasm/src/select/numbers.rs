//! Arithmetic on floats, and on integers of up to 64 bits.

use super::Selector;
use terrace_dialects::{FloatPredicate, Inspect, IntPredicate, llvm, wasmssa};
use terrace_ir::{Body, Op, Opcode, Type, Value, Values};

/// The instruction that does what an op does, on operands that fill their type.
pub fn counterpart(body: &Body, op: Op) -> Option<Opcode> {
    Some(match body.opcode(op) {
        llvm::ADD | llvm::FADD => wasmssa::ADD,
        llvm::SUB | llvm::FSUB => wasmssa::SUB,
        llvm::MUL | llvm::FMUL => wasmssa::MUL,
        llvm::FDIV => wasmssa::DIV,
        llvm::SDIV => wasmssa::DIV_S,
        llvm::UDIV => wasmssa::DIV_U,
        llvm::SREM => wasmssa::REM_S,
        llvm::UREM => wasmssa::REM_U,
        llvm::AND => wasmssa::AND,
        llvm::OR => wasmssa::OR,
        llvm::XOR => wasmssa::XOR,
        llvm::SHL => wasmssa::SHL,
        llvm::LSHR => wasmssa::SHR_U,
        llvm::ASHR => wasmssa::SHR_S,
        llvm::SMIN => wasmssa::MIN_S,
        llvm::SMAX => wasmssa::MAX_S,
        llvm::UMIN => wasmssa::MIN_U,
        llvm::UMAX => wasmssa::MAX_U,
        llvm::ABS | llvm::FABS => wasmssa::ABS,
        llvm::CTLZ => wasmssa::CLZ,
        llvm::CTTZ => wasmssa::CTZ,
        llvm::CTPOP => wasmssa::POPCNT,
        llvm::FNEG => wasmssa::NEG,
        llvm::SQRT => wasmssa::SQRT,
        llvm::FLOOR => wasmssa::FLOOR,
        llvm::CEIL => wasmssa::CEIL,
        llvm::FTRUNC => wasmssa::TRUNC,
        llvm::ROUNDEVEN => wasmssa::NEAREST,
        llvm::COPYSIGN => wasmssa::COPYSIGN,
        llvm::MINIMUM => wasmssa::MIN,
        llvm::MAXIMUM => wasmssa::MAX,
        llvm::FPTRUNC => wasmssa::DEMOTE,
        llvm::FPEXT => wasmssa::PROMOTE,
        llvm::FPTOSI => wasmssa::TRUNC_SAT_S,
        llvm::FPTOUI => wasmssa::TRUNC_SAT_U,
        llvm::SITOFP => wasmssa::CONVERT_S,
        llvm::UITOFP => wasmssa::CONVERT_U,
        llvm::BITCAST => wasmssa::REINTERPRET,
        llvm::ICMP => comparison(IntPredicate::of(body, op)),
        llvm::FCMP => match FloatPredicate::of(body, op) {
            FloatPredicate::Oeq => wasmssa::EQ,
            FloatPredicate::Une => wasmssa::NE,
            FloatPredicate::Olt => wasmssa::LT,
            FloatPredicate::Ole => wasmssa::LE,
            FloatPredicate::Ogt => wasmssa::GT,
            FloatPredicate::Oge => wasmssa::GE,
            _ => return None,
        },
        _ => return None,
    })
}

pub fn comparison(predicate: IntPredicate) -> Opcode {
    match predicate {
        IntPredicate::Eq => wasmssa::EQ,
        IntPredicate::Ne => wasmssa::NE,
        IntPredicate::Slt => wasmssa::LT_S,
        IntPredicate::Sle => wasmssa::LE_S,
        IntPredicate::Sgt => wasmssa::GT_S,
        IntPredicate::Sge => wasmssa::GE_S,
        IntPredicate::Ult => wasmssa::LT_U,
        IntPredicate::Ule => wasmssa::LE_U,
        IntPredicate::Ugt => wasmssa::GT_U,
        IntPredicate::Uge => wasmssa::GE_U,
    }
}

/// The width of an integer that does not fill an `i32`.
fn narrow_bits(ty: Type) -> Option<u32> {
    match ty {
        Type::I1 => Some(1),
        Type::I8 => Some(8),
        Type::I16 => Some(16),
        _ => None,
    }
}

impl Selector<'_> {
    pub(super) fn number(&mut self, op: Op) -> Option<Value> {
        let (ctx, source) = (self.ctx, self.source);
        let (opcode, operand, result) = (source.opcode(op), source.operand(op, 0), source.result(op));
        let (from, to) = (source.ty(operand), source.ty(result));
        let second_is = |value| source.constant_int(ctx, source.operand(op, 1)) == Some(value);
        Some(match opcode {
            llvm::ZEXT | llvm::SEXT | llvm::TRUNC | llvm::PTRTOINT | llvm::INTTOPTR => {
                let value = self.resized(operand, self.type_of(result), opcode == llvm::SEXT);
                if opcode == llvm::ZEXT { value } else { self.masked(value, to) }
            }
            llvm::BITCAST if self.type_of(operand) == self.type_of(result) => self.value(operand),
            llvm::SELECT => {
                let [condition, then, otherwise] = self.inputs(op);
                self.apply(wasmssa::SELECT, &[then, otherwise, condition])
            }
            llvm::ICMP if IntPredicate::of(source, op) == IntPredicate::Eq && second_is(0) => {
                let value = self.value(operand);
                self.convert(wasmssa::EQZ, &[value], Type::I32)
            }
            llvm::XOR if to == Type::I1 && second_is(-1) => {
                let value = self.value(operand);
                self.apply(wasmssa::EQZ, &[value])
            }
            llvm::SMIN | llvm::SMAX | llvm::UMIN | llvm::UMAX | llvm::ABS => self.extreme(op),
            llvm::BSWAP => {
                let value = self.value(operand);
                let swapped = self.swap_bytes(value);
                if to == Type::I16 { self.apply_int(wasmssa::SHR_U, swapped, 16) } else { swapped }
            }
            llvm::CTLZ | llvm::CTTZ if narrow_bits(from).is_some() => {
                let (value, bits) = (self.value(operand), narrow_bits(from)?);
                if opcode == llvm::CTLZ {
                    let count = self.apply(wasmssa::CLZ, &[value]);
                    return Some(self.apply_int(wasmssa::SUB, count, 32 - bits));
                }
                let bounded = self.apply_int(wasmssa::OR, value, 1 << bits);
                self.apply(wasmssa::CTZ, &[bounded])
            }
            _ => self.direct(op)?,
        })
    }

    /// One instruction, with what narrow integers need before and after it.
    fn direct(&mut self, op: Op) -> Option<Value> {
        use wasmssa::*;
        let (source, instruction) = (self.source, counterpart(self.source, op)?);
        let is_signed = matches!(instruction, DIV_S | REM_S | SHR_S | LT_S | LE_S | GT_S | GE_S | CONVERT_S);
        let may_spill =
            matches!(instruction, ADD | SUB | MUL | SHL | SHR_S | DIV_S | REM_S | TRUNC_SAT_S | TRUNC_SAT_U);
        let operands: Values = source
            .operands(op)
            .iter()
            .map(|&value| if is_signed { self.signed(value) } else { self.value(value) })
            .collect();
        let value = self.convert(instruction, &operands, self.type_of(source.result(op)));
        Some(if may_spill { self.masked(value, source.ty(source.result(op))) } else { value })
    }

    /// A minimum, a maximum or an absolute value.
    fn extreme(&mut self, op: Op) -> Value {
        let source = self.source;
        let (test, is_signed) = match source.opcode(op) {
            llvm::SMIN => (wasmssa::LT_S, true),
            llvm::UMIN => (wasmssa::LT_U, false),
            llvm::UMAX => (wasmssa::GT_U, false),
            _ => (wasmssa::GT_S, true),
        };
        let ty = self.type_of(source.result(op));
        let lhs = self.resized(source.operand(op, 0), ty, is_signed);
        let rhs = if source.opcode(op) == llvm::ABS {
            self.negated(lhs)
        } else {
            self.resized(source.operand(op, 1), ty, is_signed)
        };
        let keeps_left = self.convert(test, &[lhs, rhs], Type::I32);
        let chosen = self.apply(wasmssa::SELECT, &[lhs, rhs, keeps_left]);
        self.masked(chosen, source.ty(source.result(op)))
    }

    fn negated(&mut self, value: Value) -> Value {
        let zero = self.int(self.b.ty(value), 0);
        self.apply(wasmssa::SUB, &[zero, value])
    }

    /// Clears the bits that `ty` does not have.
    fn masked(&mut self, value: Value, ty: Type) -> Value {
        narrow_bits(ty).map_or(value, |bits| self.apply_int(wasmssa::AND, value, (1 << bits) - 1))
    }

    /// An integer with its sign extended over all of its Wasm type.
    fn signed(&mut self, value: Value) -> Value {
        let ty = self.source.ty(value);
        if let Some(constant) = narrow_bits(ty).and_then(|_| self.source.constant_int(self.ctx, value)) {
            return self.int(Type::I32, constant);
        }
        let lowered = self.value(value);
        match ty {
            Type::I1 => self.negated(lowered),
            Type::I8 => self.apply(wasmssa::EXTEND8_S, &[lowered]),
            Type::I16 => self.apply(wasmssa::EXTEND16_S, &[lowered]),
            _ => lowered,
        }
    }

    /// An integer of any width as an `i32` or an `i64`.
    pub(super) fn resized(&mut self, value: Value, to: Type, is_signed: bool) -> Value {
        let lowered = match self.source.ty(value) {
            Type::I128 => self.pair(value)[0],
            _ if is_signed => self.signed(value),
            _ => self.value(value),
        };
        match (self.b.ty(lowered), to) {
            (Type::I64, Type::I32) => self.convert(wasmssa::WRAP, &[lowered], to),
            (Type::I32, Type::I64) => {
                self.convert(if is_signed { wasmssa::EXTEND_S } else { wasmssa::EXTEND_U }, &[lowered], to)
            }
            _ => lowered,
        }
    }

    /// Swaps the halves, then the halves of each half, and so on down to bytes.
    pub(super) fn swap_bytes(&mut self, value: Value) -> Value {
        let bits = if self.b.ty(value) == Type::I64 { 64 } else { 32 };
        let steps = [(16, 0x0000_ffff_0000_ffff_u64), (8, 0x00ff_00ff_00ff_00ff)];
        let halves_swapped = self.apply_int(wasmssa::ROTL, value, bits / 2);
        steps.into_iter().filter(|&(width, _)| width < bits / 2).fold(halves_swapped, |value, (width, mask)| {
            let (low, high) = (self.apply_int(wasmssa::AND, value, mask), self.apply_int(wasmssa::SHR_U, value, width));
            let moved = [self.apply_int(wasmssa::SHL, low, width), self.apply_int(wasmssa::AND, high, mask)];
            self.apply(wasmssa::OR, &moved)
        })
    }
}
