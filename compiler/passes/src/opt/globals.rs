//! Learns what the whole module does with each global. Loads from one that never changes become constants, and each
//! `addressof` notes what alias analysis may assume. [`forget`] must run before anything merges such addresses.

use crate::analysis::alias::{Origins, base_and_offset, escaping_operands};
use crate::legalize::read_global;
use crate::{Env, Outcome, each_function};
use rustc_hash::{FxHashMap, FxHashSet};
use terrace_dialects::{Build, Global, Inspect, Linkage, key, llvm};
use terrace_ir::*;

/// Larger globals are not read for constants.
const MAX_FOLDED_BYTES: u64 = 1 << 16;

pub fn run(env: &Env, module: &mut Module) -> Outcome {
    let ctx = env.ctx;
    let global_at = |body: &Body, address: Value| {
        body.symbol_attr(ctx, body.defined_by(address, llvm::ADDRESSOF)?, key::GLOBAL_NAME)
    };
    let (mut escaped, mut written) = (FxHashSet::default(), FxHashSet::default());
    for body in &module.items {
        let origins = Origins::new(body);
        let global_of = |address: Value| global_at(body, origins.of(body, address));
        body.walk(body.root(), &mut |op| {
            escaped.extend(escaping_operands(body, op).filter_map(global_of));
            written.extend(match body.opcode(op) {
                llvm::STORE => global_of(body.operand(op, 1)),
                llvm::MEMCPY | llvm::MEMMOVE | llvm::MEMSET => global_of(body.operand(op, 0)),
                _ => None,
            });
        });
    }
    let mut facts: FxHashMap<Symbol, (Vec<_>, Option<Global>)> = FxHashMap::default();
    for body in module.items.iter().filter(|body| body.opcode(body.root()) == llvm::GLOBAL && !body.is_declaration()) {
        let (name, size) = (
            body.name(ctx).expect("a global has a name"),
            ctx.size_of(body.type_attr(ctx, body.root(), key::GLOBAL_TYPE)),
        );
        let is_confined = body.linkage(ctx) == Linkage::Private && !escaped.contains(&name);
        let is_read_only = !written.contains(&name)
            && (is_confined || body.flag(body.root(), key::CONSTANT) && body.linkage(ctx) != Linkage::Weak);
        let flags = [(key::CONFINED, is_confined), (key::READ_ONLY, is_read_only)]
            .into_iter()
            .filter(|flag| flag.1)
            .map(|flag| (flag.0, Attr::UNIT));
        let contents = (is_read_only && size <= MAX_FOLDED_BYTES).then(|| read_global(ctx, body, true)).transpose()?;
        facts.insert(name, (flags.chain([(key::EXTENT, ctx.int_attr(Type::I64, size))]).collect(), contents));
    }
    each_function(ctx, module, |b| {
        forget(env, b);
        for op in b.all_ops() {
            if let Some((notes, _)) = b.symbol_attr(ctx, op, key::GLOBAL_NAME).and_then(|name| facts.get(&name)) {
                notes.iter().for_each(|&(key, value)| b.set_attr(op, key, value));
            } else if b.opcode(op) == llvm::LOAD && !b.flag(op, key::VOLATILE) {
                let (base, offset) = base_and_offset(ctx, b, b.operand(op, 0));
                let contents = global_at(b, base).and_then(|name| facts.get(&name)?.1.as_ref());
                if let Some(constant) = contents
                    .and_then(|global| read_number(ctx, global, u64::try_from(offset).ok()?, b.ty(b.result(op))))
                {
                    b.before(op);
                    let value = b.constant_of(b.ty(b.result(op)), constant);
                    b.replace(op, &[value]);
                }
            }
        }
        Ok(())
    })
}

fn read_number(ctx: &Context, global: &Global, offset: u64, ty: Type) -> Option<Attr> {
    let end = offset + ctx.size_of(ty);
    if end > global.size
        || global
            .relocations
            .iter()
            .any(|pointer| pointer.offset < end && offset < pointer.offset + ctx.target.pointer_bytes())
    {
        return None;
    }
    let bits =
        global.bytes_between(offset, end).0.iter().rev().fold(0, |bits: u128, &byte| bits << 8 | u128::from(byte));
    match ty {
        Type::F32 | Type::F64 => Some(ctx.attr(AttrKind::Float(bits, ty))),
        _ => ctx.int_bits(ty).map(|_| ctx.int_attr(ty, bits as i128)),
    }
}

pub fn forget(_: &Env, b: &mut Builder) {
    for op in b.all_ops() {
        if b.opcode(op) == llvm::ADDRESSOF {
            [key::CONFINED, key::READ_ONLY, key::EXTENT].into_iter().for_each(|key| _ = b.remove_attr(op, key));
        }
    }
}
