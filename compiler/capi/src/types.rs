//! Making and reading types and attributes.

use crate::handles::{TerraceAttribute, TerraceType, nth};
use crate::{Outcome, TerraceModule, guarded, text};
use std::ffi::c_char;
use terrace_ir::{Attr, Context, DYNAMIC, Type, TypeKind};
use terrace_source::SourceMap;

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub enum TerraceTypeKind {
    /// One that is not listed here. Its text says more.
    #[default]
    Other,
    Integer,
    Index,
    Float,
    Complex,
    Pointer,
    Vector,
    Tensor,
    Memref,
    Array,
    Struct,
    Function,
}

#[repr(C)]
#[derive(Default)]
pub struct TerraceTypeInfo {
    pub kind: TerraceTypeKind,
    /// Of an integer or a float.
    pub bits: u32,
    /// The number of extents of a vector, tensor, memref or array.
    pub rank: usize,
    /// The types inside it: an element, a struct's fields, or a function's parameters and then its results.
    pub part_count: usize,
    /// How many of those parts are results.
    pub result_count: usize,
}

/// Reads `source` as the attribute of an op, which a type can be too.
fn parse_attribute(ctx: &Context, source: &str) -> Outcome<Attr> {
    let file = SourceMap::default().add("", &format!("\"api.holder\"() {{held = {source}}} : () -> ()"));
    let module = terrace_ir::parse::parse(ctx, &file).map_err(|error| format!("in '{source}': {}", error.message))?;
    let held = module.items.first().and_then(|holder| holder.attr(holder.root(), ctx.symbol("held")));
    held.ok_or_else(|| format!("'{source}' is not one type or attribute"))
}

fn parts(ctx: &Context, ty: Type) -> Vec<Type> {
    match ctx.kind(ty) {
        TypeKind::Struct { fields, .. } => fields.to_vec(),
        &TypeKind::Complex(part) => vec![part],
        _ if ctx.element(ty) != ty => vec![ctx.element(ty)],
        _ => <[&[Type]; 2]>::from(ctx.signature(ty)).concat(),
    }
}

fn extents(ctx: &Context, ty: Type) -> Vec<i64> {
    match *ctx.kind(ty) {
        TypeKind::Array { len, .. } => vec![len as i64],
        _ => ctx.shape(ty).iter().map(|&extent| if extent == DYNAMIC { -1 } else { extent }).collect(),
    }
}

/// A type from its MLIR text, such as "i32" or "memref<?xf64>".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_type(module: *mut TerraceModule, source: *const c_char) -> TerraceType {
    guarded(module, |module| {
        let (ctx, source) = (&module.workspace.ctx, text(source)?);
        let ty = ctx.as_type(parse_attribute(ctx, source)?).ok_or_else(|| format!("'{source}' is not a type"))?;
        Ok(module.type_handle(ty))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_function_type(
    module: *mut TerraceModule,
    params: *const TerraceType,
    param_count: usize,
    results: *const TerraceType,
    result_count: usize,
) -> TerraceType {
    guarded(module, |module| {
        let (params, results) = (module.type_list(params, param_count)?, module.type_list(results, result_count)?);
        Ok(module.type_handle(module.workspace.ctx.function_type(&params, &results)))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_type_info(module: *mut TerraceModule, r#type: TerraceType) -> TerraceTypeInfo {
    guarded(module, |module| {
        use TerraceTypeKind::*;
        let (ctx, ty) = (&module.workspace.ctx, module.ty(r#type)?);
        let (kind, bits) = match *ctx.kind(ty) {
            TypeKind::Int(bits) => (Integer, bits),
            TypeKind::Float(bits) => (Float, bits),
            TypeKind::Index => (Index, 0),
            TypeKind::Complex(_) => (Complex, 0),
            TypeKind::Ptr => (Pointer, 0),
            TypeKind::Vector { .. } => (Vector, 0),
            TypeKind::Tensor { .. } => (Tensor, 0),
            TypeKind::MemRef { .. } => (Memref, 0),
            TypeKind::Array { .. } => (Array, 0),
            TypeKind::Struct { .. } => (Struct, 0),
            TypeKind::Function { .. } | TypeKind::LlvmFunction { .. } => (Function, 0),
            _ => (Other, 0),
        };
        let (rank, part_count) = (extents(ctx, ty).len(), parts(ctx, ty).len());
        Ok(TerraceTypeInfo { kind, bits, rank, part_count, result_count: ctx.signature(ty).1.len() })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_type_part(
    module: *mut TerraceModule,
    r#type: TerraceType,
    index: usize,
) -> TerraceType {
    guarded(module, |module| {
        Ok(module.type_handle(nth(parts(&module.workspace.ctx, module.ty(r#type)?), index, "part")?))
    })
}

/// A dynamic extent is -1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_type_extent(module: *mut TerraceModule, r#type: TerraceType, index: usize) -> i64 {
    guarded(module, |module| nth(extents(&module.workspace.ctx, module.ty(r#type)?), index, "extent"))
}

/// The text lasts until the next call that gives text or bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_type_text(module: *mut TerraceModule, r#type: TerraceType) -> *const c_char {
    guarded(module, |module| {
        Ok(module.hand_out(terrace_ir::print::type_text(&module.workspace.ctx, module.ty(r#type)?).into_bytes()))
    })
}

/// An attribute from its MLIR text, such as "@callee", "2.5 : f64" or "array<i64: 0, 1>".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_attribute(module: *mut TerraceModule, source: *const c_char) -> TerraceAttribute {
    guarded(module, |module| Ok(module.attribute_handle(parse_attribute(&module.workspace.ctx, text(source)?)?)))
}

/// Also for an enumeration such as the `predicate` of a comparison, which is an i64 with MLIR's number for it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_integer_attribute(
    module: *mut TerraceModule,
    r#type: TerraceType,
    value: i64,
) -> TerraceAttribute {
    guarded(module, |module| {
        let (ctx, ty) = (&module.workspace.ctx, module.ty(r#type)?);
        if ty != Type::INDEX && ctx.int_bits(ty).is_none() {
            return Err("an integer attribute needs an integer type, or index".into());
        }
        Ok(module.attribute_handle(ctx.int_attr(ty, value)))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_float_attribute(
    module: *mut TerraceModule,
    r#type: TerraceType,
    value: f64,
) -> TerraceAttribute {
    guarded(module, |module| match module.ty(r#type)? {
        ty @ (Type::F32 | Type::F64) => Ok(module.attribute_handle(module.workspace.ctx.float_attr(ty, value))),
        _ => Err("a float attribute needs the type f32 or f64; make others from their text".into()),
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_attribute_integer(module: *mut TerraceModule, attribute: TerraceAttribute) -> i64 {
    guarded(module, |module| {
        let value = module.workspace.ctx.as_int(module.attribute(attribute)?).and_then(|value| value.try_into().ok());
        Ok(value.ok_or("the attribute is not an integer that fits 64 bits")?)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_attribute_float(module: *mut TerraceModule, attribute: TerraceAttribute) -> f64 {
    guarded(module, |module| {
        Ok(module
            .workspace
            .ctx
            .as_float(module.attribute(attribute)?)
            .ok_or("the attribute is not an f32 or an f64")?)
    })
}

/// The type that an attribute such as `function_type` holds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_attribute_type(
    module: *mut TerraceModule,
    attribute: TerraceAttribute,
) -> TerraceType {
    guarded(module, |module| {
        let ty = module.workspace.ctx.as_type(module.attribute(attribute)?).ok_or("the attribute is not a type")?;
        Ok(module.type_handle(ty))
    })
}

/// The contents of a string, or the name in a reference to a symbol. It lasts as the text of a type does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_attribute_name(
    module: *mut TerraceModule,
    attribute: TerraceAttribute,
) -> *const c_char {
    guarded(module, |module| {
        let ctx = &module.workspace.ctx;
        let name = ctx.as_symbol(module.attribute(attribute)?).ok_or("the attribute is not a string or a symbol")?;
        Ok(module.hand_out(ctx.name(name).into()))
    })
}
