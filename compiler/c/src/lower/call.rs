//! Calls, and the passing of values by the ABI.

use super::abi::{Abi, Passing, packed_scalars};
use super::function::FunctionLowering;
use crate::ast::{ExprId, GlobalId};
use crate::types::{self, Signature};
use std::rc::Rc;
use terrace_dialects::{Build, arith};
use terrace_ir::{Type, Value, Values};

enum Callee {
    Direct(GlobalId),
    Pointer(Value),
}

impl FunctionLowering<'_, '_> {
    /// A direct call always has the signature of the function itself, whatever the call's own types: Wasm would
    /// trap on a mismatch that old C allows.
    pub fn call(&mut self, id: ExprId, callee: ExprId, arguments: &[ExprId]) -> Option<Value> {
        let (unit, expr) = (self.unit, self.unit.exprs[id]);
        let (callee, abi) = match unit.called_function(callee) {
            Some(global) if let Some(value) = self.library_operation(global, arguments, id) => return Some(value),
            Some(global) => (Callee::Direct(global), self.module.abi(global)),
            None => (Callee::Pointer(self.checked_pointer(callee)), Rc::new(self.pointer_abi(callee, arguments))),
        };
        let result = abi.signature.result;
        let destination = matches!(abi.result, Passing::Pointer(_)).then(|| self.temporary(result));
        let mut values = Values::from_iter(destination);
        self.pass_arguments(&abi, arguments, &mut values);
        self.b.span = expr.span;
        let op = match callee {
            Callee::Direct(global) => self.b.call(self.module.symbol(global), abi.ty, &values),
            Callee::Pointer(pointer) => {
                let op = self.b.call_indirect(pointer, abi.ty, &values);
                abi.attributes(self.b.ctx, &[]).into_iter().for_each(|(key, value)| self.b.set_attr(op, key, value));
                op
            }
        };
        let mut results: Values = self.b.results(op).chain(destination).collect();
        if let &[whole] = results.as_slice()
            && self.b.ctx.is_aggregate(self.b.ty(whole))
        {
            results = (0..abi.result.types().len()).map(|index| self.b.extract_value(whole, index)).collect();
        }
        if matches!(callee, Callee::Direct(global) if unit.globals[global].attributes.no_return) {
            self.b.unreachable();
            self.reopen();
        }
        match (result, expr.ty) {
            (_, types::Type::VOID) => None,
            (types::Type::VOID, ty) => Some(self.nothing(ty)),
            (_, ty) => {
                let value = self.assemble(&abi.result, &results, result);
                Some(self.adapt(value, result, ty))
            }
        }
    }

    fn pointer_abi(&self, callee: ExprId, arguments: &[ExprId]) -> Abi {
        let function = self.unit.types.pointee(self.unit.type_of(callee));
        let mut signature =
            function.and_then(|ty| self.unit.types.signature(ty)).expect("a callee points to a function").clone();
        if !signature.has_prototype {
            let parameters = arguments.iter().map(|&argument| self.unit.type_of(argument)).collect();
            signature = Rc::new(Signature { parameters, ..*signature });
        }
        Abi::new(self.module, signature)
    }

    fn pass_arguments(&mut self, abi: &Abi, arguments: &[ExprId], values: &mut Values) {
        let mut parameters = abi.parameters.iter().zip(&abi.signature.parameters);
        for &argument in arguments {
            let (value, ty) = (self.value(argument), self.unit.type_of(argument));
            match parameters.next() {
                Some((passing, &parameter)) => {
                    let value = self.adapt(value, ty, parameter);
                    self.disassemble(passing, value, parameter, values);
                }
                None if !abi.signature.variadic => {}
                None if self.unit.types.is_scalar(ty) => values.push(value),
                None => self.disassemble(&Passing::Pointer(None), value, ty, values),
            }
        }
        for (passing, &parameter) in parameters {
            let value = self.nothing(parameter);
            self.disassemble(passing, value, parameter, values);
        }
    }

    /// A stand-in for a value that old C lets a call or a function leave out.
    fn nothing(&mut self, ty: types::Type) -> Value {
        if self.unit.types.is_scalar(ty) { self.b.zero(self.module.value_type(ty)) } else { self.temporary(ty) }
    }

    /// Converts between what a call has and what the function has, which differ when there was no prototype.
    pub fn adapt(&mut self, value: Value, from: types::Type, to: types::Type) -> Value {
        let is_address = |ty: types::Type| ty.is_integer() || self.unit.types.is_pointer(ty);
        if from == to || (from.is_arithmetic() && to.is_arithmetic()) || (is_address(from) && is_address(to)) {
            return self.convert(value, from, to);
        }
        let (from_name, to_name) = (self.unit.describe(from), self.unit.describe(to));
        self.module
            .diagnostics
            .error(self.b.span, format!("the type '{from_name}' is passed where '{to_name}' is needed"));
        self.nothing(to)
    }

    /// Appends the values that stand for `value` in a call or a return.
    pub fn disassemble(&mut self, passing: &Passing, mut value: Value, ty: types::Type, values: &mut Values) {
        let reaches_past_end =
            |&(offset, piece): &(u64, _)| offset + self.b.ctx.size_of(piece) > self.unit.types.size(ty);
        let needs_copy = match passing {
            Passing::Scalar(..) => false,
            Passing::Pieces { pieces, .. } => pieces.iter().any(reaches_past_end),
            Passing::Pointer(_) => true,
            &Passing::Stack { padding, whole } => {
                let padded = self.b.alloca(self.b.ctx.as_type(whole).expect("it is a type"), 8);
                let copy = self.b.offset(padded, padding as i64);
                self.copy(copy, value, ty);
                return values.push(padded);
            }
        };
        if needs_copy {
            let copy = self.temporary(ty);
            self.copy(copy, std::mem::replace(&mut value, copy), ty);
        }
        let Passing::Pieces { padding, pieces } = passing else { return values.push(value) };
        values.extend(padding.iter().map(|&unused| self.b.zero(unused)));
        values.extend(pieces.iter().map(|&piece| self.load_piece(value, ty, piece)));
    }

    fn load_piece(&mut self, object: Value, ty: types::Type, (start, piece): (u64, Type)) -> Value {
        let Some(fields) = packed_scalars(self.module, ty, (start, piece)) else {
            let address = self.b.offset(object, start as i64);
            return self.b.load(piece, address);
        };
        let (word, mut packed) = (self.bits_type(piece), None);
        for (offset, field) in fields {
            let (address, narrow) = (self.b.offset(object, offset as i64), self.bits_type(field));
            let value = self.b.load(field, address);
            let bits = self.b.cast(arith::BITCAST, value, narrow);
            let bits = self.b.cast(arith::EXTUI, bits, word);
            let bits = self.b.binary_imm(arith::SHLI, bits, 8 * (offset - start));
            packed = Some(packed.map_or(bits, |earlier| self.b.binary(arith::ORI, earlier, bits)));
        }
        self.b.cast(arith::BITCAST, packed.expect("there are fields"), piece)
    }

    fn store_piece(&mut self, object: Value, ty: types::Type, (start, piece): (u64, Type), value: Value) {
        let Some(fields) = packed_scalars(self.module, ty, (start, piece)) else {
            let address = self.b.offset(object, start as i64);
            self.b.store(value, address);
            return;
        };
        let word = self.bits_type(piece);
        let packed = self.b.cast(arith::BITCAST, value, word);
        for (offset, field) in fields {
            let (address, narrow) = (self.b.offset(object, offset as i64), self.bits_type(field));
            let bits = self.b.binary_imm(arith::SHRUI, packed, 8 * (offset - start));
            let bits = self.b.cast(arith::TRUNCI, bits, narrow);
            let value = self.b.cast(arith::BITCAST, bits, field);
            self.b.store(value, address);
        }
    }

    /// The integer type of the same size.
    fn bits_type(&self, ty: Type) -> Type {
        self.b.ctx.int_type(8 * self.b.ctx.size_of(ty) as u32)
    }

    /// The reverse of [`Self::disassemble`].
    pub fn assemble(&mut self, passing: &Passing, values: &[Value], ty: types::Type) -> Value {
        let (padding, pieces) = match passing {
            Passing::Scalar(..) | Passing::Pointer(_) => return values[0],
            Passing::Stack { padding, .. } => return self.b.offset(values[0], *padding as i64),
            Passing::Pieces { padding, pieces } => (padding, pieces),
        };
        let whole = self.temporary(ty);
        for (&piece, &value) in pieces.iter().zip(&values[padding.len()..]) {
            self.store_piece(whole, ty, piece, value);
        }
        whole
    }
}
