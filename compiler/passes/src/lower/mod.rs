//! Conversions from one dialect to a lower one.

pub mod affine;
pub mod checks;
pub mod expand;
pub mod memref;
pub mod scf;
pub mod setjmp;
pub mod to_llvm;
pub mod variadics;

use terrace_dialects::key;
use terrace_ir::{Builder, Context, Type, TypeKind};

/// Changes every type in a body by `convert`, inside function types too.
fn convert_types(b: &mut Builder, convert: &impl Fn(Type) -> Type) {
    let ctx = b.ctx;
    b.map_types(|ty| convert_deeply(ctx, ty, convert));
    let root = b.root();
    if let Some(ty) = b.attr(root, key::FUNCTION_TYPE).and_then(|ty| ctx.as_type(ty)) {
        b.set_attr(root, key::FUNCTION_TYPE, ctx.type_attr(convert_deeply(ctx, ty, convert)));
    }
}

fn convert_deeply(ctx: &Context, ty: Type, convert: &impl Fn(Type) -> Type) -> Type {
    if ty.is_built_in() {
        return convert(ty);
    }
    let all = |types: &[Type]| types.iter().map(|&ty| convert_deeply(ctx, ty, convert)).collect();
    match ctx.kind(ty) {
        TypeKind::Function { inputs, results } => {
            ctx.ty(TypeKind::Function { inputs: all(inputs), results: all(results) })
        }
        _ => convert(ty),
    }
}
