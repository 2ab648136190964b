//! Static data, addresses, loads and stores.

use super::{Lowered, Selector, wasm_type};
use crate::{LOWEST_ADDRESS, number_attr};
use terrace_dialects::{Inspect, key, llvm, wasmssa};
use terrace_ir::{Attr, Body, Builder, Context, EntityRef, Op, Opcode, Type, Value};
use terrace_passes::global_data;

pub fn data(ctx: &Context, body: &Body) -> Body {
    let mut attrs = Vec::from_iter(body.attr(body.root(), key::SYM_NAME).map(|name| (key::SYM_NAME, name)));
    if !body.is_declaration() {
        let global = global_data(ctx, body);
        attrs.push((key::SIZE, ctx.int_attr(Type::I64, global.size)));
        attrs.push((key::ALIGNMENT, ctx.int_attr(Type::I64, global.align.max(1))));
        if let Some(last) = global.bytes.iter().rposition(|&byte| byte != 0) {
            attrs.push((key::VALUE, ctx.bytes_attr(&global.bytes[..=last])));
        }
        if !global.relocations.is_empty() {
            let pointers = || global.relocations.iter();
            let referents: Vec<Attr> = pointers().map(|pointer| ctx.symbol_attr(pointer.target)).collect();
            let (offsets, addends): (Vec<i64>, Vec<i64>) =
                pointers().map(|pointer| (pointer.offset as i64, pointer.addend)).unzip();
            attrs.push((key::REFERENTS, ctx.array_attr(&referents)));
            attrs.extend(
                [(key::OFFSETS, offsets), (key::ADDENDS, addends)]
                    .map(|(key, list)| (key, ctx.ints_attr(Type::I64, &list))),
            );
        }
    }
    Builder::new(ctx, wasmssa::DATA, body.span(body.root()), &attrs).finish()
}

impl Selector<'_> {
    /// A pointer, as a base and an offset for a load or store.
    pub(super) fn address(&mut self, pointer: Value) -> (Value, i32) {
        match self.values[pointer.index()] {
            Lowered::Pointer(base, offset) if (offset as u32) < LOWEST_ADDRESS => (base, offset),
            _ => (self.value(pointer), 0),
        }
    }

    fn access(&mut self, opcode: Opcode, operands: &[Value], results: &[Type], offset: i32) -> Op {
        let attrs = [(key::OFFSET, number_attr(self.ctx, offset))];
        self.b.op(opcode, operands, results, &attrs[..usize::from(offset != 0)])
    }

    pub(super) fn load(&mut self, ty: Type, (base, offset): (Value, i32)) -> Lowered {
        let opcode = match ty {
            Type::I1 | Type::I8 => wasmssa::LOAD8_U,
            Type::I16 => wasmssa::LOAD16_U,
            _ => wasmssa::LOAD,
        };
        let mut read = |offset| {
            let op = self.access(opcode, &[base], &[wasm_type(self.ctx, ty)], offset);
            self.b.result(op)
        };
        if ty == Type::I128 { Lowered::Pair(read(offset), read(offset + 8)) } else { Lowered::Value(read(offset)) }
    }

    pub(super) fn store(&mut self, op: Op) {
        let [mut value, pointer] = self.source.inputs(op);
        let opcode = match self.source.ty(value) {
            Type::I1 | Type::I8 => wasmssa::STORE8,
            Type::I16 => wasmssa::STORE16,
            _ => wasmssa::STORE,
        };
        // A narrow store drops the high bits itself.
        if let Some(narrowing) = self.source.defined_by(value, llvm::TRUNC)
            && matches!(self.source.ty(value), Type::I8 | Type::I16)
            && self.source.ty(self.source.operand(narrowing, 0)) != Type::I128
        {
            value = self.source.operand(narrowing, 0);
        }
        let (base, offset) = self.address(pointer);
        for (part, step) in self.parts(&[value]).into_iter().zip([0, 8]) {
            self.access(opcode, &[base, part], &[], offset + step);
        }
    }

    pub(super) fn element_address(&mut self, op: Op) -> Lowered {
        let (base, offset) = (self.source.operand(op, 0), self.source.pointer_offset(self.ctx, op));
        let moved = |start: i32| start.wrapping_add(offset.constant as i32);
        let (mut address, start) = match self.values[base.index()] {
            Lowered::Global(name, start) if offset.scaled.is_empty() => return Lowered::Global(name, moved(start)),
            Lowered::Pointer(base, start) => (base, start),
            _ => (self.value(base), 0),
        };
        for &(index, scale) in &offset.scaled {
            let index = self.resized(index, Type::I32, true);
            let step = match scale as u32 {
                1 => index,
                scale if scale.is_power_of_two() => self.apply_int(wasmssa::SHL, index, scale.trailing_zeros()),
                scale => self.apply_int(wasmssa::MUL, index, scale),
            };
            address = self.apply(wasmssa::ADD, &[address, step]);
        }
        Lowered::Pointer(address, moved(start))
    }
}
