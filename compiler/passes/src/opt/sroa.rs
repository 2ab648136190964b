//! Scalar replacement of aggregates: breaks struct values, and small copies and fills of stack variables, into their
//! fields, and promotes what that frees.

use super::mem2reg;
use crate::Env;
use crate::analysis::locals::{Locals, Slot, transfer_length};
use crate::legalize::{flatten_locals, hoist_allocas};
use terrace_dialects::{Build, Inspect, llvm};
use terrace_ir::*;

const MAX_SPLIT_BYTES: i64 = 256;
const MAX_PIECES: usize = 24;

pub fn run(env: &Env, b: &mut Builder) {
    flatten_locals(b);
    b.resolve_all();
    if !b.any_opcode(|opcode| opcode == llvm::ALLOCA) {
        return;
    }
    hoist_allocas(b);
    if b.any_opcode(|opcode| matches!(opcode, llvm::MEMCPY | llvm::MEMMOVE | llvm::MEMSET)) {
        split_transfers(b);
    }
    mem2reg::run(env, b);
}

fn split_transfers(b: &mut Builder) {
    let ctx = b.ctx;
    let mut locals = Locals::new(ctx, b, &Cfg::reverse_postorder(b, b.regions(b.root())[0]));
    // Each transfer, its length, and where it starts in each local that could be promoted.
    let mut transfers = Vec::new();
    for op in b.all_ops() {
        if let Some(length) = transfer_length(ctx, b, op).filter(|&length| length <= MAX_SPLIT_BYTES) {
            let sides = b.operands(op)[..2].iter().filter_map(|&address| locals.places[address]);
            let sides: Vec<(usize, i64)> = sides
                .map(|(local, start)| (local as usize, start.into()))
                .filter(|side| !locals.list[side.0].is_opaque)
                .collect();
            transfers.extend((!sides.is_empty()).then_some((op, length, sides)));
        }
    }
    // The fields of one side become fields of the other, along chains of copies.
    for _ in 0..4 {
        for (_, length, sides) in
            transfers.iter().chain(transfers.iter().rev()).filter(|transfer| transfer.2.len() == 2)
        {
            let fields = known_fields(&locals, sides, *length).unwrap_or_default();
            for &(local, start) in sides {
                let slots = &mut locals.list[local].slots;
                slots.extend(fields.iter().map(|field| Slot { offset: field.offset + start, ..*field }));
                slots.sort_by_key(|slot| (slot.offset, slot.size));
                slots.dedup_by_key(|slot| (slot.offset, slot.size));
            }
        }
    }
    for (op, length, sides) in transfers {
        let Some(pieces) = known_fields(&locals, &sides, length)
            .map(|fields| fill_gaps(ctx, &fields, length))
            .filter(|pieces| pieces.len() <= MAX_PIECES)
        else {
            continue;
        };
        let [target, source] = b.inputs(op);
        b.before(op);
        let values: Vec<Value> = match (b.opcode(op), b.constant_int(ctx, source)) {
            (llvm::MEMSET, Some(0)) => pieces.iter().map(|piece| b.zero(piece.ty)).collect(),
            (llvm::MEMSET, _) => continue,
            _ => pieces
                .iter()
                .map(|piece| unaligned(b, llvm::LOAD, &[], source, piece))
                .map(|load| load.expect("a load has a result"))
                .collect(),
        };
        for (piece, value) in pieces.iter().zip(values) {
            unaligned(b, llvm::STORE, &[value], target, piece);
        }
        b.erase(op);
    }
}

/// Loads or stores one piece. A transfer promises no alignment.
fn unaligned(b: &mut Builder, opcode: Opcode, stored: &[Value], base: Value, piece: &Slot) -> Option<Value> {
    let address = b.offset(base, piece.offset);
    let op = b.op(
        opcode,
        &[stored, &[address]].concat(),
        &[piece.ty][stored.len()..],
        &[(terrace_dialects::key::ALIGNMENT, Attr::small(1))],
    );
    b.results(op).next()
}

/// The slots that a transfer covers, relative to its start; none if they overlap each other or its ends.
fn known_fields(locals: &Locals, sides: &[(usize, i64)], length: i64) -> Option<Vec<Slot>> {
    let relative = sides.iter().flat_map(|&(local, start)| {
        locals.list[local].slots.iter().map(move |slot| Slot { offset: slot.offset - start, ..*slot })
    });
    let mut fields: Vec<Slot> =
        relative.filter(|field| field.offset < length && field.offset + field.size > 0).collect();
    fields.sort_by_key(|field| (field.offset, field.size));
    fields.dedup_by_key(|field| (field.offset, field.size));
    let mut end = 0;
    let is_orderly = fields
        .iter()
        .all(|field| field.ty != Type::I1 && std::mem::replace(&mut end, field.offset + field.size) <= field.offset);
    (is_orderly && end <= length).then_some(fields)
}

/// `fields`, with the widest aligned integers between them.
fn fill_gaps(ctx: &Context, fields: &[Slot], length: i64) -> Vec<Slot> {
    let (mut pieces, mut offset) = (Vec::new(), 0);
    for field in fields.iter().map(Some).chain([None]) {
        let end = field.map_or(length, |field| field.offset);
        while let Some(size) = [8, 4, 2, 1].into_iter().find(|size| offset % size == 0 && offset + size <= end) {
            pieces.push(Slot { offset, size, ty: ctx.int_type(size as u32 * 8) });
            offset += size;
        }
        pieces.extend(field);
        offset += field.map_or(0, |field| field.size);
    }
    pieces
}
