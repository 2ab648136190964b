//! `index`, `ub` and the later `math` ops to `arith`.

use crate::dialects::{index, llvm, math, ub};
use crate::rewrite::{Lowered, gives, refuse, rewrite_all};
use crate::shapes::Shapes;
use terrace_dialects::{Build, FloatPredicate, Inspect, arith, key};
use terrace_ir::*;
use terrace_passes::{Env, Outcome};

pub fn run(env: &Env, module: &mut Module) -> Outcome {
    rewrite_all(
        env.ctx,
        module,
        |opcode| matches!(opcode.dialect(), index::ID | math::ID | ub::ID) || opcode == arith::TRUNCF,
        lower,
    )
}

pub fn lower(b: &mut Builder, op: Op) -> Lowered {
    let (operands, ty) = (Values::from(b.operands(op)), b.ty(b.result(op)));
    let opcode = match b.opcode(op) {
        arith::TRUNCF => match b.remove_attr(op, key::ROUNDING_MODE).and_then(|mode| b.ctx.as_int(mode)) {
            None | Some(0) => arith::TRUNCF,
            Some(_) => return refuse(b, op, "can be compiled only where it rounds to the nearest"),
        },
        index::SIZEOF => return gives(b.idx(64)),
        ub::POISON if b.ctx.is_tensor(ty) || b.ctx.is_memref(ty) => return Ok(None),
        ub::POISON => return gives(b.value(llvm::UNDEF, &[], ty, &[])),
        math::ISNAN => return gives(b.cmpf(FloatPredicate::Uno, operands[0], operands[0])),
        test @ (math::ISINF | math::ISFINITE) => {
            // A finite number less itself is zero; anything else gives a NaN.
            let (difference, is_number) = (
                b.binary(arith::SUBF, operands[0], operands[0]),
                b.cmpf(FloatPredicate::Ord, operands[0], operands[0]),
            );
            let answer = b.cmpf(
                if test == math::ISINF { FloatPredicate::Uno } else { FloatPredicate::Ord },
                difference,
                difference,
            );
            return gives(b.binary(arith::ANDI, answer, is_number));
        }
        math::CLAMPF => {
            let lowered = b.binary(arith::MINIMUMF, operands[0], operands[2]);
            return gives(b.binary(arith::MAXIMUMF, lowered, operands[1]));
        }
        index::CMP => {
            let predicate = b.remove_attr(op, key::PRED).expect("the predicate is required");
            b.set_attr(op, key::PREDICATE, predicate);
            arith::CMPI
        }
        index::CONSTANT => {
            let value = b.int_attr(b.ctx, op, key::VALUE).expect("the value is required");
            return gives(b.idx(value));
        }
        index::BOOL => arith::CONSTANT,
        index::ADD => arith::ADDI,
        index::SUB => arith::SUBI,
        index::MUL => arith::MULI,
        index::DIVS => arith::DIVSI,
        index::DIVU => arith::DIVUI,
        index::CEILDIVS => arith::CEILDIVSI,
        index::CEILDIVU => arith::CEILDIVUI,
        index::FLOORDIVS => arith::FLOORDIVSI,
        index::REMS => arith::REMSI,
        index::REMU => arith::REMUI,
        index::MAXS => arith::MAXSI,
        index::MAXU => arith::MAXUI,
        index::MINS => arith::MINSI,
        index::MINU => arith::MINUI,
        index::SHL => arith::SHLI,
        index::SHRS => arith::SHRSI,
        index::SHRU => arith::SHRUI,
        index::AND => arith::ANDI,
        index::OR => arith::ORI,
        index::XOR => arith::XORI,
        cast => return gives(resize_any(b, operands[0], ty, cast == index::CASTS)),
    };
    b.set_opcode(op, opcode);
    Ok(None)
}

/// An integer in another width, where either may be signed or unsigned.
fn resize_any(b: &mut Builder, value: Value, to: Type, is_signed: bool) -> Value {
    let ctx = b.ctx;
    let signless =
        |ty: Type| if ty == Type::INDEX { ty } else { ctx.int_bits(ty).map_or(ty, |bits| ctx.int_type(bits)) };
    let from = signless(b.ty(value));
    let value = b.cast(terrace_dialects::builtin::CAST, value, from);
    let value = b.resize(if is_signed { arith::EXTSI } else { arith::EXTUI }, value, signless(to));
    b.cast(terrace_dialects::builtin::CAST, value, to)
}
