//! The scalar types that no back end has.
//!
//! - A signed or unsigned integer is the signless one of its width.
//! - An integer of any other width is held in the next of 8, 16, 32, 64 and 128 bits, with copies of its sign above it.
//! - A 16-bit float is held as its bits. Each op on it widens to `f32`, and rounds its result back.

use crate::dialects::{llvm, vector};
use crate::rewrite::{Lowered, Original, gives, retype, rewrite_all, rewrite_once};
use terrace_dialects::{Build, Inspect, arith, builtin, cf, key};
use terrace_ir::print::type_text;
use terrace_ir::*;
use terrace_passes::lower::expand::per_lane;
use terrace_passes::lower::to_llvm::counterpart;
use terrace_passes::{Env, Outcome, Support};
use terrace_source::Diagnostic;

/// Also drops address spaces, and widens what is printed to a type that has a helper.
pub fn drop_signedness(env: &Env, module: &mut Module) -> Outcome {
    let ctx = env.ctx;
    rewrite_all(ctx, module, |opcode| opcode == vector::PRINT, widen_printed)?;
    let convert = |ty: Type| match *ctx.kind(ty) {
        TypeKind::SignedInt(bits) | TypeKind::UnsignedInt(bits) => Some(ctx.int_type(bits)),
        TypeKind::Ptr => Some(Type::PTR),
        _ => None,
    };
    retype(ctx, module, convert, |_, _| Ok(()))
}

fn widen_printed(b: &mut Builder, op: Op) -> Lowered {
    let Some(&value) = b.operands(op).first() else { return Ok(None) };
    let (ctx, ty) = (b.ctx, b.ty(value));
    b.operands_mut(op)[0] = match *ctx.kind(ctx.element(ty)) {
        TypeKind::Float(16) | TypeKind::BFloat16 => b.cast(arith::EXTF, value, ctx.shaped_like(ty, Type::F32)),
        TypeKind::UnsignedInt(bits @ ..=64) => {
            let signless = b.cast(builtin::CAST, value, ctx.shaped_like(ty, ctx.int_type(bits)));
            b.cast(arith::INDEX_CASTUI, signless, ctx.shaped_like(ty, Type::INDEX))
        }
        _ => value,
    };
    Ok(None)
}

fn is_half(ctx: &Context, ty: Type) -> bool {
    ctx.float_bits(ctx.element(ty)) == Some(16)
}

fn is_only_printed(ctx: &Context, ty: Type) -> bool {
    matches!(ctx.kind(ctx.element(ty)), TypeKind::OtherFloat(..) | TypeKind::WideInt(_) | TypeKind::Float(80 | 128))
}

/// The width of an integer, or of the lanes of a vector, if it is held in a wider one.
fn odd_bits(ctx: &Context, ty: Type) -> Option<u32> {
    ctx.int_bits(ctx.element(ty)).filter(|&bits| bits > 1 && (bits < 8 || !bits.is_power_of_two()))
}

pub fn emulate(env: &Env, module: &mut Module) -> Outcome {
    let (ctx, mut support) = (env.ctx, Support::of(env.ctx, module));
    let is_narrow = |ty: Type| is_half(ctx, ty) || odd_bits(ctx, ty).is_some();
    let convert = |ty: Type| (ctx.element(ty) == ty && is_narrow(ty)).then(|| ctx.int_type(8 * ctx.size_of(ty) as u32));
    retype(ctx, module, convert, |b, original| {
        rewrite_once(b, &mut |b, op| {
            let types =
                Vec::from_iter(b.operands(op).iter().copied().chain(b.results(op)).map(|value| original.of(value)));
            match b.opcode(op) {
                _ if !types.iter().any(|&ty| is_narrow(ty)) => Ok(None),
                llvm::SWITCH | cf::SWITCH => widen_cases(b, op),
                arith::SELECT | llvm::SELECT | arith::BITCAST | llvm::BITCAST => Ok(None),
                _ if !b.has(op, Traits::ELEMENTWISE) => Ok(None),
                _ if let Some(&other) = types.iter().find(|&&ty| is_only_printed(ctx, ty)) => Err(Diagnostic::error(
                    b.span(op),
                    format!("values of type {} cannot be compiled yet", type_text(ctx, other)),
                )),
                _ if types.iter().any(|&ty| is_half(ctx, ty)) => gives(on_halves(b, &mut support, op, original)),
                _ => {
                    let (operands, ty) = (Values::from(b.operands(op)), b.ty(b.result(op)));
                    gives(on_integers(b, op, &operands, ty, original))
                }
            }
        })
    })?;
    support.finish(module);
    Ok(())
}

fn widen_cases(b: &mut Builder, op: Op) -> Lowered {
    let (ctx, cases) = (b.ctx, b.case_values(b.ctx, op));
    if !cases.is_empty() {
        let values = cf::case_values_attr(ctx, b.ty(b.operand(op, 0)), cases.into_iter());
        b.set_attr(op, key::CASE_VALUES, values);
    }
    Ok(None)
}

fn on_halves(b: &mut Builder, support: &mut Support, op: Op, original: &Original) -> Value {
    let (ctx, was) = (b.ctx, Vec::from_iter(b.operands(op).iter().map(|&operand| original.of(operand))));
    let (result, held) = (original.of(b.result(op)), ctx.element(b.ty(b.result(op))));
    let mut convert = |b: &mut Builder, helper: &str, value: Value, half: Type, to: Type| {
        let fraction = b.int(Type::I32, ctx.float_format(ctx.element(half)).map_or(0, |format| format.fraction));
        support.call(b, helper, &[value, fraction], &[to], &[key::PURE])[0]
    };
    per_lane(b, op, |b, operands| {
        let widen = |(&operand, &was): (&Value, &Type)| match is_half(ctx, was) {
            true => {
                let bits = b.resize(arith::EXTUI, operand, Type::I32);
                convert(b, "_terrace_from_half", bits, was, Type::F32)
            }
            false => operand,
        };
        let operands = Values::from_iter(operands.iter().zip(&was).map(widen));
        let value = match counterpart(b.opcode(op)).unwrap_or(b.opcode(op)) {
            llvm::FPEXT => b.resize(arith::EXTF, operands[0], held),
            // Rounding once, from the wider float.
            llvm::FPTRUNC => operands[0],
            llvm::SITOFP | llvm::UITOFP => on_integers(b, op, &operands, Type::F64, original),
            _ => on_integers(b, op, &operands, if is_half(ctx, result) { Type::F32 } else { held }, original),
        };
        if !is_half(ctx, result) {
            return value;
        }
        let wide = b.resize(arith::EXTF, value, Type::F64);
        let bits = convert(b, "_terrace_to_half", wide, result, Type::I32);
        b.resize(arith::EXTUI, bits, held)
    })
}

/// What `op` gives, as a `ty`, from `operands` that stand for its own. Either may be integers that are held wider.
fn on_integers(b: &mut Builder, op: Op, operands: &[Value], ty: Type, original: &Original) -> Value {
    let (ctx, opcode, mut operands) = (b.ctx, b.opcode(op), Values::from(operands));
    let (kind, bits) = (counterpart(opcode).unwrap_or(opcode), odd_bits(ctx, original.of(b.operands(op)[0])));
    let is_unsigned = matches!(
        kind,
        llvm::UDIV
            | llvm::UREM
            | llvm::LSHR
            | llvm::ZEXT
            | llvm::UITOFP
            | llvm::CTPOP
            | llvm::CTLZ
            | arith::INDEX_CASTUI
    );
    for operand in operands.iter_mut() {
        *operand = match bits {
            Some(bits) if is_unsigned => b.binary_imm(arith::ANDI, *operand, (1i128 << bits).wrapping_sub(1)),
            Some(bits) if kind == llvm::CTTZ => b.binary_imm(arith::ORI, *operand, 1i128 << bits),
            _ => *operand,
        };
    }
    let attrs = Vec::from_iter(b.attrs(op).iter().copied().filter(|attr| attr.0 != key::OVERFLOW_FLAGS));
    let mut value = match kind {
        llvm::ZEXT | llvm::SEXT | llvm::TRUNC if b.ty(operands[0]) == ty => operands[0],
        _ => b.value(opcode, &operands, ty, &attrs),
    };
    let Some(bits) = odd_bits(ctx, original.of(b.result(op))) else { return value };
    let spare = 8 * ctx.size_of(ctx.element(ty)) as u32 - bits;
    value = match kind {
        llvm::CTLZ => b.binary_imm(arith::SUBI, value, spare),
        llvm::BSWAP => b.binary_imm(arith::SHRUI, value, spare),
        _ => value,
    };
    let raised = b.binary_imm(arith::SHLI, value, spare);
    b.binary_imm(arith::SHRSI, raised, spare)
}
