//! The `llvm` ops that no back end has, in terms of those that they do. A program has one thread where it can use
//! atomic ops, so those are plain accesses.

use crate::dialects::llvm::*;
use crate::dialects::{math, vector};
use crate::rewrite::{Lowered, erased, gives, refuse, rewrite_all};
use crate::shapes::{Layout, Shapes};
use terrace_dialects::{Build, Inspect, IntPredicate, arith, builtin, key};
use terrace_ir::*;
use terrace_passes::{Env, Outcome};

pub fn run(env: &Env, module: &mut Module) -> Outcome {
    super::vector::check_elementwise(env, module)?;
    // Definitions that are merged have weak linkage as well.
    module.items.retain(|body| body.opcode(body.root()) != COMDAT);
    module.items.iter_mut().for_each(|body| _ = body.remove_attr(body.root(), key::COMDAT));
    rewrite_all(env.ctx, module, |opcode| opcode.dialect() == ID, lower)
}

fn lower(b: &mut Builder, op: Op) -> Lowered {
    let (ctx, opcode, operands) = (b.ctx, b.opcode(op), Values::from(b.operands(op)));
    let ty = b.results(op).next().map_or(Type::NONE, |result| b.ty(result));
    gives(match opcode {
        FENCE | DBG_DECLARE | DBG_VALUE | DBG_LABEL | LIFETIME_START | LIFETIME_END | INVARIANT_END | SCOPE_DECL
        | ASSUME | STACKRESTORE => return erased(),
        INVARIANT_START | STACKSAVE => b.zero(ty),
        FREEZE | EXPECT => operands[0],
        ADDRSPACECAST => b.cast(builtin::CAST, operands[0], ty),
        RINT | NEARBYINT => b.unary(math::ROUNDEVEN, operands[0]),
        POWI if ctx.lanes(ty).is_none() => b.value(math::FPOWI, &operands, ty, &[]),
        FMULADD => {
            let product = b.binary(arith::MULF, operands[0], operands[1]);
            b.binary(arith::ADDF, product, operands[2])
        }
        VACOPY => {
            let position = b.load(Type::PTR, operands[1]);
            b.store(position, operands[0]);
            return erased();
        }
        MEMCPY_INLINE => {
            let length = b.int_attr(ctx, op, key::LEN).unwrap_or(0);
            let length = b.size(length);
            b.transfer(MEMCPY, operands[0], operands[1], length);
            return erased();
        }
        ATOMICRMW => {
            let old = b.load(ty, operands[0]);
            let Some(new) = update(b, op, old, operands[1]) else {
                return refuse(b, op, "cannot do that to this type");
            };
            b.store(new, operands[0]);
            old
        }
        CMPXCHG if b.ty(operands[1]) == Type::PTR || ctx.int_bits(b.ty(operands[1])).is_some() => {
            let old = b.load(ctx.member(ty, 0).expect("the op is verified"), operands[0]);
            let is_expected = b.cmpi(IntPredicate::Eq, old, operands[1]);
            let new = b.select(is_expected, operands[2], old);
            b.store(new, operands[0]);
            pair(b, ty, old, is_expected)
        }
        BITREVERSE => (0..bits(b, operands[0])).fold(b.zero(ty), |reversed, place| {
            let (bit, shifted) =
                (b.binary_imm(arith::SHRUI, operands[0], place), b.binary(arith::ADDI, reversed, reversed));
            let bit = b.binary_imm(arith::ANDI, bit, 1);
            b.binary(arith::ORI, shifted, bit)
        }),
        FSHL | FSHR => funnel_shift(b, opcode, &operands),
        SADD_SAT | UADD_SAT | SSUB_SAT | USUB_SAT => {
            let (wrapped, overflows) = checked(b, opcode, operands[0], operands[1]);
            let limit = match opcode {
                UADD_SAT | USUB_SAT => b.int(ty, -i128::from(opcode == UADD_SAT)),
                _ => {
                    let top = bits(b, wrapped) - 1;
                    let sign = b.binary_imm(arith::SHRSI, wrapped, top);
                    b.binary_imm(arith::XORI, sign, 1i128 << top)
                }
            };
            b.select(overflows, limit, wrapped)
        }
        SADD_CHECKED | UADD_CHECKED | SSUB_CHECKED | USUB_CHECKED | SMUL_CHECKED | UMUL_CHECKED => {
            let (wrapped, overflows) = checked(b, opcode, operands[0], operands[1]);
            pair(b, ty, wrapped, overflows)
        }
        MASKED_LOAD => {
            let (buffer, others) = (row_at(b, operands[0], ty), operands.get(2).copied().unwrap_or_else(|| b.zero(ty)));
            b.value(vector::MASKEDLOAD, &[buffer[0], buffer[1], operands[1], others], ty, &[])
        }
        MASKED_STORE => {
            let ty = b.ty(operands[0]);
            let buffer = row_at(b, operands[1], ty);
            b.op(vector::MASKEDSTORE, &[buffer[0], buffer[1], operands[2], operands[0]], &[], &[]);
            return erased();
        }
        _ => match reduction_kind(opcode) {
            Some(kind) => {
                b.value(vector::REDUCTION, &Values::from_iter(operands.into_iter().rev()), ty, &[(key::KIND, kind)])
            }
            None => return refuse(b, op, "reads and prints, but cannot be compiled"),
        },
    })
}

fn bits(b: &Builder, value: Value) -> u32 {
    b.ctx.int_bits(b.ctx.element(b.ty(value))).unwrap_or(1)
}

fn pair(b: &mut Builder, ty: Type, first: Value, second: Value) -> Value {
    let empty = b.value(UNDEF, &[], ty, &[]);
    let half = b.insert_value(empty, first, 0);
    b.insert_value(half, second, 1)
}

/// The memory of a `vector` at `address` as a memref, and the index of its first element.
fn row_at(b: &mut Builder, address: Value, vector: Type) -> [Value; 2] {
    let (ctx, zero) = (b.ctx, b.idx(0));
    let layout = Layout {
        base: b.base_at(address, ctx.element(vector)),
        offset: zero,
        extents: Values::new(),
        strides: Values::new(),
    };
    [b.view(ctx.memref_type(ctx.shape(vector), ctx.element(vector)), &layout), zero]
}

fn reduction_kind(opcode: Opcode) -> Option<Attr> {
    let word = match opcode {
        REDUCE_ADD | REDUCE_FADD => "add",
        REDUCE_MUL | REDUCE_FMUL => "mul",
        REDUCE_AND => "and",
        REDUCE_OR => "or",
        REDUCE_XOR => "xor",
        REDUCE_SMAX => "maxsi",
        REDUCE_SMIN => "minsi",
        REDUCE_UMAX => "maxui",
        REDUCE_UMIN => "minui",
        REDUCE_FMAX => "maxnumf",
        REDUCE_FMIN => "minnumf",
        REDUCE_FMAXIMUM => "maximumf",
        REDUCE_FMINIMUM => "minimumf",
        _ => return None,
    };
    vector::REDUCTIONS.iter().position(|&known| known == word).map(|kind| Attr::small(kind as u8))
}

/// What an `atomicrmw` stores.
fn update(b: &mut Builder, op: Op, old: Value, value: Value) -> Option<Value> {
    use arith::*;
    let word = UPDATES[usize::from(b.small_attr(op, key::BIN_OP))];
    let opcode = match word {
        "xchg" => return Some(value),
        "add" => ADDI,
        "sub" => SUBI,
        "_and" | "nand" => ANDI,
        "_or" => ORI,
        "_xor" => XORI,
        "max" => MAXSI,
        "min" => MINSI,
        "umax" => MAXUI,
        "umin" => MINUI,
        "fadd" => ADDF,
        "fsub" => SUBF,
        "fmax" => MAXNUMF,
        "fmin" => MINNUMF,
        _ => return None,
    };
    let combined = (b.ctx.def(opcode).classes[0].test)(b.ctx, b.ty(old)).then(|| b.binary(opcode, old, value))?;
    Some(if word == "nand" { b.not(combined) } else { combined })
}

fn funnel_shift(b: &mut Builder, opcode: Opcode, operands: &[Value]) -> Value {
    let [(near, toward), (far, away)] = match opcode {
        FSHL => [(operands[0], arith::SHLI), (operands[1], arith::SHRUI)],
        _ => [(operands[1], arith::SHRUI), (operands[0], arith::SHLI)],
    };
    let (width, ty) = (bits(b, near), b.ty(near));
    let (count, last) = (b.binary_imm(arith::REMUI, operands[2], width), b.int(ty, width - 1));
    // In two steps, since a shift by the whole width is undefined.
    let (rest, stepped) = (b.binary(arith::SUBI, last, count), b.binary_imm(away, far, 1));
    let (kept, entering) = (b.binary(toward, near, count), b.binary(away, stepped, rest));
    b.binary(arith::ORI, kept, entering)
}

/// The wrapped result of a checked or saturating op, and whether it overflowed.
fn checked(b: &mut Builder, opcode: Opcode, lhs: Value, rhs: Value) -> (Value, Value) {
    use IntPredicate::{Ne, Slt, Ult};
    if let SMUL_CHECKED | UMUL_CHECKED = opcode {
        let (ty, is_signed, top) = (b.ty(lhs), opcode == SMUL_CHECKED, bits(b, lhs) - 1);
        let product =
            b.op(if is_signed { arith::MULSI_EXTENDED } else { arith::MULUI_EXTENDED }, &[lhs, rhs], &[ty, ty], &[]);
        let halves = Values::from_iter(b.results(product));
        let expected = if is_signed { b.binary_imm(arith::SHRSI, halves[0], top) } else { b.zero(ty) };
        return (halves[0], b.cmpi(Ne, halves[1], expected));
    }
    let adds = matches!(opcode, SADD_SAT | UADD_SAT | SADD_CHECKED | UADD_CHECKED);
    let wrapped = b.binary(if adds { arith::ADDI } else { arith::SUBI }, lhs, rhs);
    let (sum, term) = if adds { (wrapped, lhs) } else { (lhs, wrapped) };
    if matches!(opcode, UADD_SAT | USUB_SAT | UADD_CHECKED | USUB_CHECKED) {
        return (wrapped, b.cmpi(Ult, sum, term));
    }
    let (fell, should_fall) = (b.cmpi(Slt, sum, term), b.cmpi_imm(Slt, rhs, 0));
    (wrapped, b.binary(arith::XORI, fell, should_fall))
}
