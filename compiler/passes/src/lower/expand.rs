//! Writes compound ops in terms of simpler ones, so that later passes need not know them.

use crate::{Env, Outcome, Support};
use terrace_dialects::{Build, Inspect, IntPredicate, arith, cf, key, math, memref, vector};
use terrace_ir::print::type_text;
use terrace_ir::*;
use terrace_source::Diagnostic;

pub fn run(env: &Env, module: &mut Module) -> Outcome {
    Support::edit(env.ctx, module, |b, support| {
        if !b.any_opcode(is_compound) {
            return Ok(());
        }
        for op in b.all_ops() {
            if is_compound(b.opcode(op)) {
                b.before(op);
                b.resolve_operands(op);
                let values = expand(env, b, support, op)?;
                b.replace(op, &values);
            }
        }
        Ok(())
    })
}

fn is_compound(opcode: Opcode) -> bool {
    use arith::*;
    matches!(opcode, CEILDIVSI | CEILDIVUI | FLOORDIVSI | MULSI_EXTENDED | MULUI_EXTENDED | ADDUI_EXTENDED)
        || matches!(
            opcode,
            math::RSQRT | math::FPOWI | math::IPOWI | cf::ASSERT | vector::PRINT | vector::REDUCTION | memref::COPY
        )
}

fn expand(env: &Env, b: &mut Builder, support: &mut Support, op: Op) -> Result<Values, Diagnostic> {
    let (ctx, opcode, operands) = (b.ctx, b.opcode(op), Values::from(b.operands(op)));
    let value = match opcode {
        arith::CEILDIVSI | arith::CEILDIVUI | arith::FLOORDIVSI => {
            rounded_division(b, opcode, operands[0], operands[1])
        }
        arith::MULSI_EXTENDED | arith::MULUI_EXTENDED => {
            let ty = b.ty(operands[0]);
            let bits = ctx
                .int_bits(ctx.element(ty))
                .filter(|&bits| bits <= 64)
                .ok_or_else(|| Diagnostic::error(b.span, "products wider than 128 bits are not supported"))?;
            let extension = if opcode == arith::MULSI_EXTENDED { arith::EXTSI } else { arith::EXTUI };
            let [lhs, rhs] =
                b.inputs(op).map(|value| b.resize(extension, value, ctx.shaped_like(ty, ctx.int_type(2 * bits))));
            let product = b.binary(arith::MULI, lhs, rhs);
            return Ok([product, b.binary_imm(arith::SHRUI, product, bits)]
                .map(|half| b.resize(extension, half, ty))
                .into_iter()
                .collect());
        }
        arith::ADDUI_EXTENDED => {
            let sum = b.binary(arith::ADDI, operands[0], operands[1]);
            return Ok(Values::from([sum, b.cmpi(IntPredicate::Ult, sum, operands[0])]));
        }
        math::RSQRT => {
            let root = b.unary(math::SQRT, operands[0]);
            reciprocal(b, root)
        }
        math::FPOWI | math::IPOWI => per_lane(b, op, |b, operands| power(b, support, operands[0], operands[1])),
        vector::REDUCTION => {
            let (combine, lanes) =
                (vector::reduction_opcode(ctx, b, op).expect("the op is verified"), lanes_of(b, operands[0]));
            operands
                .get(1)
                .copied()
                .into_iter()
                .chain(lanes)
                .reduce(|total, lane| b.binary(combine, total, lane))
                .expect("a vector has a lane")
        }
        _ => {
            match opcode {
                cf::ASSERT => {
                    let (failed, text) = (
                        b.not(operands[0]),
                        b.attr(op, key::MSG).and_then(|text| ctx.as_bytes(text)).unwrap_or_default(),
                    );
                    support.fail_if(
                        b,
                        env.sources,
                        failed,
                        &format!("assertion failed: {}", String::from_utf8_lossy(text)),
                    );
                }
                memref::COPY => copy(b, operands[0], operands[1], &mut Vec::new()),
                _ => print(b, support, op)?,
            }
            return Ok(Values::new());
        }
    };
    Ok(Values::from([value]))
}

fn lanes_of(b: &mut Builder, vector: Value) -> Vec<Value> {
    let (ctx, ty) = (b.ctx, b.ty(vector));
    let lane = |index: u64| {
        b.value(
            vector::EXTRACT,
            &[vector],
            ctx.element(ty),
            &[(key::STATIC_POSITION, ctx.ints_attr(Type::I64, &[index as i64]))],
        )
    };
    (0..ctx.lanes(ty).unwrap_or(0)).map(lane).collect()
}

/// Builds what `op` gives from a scalar version of it, once for each lane if it works on vectors.
pub fn per_lane(b: &mut Builder, op: Op, mut scalar: impl FnMut(&mut Builder, &[Value]) -> Value) -> Value {
    let (ty, operands) = (b.ty(b.result(op)), Values::from(b.operands(op)));
    let Some(count) = b.ctx.lanes(ty) else { return scalar(b, &operands) };
    let columns: Vec<Vec<Value>> = operands.iter().map(|&operand| lanes_of(b, operand)).collect();
    (0..count as usize).fold(b.zero(ty), |whole, index| {
        let lane = scalar(b, &columns.iter().map(|column| column[index]).collect::<Values>());
        b.value(
            vector::INSERT,
            &[lane, whole],
            ty,
            &[(key::STATIC_POSITION, b.ctx.ints_attr(Type::I64, &[index as i64]))],
        )
    })
}

fn rounded_division(b: &mut Builder, opcode: Opcode, lhs: Value, rhs: Value) -> Value {
    let quotient = b.binary(if opcode == arith::CEILDIVUI { arith::DIVUI } else { arith::DIVSI }, lhs, rhs);
    let exact = b.binary(arith::MULI, quotient, rhs);
    let mut adjust = b.cmpi(IntPredicate::Ne, exact, lhs);
    if opcode != arith::CEILDIVUI {
        let signs = b.binary(arith::XORI, lhs, rhs);
        let cut_wrong_way =
            b.cmpi_imm(if opcode == arith::FLOORDIVSI { IntPredicate::Slt } else { IntPredicate::Sge }, signs, 0);
        adjust = b.binary(arith::ANDI, adjust, cut_wrong_way);
    }
    let moved = b.binary_imm(arith::ADDI, quotient, if opcode == arith::FLOORDIVSI { -1 } else { 1 });
    b.select(adjust, moved, quotient)
}

fn reciprocal(b: &mut Builder, value: Value) -> Value {
    let one = b.float(b.ty(value), 1.0);
    b.binary(arith::DIVF, one, value)
}

/// Squares and multiplies. A constant exponent takes the same steps unrolled, and so gives the same digits.
fn power(b: &mut Builder, support: &mut Support, base: Value, exponent: Value) -> Value {
    let (ctx, ty) = (b.ctx, b.ty(base));
    let is_float = ctx.float_bits(ty).is_some();
    let multiply = if is_float { arith::MULF } else { arith::MULI };
    if let Some(count @ 1..) = b.constant_int(ctx, exponent) {
        let (mut square, mut product) = (base, None);
        for bit in 0..=count.ilog2() {
            square = if bit == 0 { square } else { b.binary(multiply, square, square) };
            if count >> bit & 1 == 1 {
                product = Some(product.map_or(square, |product| b.binary(multiply, product, square)));
            }
        }
        return product.expect("the exponent has a bit set");
    }
    let is_common = [ty, b.ty(exponent)].iter().all(|ty| matches!(*ty, Type::I32 | Type::I64 | Type::F32 | Type::F64));
    if is_common && (b.constant_float(ctx, base) == Some(-1.0) || b.constant_int(ctx, base) == Some(-1)) {
        let odd = b.binary_imm(arith::ANDI, exponent, 1);
        let step = b.binary_imm(arith::MULI, odd, -2);
        let sign = b.binary_imm(arith::ADDI, step, 1);
        return if is_float { b.cast(arith::SITOFP, sign, ty) } else { b.resize(arith::EXTSI, sign, ty) };
    }
    if let (true, Some(2), Some(bits)) = (is_common, b.constant_int(ctx, base), ctx.int_bits(ty)) {
        let (fits, count) = (b.cmpi_imm(IntPredicate::Ult, exponent, bits), b.resize(arith::EXTUI, exponent, ty));
        let (bit, count) = (b.cast(arith::EXTUI, fits, ty), b.binary_imm(arith::ANDI, count, bits - 1));
        return b.binary(arith::SHLI, bit, count);
    }
    let name = format!("power.{}.{}", type_text(ctx, ty), type_text(ctx, b.ty(exponent)));
    support.call_helper(b, &name, &[base, exponent], |b, params| {
        let (base, exponent) = (params[0], params[1]);
        let (one, count) = (if is_float { b.float(ty, 1.0) } else { b.int(ty, 1) }, b.unary(math::ABSI, exponent));
        let state = [ty, ty, b.ty(count)];
        let (step, done) = (b.new_block(&state), b.new_block(&[ty]));
        b.br(step, &[one, base, count]);
        b.switch_to(step);
        let [product, square, count] = [0, 1, 2].map(|index| b.args(step)[index]);
        let (odd, multiplied) = (b.resize(arith::EXTUI, count, Type::I1), b.binary(multiply, product, square));
        let next = [
            b.select(odd, multiplied, product),
            b.binary(multiply, square, square),
            b.binary_imm(arith::SHRUI, count, 1),
        ];
        let more = b.cmpi_imm(IntPredicate::Ne, next[2], 0);
        b.branch(cf::COND_BR, &[more], &[(step, &next[..]), (done, &next[..1])]);
        b.switch_to(done);
        let (product, is_negative) = (b.args(done)[0], b.cmpi_imm(IntPredicate::Slt, exponent, 0));
        let inverse = if is_float {
            reciprocal(b, product)
        } else {
            let (magnitude, zero) = (b.unary(math::ABSI, base), b.zero(ty));
            let is_unit = b.cmpi(IntPredicate::Eq, magnitude, one);
            b.select(is_unit, product, zero)
        };
        let result = b.select(is_negative, inverse, product);
        b.ret(&[result]);
    })
}

/// The extent of one dimension of a memref, as an `index`.
pub fn extent(b: &mut Builder, buffer: Value, dimension: usize) -> Value {
    match b.ctx.shape(b.ty(buffer))[dimension] {
        DYNAMIC => {
            let dimension = b.int(Type::INDEX, dimension as u64);
            b.value(memref::DIM, &[buffer, dimension], Type::INDEX, &[])
        }
        fixed => b.int(Type::INDEX, fixed),
    }
}

fn copy(b: &mut Builder, source: Value, target: Value, indices: &mut Vec<Value>) {
    let ty = b.ty(source);
    if indices.len() == b.ctx.shape(ty).len() {
        let element = b.value(memref::LOAD, &[&[source], &indices[..]].concat(), b.ctx.element(ty), &[]);
        b.op(memref::STORE, &[&[element, target], &indices[..]].concat(), &[], &[]);
        return;
    }
    let (zero, end, one) = (b.int(Type::INDEX, 0), extent(b, source, indices.len()), b.int(Type::INDEX, 1));
    let nest = b.begin_for(zero, end, one, &[]);
    indices.push(b.args(b.block())[0]);
    copy(b, source, target, indices);
    b.leave(nest, &[]);
}

fn print(b: &mut Builder, support: &mut Support, op: Op) -> Outcome {
    if let Some(text) = b.attr(op, key::STRING_LITERAL).and_then(|text| b.ctx.as_bytes(text)) {
        let text = support.string(b, text);
        support.call(b, "printString", &[text], &[], &[]);
        return Ok(());
    }
    match b.operands(op).first().copied() {
        Some(row) if b.ctx.lanes(b.ty(row)).is_some() && b.ctx.shape(b.ty(row)).len() == 1 => {
            for (index, lane) in lanes_of(b, row).into_iter().enumerate() {
                support.call(b, if index == 0 { "printOpen" } else { "printComma" }, &[], &[], &[]);
                print_number(b, support, lane)?;
            }
            support.call(b, "printClose", &[], &[], &[]);
        }
        Some(number) => print_number(b, support, number)?,
        None => {}
    }
    let punctuation = b.attr(op, key::PUNCTUATION).and_then(Attr::as_small).unwrap_or(1);
    if let Some(helper) = [None, Some("printNewline"), Some("printComma"), Some("printOpen"), Some("printClose")]
        [usize::from(punctuation)]
    {
        support.call(b, helper, &[], &[], &[]);
    }
    Ok(())
}

fn print_number(b: &mut Builder, support: &mut Support, number: Value) -> Outcome {
    let (helper, argument) = match *b.ctx.kind(b.ty(number)) {
        TypeKind::Float(32) => ("printF32", number),
        TypeKind::Float(64) => ("printF64", number),
        TypeKind::Index | TypeKind::Int(1) => ("printU64", b.resize(arith::EXTUI, number, Type::I64)),
        TypeKind::Int(..=64) => ("printI64", b.resize(arith::EXTSI, number, Type::I64)),
        _ => {
            return Err(Diagnostic::error(
                b.span,
                format!("printing {} is not supported", type_text(b.ctx, b.ty(number))),
            ));
        }
    };
    support.call(b, helper, &[argument], &[], &[]);
    Ok(())
}
