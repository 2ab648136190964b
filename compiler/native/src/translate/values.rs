//! Finds Cranelift's value for an operand. Constants and addresses are made again at each use.

use super::{Callee, Lowered, Steady, Translator};
use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::immediates::{Ieee32, Ieee64};
use cranelift_codegen::ir::{self as clif, InstBuilder, types};
use terrace_dialects::key;
use terrace_ir::{AttrKind, Cpu, EntityRef, Op, Symbol, Type, Value};
use terrace_passes::machine;

impl Translator<'_> {
    pub(super) fn integer(&mut self, ty: clif::Type, value: i128) -> clif::Value {
        if ty == types::I128 {
            let [low, high] = [value, value >> 64].map(|half| self.at.ins().iconst(types::I64, half as i64));
            return self.at.ins().iconcat(low, high);
        }
        self.at.ins().iconst(ty, (value as u64 & u64::MAX >> (64 - ty.bits())) as i64)
    }

    /// What `make` makes: before the present loop and only once, if that is the rule here.
    fn steady(&mut self, what: Steady, make: impl FnOnce(&mut Self) -> clif::Value) -> clif::Value {
        let Some(preheader) = self.preheader.take() else { return make(self) };
        let value = self.hoisted.get(&(preheader, what)).copied().unwrap_or_else(|| {
            let position = self.at.position();
            self.at.goto_last_inst(preheader);
            let value = make(self);
            self.at.set_position(position);
            self.hoisted.insert((preheader, what), value);
            value
        });
        self.preheader = Some(preheader);
        value
    }

    pub(super) fn steady_integer(&mut self, ty: clif::Type, value: i128) -> clif::Value {
        let immediate_bits = if self.ctx.target.cpu() == Cpu::X86_64 { 31 } else { 12 };
        if value.unsigned_abs() >> immediate_bits == 0 || ty == types::I128 {
            return self.integer(ty, value);
        }
        self.steady(Steady::Integer(ty, value), |this| this.integer(ty, value))
    }

    fn constant(&mut self, op: Op) -> clif::Value {
        let result = self.body.result(op);
        let (ty, attr) = (self.type_of(result), self.body.attr(op, key::VALUE));
        if ty.is_vector() {
            let bytes = machine::vector_bytes(self.ctx, self.body, op);
            let constant = self.at.func.dfg.constants.insert(bytes[..].into());
            return self.at.ins().vconst(ty, constant);
        }
        let bits = match attr.map(|attr| self.ctx.attr_kind(attr)) {
            Some(&AttrKind::Int(value, _)) if self.body.ty(result) == Type::I1 => value & 1,
            Some(&AttrKind::Int(value, _)) => value,
            Some(&AttrKind::Float(bits, _)) => bits as i128,
            _ => 0,
        };
        match ty {
            types::F32 => self.at.ins().f32const(Ieee32::with_bits(bits as u32)),
            types::F64 => self.at.ins().f64const(Ieee64::with_bits(bits as u64)),
            _ => self.steady_integer(ty, bits),
        }
    }

    pub(super) fn value(&mut self, value: Value) -> clif::Value {
        match self.values[value.index()] {
            Lowered::Value(value) => value,
            Lowered::Constant(op) if self.preheader.is_none() || self.type_of(value).is_int() => self.constant(op),
            Lowered::Constant(op) => self.steady(Steady::Constant(op), |this| this.constant(op)),
            Lowered::Comparison(op) => self.compare(op, false),
            Lowered::Slot(slot, offset) => self.at.ins().stack_addr(types::I64, slot, offset),
            Lowered::Pointer(..) | Lowered::Global(..) => match self.address(value) {
                (base, 0) => base,
                (base, offset) => self.at.ins().iadd_imm_s(base, i64::from(offset)),
            },
            Lowered::Undefined => unreachable!("blocks come after their dominators"),
        }
    }

    pub(super) fn inputs<const N: usize>(&mut self, op: Op) -> [clif::Value; N] {
        self.body.inputs::<N>(op).map(|value| self.value(value))
    }

    /// A pointer, as a base and an offset.
    pub(super) fn address(&mut self, pointer: Value) -> (clif::Value, i32) {
        match self.values[pointer.index()] {
            Lowered::Pointer(base, offset) => (base, offset),
            Lowered::Slot(slot, offset) => (self.at.ins().stack_addr(types::I64, slot, 0), offset),
            Lowered::Global(global, offset) => {
                (self.steady(Steady::Address(global), |this| this.at.ins().symbol_value(types::I64, global)), offset)
            }
            _ => (self.value(pointer), 0),
        }
    }

    pub(super) fn global(&mut self, name: Symbol) -> clif::GlobalValue {
        let item = self.symbols.item(name);
        if let Some(&known) = self.globals.get(&item) {
            return known;
        }
        let name = self.name(Callee::Item(item));
        let data = clif::GlobalValueData::Symbol { name, offset: 0.into(), colocated: true, tls: false };
        let global = self.at.func.create_global_value(data);
        self.globals.insert(item, global);
        global
    }
}
