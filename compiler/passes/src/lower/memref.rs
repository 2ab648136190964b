//! `memref` to pointers, and `index` to `i64`. It runs after `scf` and `affine` are gone.
//!
//! A memref whose type fixes its whole layout is just a pointer. Any other is a struct of the pointer and whatever
//! the type leaves open: extents, then strides, then the offset.

use super::convert_types;
use crate::{Env, Outcome, Support};
use smallvec::SmallVec;
use terrace_dialects::{Build, Global, InitialData, Inspect, IntPredicate, arith, builtin, key, llvm, memref, vector};
use terrace_ir::print::{op_name, type_text};
use terrace_ir::*;
use terrace_source::Diagnostic;

/// What `malloc` aligns to on every target.
const HEAP_ALIGNMENT: u64 = 8;

pub fn run(env: &Env, module: &mut Module) -> Outcome {
    let (ctx, mut initial_data) = (env.ctx, InitialData::default());
    for body in module.items.iter_mut().filter(|body| body.top_blocks().is_empty()) {
        match body.opcode(body.root()) {
            memref::GLOBAL => *body = lower_global(ctx, body, &mut initial_data)?,
            _ if body.is_function() => Builder::edit(ctx, body, |b| convert_types(b, &|ty| lowered(ctx, ty))),
            _ => {}
        }
    }
    Support::edit(ctx, module, |b, support| {
        if !b.any_type(|ty| ty == Type::INDEX || !ty.is_built_in()) {
            return Ok(());
        }
        let original: Vec<Type> = (0..b.value_count()).map(|index| b.ty(Value::new(index))).collect();
        convert_types(b, &|ty| lowered(ctx, ty));
        for op in b.all_ops() {
            b.before(op);
            lower(b, support, op, &original)?;
        }
        Ok(())
    })
}

/// The extents, the strides if the type has its own, and the offset. None for what cannot be lowered.
fn layout_entries(ctx: &Context, ty: Type) -> Option<SmallVec<i64, 8>> {
    let TypeKind::MemRef { shape, layout, .. } = ctx.kind(ty) else { return None };
    if layout.is_none() {
        return Some(shape[..].into());
    }
    let (strides, offset) = ctx.strides(ty)?;
    Some(shape.iter().copied().chain(strides).chain([offset]).collect())
}

fn lowered(ctx: &Context, ty: Type) -> Type {
    if ty.is_built_in() {
        return if ty == Type::INDEX { Type::I64 } else { ty };
    }
    match layout_entries(ctx, ty).map(|entries| entries.iter().filter(|&&entry| entry == DYNAMIC).count()) {
        Some(0) => Type::PTR,
        Some(open) => ctx.struct_type(&[&[Type::PTR], &vec![Type::I64; open][..]].concat()),

        None if ctx.lanes(ty).is_some() && ctx.element(ty) == Type::INDEX => ctx.shaped_like(ty, Type::I64),
        None => ty,
    }
}

fn lower_global(ctx: &Context, body: &Body, initial_data: &mut InitialData) -> Result<Body, Diagnostic> {
    let (root, name) = (body.root(), body.name(ctx).expect("a global has a name"));
    let (ty, span) = (body.type_attr(ctx, root, key::TYPE), body.span(root));
    let element = lowered(ctx, ctx.element(ty));
    let size = ctx.shape(ty).iter().fold(ctx.size_of(element), |size, &extent| size.saturating_mul(extent as u64));
    crate::legalize::check_static_size(size, span)?;
    if ctx.strides(ty) != Some((row_major_strides(ctx.shape(ty)), 0)) {
        return Err(Diagnostic::error(span, "a global must be laid out row by row to be compiled"));
    }
    let bytes = match body.attr(root, key::INITIAL_VALUE).map(|value| ctx.attr_kind(value)) {
        None => return Ok(Global::declare(ctx, name, span)),
        Some(AttrKind::Dense { data, .. }) if data.iter().any(|&byte| byte != 0) => {
            initial_data.add(size, span)?;
            data.repeat(size as usize / data.len())
        }
        Some(_) => Vec::new(),
    };
    let align = ctx.align_of(element).max(body.int_attr(ctx, root, key::ALIGNMENT).unwrap_or(1) as u64);
    let global = Global {
        name,
        linkage: body.linkage(ctx),
        constant: body.flag(root, key::CONSTANT),
        size,
        align,
        bytes,
        relocations: Vec::new(),
    };
    Ok(global.define(ctx, element, span))
}

/// A memref's pointer, and the value of each of its layout entries.
struct Parts {
    pointer: Value,
    extents: Values,
    /// With the offset last. Empty for the row-major layout.
    strides: Values,
}

impl Parts {
    fn unpack(b: &mut Builder, value: Value, ty: Type) -> Parts {
        let (ctx, value, mut field) = (b.ctx, b.resolve(value), 0);
        let pointer = if b.ty(value) == Type::PTR { value } else { b.extract_value(value, 0) };
        let entry = |entry: i64| {
            field += usize::from(entry == DYNAMIC);
            if entry == DYNAMIC { b.extract_value(value, field) } else { b.int(Type::I64, entry) }
        };
        let mut extents: Values = layout_entries(ctx, ty).into_iter().flatten().map(entry).collect();
        let strides = extents.drain(b.ctx.shape(ty).len()..).collect();
        Parts { pointer, extents, strides }
    }

    /// Spells out the strides and the offset of the row-major layout.
    fn fill_strides(&mut self, b: &mut Builder) {
        if self.strides.is_empty() {
            let mut stride = b.int(Type::I64, 1);
            self.strides.push(b.int(Type::I64, 0));
            for &extent in self.extents.iter().rev() {
                self.strides.insert(0, stride);
                stride = b.binary_nsw(arith::MULI, stride, extent);
            }
        }
    }

    fn pack(mut self, b: &mut Builder, ty: Type) -> Value {
        let (entries, packed) = (layout_entries(b.ctx, ty).unwrap_or_default(), lowered(b.ctx, ty));
        if packed == Type::PTR {
            return self.pointer;
        }
        if entries.len() > self.extents.len() {
            self.fill_strides(b);
        }
        let open = self
            .extents
            .into_iter()
            .chain(self.strides)
            .zip(entries)
            .filter(|&(_, entry)| entry == DYNAMIC)
            .map(|(value, _)| value);
        let empty = b.value(llvm::UNDEF, &[], packed, &[]);
        [self.pointer]
            .into_iter()
            .chain(open)
            .enumerate()
            .fold(empty, |whole, (index, value)| b.insert_value(whole, value, index))
    }

    fn address(&self, b: &mut Builder, element: Type, indices: &[Value]) -> Value {
        let mut position = self.strides.last().copied();
        for (dimension, &index) in indices.iter().enumerate() {
            let (before, term) = match self.strides.get(dimension) {
                Some(&stride) => (position, b.binary_nsw(arith::MULI, index, stride)),
                None => (position.map(|rows| b.binary_nsw(arith::MULI, rows, self.extents[dimension])), index),
            };
            position = Some(before.map_or(term, |before| b.binary_nsw(arith::ADDI, before, term)));
        }
        position.map_or(self.pointer, |position| b.index(self.pointer, element, position))
    }
}

fn lower(b: &mut Builder, support: &mut Support, op: Op, original: &[Type]) -> Outcome {
    let (ctx, opcode, operands) = (b.ctx, b.opcode(op), Values::from(b.operands(op)));
    let was = |value: Value| original[value.index()];
    let is_memref = |ty: Type| !ty.is_built_in() && ctx.is_memref(ty);
    if let Some(odd) = operands
        .iter()
        .copied()
        .chain(b.results(op))
        .map(was)
        .find(|&ty| is_memref(ty) && layout_entries(ctx, ty).is_none())
    {
        return Err(Diagnostic::error(
            b.span,
            format!(
                "{} is not supported: a memref needs a rank, and a row-major or strided layout",
                type_text(ctx, odd)
            ),
        ));
    }
    let parts = |b: &mut Builder, position: usize| Parts::unpack(b, operands[position], was(operands[position]));
    let address = |b: &mut Builder, position: usize| {
        parts(b, position).address(b, lowered(ctx, ctx.element(was(operands[position]))), &operands[position + 1..])
    };
    // A vector access needs only the alignment of one element.
    let aligned = |position: usize| {
        [(key::ALIGNMENT, ctx.int_attr(Type::I64, ctx.align_of(ctx.element(was(operands[position])))))]
    };
    let value = match opcode {
        builtin::CAST if operands.len() == 1 && b.types(&operands) == b.types(b.results(op)) => operands[0],
        memref::METADATA => {
            let mut parts = parts(b, 0);
            parts.fill_strides(b);
            let offset = parts.strides.pop().expect("the offset is last");
            b.replace(op, &[&[parts.pointer, offset], &parts.extents[..], &parts.strides].concat());
            return Ok(());
        }
        memref::REINTERPRET_CAST => {
            let [offset, extents, mut strides] = [0, 1, 2].map(|list| {
                let (entries, open) = (b.ints_attr(ctx, op, memref::SLICE[list].key), b.slot(ctx, op, list + 1));
                mixed_values(b, Type::I64, entries, open)
            });
            strides.extend(offset);
            let ty = was(b.result(op));
            Parts { pointer: parts(b, 0).pointer, extents, strides }.pack(b, ty)
        }
        arith::CONSTANT | llvm::CONSTANT => {
            let (ty, value) = (b.ty(b.result(op)), b.attr(op, key::VALUE).map(|value| ctx.attr_kind(value)));
            match value {
                Some(AttrKind::Int(value, Type::INDEX)) => b.set_attr(op, key::VALUE, ctx.int_attr(ty, *value)),
                Some(AttrKind::Dense { data, .. }) if was(b.result(op)) != ty => {
                    b.set_attr(op, key::VALUE, ctx.dense_attr(ty, data))
                }
                _ => {}
            }
            return Ok(());
        }
        arith::INDEX_CAST | arith::INDEX_CASTUI => {
            let ty = b.ty(b.result(op));
            b.resize(if opcode == arith::INDEX_CAST { arith::EXTSI } else { arith::EXTUI }, operands[0], ty)
        }
        memref::LOAD | vector::LOAD => {
            let (address, ty) = (address(b, 0), b.ty(b.result(op)));
            b.value(llvm::LOAD, &[address], ty, &aligned(0)[..usize::from(opcode == vector::LOAD)])
        }
        memref::STORE | vector::STORE => {
            let address = address(b, 1);
            b.op(llvm::STORE, &[operands[0], address], &[], &aligned(1)[..usize::from(opcode == vector::STORE)]);
            b.erase(op);
            return Ok(());
        }
        memref::DEALLOC => {
            let pointer = parts(b, 0).pointer;
            support.call(b, "free", &[pointer], &[], &[]);
            b.erase(op);
            return Ok(());
        }
        memref::ALLOC | memref::ALLOCA => allocate(b, support, op, was(b.result(op)))?,
        memref::GET_GLOBAL => {
            let name = b.symbol_attr(ctx, op, key::NAME).expect("the op names a global");
            b.address_of(name)
        }
        memref::CAST => {
            let ty = was(b.result(op));
            parts(b, 0).pack(b, ty)
        }
        memref::RANK => b.int(Type::I64, ctx.shape(was(operands[0])).len() as u64),
        memref::POINTER => {
            let pointer = parts(b, 0).pointer;
            b.cast(llvm::PTRTOINT, pointer, Type::I64)
        }
        memref::DIM => {
            let extents = parts(b, 0).extents;
            match b.constant_int(ctx, operands[1]) {
                Some(dimension) => *usize::try_from(dimension)
                    .ok()
                    .and_then(|dimension| extents.get(dimension))
                    .ok_or_else(|| Diagnostic::error(b.span, format!("the memref has no dimension {dimension}")))?,
                None => extents.into_iter().zip(0..).fold(b.int(Type::I64, 0), |found, (extent, dimension)| {
                    let is_this = b.cmpi_imm(IntPredicate::Eq, operands[1], dimension);
                    b.select(is_this, extent, found)
                }),
            }
        }
        _ if operands.iter().any(|&operand| is_memref(was(operand)))
            && ["affine.", "memref."].iter().any(|dialect| op_name(ctx, b, op).starts_with(dialect)) =>
        {
            return Err(Diagnostic::error(b.span, format!("'{}' cannot be compiled", op_name(ctx, b, op))));
        }
        _ => return Ok(()),
    };
    b.replace(op, &[value]);
    Ok(())
}

/// Each entry as a constant, or as the next of `open` if it is dynamic.
pub fn mixed_values(b: &mut Builder, ty: Type, entries: &[i64], open: Values) -> Values {
    let mut open = open.into_iter();
    let value = |&entry: &i64| match entry {
        DYNAMIC => open.next().expect("each '?' has an operand"),
        fixed => b.int(ty, fixed),
    };
    entries.iter().map(value).collect()
}

fn allocate(b: &mut Builder, support: &mut Support, op: Op, ty: Type) -> Result<Value, Diagnostic> {
    let (ctx, open) = (b.ctx, b.slot(b.ctx, op, 0));
    let (element, extents) = (lowered(ctx, ctx.element(ty)), mixed_values(b, Type::I64, ctx.shape(ty), open.clone()));
    let layout = layout_entries(ctx, ty).unwrap_or_default();
    let layout = &layout[extents.len()..];
    if layout.iter().any(|&entry| entry < 0) {
        return Err(Diagnostic::error(b.span, "allocating a memref with dynamic or negative strides is not supported"));
    }
    let strides = mixed_values(b, Type::I64, layout, Values::new());
    let count = match layout.last() {
        None => {
            let fixed = ctx.shape(ty).iter().filter(|&&extent| extent != DYNAMIC);
            let fixed = b.int(Type::I64, fixed.fold(1i64, |count, &extent| count.saturating_mul(extent)));
            open.into_iter().fold(fixed, |count, extent| b.binary(arith::MULI, count, extent))
        }
        Some(offset) => extents.iter().zip(&strides).fold(
            b.int(Type::I64, offset.saturating_add(1)),
            |count, (&extent, &stride)| {
                let reach = b.binary(arith::MULI, extent, stride);
                b.binary(arith::ADDI, count, reach)
            },
        ),
    };
    let align = ctx.align_of(element).max(b.int_attr(ctx, op, key::ALIGNMENT).unwrap_or(1) as u64);
    let pointer = if b.opcode(op) == memref::ALLOCA {
        b.value(
            llvm::ALLOCA,
            &[count],
            Type::PTR,
            &[(key::ELEM_TYPE, ctx.type_attr(element)), (key::ALIGNMENT, ctx.int_attr(Type::I64, align))],
        )
    } else {
        let bytes = b.binary_imm(arith::MULI, count, ctx.size_of(element));
        allocate_bytes(b, support, bytes, align)
    };
    Ok(Parts { pointer, extents, strides }.pack(b, ty))
}

/// A heap block of an `i64` number of bytes, which `free` takes back.
pub fn allocate_bytes(b: &mut Builder, support: &mut Support, bytes: Value, align: u64) -> Value {
    let intptr = b.ctx.intptr();
    let mut size = bytes;
    if intptr != Type::I64 {
        // Too many bytes must fail to allocate, not wrap round to a few.
        let most = b.int(Type::I64, u32::MAX);
        let clamped = b.binary(arith::MINUI, bytes, most);
        size = b.resize(arith::EXTUI, clamped, intptr);
    }
    let (name, args) = if align > HEAP_ALIGNMENT {
        ("aligned_alloc", vec![b.size(align as i64), size])
    } else {
        ("malloc", vec![size])
    };
    support.call(b, name, &args, &[Type::PTR], &[key::MALLOC])[0]
}
