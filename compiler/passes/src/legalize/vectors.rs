//! Which vector ops every target has an instruction for. The others are done a lane at a time.

use terrace_dialects::{Build, FloatPredicate, Inspect, IntPredicate, arith, llvm};
use terrace_ir::*;

/// Whether `ty` is a vector that fills one SIMD register.
pub fn is_register(ctx: &Context, ty: Type) -> bool {
    let is_lane = matches!(ctx.element(ty), Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::F32 | Type::F64);
    is_lane && ctx.lanes(ty).is_some() && ctx.shape(ty).len() == 1 && ctx.size_of(ty) == 16
}

/// Whether the elementwise `op`, as the `llvm` op `opcode`, is one instruction on registers with its operands' and
/// result's element types. A shift also needs the same constant count in every lane.
pub fn is_simd(ctx: &Context, body: &Body, op: Op, opcode: Opcode) -> bool {
    use llvm::*;
    let [from, to] =
        [body.operands(op)[body.operands(op).len() - 1], body.result(op)].map(|value| ctx.element(body.ty(value)));
    match opcode {
        ADD | SUB | AND | OR | XOR | ABS | SHL | LSHR | ASHR | SELECT | BITCAST => true,
        FADD | FSUB | FMUL | FDIV | FNEG | FABS | SQRT | FLOOR | CEIL | FTRUNC | ROUNDEVEN | MINIMUM | MAXIMUM => true,
        MUL => from != Type::I8,
        SMIN | SMAX | UMIN | UMAX => from != Type::I64,
        ICMP => from != Type::I64 || (IntPredicate::of(body, op) as u8) < IntPredicate::Ult as u8,
        FCMP => {
            use FloatPredicate::*;
            matches!(FloatPredicate::of(body, op), Oeq | Une | Olt | Ole | Ogt | Oge)
        }
        SITOFP => (from, to) == (Type::I32, Type::F32),
        FPTOSI => (from, to) == (Type::F32, Type::I32),
        _ => false,
    }
}

/// Rewrites each vector op that is not one instruction into `extractelement`, scalar ops and `insertelement`.
pub fn scalarize(b: &mut Builder) {
    let ctx = b.ctx;
    if !b.any_type(|ty| ctx.lanes(ty).is_some()) {
        return;
    }
    let ops = b.all_ops();
    let is_mask = |b: &Builder, value: Value| ctx.lanes(b.ty(value)).is_some() && ctx.element(b.ty(value)) == Type::I1;
    // A mask stays in a register only from a comparison to selects.
    let mut spread = EntitySet::<Value>::new();
    for &op in &ops {
        let selects = b.opcode(op) == llvm::SELECT && is_register(ctx, b.ty(b.result(op)));
        spread.extend(b.operands(op).iter().skip(selects.into()).copied().filter(|&value| is_mask(b, value)));
    }
    for op in ops {
        b.resolve_operands(op);
        let (opcode, operands) = (b.opcode(op), Values::from(b.operands(op)));
        let Some(result) = b.results(op).next() else { continue };
        let in_register = |value: Value| is_register(ctx, b.ty(value));
        let is_vector = |&value: &Value| ctx.lanes(b.ty(value)).is_some();
        let is_native = match opcode {
            _ if !(operands.iter().any(is_vector) || opcode == llvm::BITCAST && is_vector(&result)) => true,
            llvm::EXTRACTELEMENT | llvm::INSERTELEMENT => b
                .constant_int(ctx, operands[operands.len() - 1])
                .is_some_and(|lane| (0..ctx.lanes(b.ty(operands[0])).unwrap_or(0).into()).contains(&lane)),
            llvm::SHUFFLEVECTOR => in_register(operands[0]) && in_register(result),
            _ if !b.has(op, Traits::ELEMENTWISE) => true,
            llvm::ICMP | llvm::FCMP => {
                in_register(operands[0]) && !spread.contains(result) && is_simd(ctx, b, op, opcode)
            }
            llvm::SELECT => {
                in_register(result)
                    && b.defining_op(operands[0]).is_some_and(|test| {
                        matches!(b.opcode(test), llvm::ICMP | llvm::FCMP) && is_vector(&operands[0])
                    })
            }
            llvm::SHL | llvm::LSHR | llvm::ASHR if !is_uniform_constant(b, operands[1]) => false,
            _ => {
                in_register(result)
                    && operands.iter().all(|&operand| in_register(operand))
                    && is_simd(ctx, b, op, opcode)
            }
        };
        if !is_native {
            b.before(op);
            let value = by_lanes(b, op, &operands);
            b.replace(op, &[value]);
        }
    }
}

fn is_uniform_constant(b: &Builder, value: Value) -> bool {
    let attr = b.defined_by(value, llvm::CONSTANT).and_then(|op| b.attr(op, terrace_dialects::key::VALUE));
    attr.is_some_and(|attr| b.ctx.dense_elements(attr).count() == 1)
}

/// One lane of a vector; a scalar stands for all its lanes.
fn lane(b: &mut Builder, value: Value, index: u64) -> Value {
    if b.ctx.lanes(b.ty(value)).is_none() {
        return value;
    }
    let (position, element) = (b.int(Type::I32, index), b.ctx.element(b.ty(value)));
    b.value(llvm::EXTRACTELEMENT, &[value, position], element, &[])
}

fn by_lanes(b: &mut Builder, op: Op, operands: &[Value]) -> Value {
    let (ctx, opcode, ty) = (b.ctx, b.opcode(op), b.ty(b.result(op)));
    let source_lanes = ctx.lanes(b.ty(operands[0]));
    let is_at = |b: &mut Builder, index: u64| b.cmpi_imm(IntPredicate::Eq, operands[operands.len() - 1], index);
    if opcode == llvm::EXTRACTELEMENT {
        return (0..source_lanes.unwrap_or(0)).fold(b.zero(ty), |found, index| {
            let (is_this, element) = (is_at(b, index), lane(b, operands[0], index));
            b.select(is_this, element, found)
        });
    }
    if opcode == llvm::BITCAST && source_lanes != ctx.lanes(ty) {
        return reinterpret(b, operands[0], ty);
    }
    let attrs = b.attrs(op).to_vec();
    (0..ctx.lanes(ty).unwrap_or(0)).fold(b.zero(ty), |whole, index| {
        let element = match (opcode, source_lanes) {
            (llvm::INSERTELEMENT, _) => {
                let (is_this, old) = (is_at(b, index), lane(b, operands[0], index));
                b.select(is_this, operands[1], old)
            }
            (llvm::SHUFFLEVECTOR, Some(count)) => {
                let picked = b.ints_attr(ctx, op, terrace_dialects::key::MASK)[index as usize].max(0) as u64;
                lane(b, operands[(picked / count) as usize], picked % count)
            }
            _ => {
                let inputs: Values = operands.iter().map(|&operand| lane(b, operand, index)).collect();
                b.value(opcode, &inputs, ctx.element(ty), &attrs)
            }
        };
        let position = b.int(Type::I32, index);
        b.value(llvm::INSERTELEMENT, &[whole, element, position], ty, &[])
    })
}

/// The same bits in another number of lanes, by way of memory; lanes of one bit are gathered into bytes first.
fn reinterpret(b: &mut Builder, value: Value, to: Type) -> Value {
    let (ctx, from) = (b.ctx, b.ty(value));
    let bytes = ctx.size_of(from).max(ctx.size_of(to));
    let scratch = b.alloca(ctx.array_type(bytes, Type::I8), 16);
    match ctx.lanes(from).filter(|_| ctx.element(from) == Type::I1) {
        None => _ = b.store(value, scratch),
        Some(count) => {
            for start in (0..count).step_by(8) {
                let byte = (start..count.min(start + 8)).fold(b.int(Type::I8, 0), |byte, index| {
                    let (bit, weight, zero) =
                        (lane(b, value, index), b.int(Type::I8, 1 << (index % 8)), b.int(Type::I8, 0));
                    let part = b.select(bit, weight, zero);
                    b.binary(arith::ORI, byte, part)
                });
                let address = b.offset(scratch, (start / 8) as i64);
                b.store(byte, address);
            }
        }
    }
    let Some(count) = ctx.lanes(to).filter(|_| ctx.element(to) == Type::I1) else { return b.load(to, scratch) };
    (0..count).fold(b.zero(to), |whole, index| {
        let address = b.offset(scratch, (index / 8) as i64);
        let byte = b.load(Type::I8, address);
        let part = b.binary_imm(arith::ANDI, byte, 1 << (index % 8));
        let (bit, position) = (b.cmpi_imm(IntPredicate::Ne, part, 0), b.int(Type::I32, index));
        b.value(llvm::INSERTELEMENT, &[whole, bit, position], to, &[])
    })
}
