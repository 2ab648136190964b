//! Evaluates the initialiser of an `llvm.mlir.global` to bytes and relocations.

use super::check_static_size;
use crate::Outcome;
use terrace_dialects::{Global, InitialData, Inspect, Relocation, arith, builtin, func, key, llvm};
use terrace_ir::print::op_name;
use terrace_ir::*;
use terrace_source::Diagnostic;

/// Makes sure that [`global_data`] can read each global, and that their data fits in a file.
pub(super) fn check_globals(ctx: &Context, module: &Module) -> Outcome {
    let mut initial_data = InitialData::default();
    for body in module.items.iter().filter(|body| !body.is_function() && !body.is_declaration()) {
        let Reader { global, has_data, .. } = read(ctx, body, false)?;
        if has_data || !global.relocations.is_empty() {
            initial_data.add(global.size, body.span(body.root()))?;
        }
    }
    Ok(())
}

/// The contents of a global that an `LlvmModule` defines.
pub fn global_data(ctx: &Context, body: &Body) -> Global {
    read_global(ctx, body, true).expect("the module's globals were checked")
}

/// Without `with_bytes`, this only checks.
pub(crate) fn read_global(ctx: &Context, body: &Body, with_bytes: bool) -> Result<Global, Diagnostic> {
    Ok(read(ctx, body, with_bytes)?.global)
}

fn read<'a>(ctx: &'a Context, body: &'a Body, with_bytes: bool) -> Result<Reader<'a>, Diagnostic> {
    let root = body.root();
    let ty = body.type_attr(ctx, root, key::GLOBAL_TYPE);
    check_static_size(ctx.size_of(ty), body.span(root))?;
    let global = Global {
        name: body.name(ctx).expect("a global has a name"),
        linkage: body.linkage(ctx),
        constant: body.flag(root, key::CONSTANT),
        size: ctx.size_of(ty),
        align: body
            .int_attr(ctx, root, key::ALIGNMENT)
            .filter(|&align| align > 0)
            .map_or(ctx.align_of(ty), |align| align as u64),
        bytes: Vec::new(),
        relocations: Vec::new(),
    };
    let mut reader = Reader { ctx, body, global, with_bytes, has_data: false };
    match (body.attr(root, key::VALUE), body.entry(root, 0).and_then(|block| body.last_op(block))) {
        (Some(value), _) => reader.constant(value, ty, 0)?,
        (None, Some(end)) if body.opcode(end) == llvm::RETURN => reader.value(body.operand(end, 0), 0)?,
        _ => {}
    }
    reader.global.relocations.sort_by_key(|relocation| relocation.offset);
    Ok(reader)
}

struct Reader<'a> {
    ctx: &'a Context,
    body: &'a Body,
    global: Global,
    with_bytes: bool,
    /// Whether any byte is not zero.
    has_data: bool,
}

impl Reader<'_> {
    /// Writes `pattern` again and again over `length` bytes.
    fn fill(&mut self, offset: u64, length: u64, pattern: &[u8]) -> Outcome {
        if pattern.iter().all(|&byte| byte == 0) {
            return Ok(());
        }
        InitialData::default().add(offset + length, self.body.span(self.body.root()))?;
        self.has_data = true;
        if self.with_bytes {
            let (bytes, end) = (&mut self.global.bytes, (offset + length) as usize);
            bytes.resize(bytes.len().max(end), 0);
            bytes[offset as usize..end]
                .chunks_mut(pattern.len())
                .for_each(|chunk| chunk.copy_from_slice(&pattern[..chunk.len()]));
        }
        Ok(())
    }

    fn constant(&mut self, value: Attr, ty: Type, offset: u64) -> Outcome {
        let (ctx, mut number) = (self.ctx, Vec::new());
        let retyped = ctx
            .as_int(value)
            .map(|value| ctx.int_attr(ty, value))
            .or_else(|| Some(ctx.float_attr(ty, ctx.as_float(value)?)));
        ctx.write_number(ctx.attr_kind(retyped.unwrap_or(value)), &mut number);
        let pattern = match ctx.attr_kind(value) {
            AttrKind::Dense { data, .. } => data,
            _ => ctx.as_bytes(value).unwrap_or(&number),
        };
        self.fill(offset, ctx.size_of(ty), pattern)
    }

    fn value(&mut self, mut value: Value, offset: u64) -> Outcome {
        let (ctx, body) = (self.ctx, self.body);
        let ty = body.ty(value);
        let mut members = Vec::new();
        while let Some(op) = body.defined_by(value, llvm::INSERTVALUE) {
            members.push(op);
            value = body.operand(op, 0);
        }
        let (mut op, mut addend) = (body.defining_op(value).expect("an initialiser has no arguments"), 0i64);
        loop {
            let is_whole_pointer = ctx.size_of(ty) == ctx.target.pointer_bytes();
            match body.opcode(op) {
                llvm::GEP if body.pointer_offset(ctx, op).scaled.is_empty() => {
                    addend = addend.wrapping_add(body.pointer_offset(ctx, op).constant)
                }
                builtin::CAST | llvm::BITCAST | llvm::INTTOPTR | llvm::PTRTOINT
                    if is_whole_pointer && body.operands(op).len() == 1 => {}
                _ => break,
            }
            op = body.defining_op(body.operand(op, 0)).expect("an initialiser has no arguments");
        }
        let base = body.constant_int(ctx, body.result(op)).filter(|_| body.result(op) != value);
        match body.opcode(op) {
            llvm::ADDRESSOF | func::CONSTANT => {
                let target = body
                    .symbol_attr(ctx, op, key::GLOBAL_NAME)
                    .or(body.symbol_attr(ctx, op, key::VALUE))
                    .expect("the op names a symbol");
                let function = (body.opcode(op) == func::CONSTANT).then(|| body.ty(body.result(op)));
                self.global.relocations.push(Relocation { offset, target, function, addend });
            }
            llvm::CONSTANT | arith::CONSTANT if base.is_none() => self.constant(
                body.attr(op, key::VALUE).expect("a constant has a value"),
                body.ty(body.result(op)),
                offset,
            )?,
            llvm::CONSTANT | arith::CONSTANT | llvm::ZERO | llvm::UNDEF | llvm::POISON => {
                self.fill(offset, ctx.size_of(ty), &addend.wrapping_add(base.unwrap_or(0) as i64).to_le_bytes())?;
            }
            _ => {
                return Err(Diagnostic::error(
                    body.span(op),
                    format!("'{}' is not supported in the initialiser of a global", op_name(ctx, body, op)),
                ));
            }
        }
        self.members(&members, ty, offset, matches!(body.opcode(op), llvm::CONSTANT))
    }

    /// Writes what a chain of `insertvalue` ops, last first, puts into a `ty`.
    fn members(&mut self, inserts: &[Op], ty: Type, offset: u64, has_contents: bool) -> Outcome {
        let (ctx, body) = (self.ctx, self.body);
        let fields: Vec<(Type, u64)> = if matches!(ctx.kind(ty), TypeKind::Struct { .. }) && !inserts.is_empty() {
            ctx.members(ty).collect()
        } else {
            Vec::new()
        };
        let mut written = std::collections::BTreeMap::new();
        for &op in inserts {
            let (mut member, mut start) = (ty, offset);
            for (level, &index) in body.ints_attr(ctx, op, key::POSITION).iter().enumerate() {
                let known = fields.get(index as usize).filter(|_| level == 0).copied();
                let (inner, at) = known.unwrap_or_else(|| {
                    (
                        ctx.member(member, index).expect("the position is verified"),
                        ctx.offset_of(member, index as usize),
                    )
                });
                (member, start) = (inner, start + at);
            }
            let end = start + ctx.size_of(member);
            if has_contents || written.range(..end).next_back().is_some_and(|(_, &other_end)| other_end > start) {
                return Err(Diagnostic::error(
                    body.span(op),
                    "setting a part of a global's initial value twice is not supported",
                ));
            }
            written.insert(start, end);
            self.value(body.operand(op, 1), start)?;
        }
        Ok(())
    }
}
