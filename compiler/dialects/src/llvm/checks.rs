//! What the verifier checks of `llvm` ops beyond their table entries.

use super::{DYNAMIC_INDEX, FUNC, GLOBAL};
use crate::{Inspect, func, key};
use terrace_ir::*;

type Checked = Result<(), String>;

/// The largest alignment that the linkers give: a page on every target.
const MAX_ALIGNMENT: i64 = 4096;

fn check(holds: bool, problem: &str) -> Checked {
    if holds { Ok(()) } else { Err(problem.into()) }
}

pub fn verify_alignment(verifier: &Verifier, op: Op) -> Checked {
    let alignment = verifier.body.int_attr(verifier.ctx, op, key::ALIGNMENT).unwrap_or(1);
    check(
        (0..=MAX_ALIGNMENT).contains(&alignment) && alignment.count_ones() <= 1,
        "needs an alignment that is a power of two, up to 4096",
    )
}

/// Whether a constant of type `ty` can be written as `value`.
fn holds(ctx: &Context, ty: Type, value: Attr) -> bool {
    let innermost = std::iter::successors(Some(ty), |&ty| Some(ctx.element(ty)).filter(|&inner| inner != ty)).last();
    match *ctx.attr_kind(value) {
        AttrKind::Int(..) => ctx.int_bits(ty).is_some(),
        AttrKind::Float(_, own) => own == ty || ctx.as_float(value).is_some() && matches!(ty, Type::F32 | Type::F64),
        AttrKind::Dense { ty: own, .. } => Some(ctx.element(own)) == innermost && ctx.size_of(own) == ctx.size_of(ty),
        _ => ctx.as_bytes(value).is_some_and(|bytes| ty == ctx.array_type(bytes.len() as u64, Type::I8)),
    }
}

pub(super) fn verify_constant(verifier: &Verifier, op: Op) -> Checked {
    let body = verifier.body;
    check(
        body.attr(op, key::VALUE).is_some_and(|value| holds(verifier.ctx, body.ty(body.result(op)), value)),
        "has a value that does not fit its type",
    )
}

pub(super) fn verify_global(verifier: &Verifier, op: Op) -> Checked {
    let (ctx, body) = (verifier.ctx, verifier.body);
    check(op == body.root(), "must be at the top level of the module")?;
    check(
        body.top_blocks().len() <= usize::from(body.attr(op, key::VALUE).is_none()),
        "can have a value, or a region of one block",
    )?;
    check(body.top_blocks().iter().all(|&block| body.args(block).is_empty()), "cannot have block arguments")?;
    verify_alignment(verifier, op)?;
    let ty = body.type_attr(ctx, op, key::GLOBAL_TYPE);
    check(body.attr(op, key::VALUE).is_none_or(|value| holds(ctx, ty, value)), "has a value that does not fit its type")
}

pub(super) fn verify_addressof(verifier: &Verifier, op: Op) -> Checked {
    let target = verifier.referent(op, key::GLOBAL_NAME)?;
    check(matches!(target.opcode(target.root()), FUNC | GLOBAL), "must refer to an llvm.mlir.global or an llvm.func")
}

pub(super) fn verify_call(verifier: &Verifier, op: Op) -> Checked {
    let (ctx, body) = (verifier.ctx, verifier.body);
    let declared = body.attr(op, key::VAR_CALLEE_TYPE).and_then(|ty| ctx.as_type(ty));
    check(body.results(op).len() <= 1, "has at most one result")?;
    check(declared.is_none_or(|ty| ctx.is_variadic(ty)), "needs a variadic function type in vararg(...)")?;
    if body.attr(op, key::CALLEE).is_none() {
        check(
            body.operands(op).first().is_some_and(|&callee| body.ty(callee) == Type::PTR),
            "needs a callee or a pointer",
        )?;
        return declared.map_or(Ok(()), |ty| func::verify_arguments(verifier, op, body.call_args(op), ty));
    }
    let callee = verifier.referent(op, key::CALLEE)?;
    check(callee.opcode(callee.root()) == FUNC, "must refer to an llvm.func")?;
    let ty = callee.function_type(ctx);
    check(
        declared == Some(ty).filter(|&ty| ctx.is_variadic(ty)),
        "needs vararg(...) with the callee's type exactly when that is variadic",
    )?;
    func::verify_arguments(verifier, op, body.operands(op), ty)
}

pub(super) fn verify_return(verifier: &Verifier, op: Op) -> Checked {
    let (ctx, body) = (verifier.ctx, verifier.body);
    let given = body.types(body.operands(op));
    match body.parent(op).map(|parent| body.opcode(parent)) {
        Some(FUNC | func::FUNC) => verifier.same_types("operands", &given, ctx.signature(body.function_type(ctx)).1),
        Some(GLOBAL) => verifier.same_types("operands", &given, &[body.type_attr(ctx, body.root(), key::GLOBAL_TYPE)]),
        _ => Err("must be directly inside an llvm.func or a global".into()),
    }
}

pub(super) fn verify_gep(verifier: &Verifier, op: Op) -> Checked {
    let (ctx, body) = (verifier.ctx, verifier.body);
    let indices = body.ints_attr(ctx, op, key::RAW_CONSTANT_INDICES);
    check(
        indices.iter().filter(|&&index| index == DYNAMIC_INDEX).count() + 1 == body.operands(op).len(),
        "needs an operand for each dynamic index",
    )?;
    let reached =
        indices.iter().skip(1).try_fold(body.type_attr(ctx, op, key::ELEM_TYPE), |ty, &index| match ctx.kind(ty) {
            TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => Some(*element),
            _ => ctx.member(ty, index),
        });
    check(reached.is_some(), "has an index that selects no member of its type; a struct's must be a constant")
}

pub(super) fn verify_bitcast(verifier: &Verifier, op: Op) -> Checked {
    let (ctx, body) = (verifier.ctx, verifier.body);
    let types = [body.operand(op, 0), body.result(op)].map(|value| body.ty(value));
    let [from, to] = types.map(|ty| Some(ctx.lanes(ty).unwrap_or(1) * u64::from(ctx.number_bits(ctx.element(ty))?)));
    check(
        types.iter().all(|&ty| *ctx.kind(ty) == TypeKind::Ptr)
            || from.is_some() && from == to && !types.iter().any(|&ty| ctx.is_aggregate(ty)),
        "needs numbers or vectors of the same width",
    )
}

pub(super) fn verify_member(verifier: &Verifier, op: Op) -> Checked {
    let (ctx, body) = (verifier.ctx, verifier.body);
    let found = body
        .ints_attr(ctx, op, key::POSITION)
        .iter()
        .try_fold(body.ty(body.operand(op, 0)), |ty, &index| ctx.member(ty, index));
    check(
        found == Some(body.ty(body.operands(op).get(1).copied().unwrap_or(body.result(op)))),
        "has no member of that type at that position",
    )
}

pub(super) fn verify_shuffle(verifier: &Verifier, op: Op) -> Checked {
    let (ctx, body) = (verifier.ctx, verifier.body);
    let (ty, mask) = (body.ty(body.operand(op, 0)), body.ints_attr(ctx, op, key::MASK));
    check(
        mask.iter().all(|lane| (-1..2 * ctx.lanes(ty).unwrap_or(0) as i64).contains(lane)),
        "picks a lane that neither operand has",
    )?;
    verifier.same_types("results", &body.types(body.results(op)), &[shuffled(ctx, ty, mask.len())])
}

pub(super) fn shuffled(ctx: &Context, source: Type, lanes: usize) -> Type {
    ctx.noted(TypeKind::Vector { shape: Box::new([lanes as i64]), element: ctx.element(source) }, ctx.note(source))
}
