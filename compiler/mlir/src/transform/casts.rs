//! Converting one dialect at a time, with `unrealized_conversion_cast` where converted ops meet others.

use crate::rewrite::rewrite_all;
use terrace_dialects::{Build, Inspect, arith, builtin, key};
use terrace_ir::*;
use terrace_passes::lower::to_llvm::{convert_in_place, counterpart};
use terrace_passes::{Env, Outcome, each_function};

/// Converts the ops of `dialect` that have a twin in `llvm`, and whose types that dialect has.
pub fn to_llvm(env: &Env, module: &mut Module, dialect: u8) -> Outcome {
    let ctx = env.ctx;
    let is_cast = |opcode| matches!(opcode, arith::INDEX_CAST | arith::INDEX_CASTUI);
    let lowered = |ty: Type| if ty == Type::INDEX { Type::I64 } else { ty };
    rewrite_all(
        ctx,
        module,
        |opcode| opcode.dialect() == dialect && (counterpart(opcode).is_some() || is_cast(opcode)),
        |b, op| {
            let is_plain = |ty: Type| {
                ty.is_built_in()
                    || ctx.lanes(ty).is_some() && ctx.shape(ty).len() == 1 && ctx.element(ty) != Type::INDEX
            };
            let passes_index = |&edge: &Edge| b.types(b.edge_args(op, edge)).contains(&Type::INDEX);
            if !b.operands(op).iter().copied().chain(b.results(op)).all(|value| is_plain(b.ty(value)))
                || b.edges(op).iter().any(passes_index)
            {
                return Ok(None);
            }
            let (opcode, mut operands, result) =
                (b.opcode(op), Values::from(b.operands(op)), b.results(op).next().map(|result| b.ty(result)));
            let Some(ty) = result else {
                convert_in_place(b, op);
                return Ok(None);
            };
            for operand in &mut operands {
                let ty = lowered(b.ty(*operand));
                *operand = b.cast(builtin::CAST, *operand, ty);
            }
            let (attrs, number) = (b.attrs(op).to_vec(), b.int_attr(ctx, op, key::VALUE));
            let value = match (opcode, number) {
                (arith::CONSTANT, Some(number)) if ty == Type::INDEX => b.int(Type::I64, number),
                (arith::INDEX_CAST, _) => b.resize(arith::EXTSI, operands[0], lowered(ty)),
                (arith::INDEX_CASTUI, _) => b.resize(arith::EXTUI, operands[0], lowered(ty)),
                _ => b.value(opcode, &operands, lowered(ty), &attrs),
            };
            b.defining_op(value).inspect(|&made| _ = convert_in_place(b, made));
            crate::rewrite::gives(b.cast(builtin::CAST, value, ty))
        },
    )
}

pub fn reconcile(env: &Env, module: &mut Module) -> Outcome {
    each_function(env.ctx, module, |b| {
        let casts: Vec<Op> = b.all_ops().into_iter().filter(|&op| b.opcode(op) == builtin::CAST).collect();
        for &cast in &casts {
            let feeding = |&later: &Op| {
                let earlier = b.defined_by(*b.operands(later).first()?, builtin::CAST)?;
                b.operands(later).iter().map(|&operand| b.resolve(operand)).eq(b.results(earlier)).then_some(earlier)
            };
            let mut chain = std::iter::successors(Some(cast), feeding).take(casts.len());
            if let Some(first) = chain.find(|&earlier| b.types(b.operands(earlier)) == b.types(b.results(cast))) {
                let values = Values::from(b.operands(first));
                b.replace(cast, &values);
            }
        }
        crate::rewrite::sweep_where(b, |b, op| b.opcode(op) == builtin::CAST);
        Ok(())
    })
}
