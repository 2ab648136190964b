//! How a function uses its stack variables.

use smallvec::SmallVec;
use terrace_dialects::{Inspect, key, llvm};
use terrace_ir::*;

/// A run of bytes that is loaded or stored as a whole, and the type of the first such access.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub offset: i64,
    pub size: i64,
    pub ty: Type,
}

pub struct Local {
    pub alloca: Op,
    pub size: i64,
    /// Whether its address is used for anything but plain loads, stores and transfers at constant places inside it.
    pub is_opaque: bool,
    pub has_transfers: bool,
    /// Distinct and in order. They may overlap.
    pub slots: SmallVec<Slot, 1>,
}

pub struct Locals {
    pub list: Vec<Local>,
    /// For each address of a constant place in a local: its index in `list`, and the offset.
    pub places: SecondaryMap<Value, Option<(u32, i32)>>,
}

/// The address operand of a load or store, and the value that it moves.
#[inline]
pub fn access(body: &Body, op: Op) -> Option<(Value, Value)> {
    match body.opcode(op) {
        llvm::LOAD => Some((body.operand(op, 0), body.result(op))),
        llvm::STORE => Some((body.operand(op, 1), body.operand(op, 0))),
        _ => None,
    }
}

/// The length of a `memcpy`, `memmove` or `memset` that is constant and not volatile.
pub fn transfer_length(ctx: &Context, body: &Body, op: Op) -> Option<i64> {
    let is_plain = matches!(body.opcode(op), llvm::MEMCPY | llvm::MEMMOVE | llvm::MEMSET)
        && body.int_attr(ctx, op, key::IS_VOLATILE) == Some(0);
    is_plain.then(|| body.constant_int(ctx, body.operand(op, 2))?.try_into().ok()).flatten()
}

/// A front end's own type has no layout, but a variable of it can still be promoted.
fn size_of(ctx: &Context, ty: Type) -> u64 {
    if matches!(ctx.kind(ty), TypeKind::Dialect { .. }) { 1 } else { ctx.size_of(ty) }
}

impl Locals {
    /// Finds the fixed-size `alloca` ops of the entry block. `order` has each block after its dominators.
    pub fn new(ctx: &Context, body: &Body, order: &[Block]) -> Locals {
        let mut locals = Locals { list: Vec::new(), places: SecondaryMap::with_capacity(body.value_count()) };
        for (position, &block) in order.iter().enumerate() {
            for op in body.ops(block) {
                match body.opcode(op) {
                    llvm::ALLOCA if position == 0 => locals.declare(ctx, body, op),
                    _ => locals.visit(ctx, body, op),
                }
                if !body.regions(op).is_empty() {
                    body.walk(op, &mut |inner| locals.lose(body.operands(inner)));
                }
            }
        }
        for local in &mut locals.list {
            local.slots.sort_by_key(|slot| (slot.offset, slot.size));
            local.slots.dedup_by_key(|slot| (slot.offset, slot.size));
        }
        locals
    }

    fn declare(&mut self, ctx: &Context, body: &Body, alloca: Op) {
        let element = size_of(ctx, body.type_attr(ctx, alloca, key::ELEM_TYPE));
        let size = body
            .constant_int(ctx, body.operand(alloca, 0))
            .and_then(|count| i32::try_from(count.checked_mul(element.into())?).ok());
        if let Some(size) = size {
            self.places[body.result(alloca)] = Some((self.list.len() as u32, 0));
            self.list.push(Local {
                alloca,
                size: size.into(),
                is_opaque: false,
                has_transfers: false,
                slots: SmallVec::new(),
            });
        }
    }

    fn visit(&mut self, ctx: &Context, body: &Body, op: Op) {
        let operands = body.operands(op);
        if operands.iter().all(|&operand| self.places[operand].is_none()) {
            return;
        }
        if let Some((address, value)) = access(body, op).filter(|_| !body.flag(op, key::VOLATILE)) {
            let ty = body.ty(value);
            self.lose(&[value]);
            if let Some((local, offset)) = self.touch(address, size_of(ctx, ty) as i64) {
                let slot = Slot { offset, size: size_of(ctx, ty) as i64, ty };
                match local.slots.iter().rev().take(8).find(|known| (known.offset, known.size) == (offset, slot.size)) {
                    Some(known) => local.is_opaque |= !can_reinterpret(known.ty, ty),
                    None => local.slots.push(slot),
                }
                local.is_opaque |= !can_reinterpret(ty, Type::I8) && local.slots.len() > 8;
            }
        } else if let Some(length) = transfer_length(ctx, body, op) {
            for &address in &operands[..2] {
                if let Some((local, _)) = self.touch(address, length) {
                    local.has_transfers = true;
                }
            }
        } else if let (llvm::GEP, Some((local, start))) = (body.opcode(op), self.places[operands[0]]) {
            let offset = body.pointer_offset(ctx, op);
            match i32::try_from(offset.constant).ok().and_then(|constant| constant.checked_add(start)) {
                Some(place) if offset.scaled.is_empty() => self.places[body.result(op)] = Some((local, place)),
                _ => self.lose(operands),
            }
        } else {
            self.lose(operands);
        }
    }

    fn touch(&mut self, address: Value, length: i64) -> Option<(&mut Local, i64)> {
        let (index, offset) = self.places[address]?;
        let local = &mut self.list[index as usize];
        local.is_opaque |= offset < 0 || !(1..=local.size - i64::from(offset)).contains(&length);
        Some((local, offset.into()))
    }

    fn lose(&mut self, values: &[Value]) {
        for (index, _) in values.iter().filter_map(|&value| self.places[value]) {
            self.list[index as usize].is_opaque = true;
        }
    }
}

/// Whether a value of one type can be read as the other, given that their sizes are equal.
fn can_reinterpret(from: Type, to: Type) -> bool {
    from == to || [from, to].iter().all(|ty| ty.is_built_in() && !matches!(*ty, Type::I1 | Type::INDEX))
}

impl Local {
    /// Whether each slot can become a value of its own.
    pub fn is_promotable(&self) -> bool {
        !self.is_opaque
            && !self.has_transfers
            && self.slots.windows(2).all(|pair| pair[0].offset + pair[0].size <= pair[1].offset)
    }
}
