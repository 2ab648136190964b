//! The ops that compute one value from others.

use super::{Lowered, Translator};
use cranelift_codegen::ir::condcodes::{CondCode, FloatCC, IntCC};
use cranelift_codegen::ir::{self as clif, Endianness, InstBuilder, MemFlagsData, Opcode as Clif, types};
use terrace_dialects::{FloatPredicate, IntPredicate, llvm};
use terrace_ir::{Block, EntityRef, Op, Opcode, Traits, Type, Value, Values};
use terrace_passes::machine::wide_helper;

/// The ops that are one Cranelift instruction with the same operands.
fn counterpart(opcode: Opcode) -> Option<Clif> {
    Some(match opcode {
        llvm::ADD => Clif::Iadd,
        llvm::SUB => Clif::Isub,
        llvm::MUL => Clif::Imul,
        llvm::SDIV => Clif::Sdiv,
        llvm::UDIV => Clif::Udiv,
        llvm::SREM => Clif::Srem,
        llvm::UREM => Clif::Urem,
        llvm::AND => Clif::Band,
        llvm::OR => Clif::Bor,
        llvm::XOR => Clif::Bxor,
        llvm::SHL => Clif::Ishl,
        llvm::LSHR => Clif::Ushr,
        llvm::ASHR => Clif::Sshr,
        llvm::SMIN => Clif::Smin,
        llvm::SMAX => Clif::Smax,
        llvm::UMIN => Clif::Umin,
        llvm::UMAX => Clif::Umax,
        llvm::ABS => Clif::Iabs,
        llvm::CTLZ => Clif::Clz,
        llvm::CTTZ => Clif::Ctz,
        llvm::CTPOP => Clif::Popcnt,
        llvm::BSWAP => Clif::Bswap,
        llvm::FADD => Clif::Fadd,
        llvm::FSUB => Clif::Fsub,
        llvm::FMUL => Clif::Fmul,
        llvm::FDIV => Clif::Fdiv,
        llvm::FNEG => Clif::Fneg,
        llvm::SQRT => Clif::Sqrt,
        llvm::FABS => Clif::Fabs,
        llvm::FLOOR => Clif::Floor,
        llvm::CEIL => Clif::Ceil,
        llvm::FTRUNC => Clif::Trunc,
        llvm::ROUNDEVEN => Clif::Nearest,
        llvm::COPYSIGN => Clif::Fcopysign,
        llvm::MINIMUM => Clif::Fmin,
        llvm::MAXIMUM => Clif::Fmax,
        llvm::FPTRUNC => Clif::Fdemote,
        llvm::FPEXT => Clif::Fpromote,
        _ => return None,
    })
}

impl Translator<'_> {
    /// The result of `op`, unless it is not supported.
    pub(super) fn arithmetic(&mut self, op: Op) -> Option<clif::Value> {
        let body = self.body;
        let (opcode, result) = (body.opcode(op), body.result(op));
        let ty = self.type_of(result);
        if let Some(name) = wide_helper(body, op) {
            let args: Vec<clif::Value> = body.operands(op).iter().map(|&value| self.value(value)).collect();
            return Some(self.helper(name, &args, ty));
        }
        if let Some(value) = self.vector_op(op) {
            return Some(value);
        }
        if let Some(value) = self.symbols.options.optimize.then(|| self.idiom(op)).flatten() {
            return Some(value);
        }
        if let Some(instruction) = counterpart(opcode) {
            let (made, graph) = if body.operands(op).len() == 1 {
                let [operand] = self.inputs(op);
                self.at.ins().Unary(instruction, ty, operand)
            } else {
                let [mut lhs, mut rhs] = self.inputs(op);
                if self.ctx.has(opcode, Traits::COMMUTATIVE) && self.spareness(op, 1) > self.spareness(op, 0) {
                    std::mem::swap(&mut lhs, &mut rhs);
                }
                self.at.ins().Binary(instruction, ty, lhs, rhs)
            };
            return Some(graph.first_result(made));
        }
        let operand = *body.operands(op).first()?;
        Some(match opcode {
            llvm::ICMP | llvm::FCMP => self.compare(op, false),
            llvm::SELECT => self.select(op),
            llvm::TRUNC | llvm::ZEXT | llvm::PTRTOINT | llvm::INTTOPTR => {
                let value = self.value(operand);
                self.narrow_to(value, result)
            }
            llvm::SEXT => {
                let value = self.signed(operand);
                self.resize(value, ty, true)
            }
            llvm::SITOFP | llvm::UITOFP => self.int_to_float(operand, ty, opcode == llvm::SITOFP),
            llvm::FPTOSI | llvm::FPTOUI => {
                // Out of range, the result is undefined; saturating gives the same on every target.
                let (value, wide) = (self.value(operand), if ty.bits() < 32 { types::I32 } else { ty });
                let converted = match opcode {
                    llvm::FPTOSI => self.at.ins().fcvt_to_sint_sat(wide, value),
                    _ => self.at.ins().fcvt_to_uint_sat(wide, value),
                };
                self.narrow_to(converted, result)
            }
            llvm::BITCAST => {
                let value = self.value(operand);
                self.bitcast(value, ty)
            }
            _ => return None,
        })
    }

    /// How fit an operand is to be overwritten by the result, as x86 does to the first. Best is a running total, which
    /// then stays in one register round its loop; next, anything else that dies here.
    fn spareness(&self, op: Op, position: usize) -> u8 {
        let (body, value) = (self.body, self.body.operand(op, position));
        let depth = |block: Option<Block>| block.map(|block| self.loop_depths[block]);
        match body.defining_op(value) {
            _ if self.use_counts[value] != 1 || depth(body.defining_block(value)) != depth(body.block_of(op)) => 0,
            Some(_) => matches!(self.values[value.index()], Lowered::Value(_)).into(),
            None => 2,
        }
    }

    /// An integer read as signed, which for `i1` makes it 0 or -1.
    pub(super) fn signed(&mut self, value: Value) -> clif::Value {
        let lowered = self.value(value);
        if self.body.ty(value) == Type::I1 { self.at.ins().ineg(lowered) } else { lowered }
    }

    pub(super) fn resize(&mut self, value: clif::Value, to: clif::Type, is_signed: bool) -> clif::Value {
        match self.machine_type_of(value).bits().cmp(&to.bits()) {
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.at.ins().ireduce(to, value),
            std::cmp::Ordering::Less if is_signed => self.at.ins().sextend(to, value),
            std::cmp::Ordering::Less => self.at.ins().uextend(to, value),
        }
    }

    /// An unsigned integer in the type of `result`.
    fn narrow_to(&mut self, value: clif::Value, result: Value) -> clif::Value {
        let resized = self.resize(value, self.type_of(result), false);
        if self.body.ty(result) == Type::I1 { self.at.ins().band_imm_u(resized, 1) } else { resized }
    }

    pub(super) fn bitcast(&mut self, value: clif::Value, to: clif::Type) -> clif::Value {
        if self.machine_type_of(value) == to {
            return value;
        }
        self.at.ins().bitcast(to, MemFlagsData::new().with_endianness(Endianness::Little), value)
    }

    fn int_to_float(&mut self, operand: Value, to: clif::Type, is_signed: bool) -> clif::Value {
        let value = if is_signed { self.signed(operand) } else { self.value(operand) };
        let bits = self.machine_type_of(value).bits();
        if !is_signed && bits >= 64 {
            return self.at.ins().fcvt_from_uint(to, value);
        }
        let value = if is_signed && bits >= 32 { value } else { self.resize(value, types::I64, is_signed) };
        self.at.ins().fcvt_from_sint(to, value)
    }

    /// An `i1`, or its negation.
    pub(super) fn condition(&mut self, value: Value, is_negated: bool) -> clif::Value {
        if let Lowered::Comparison(op) = self.values[value.index()] {
            return self.compare(op, is_negated);
        }
        let value = self.value(value);
        if is_negated { self.at.ins().icmp_imm_u(IntCC::Equal, value, 0) } else { value }
    }

    /// A choice of floats by either of two comparisons is two choices. For `MAX` and `MIN`, one is then a single
    /// instruction, and the other a test for NaN that is always predicted.
    fn select(&mut self, op: Op) -> clif::Value {
        let (body, [condition, then, otherwise]) = (self.body, self.body.inputs(op));
        let (then, otherwise) = (self.value(then), self.value(otherwise));
        let is_split = |either: &Op| {
            self.machine_type_of(then).is_float()
                && body.operands(*either).iter().all(|&side| body.defined_by(side, llvm::FCMP).is_some())
        };
        let either = body.defined_by(condition, llvm::OR).filter(is_split);
        let mut conditions = either.map_or(Values::from([condition]), |either| body.operands(either).into());
        let is_nan_test = |test: Op| body.operand(test, 0) == body.operand(test, 1);
        conditions.sort_by_key(|&condition| body.defined_by(condition, llvm::FCMP).is_some_and(is_nan_test));
        conditions.into_iter().fold(otherwise, |otherwise, condition| {
            let condition = self.value(condition);
            self.at.ins().select(condition, then, otherwise)
        })
    }

    pub(super) fn compare(&mut self, op: Op, is_negated: bool) -> clif::Value {
        let [lhs, rhs] = self.inputs(op);
        if self.body.opcode(op) == llvm::ICMP {
            let condition = int_condition(IntPredicate::of(self.body, op));
            return self.at.ins().icmp(if is_negated { condition.complement() } else { condition }, lhs, rhs);
        }
        let ty = self.machine_type_of(lhs);
        let is_nan_test = lhs == rhs && !ty.is_vector();
        // Cranelift would merge a load into `cmpps` or `cmppd`, which fault if it is not aligned. A cast keeps them apart.
        let [mut lhs, mut rhs] = [lhs, rhs].map(|value| {
            let bytes = self.bitcast(value, if ty.is_vector() { types::I8X16 } else { ty });
            self.bitcast(bytes, ty)
        });
        let condition = match FloatPredicate::of(self.body, op) {
            // On x86-64 these test one flag, and the others two.
            FloatPredicate::Oeq if is_nan_test => FloatCC::Ordered,
            FloatPredicate::Une if is_nan_test => FloatCC::Unordered,
            FloatPredicate::Oeq => FloatCC::Equal,
            FloatPredicate::Une => FloatCC::NotEqual,
            // Cranelift knows a maximum only in this form.
            FloatPredicate::Ogt => {
                std::mem::swap(&mut lhs, &mut rhs);
                FloatCC::LessThan
            }
            FloatPredicate::Oge => FloatCC::GreaterThanOrEqual,
            FloatPredicate::Olt => FloatCC::LessThan,
            FloatPredicate::Ole => FloatCC::LessThanOrEqual,
            other => unreachable!("{other:?} has been expanded"),
        };
        self.at.ins().fcmp(if is_negated { condition.complement() } else { condition }, lhs, rhs)
    }
}

fn int_condition(predicate: IntPredicate) -> IntCC {
    match predicate {
        IntPredicate::Eq => IntCC::Equal,
        IntPredicate::Ne => IntCC::NotEqual,
        IntPredicate::Slt => IntCC::SignedLessThan,
        IntPredicate::Sle => IntCC::SignedLessThanOrEqual,
        IntPredicate::Sgt => IntCC::SignedGreaterThan,
        IntPredicate::Sge => IntCC::SignedGreaterThanOrEqual,
        IntPredicate::Ult => IntCC::UnsignedLessThan,
        IntPredicate::Ule => IntCC::UnsignedLessThanOrEqual,
        IntPredicate::Ugt => IntCC::UnsignedGreaterThan,
        IntPredicate::Uge => IntCC::UnsignedGreaterThanOrEqual,
    }
}
