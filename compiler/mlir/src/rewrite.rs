//! The two ways in which this crate's passes go through a function: op by op, and type by type.

use crate::dialects::{llvm, memref};
use terrace_dialects::{Build, Inspect, arith, builtin, key};
use terrace_ir::print::op_name;
use terrace_ir::*;
use terrace_passes::{Outcome, each_function};
use terrace_source::Diagnostic;

/// What stands for an op's results; none if the op stays.
pub type Lowered = Result<Option<Values>, Diagnostic>;

pub fn gives(value: Value) -> Lowered {
    Ok(Some(Values::from([value])))
}

pub fn erased() -> Lowered {
    Ok(Some(Values::new()))
}

/// An error at `op` that starts with its name.
pub fn refuse<T>(b: &Builder, op: Op, problem: &str) -> Result<T, Diagnostic> {
    Err(Diagnostic::error(b.body.span(op), format!("'{}' {problem}", op_name(b.ctx, b, op))))
}

/// Offers `lower` each `wanted` op of each function, outer ones first, and then those that it has made.
pub fn rewrite_all<'c>(
    ctx: &'c Context,
    module: &mut Module,
    wanted: impl Fn(Opcode) -> bool,
    mut lower: impl FnMut(&mut Builder<'c>, Op) -> Lowered,
) -> Outcome {
    each_function(ctx, module, |b| rewrite(b, &wanted, &mut lower))
}

/// Likewise in one function.
pub fn rewrite<'c>(
    b: &mut Builder<'c>,
    wanted: &dyn Fn(Opcode) -> bool,
    lower: &mut dyn FnMut(&mut Builder<'c>, Op) -> Lowered,
) -> Outcome {
    let (first_new, mut offered) = (b.op_count(), 0);
    while offered < b.op_count() && b.any_opcode(wanted) {
        let earlier = std::mem::replace(&mut offered, b.op_count());
        for op in b.all_ops() {
            if op.index() >= earlier && wanted(b.opcode(op)) && b.block_of(op).is_some() {
                b.before(op);
                lower(b, op)?.inspect(|values| replace(b, op, values));
            }
        }
    }
    sweep(b, first_new);
    Ok(())
}

/// Offers `lower` each op that the function has now, and none that it makes.
pub fn rewrite_once<'c>(b: &mut Builder<'c>, lower: &mut dyn FnMut(&mut Builder<'c>, Op) -> Lowered) -> Outcome {
    let first_new = b.op_count();
    rewrite(b, &|_| true, &mut |b, op| if op.index() < first_new { lower(b, op) } else { Ok(None) })
}

/// Replaces `op`, and hands on the names of its results.
pub fn replace(b: &mut Builder, op: Op, values: &[Value]) {
    for (old, &new) in b.results(op).zip(values) {
        if let Some(&name) = b.names.get(&old) {
            b.names.entry(new).or_insert(name);
        }
    }
    b.replace(op, values);
}

/// Erases the pure ops from `first_new` on that nothing uses. What the program itself wrote stays.
pub fn sweep(b: &mut Builder, first_new: usize) {
    if b.op_count() > first_new {
        sweep_where(b, |_, op| op.index() >= first_new);
    }
}

/// Likewise for the ops that `is_chosen` picks.
pub fn sweep_where(b: &mut Builder, is_chosen: impl Fn(&Builder, Op) -> bool) {
    b.resolve_all();
    let (ops, mut uses) = (b.all_ops(), SecondaryMap::<Value, u32>::new());
    ops.iter().flat_map(|&op| b.operands(op)).for_each(|&operand| uses[operand] += 1);
    for op in ops.into_iter().rev() {
        if is_chosen(b, op)
            && b.has(op, Traits::PURE)
            && !b.has(op, Traits::TERMINATOR | Traits::MAY_TRAP)
            && b.results(op).all(|result| uses[result] == 0)
        {
            b.operands(op).iter().for_each(|&operand| uses[operand] -= 1);
            b.erase(op);
        }
    }
}

/// The types that a function's values had before [`retype`].
pub struct Original(Vec<Type>);

impl Original {
    /// `value` must be as an op lists it, with no forwarding applied. A value that is newer has no type here.
    pub fn of(&self, value: Value) -> Type {
        self.0.get(value.index()).copied().unwrap_or(Type::NONE)
    }
}

/// Changes each type for which `convert` gives another, at any depth, in every function and declaration. `fix` then
/// edits each function in which something changed. Constants keep their bits, and globals keep their types.
pub fn retype<'c>(
    ctx: &'c Context,
    module: &mut Module,
    convert: impl Fn(Type) -> Option<Type>,
    mut fix: impl FnMut(&mut Builder<'c>, &Original) -> Outcome,
) -> Outcome {
    let known = std::cell::RefCell::new(rustc_hash::FxHashMap::default());
    let deeply = |ty: Type| match ty.is_built_in() {
        true => ty,
        false => *known.borrow_mut().entry(ty).or_insert_with(|| converted(ctx, ty, &convert)),
    };
    for body in module.items.iter_mut().filter(|body| body.is_function()) {
        // An address is computed from the type as it was written, whose size stays the same.
        body.map_attrs(|key, attr| {
            ctx.as_type(attr).filter(|_| key != key::ELEM_TYPE).map_or(attr, |ty| ctx.type_attr(deeply(ty)))
        });
        if body.any_type(|ty| deeply(ty) != ty) {
            let original = Original((0..body.value_count()).map(|index| body.ty(Value::new(index))).collect());
            body.map_types(deeply);
            Builder::edit(ctx, body, |b| {
                b.all_ops().into_iter().for_each(|op| refit_constant(b, op, &original));
                fix(b, &original)
            })?;
        }
    }
    Ok(())
}

fn converted(ctx: &Context, ty: Type, convert: &dyn Fn(Type) -> Option<Type>) -> Type {
    if ty.is_built_in() {
        return ty;
    }
    if let Some(new) = convert(ty) {
        return new;
    }
    let mut kind = ctx.kind(ty).clone();
    let inner: Vec<&mut Type> = match &mut kind {
        TypeKind::Function { inputs, results } => inputs.iter_mut().chain(results).collect(),
        TypeKind::LlvmFunction { params, result, .. } => params.iter_mut().chain([result]).collect(),
        TypeKind::Struct { fields, .. } => fields.iter_mut().collect(),
        TypeKind::Vector { element, .. }
        | TypeKind::Tensor { element, .. }
        | TypeKind::MemRef { element, .. }
        | TypeKind::Array { element, .. }
        | TypeKind::UnrankedMemRef(element) => vec![element],
        _ => return ty,
    };
    inner.into_iter().for_each(|inner| *inner = converted(ctx, *inner, convert));
    if kind == *ctx.kind(ty) { ty } else { ctx.noted(kind, ctx.note(ty)) }
}

fn refit_constant(b: &mut Builder, op: Op, original: &Original) {
    let Some(result) = b.results(op).next().filter(|&result| original.of(result) != b.ty(result)) else { return };
    let (ctx, ty) = (b.ctx, b.ty(result));
    match (b.opcode(op), b.attr(op, key::VALUE).map(|value| ctx.attr_kind(value))) {
        (arith::CONSTANT | llvm::CONSTANT, Some(value)) if !ctx.is_memref(ty) && !ctx.is_aggregate(ty) => {
            let value = match value {
                AttrKind::Dense { data, .. } => ctx.dense_attr(ty, data),
                AttrKind::Int(value, _) => ctx.int_attr(ty, *value),
                // An `llvm` constant may be written in a wider type than its own.
                AttrKind::Float(bits, written) => {
                    let formats = ctx.float_format(*written).zip(ctx.float_format(original.of(result)));
                    let narrowed = formats
                        .filter(|_| *written != original.of(result))
                        .map(|(from, to)| to.encode(from.decode(*bits)));
                    ctx.int_attr(ty, narrowed.unwrap_or(*bits) as i128)
                }
                _ => return,
            };
            b.set_attr(op, key::VALUE, value);
        }
        (memref::GET_GLOBAL, _) => {
            b.before(op);
            let attrs = b.attrs(op).to_vec();
            let buffer = b.value(memref::GET_GLOBAL, &[], original.of(result), &attrs);
            let buffer = b.cast(builtin::CAST, buffer, ty);
            replace(b, op, &[buffer]);
        }
        _ => {}
    }
}
