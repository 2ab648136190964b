//! A memref with no rank becomes its rank and the address of a descriptor, as upstream lays that out: the allocated
//! pointer, the aligned one, the offset, the extents and the strides.
//!
//! A descriptor is in the frame of the function that made it. One that is returned travels on the heap.

use super::views::viewed;
use crate::dialects::{bufferization, llvm, memref};
use crate::rewrite::{Lowered, Original, erased, gives, refuse, retype, rewrite_once};
use crate::shapes::{Layout, Shapes};
use terrace_dialects::{Build, arith, func, key};
use terrace_ir::*;
use terrace_passes::lower::memref::allocate_bytes;
use terrace_passes::{Env, Outcome, Support};

pub fn unranked_type(ctx: &Context) -> Type {
    ctx.noted(
        TypeKind::Struct { fields: [Type::I64, Type::PTR].into(), packed: false },
        Some(ctx.str_attr("memref.unranked")),
    )
}

pub fn run(env: &Env, module: &mut Module) -> Outcome {
    let (ctx, mut support) = (env.ctx, Support::of(env.ctx, module));
    let convert = |ty: Type| matches!(ctx.kind(ty), TypeKind::UnrankedMemRef(_)).then(|| unranked_type(ctx));
    retype(ctx, module, convert, |b, original| rewrite_once(b, &mut |b, op| lower(b, &mut support, op, original)))?;
    support.finish(module);
    Ok(())
}

/// The types of the fields of a descriptor.
pub fn field_types(rank: usize) -> Vec<Type> {
    [vec![Type::PTR; 2], vec![Type::I64; 1 + 2 * rank]].concat()
}

/// The fields of the descriptor of a memref with a rank.
pub fn fields_of(b: &mut Builder, buffer: Value) -> Values {
    let Layout { base, offset, extents, strides } = b.layout(buffer);
    let address = b.address(base);
    let entries = [offset].into_iter().chain(extents).chain(strides);
    [address; 2].into_iter().chain(entries.map(|entry| b.cast(arith::INDEX_CAST, entry, Type::I64))).collect()
}

/// The reverse, as far as `fields` go.
pub fn layout_of(b: &mut Builder, fields: &[Value], element: Type) -> Layout {
    let entries = Values::from_iter(fields[2..].iter().map(|&field| b.cast(arith::INDEX_CAST, field, Type::INDEX)));
    let (extents, strides) = entries[1..].split_at(entries.len() / 2);
    Layout { base: b.base_at(fields[1], element), offset: entries[0], extents: extents.into(), strides: strides.into() }
}

/// Reads values of `types` that lie in memory as the fields of a struct do.
pub fn load_fields(b: &mut Builder, address: Value, types: &[Type]) -> Values {
    let ctx = b.ctx;
    let load = |(ty, offset): (Type, u64)| {
        let field = b.offset(address, offset as i64);
        b.load(ty, field)
    };
    ctx.members(ctx.struct_type(types)).map(load).collect()
}

pub fn store_fields(b: &mut Builder, address: Value, values: &[Value]) {
    for ((_, offset), &value) in b.ctx.members(b.ctx.struct_type(&b.types(values))).zip(values) {
        let field = b.offset(address, offset as i64);
        b.store(value, field);
    }
}

/// The size of a descriptor, given its rank as an `i64`.
fn descriptor_bytes(b: &mut Builder, rank: Value) -> Value {
    let (entries, head) = (b.binary_imm(arith::MULI, rank, 16), 2 * b.ctx.target.pointer_bytes() + 8);
    b.binary_imm(arith::ADDI, entries, head)
}

fn local_descriptor(b: &mut Builder, rank: Value) -> Value {
    let bytes = match b.fixed(rank) {
        DYNAMIC => descriptor_bytes(b, rank),
        rank => {
            let bytes = b.ctx.size_of(b.ctx.struct_type(&field_types(rank as usize)));
            b.int(Type::I64, bytes)
        }
    };
    b.value(
        llvm::ALLOCA,
        &[bytes],
        Type::PTR,
        &[(key::ELEM_TYPE, b.ctx.type_attr(Type::I8)), (key::ALIGNMENT, Attr::small(8))],
    )
}

/// The address of entry `index` among the extents and strides.
fn entry_address(b: &mut Builder, descriptor: Value, index: Value) -> Value {
    let head = 2 * b.ctx.target.pointer_bytes() + 8;
    let (first, index) = (b.offset(descriptor, head as i64), b.cast(arith::INDEX_CAST, index, Type::I64));
    b.index(first, Type::I64, index)
}

fn join(b: &mut Builder, rank: Value, descriptor: Value) -> Value {
    let empty = b.value(llvm::UNDEF, &[], unranked_type(b.ctx), &[]);
    let ranked = b.insert_value(empty, rank, 0);
    b.insert_value(ranked, descriptor, 1)
}

/// The rank and the descriptor of a memref of either kind.
fn split(b: &mut Builder, buffer: Value) -> [Value; 2] {
    let ty = b.ty(buffer);
    if !b.ctx.is_memref(ty) {
        return [0, 1].map(|field| b.extract_value(buffer, field));
    }
    let rank = b.ctx.shape(ty).len() as u64;
    let (rank, fields) = (b.int(Type::I64, rank), fields_of(b, buffer));
    let descriptor = local_descriptor(b, rank);
    store_fields(b, descriptor, &fields);
    [rank, descriptor]
}

/// The layout of a memref with no rank, as far as `rank` dimensions.
fn read_layout(b: &mut Builder, buffer: Value, rank: usize, element: Type) -> Layout {
    let descriptor = split(b, buffer)[1];
    let fields = load_fields(b, descriptor, &field_types(rank));
    layout_of(b, &fields, element)
}

fn lower(b: &mut Builder, support: &mut Support, op: Op, original: &Original) -> Lowered {
    let (ctx, opcode, operands) = (b.ctx, b.opcode(op), Values::from(b.operands(op)));
    let was_unranked = |value: Value| ctx.is_unranked(original.of(value));
    if !operands.iter().copied().chain(b.results(op)).any(was_unranked) {
        return Ok(None);
    }
    let ty = b.results(op).next().map_or(Type::NONE, |result| b.ty(result));
    let element = operands.first().map_or(Type::NONE, |&source| ctx.element(original.of(source)));
    gives(match opcode {
        func::RETURN | func::CALL | func::CALL_INDIRECT => return Ok(cross_call(b, support, op, &was_unranked)),
        memref::CAST if ctx.is_memref(ty) && ctx.strides(ty).is_some() => {
            let layout = read_layout(b, operands[0], ctx.shape(ty).len(), element);
            b.view(ty, &layout)
        }
        memref::CAST if !ctx.is_memref(ty) => {
            let [rank, descriptor] = split(b, operands[0]);
            join(b, rank, descriptor)
        }
        memref::RANK => {
            let rank = split(b, operands[0])[0];
            b.cast(arith::INDEX_CAST, rank, ty)
        }
        memref::DIM => {
            let descriptor = split(b, operands[0])[1];
            let address = entry_address(b, descriptor, operands[1]);
            b.load(ty, address)
        }
        memref::DEALLOC | memref::POINTER | memref::REINTERPRET_CAST => {
            b.operands_mut(op)[0] = read_layout(b, operands[0], 0, element).base;
            return Ok(None);
        }
        memref::RESHAPE if ctx.is_memref(ty) && ctx.strides(ty).is_some() => {
            let source = read_layout(b, operands[0], 0, element);
            let layout = viewed(b, op, source);
            b.view(ty, &layout)
        }
        memref::RESHAPE if !ctx.is_memref(ty) => reshape(b, operands[0], operands[1]),
        memref::COPY => {
            let ([rank, from], [_, to], size) =
                (split(b, operands[0]), split(b, operands[1]), b.int(Type::I64, ctx.size_of(element)));
            support.call(b, "_terrace_copy_memref", &[size, rank, from, to], &[], &[]);
            return erased();
        }
        bufferization::CLONE if !ctx.is_memref(ty) => {
            let ([rank, from], size) = (split(b, operands[0]), b.int(Type::I64, ctx.size_of(element)));
            let to = local_descriptor(b, rank);
            support.call(b, "_terrace_clone_memref", &[size, rank, from, to], &[], &[]);
            join(b, rank, to)
        }
        _ if ctx.dialect_name(opcode) == "memref" && !matches!(opcode, memref::LOAD | memref::STORE)
            || opcode == bufferization::CLONE =>
        {
            return refuse(b, op, "cannot be compiled on these types");
        }
        _ => return Ok(None),
    })
}

/// Moves the descriptors that a function returns to the heap, and those that a call gives back off it.
fn cross_call(b: &mut Builder, support: &mut Support, op: Op, was_unranked: &dyn Fn(Value) -> bool) -> Option<Values> {
    let (opcode, is_return) = (b.opcode(op), b.opcode(op) == func::RETURN);
    let (operands, types, attrs) = (Values::from(b.operands(op)), b.types(b.results(op)), b.attrs(op).to_vec());
    let (old, mut values): (Values, Values) = match is_return {
        true => (operands.clone(), operands),
        false => {
            let call = b.op(opcode, &operands, &types, &attrs);
            (b.results(op).collect(), b.results(call).collect())
        }
    };
    for (value, _) in values.iter_mut().zip(old).filter(|(_, old)| was_unranked(*old)) {
        let [rank, from] = split(b, *value);
        let bytes = descriptor_bytes(b, rank);
        let to = if is_return { allocate_bytes(b, support, bytes, 1) } else { local_descriptor(b, rank) };
        b.transfer(llvm::MEMCPY, to, from, bytes);
        if !is_return {
            support.call(b, "free", &[from], &[], &[]);
        }
        *value = join(b, rank, to);
    }
    if is_return {
        b.set_operands(op, &values);
    }
    (!is_return).then_some(values)
}

/// `source`, laid out row by row with as many extents as `list` holds.
fn reshape(b: &mut Builder, source: Value, list: Value) -> Value {
    let (from, count, one) = (split(b, source)[1], b.extent(list, 0), b.int(Type::I64, 1));
    let (head, rank) = (load_fields(b, from, &field_types(0)), b.cast(arith::INDEX_CAST, count, Type::I64));
    let (descriptor, ranges, last) = (local_descriptor(b, rank), b.ranges(&[count]), b.plus_fixed(count, -1));
    store_fields(b, descriptor, &head);
    b.nest(&ranges, &[one], &mut |b, trip, stride| {
        let dimension = b.binary(arith::SUBI, last, trip[0]);
        let (extent, later) = (b.element_at(list, &[dimension]), b.plus(dimension, count));
        let extent = b.resize(arith::EXTSI, extent, Type::I64);
        for (index, entry) in [(dimension, extent), (later, stride[0])] {
            let address = entry_address(b, descriptor, index);
            b.store(entry, address);
        }
        Values::from([b.binary(arith::MULI, stride[0], extent)])
    });
    join(b, rank, descriptor)
}
