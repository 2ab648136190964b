//! Ops that take or give an `i128`, which is a pair of `i64`: the low half, then the high.

use super::numbers::{comparison, counterpart};
use super::{Lowered, Selector};
use terrace_dialects::{Inspect, IntPredicate, llvm, wasmssa};
use terrace_ir::{EntityRef, Op, Type, Value};
use terrace_passes::machine::wide_helper;

impl Selector<'_> {
    pub(super) fn pair(&mut self, value: Value) -> [Value; 2] {
        if let Lowered::Pair(low, high) = self.values[value.index()] {
            return [low, high];
        }
        let constant = self.source.constant_int(self.ctx, value).unwrap_or(0);
        [constant, constant >> 64].map(|half| self.int(Type::I64, half))
    }

    pub(super) fn wide(&mut self, op: Op) -> Option<Lowered> {
        let source = self.source;
        let (opcode, operand) = (source.opcode(op), source.operand(op, 0));
        let [low, high] = match opcode {
            llvm::MUL => return Some(self.wide_call(op, "__multi3")),
            llvm::SHL => return Some(self.wide_call(op, "__ashlti3")),
            llvm::LSHR => return Some(self.wide_call(op, "__lshrti3")),
            llvm::ASHR => return Some(self.wide_call(op, "__ashrti3")),
            llvm::TRUNC | llvm::INTTOPTR => return self.number(op).map(Lowered::Value),
            llvm::ICMP => return Some(Lowered::Value(self.compare_wide(op))),
            llvm::BITCAST if source.ty(source.result(op)) == source.ty(operand) => self.pair(operand),
            llvm::ZEXT | llvm::PTRTOINT => [self.resized(operand, Type::I64, false), self.int(Type::I64, 0)],
            llvm::SEXT => {
                let low = self.resized(operand, Type::I64, true);
                [low, self.apply_int(wasmssa::SHR_S, low, 63)]
            }
            llvm::SELECT => {
                let ([condition], [then, otherwise]) =
                    (self.inputs(op), [1, 2].map(|at| self.pair(source.operand(op, at))));
                [0, 1].map(|half| self.apply(wasmssa::SELECT, &[then[half], otherwise[half], condition]))
            }
            llvm::AND | llvm::OR | llvm::XOR | llvm::ADD | llvm::SUB => {
                let (instruction, [lhs, rhs]) =
                    (counterpart(source, op)?, source.inputs(op).map(|value| self.pair(value)));
                let [low, mut high] = [0, 1].map(|half| self.apply(instruction, &[lhs[half], rhs[half]]));
                if matches!(opcode, llvm::ADD | llvm::SUB) {
                    let carry = self.convert(
                        wasmssa::LT_U,
                        &[if opcode == llvm::ADD { low } else { lhs[0] }, rhs[0]],
                        Type::I32,
                    );
                    let carry = self.convert(wasmssa::EXTEND_U, &[carry], Type::I64);
                    high = self.apply(instruction, &[high, carry]);
                }
                [low, high]
            }
            llvm::CTLZ | llvm::CTTZ | llvm::CTPOP => [self.count_bits(op)?, self.int(Type::I64, 0)],
            llvm::BSWAP => {
                let [low, high] = self.pair(operand);
                [self.swap_bytes(high), self.swap_bytes(low)]
            }
            _ => return Some(self.wide_call(op, wide_helper(source, op)?)),
        };
        Some(Lowered::Pair(low, high))
    }

    /// The runtime's functions store an `i128` result through a first, extra argument, and shift by an `i32`.
    fn wide_call(&mut self, op: Op, name: &'static str) -> Lowered {
        let source = self.source;
        let (operands, ty) = (source.operands(op), source.ty(source.result(op)));
        let is_shift = matches!(source.opcode(op), llvm::SHL | llvm::LSHR | llvm::ASHR);
        let mut args = self.parts(&operands[..operands.len() - usize::from(is_shift)]);
        if is_shift {
            args.push(self.resized(operands[1], Type::I32, false));
        }
        if ty != Type::I128 {
            let call = self.helper(name, &args, &[ty]);
            return Lowered::Value(self.b.result(call));
        }
        let (base, offset) = self.frame.scratch.unwrap_or_else(|| self.frame.reserve(16, 16));
        self.frame.scratch = Some((base, offset));
        args.insert(0, self.apply_int(wasmssa::ADD, base, offset));
        self.helper(name, &args, &[]);
        self.load(ty, (base, offset))
    }

    /// The high halves decide, unless they are equal.
    fn compare_wide(&mut self, op: Op) -> Value {
        use IntPredicate::*;
        let predicate = IntPredicate::of(self.source, op);
        let [lhs, rhs] = self.source.inputs(op).map(|value| self.pair(value));
        let unsigned = match predicate {
            Slt => Ult,
            Sle => Ule,
            Sgt => Ugt,
            Sge => Uge,
            other => other,
        };
        let mut test = |predicate, half: usize| self.convert(comparison(predicate), &[lhs[half], rhs[half]], Type::I32);
        let operands = [test(unsigned, 0), test(predicate, 1), test(Eq, 1)];
        self.apply(wasmssa::SELECT, &operands)
    }

    fn count_bits(&mut self, op: Op) -> Option<Value> {
        let (instruction, [low, high]) = (counterpart(self.source, op)?, self.pair(self.source.operand(op, 0)));
        let (first, second) = if instruction == wasmssa::CLZ { (high, low) } else { (low, high) };
        let counts = [first, second].map(|half| self.apply(instruction, &[half]));
        let total = self.apply(wasmssa::ADD, &counts);
        if instruction == wasmssa::POPCNT {
            return Some(total);
        }
        let goes_on = self.convert(wasmssa::EQZ, &[first], Type::I32);
        Some(self.apply(wasmssa::SELECT, &[total, counts[0], goes_on]))
    }
}
