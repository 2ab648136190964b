//! Objects: finding, reading, writing and initializing them.

use super::function::FunctionLowering;
use crate::ast::{ExprId, ExprKind, GlobalId, InitializerId, LocalId};
use crate::constant::Data;
use crate::types::{self, BitField, Qualifiers};
use terrace_dialects::{Build, arith, key, llvm};
use terrace_ir::{Attr, Op, Type, Value};

/// A constant initializer with more stores than this is copied from static data instead.
const MAX_CONSTANT_STORES: usize = 16;

/// Accesses through lvalues of two different ones of these never overlap. Characters may overlap anything.
const ALIAS_CLASSES: [Type; 6] = [Type::I16, Type::I32, Type::I64, Type::F32, Type::F64, Type::PTR];

#[derive(Clone, Copy)]
pub struct Place {
    pub address: Value,
    pub ty: types::Type,
    bits: Option<BitField>,
    /// Whether the type says what the access can overlap. It does not in a union, or behind a cast.
    typed: bool,
    variable: Option<LocalId>,
}

impl Place {
    pub fn untyped(address: Value, ty: types::Type) -> Place {
        Place { address, ty, bits: None, typed: false, variable: None }
    }
}

impl FunctionLowering<'_, '_> {
    /// An object that is about to be read or written.
    pub fn place(&mut self, expr: ExprId) -> Place {
        self.locate(expr, Self::checked_pointer)
    }

    /// `&expr`, which reads nothing, and so may start from a null pointer.
    pub fn address(&mut self, expr: ExprId) -> Value {
        self.locate(expr, Self::value).address
    }

    fn locate(&mut self, id: ExprId, pointer_value: fn(&mut Self, ExprId) -> Value) -> Place {
        let (unit, expr) = (self.unit, self.unit.exprs[id]);
        self.b.span = expr.span;
        let address = match expr.kind {
            ExprKind::Local(local) => return self.local_place(local),
            ExprKind::Global(global) => self.global_address(global),
            ExprKind::String(string) => self.b.address_of(self.module.string(&unit.strings[string])),
            ExprKind::CompoundLiteral(local, initializer) => self.initialize(local, initializer),
            ExprKind::Deref(pointer) => pointer_value(self, pointer),
            ExprKind::Member(record, index) => {
                let (whole, member) = (self.locate(record, pointer_value), unit.member(record, index));
                self.b.span = expr.span;
                let address = self.b.offset(whole.address, member.offset as i64);
                return Place { address, ty: expr.ty, bits: member.bits, typed: self.is_typed(id), variable: None };
            }
            _ => self.value(id),
        };
        Place { typed: self.is_typed(id), ..Place::untyped(address, expr.ty) }
    }

    fn is_typed(&self, mut expr: ExprId) -> bool {
        loop {
            expr = match self.unit.exprs[expr].kind {
                ExprKind::Member(record, _)
                    if self.unit.types.record(self.unit.type_of(record)).is_some_and(|record| record.is_union) =>
                {
                    return false;
                }
                ExprKind::Convert(operand) if !self.unit.type_of(operand).is(self.unit.type_of(expr)) => return false,
                ExprKind::Member(inner, _)
                | ExprKind::Deref(inner)
                | ExprKind::AddressOf(inner)
                | ExprKind::Binary(_, inner, _) => inner,
                _ => return self.unit.strict_aliasing,
            };
        }
    }

    pub fn local_place(&mut self, local: LocalId) -> Place {
        let (slot, ty) = (self.slot(local), self.unit.locals[local].ty);
        let address = if self.unit.types.is_variable(ty) { self.b.load(Type::PTR, slot) } else { slot };
        Place { variable: Some(local), ..Place::untyped(address, ty) }
    }

    fn global_address(&mut self, global: GlobalId) -> Value {
        let symbol = self.module.symbol(global);
        if self.unit.types.is_function(self.unit.globals[global].ty) {
            return self.b.function_address(symbol, self.module.abi(global).ty);
        }
        self.b.address_of(symbol)
    }

    /// The value of a scalar; the address of anything else.
    pub fn load(&mut self, place: Place) -> Value {
        if !self.unit.types.is_scalar(place.ty) {
            return place.address;
        }
        let ty = self.module.value_type(place.ty);
        let Some(bits) = place.bits else { return self.read(place, ty) };
        let unit = self.read_unit(place, bits);
        self.extract(unit, bits.shift, bits.width, place.ty)
    }

    /// Gives the value that the place then has.
    pub fn store(&mut self, place: Place, value: Value) -> Value {
        if !self.unit.types.is_scalar(place.ty) {
            self.copy(place.address, value, place.ty);
            return place.address;
        }
        self.checks.just_checked.retain(|&local| Some(local) != place.variable);
        let Some(bits) = place.bits else {
            self.write(place, value);
            return value;
        };
        let (old, mask) = (self.read_unit(place, bits), ((1 << bits.width) - 1i128) << bits.shift);
        let new = self.b.resize(arith::EXTUI, value, self.b.ty(old));
        let new = self.shift(arith::SHLI, new, bits.shift.into());
        let (old, new) = (self.b.binary_imm(arith::ANDI, old, !mask), self.b.binary_imm(arith::ANDI, new, mask));
        let merged = self.b.binary(arith::ORI, old, new);
        for (offset, ty) in self.unit_parts(bits) {
            let part = self.shift(arith::SHRUI, merged, offset * 8);
            let (part, address) = (self.b.resize(arith::EXTUI, part, ty), self.b.offset(place.address, offset.into()));
            self.write(Place::untyped(address, place.ty), part);
        }
        self.extract(value, 0, bits.width, place.ty)
    }

    fn read(&mut self, place: Place, ty: Type) -> Value {
        let value = self.b.load_in(alias_class(place, ty), ty, place.address);
        self.mark_volatile(self.b.defining_op(value).expect("a load made it"), place);
        value
    }

    fn write(&mut self, place: Place, value: Value) {
        let op = self.b.store_in(alias_class(place, self.b.ty(value)), value, place.address);
        self.mark_volatile(op, place);
    }

    fn mark_volatile(&mut self, op: Op, place: Place) {
        if place.ty.qualifiers().contains(Qualifiers::VOLATILE) {
            self.b.set_attr(op, key::VOLATILE, Attr::UNIT);
        }
    }

    /// The accesses, as offsets and integer types, that cover a bit-field's bytes: one, unless it is packed.
    fn unit_parts(&self, bits: BitField) -> Vec<(u32, Type)> {
        let bytes = u32::from(bits.bytes);
        let sizes = [8, 4, 2, 1].into_iter().filter(|size| bytes & size != 0);
        sizes.map(|size| (bytes & !(size * 2 - 1), self.b.ctx.int_type(size * 8))).collect()
    }

    fn read_unit(&mut self, place: Place, bits: BitField) -> Value {
        let (whole, mut unit) = (self.b.ctx.int_type(u32::from(bits.bytes).next_power_of_two() * 8), None);
        for (offset, ty) in self.unit_parts(bits) {
            let address = self.b.offset(place.address, offset.into());
            let part = self.read(Place::untyped(address, place.ty), ty);
            let part = self.b.resize(arith::EXTUI, part, whole);
            let part = self.shift(arith::SHLI, part, offset * 8);
            unit = Some(unit.map_or(part, |unit| self.b.binary(arith::ORI, unit, part)));
        }
        unit.expect("a bit-field has bytes")
    }

    /// `width` bits of `value`, from `shift` up, extended to `ty`.
    fn extract(&mut self, value: Value, shift: u8, width: u8, ty: types::Type) -> Value {
        let spare = self.b.ctx.size_of(self.b.ty(value)) as u32 * 8 - u32::from(width);
        let (down, extension) =
            if ty.is_signed() { (arith::SHRSI, arith::EXTSI) } else { (arith::SHRUI, arith::EXTUI) };
        let top = self.shift(arith::SHLI, value, spare - u32::from(shift));
        let field = self.shift(down, top, spare);
        self.b.resize(extension, field, self.module.value_type(ty))
    }

    pub fn shift(&mut self, opcode: terrace_ir::Opcode, value: Value, amount: u32) -> Value {
        if amount == 0 { value } else { self.b.binary_imm(opcode, value, amount) }
    }

    pub fn copy(&mut self, target: Value, source: Value, ty: types::Type) {
        self.transfer(llvm::MEMCPY, target, source, self.unit.types.size(ty));
    }

    fn clear(&mut self, target: Value, size: u64) {
        let zero = self.b.int(Type::I8, 0);
        self.transfer(llvm::MEMSET, target, zero, size);
    }

    fn transfer(&mut self, opcode: terrace_ir::Opcode, target: Value, source: Value, size: u64) {
        if size > 0 {
            let size = self.b.size(size as i64);
            self.b.transfer(opcode, target, source, size);
        }
    }

    /// Gives the variable's address.
    pub fn initialize(&mut self, local: LocalId, initializer: InitializerId) -> Value {
        let (unit, whole) = (self.unit, self.local_place(local));
        let (items, size) = (&unit.initializers[initializer], unit.types.size(whole.ty));
        if unit.types.is_scalar(whole.ty) {
            let value = match items.last().and_then(|item| item.value) {
                Some(value) => self.value(value),
                None => self.b.zero(self.module.value_type(whole.ty)),
            };
            self.store(whole, value);
            return whole.address;
        }
        let is_dense = items.len() > MAX_CONSTANT_STORES && size <= items.len() as u64 * 64;
        if is_dense && let Ok(data) = unit.static_data(items) {
            let name = self.module.new_constant_name("init");
            let global = self.module.constant_data(name, &Data { size, ..data }, unit.types.align(whole.ty));
            self.module.support.push(global.define(self.b.ctx, self.module.element_type(whole.ty), self.b.span));
            let source = self.b.address_of(name);
            self.copy(whole.address, source, whole.ty);
            return whole.address;
        }
        let covered = items.iter().try_fold(0, |end, item| {
            (item.offset == end && item.bits.is_none()).then(|| end + unit.types.size(item.ty))
        });
        if covered != Some(size) {
            self.clear(whole.address, size);
        }
        for item in items {
            let (value, room) =
                (item.value.map(|value| (self.value(value), unit.type_of(value))), unit.types.size(item.ty));
            let address = self.b.offset(whole.address, item.offset as i64);
            match value {
                None => self.clear(address, room),
                Some((string, ty)) if unit.types.array(ty).is_some() => {
                    if unit.types.size(ty) < room {
                        self.clear(address, room);
                    }
                    self.transfer(llvm::MEMCPY, address, string, unit.types.size(ty).min(room));
                }
                Some((value, _)) => {
                    self.store(Place { bits: item.bits, ..Place::untyped(address, item.ty) }, value);
                }
            }
        }
        whole.address
    }
}

fn alias_class(place: Place, ty: Type) -> u8 {
    ALIAS_CLASSES.iter().position(|&class| place.typed && class == ty).map_or(0, |index| index as u8 + 1)
}
