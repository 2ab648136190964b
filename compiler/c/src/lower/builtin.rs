//! Builtins, and the library functions that are single ops.

use super::function::FunctionLowering;
use super::place::Place;
use crate::ast::{BinaryOp, Builtin, Definition, ExprId, GlobalId};
use crate::{headers, types};
use terrace_dialects::{Build, IntPredicate, arith, llvm, math};
use terrace_ir::{Opcode, Type, Value, Values};

/// The op for a function of `<math.h>`, by its name with no `f` or `l`, and how many operands it takes.
fn math_operation(name: &str) -> Option<(Opcode, usize)> {
    Some(match name {
        "sqrt" => (math::SQRT, 1),
        "fabs" => (math::ABSF, 1),
        "floor" => (math::FLOOR, 1),
        "ceil" => (math::CEIL, 1),
        "trunc" => (math::TRUNC, 1),
        "rint" | "nearbyint" => (math::ROUNDEVEN, 1),
        "exp" => (math::EXP, 1),
        "log" => (math::LOG, 1),
        "sin" => (math::SIN, 1),
        "cos" => (math::COS, 1),
        "tanh" => (math::TANH, 1),
        "pow" => (math::POWF, 2),
        "copysign" => (math::COPYSIGN, 2),
        _ => return None,
    })
}

impl FunctionLowering<'_, '_> {
    /// Lowers the call to an op, if this is a library function that has one and the types are the standard's.
    pub fn library_operation(&mut self, global: GlobalId, arguments: &[ExprId], call: ExprId) -> Option<Value> {
        let (unit, global, call) = (self.unit, &self.unit.globals[global], self.unit.exprs[call]);
        if !matches!(global.definition, Definition::Elsewhere) || global.attributes.import_module.is_some() {
            return None;
        }
        let (name, result) = (&unit.names[global.symbol], self.module.value_type(call.ty));
        let takes = |wanted: &[Type]| {
            arguments.iter().map(|&id| self.module.value_type(unit.type_of(id))).eq(wanted.iter().copied())
        };
        let (is_pointer, size) = (unit.types.is_pointer(call.ty), self.b.ctx.intptr());
        let opcode = match name {
            "memcpy" if is_pointer && takes(&[Type::PTR, Type::PTR, size]) => llvm::MEMCPY,
            "memmove" if is_pointer && takes(&[Type::PTR, Type::PTR, size]) => llvm::MEMMOVE,
            "memset" if is_pointer && takes(&[Type::PTR, Type::I32, size]) => llvm::MEMSET,
            "abs" | "labs" | "llabs" if call.ty.is_signed() && takes(&[result]) => math::ABSI,
            _ if call.ty.is_float() => {
                let plain = if call.ty == types::Type::DOUBLE { name } else { name.strip_suffix(['f', 'l'])? };
                math_operation(plain).filter(|&(_, count)| takes(&[result; 2][..count]))?.0
            }
            _ => return None,
        };
        let values: Values = arguments.iter().map(|&argument| self.value(argument)).collect();
        self.b.span = call.span;
        let &[target, source, length] = values.as_slice() else {
            return Some(self.b.value(opcode, &values, result, &[]));
        };
        let source = if opcode == llvm::MEMSET { self.b.cast(arith::TRUNCI, source, Type::I8) } else { source };
        self.b.transfer(opcode, target, source, length);
        Some(target)
    }

    /// Maths functions are pure, so that loops over them can be optimised. Where a function looks at `errno`, the
    /// error is worked out afterwards from a call's result and operands.
    pub fn report_math_error(&mut self, callee: ExprId, result: Value) {
        if !self.function.minds_errno || !matches!(self.b.ty(result), Type::F32 | Type::F64) {
            return;
        }
        let (Some(global), Some(op)) = (self.unit.called_function(callee), self.b.defining_op(result)) else { return };
        let (name, definition) =
            (&self.unit.names[self.unit.globals[global].symbol], &self.unit.globals[global].definition);
        let mut reals = Values::from(self.b.operands(op));
        reals.retain(|operand| self.b.ty(*operand) == self.b.ty(result));
        let is_library = matches!(definition, Definition::Elsewhere)
            && headers::prototype(name).is_some_and(|found| found.0 == "math.h");
        if let (true, Some(&first), Some(&last)) = (is_library, reals.first(), reals.last()) {
            let [result, first, last] = [result, first, last].map(|real| self.b.resize(arith::EXTF, real, Type::F64));
            let can_vanish = (name.starts_with("exp") && !name.starts_with("expm1")) || name.starts_with("pow");
            let can_vanish = self.b.int(Type::I32, can_vanish);
            self.call_runtime("_terrace_math_error", &[result, first, last, can_vanish], &[]);
        }
    }

    pub fn builtin(&mut self, builtin: Builtin, operands: &[ExprId], ty: types::Type) -> Option<Value> {
        let span = self.b.span;
        let is_list = matches!(builtin, Builtin::VaStart | Builtin::VaArg);
        let values: Values =
            operands.iter().map(|&id| if is_list { self.place(id).address } else { self.value(id) }).collect();
        self.b.span = span;
        let count = |this: &mut Self, opcode| {
            let count = this.b.unary(opcode, values[0]);
            this.b.resize(arith::EXTUI, count, Type::I32)
        };
        Some(match builtin {
            Builtin::VaStart => {
                self.b.op(llvm::VASTART, &values, &[], &[]);
                return None;
            }
            Builtin::Trap | Builtin::Unreachable => {
                self.trap();
                self.reopen();
                return None;
            }
            Builtin::VaArg => self.next_argument(values[0], ty),
            Builtin::Alloca => {
                let list = self.new_heap_list();
                self.heap_block(list, values[0])
            }
            Builtin::CountLeadingZeros => count(self, math::CTLZ),
            Builtin::CountTrailingZeros => count(self, math::CTTZ),
            Builtin::CountOnes => count(self, math::CTPOP),
            Builtin::SwapBytes => self.b.unary(llvm::BSWAP, values[0]),
            Builtin::SignBit => {
                let bits = self.b.cast(arith::BITCAST, values[0], Type::I64);
                let sign = self.shift(arith::SHRUI, bits, 63);
                self.b.cast(arith::TRUNCI, sign, Type::I32)
            }
            Builtin::Overflow(op) => self.with_overflow(op, operands, &values),
        })
    }

    /// Each extra argument has a slot of 8 bytes, or 16 for `__int128`. A structure's slot holds its address.
    fn next_argument(&mut self, list: Value, ty: types::Type) -> Value {
        let (slot, ty) = (self.b.load(Type::PTR, list), self.module.value_type(ty));
        let next = self.b.offset(slot, if ty == Type::I128 { 16 } else { 8 });
        self.b.store(next, list);
        self.b.load(ty, slot)
    }

    /// Computes in 128 bits. A product too large even for that wraps to below -2^64, which no narrower type holds.
    fn with_overflow(&mut self, op: BinaryOp, operands: &[ExprId], values: &[Value]) -> Value {
        let [left, right] =
            [0, 1].map(|index| self.convert(values[index], self.unit.type_of(operands[index]), types::Type::INT128));
        let opcode = match op {
            BinaryOp::Add => arith::ADDI,
            BinaryOp::Subtract => arith::SUBI,
            _ => arith::MULI,
        };
        let exact = self.b.binary(opcode, left, right);
        let ty = self.unit.types.pointee(self.unit.type_of(operands[2])).expect("the parser checked");
        let wrapped = self.convert(exact, types::Type::INT128, ty);
        self.store(Place::untyped(values[2], ty), wrapped);
        let widened = self.convert(wrapped, ty, types::Type::INT128);
        // Only a product of unsigned numbers needs the top bit for its size; in any other result that bit is a sign.
        let is_signed = op != BinaryOp::Multiply || operands[..2].iter().any(|&id| self.unit.type_of(id).is_signed());
        let differs = match self.unit.types.size(ty) == 16 && ty.is_signed() != is_signed {
            true => self.b.cmpi_imm(IntPredicate::Slt, exact, 0),
            false => self.b.cmpi(IntPredicate::Ne, exact, widened),
        };
        self.b.cast(arith::EXTUI, differs, Type::I8)
    }
}
