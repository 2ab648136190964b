//! A `memcpy`, `memmove` or `memset` of a small, constant length becomes loads and stores.

use super::int;
use terrace_dialects::{Build, Inspect, key, llvm};
use terrace_ir::{Attr, Builder, Op, Type};

const LONGEST: i128 = 128;
/// A small struct has often just been written a field at a time, and a wider load would wait for those stores.
const LONGEST_IN_WORDS: i128 = 32;

pub fn expand(b: &mut Builder, op: Op) {
    let (ctx, [target, source, length]) = (b.ctx, b.inputs(op));
    let Some(length @ 0..=LONGEST) = b.constant_int(ctx, length) else { return };
    let fill = if b.opcode(op) == llvm::MEMSET { b.constant_int(ctx, source) } else { None };
    if b.opcode(op) == llvm::MEMSET && fill.is_none() {
        return;
    }
    b.before(op);
    let unaligned = [(key::ALIGNMENT, Attr::small(1))];
    // Everything is read before anything is written, in case the two overlap.
    let (mut pieces, mut offset) = (Vec::new(), 0);
    for (size, ty) in
        [(16, ctx.vector_type(2, Type::I64)), (8, Type::I64), (4, Type::I32), (2, Type::I16), (1, Type::I8)]
    {
        while offset + size <= length as i64 && (size < 16 || fill.is_some() || length > LONGEST_IN_WORDS) {
            let value = match fill {
                Some(byte) => int(b, ty, i128::from_le_bytes([byte as u8; 16])),
                None => {
                    let address = b.offset(source, offset);
                    b.value(llvm::LOAD, &[address], ty, &unaligned)
                }
            };
            pieces.push((offset, value));
            offset += size;
        }
    }
    for (offset, value) in pieces {
        let address = b.offset(target, offset);
        b.op(llvm::STORE, &[value, address], &[], &unaligned);
    }
    b.erase(op);
}
