//! The maps and bodies that the named ops stand for.

use super::*;
use crate::dialects::{complex, integers};
use terrace_dialects::{Build, arith, math};

/// Reads subscripts such as `n w+j c, j c f -> n w f` from the end of the op's line of help. The loops are those of
/// the output, then the rest as the last input has them. In `w+j`, the op's strides scale `w` and its dilations `j`.
pub(super) fn maps(ctx: &Context, body: &Body, op: Op) -> Option<Vec<AffineMap>> {
    let (inputs, output) = ctx.def(body.opcode(op)).help.split_once(": ")?.1.split_once("->")?;
    let mut loops: Vec<&str> = Vec::new();
    for name in
        [output].into_iter().chain(inputs.rsplit(',')).flat_map(str::split_whitespace).flat_map(|sum| sum.split('+'))
    {
        loops.extend((!loops.contains(&name)).then_some(name));
    }
    let counter = |name: &str| AffineExpr::Dim(loops.iter().take_while(|&&known| known != name).count() as u32);
    let [mut strides, mut dilations] =
        [key::STRIDES, key::DILATIONS].map(|key| integers(ctx, body.attr(op, key)).into_iter().cycle());
    let mut subscript = |text: &str| match text.split_once('+') {
        Some((window, inside)) => counter(window)
            .times(strides.next().unwrap_or(1))
            .plus(counter(inside).times(dilations.next().unwrap_or(1))),
        None => counter(text),
    };
    let map = |text: &str| AffineMap {
        dims: loops.len() as u32,
        symbols: 0,
        results: text.split_whitespace().map(&mut subscript).collect(),
    };
    Some(inputs.split(',').chain([output]).map(map).collect())
}

/// The word in an attribute such as `#linalg.binary_fn<add>`.
fn word<'c>(ctx: &'c Context, state: &OpState, key: Symbol) -> Option<&'c str> {
    let AttrKind::Dialect { params, .. } = ctx.attr_kind(crate::dialects::state_attr(state, key)?) else { return None };
    Some(ctx.name(ctx.as_symbol(*params.first()?)?))
}

/// Builds the element that the op being parsed gives from `args`, one of each operand. None if they do not suit it.
pub(super) fn build_body(b: &mut Builder, state: &OpState, args: &[Value]) -> Option<Value> {
    let (ctx, (&old, inputs)) = (b.ctx, args.split_last()?);
    let (name, ty) = (ctx.def(state.opcode).name.strip_prefix("linalg.")?, b.ty(old));
    let is_unsigned = word(ctx, state, key::CAST) == Some("cast_unsigned") || name.ends_with("_unsigned");
    let converted = |b: &mut Builder, values: &[Value]| -> Option<Values> {
        values.iter().map(|&value| convert(b, value, ty, is_unsigned)).collect()
    };
    let value = match state.opcode {
        FILL | COPY if inputs.len() == 1 => convert(b, inputs[0], ty, is_unsigned)?,
        ELEMWISE_UNARY | ELEMWISE_BINARY => {
            let inputs = converted(b, inputs)?;
            apply(b, word(ctx, state, key::FUN).unwrap_or(if inputs.len() == 1 { "exp" } else { "add" }), &inputs)?
        }
        ELEMENTWISE => apply(b, word(ctx, state, key::KIND)?, inputs)?,
        opcode if opcode.index() < CONTRACT.index() => apply(b, name, inputs)?,
        _ if name.starts_with("pooling") => {
            let element = convert(b, *inputs.first()?, ty, is_unsigned)?;
            apply(b, &name.splitn(3, '_').last()?.replace("sum", "add"), &[old, element])?
        }
        _ => {
            let factors = match converted(b, inputs)?[..] {
                [lhs, rhs, left_zero, right_zero] => {
                    [apply(b, "sub", &[lhs, left_zero])?, apply(b, "sub", &[rhs, right_zero])?]
                }
                [lhs, rhs] => [lhs, rhs],
                _ => return None,
            };
            let product = apply(b, "mul", &factors)?;
            apply(b, "add", &[old, product])?
        }
    };
    (b.ty(value) == ty).then_some(value)
}

/// The function of this name, for the type of the last of `args`.
fn apply(b: &mut Builder, name: &str, args: &[Value]) -> Option<Value> {
    let (ctx, ty) = (b.ctx, b.ty(*args.last()?));
    let is_float = (Class::FLOAT.test)(ctx, ty);
    let by_type = |float: Opcode, integer: Opcode, complex: Opcode| match ctx.kind(ty) {
        TypeKind::Complex(_) => complex,
        _ if is_float => float,
        _ => integer,
    };
    let opcode = match (name, args) {
        ("square", &[x]) => return apply(b, "mul", &[x, x]),
        ("reciprocal", &[x]) if ctx.float_format(ty).is_some() => {
            let one = b.float(ty, 1.0);
            return Some(b.binary(arith::DIVF, one, x));
        }
        ("add", _) if ty == Type::I1 => arith::ORI,
        ("mul", _) if ty == Type::I1 => arith::ANDI,
        ("add", _) => by_type(arith::ADDF, arith::ADDI, complex::ADD),
        ("sub", _) => by_type(arith::SUBF, arith::SUBI, complex::SUB),
        ("mul", _) => by_type(arith::MULF, arith::MULI, complex::MUL),
        ("div", _) => by_type(arith::DIVF, arith::DIVSI, complex::DIV),
        ("max" | "max_signed", _) => by_type(arith::MAXIMUMF, arith::MAXSI, arith::MAXSI),
        ("min" | "min_signed", _) => by_type(arith::MINIMUMF, arith::MINSI, arith::MINSI),
        ("max_unsigned", _) => by_type(arith::MAXIMUMF, arith::MAXUI, arith::MAXUI),
        ("min_unsigned", _) => by_type(arith::MINIMUMF, arith::MINUI, arith::MINUI),
        ("div_unsigned", _) => arith::DIVUI,
        ("select", _) => arith::SELECT,
        ("negf", _) => arith::NEGF,
        ("abs", _) => math::ABSF,
        _ => (0..math::DIALECT.ops.len() as u8)
            .map(|index| Opcode::new(math::ID, index))
            .find(|&opcode| ctx.def(opcode).name["math.".len()..] == *name)?,
    };
    let def = ctx.def(opcode);
    (def.operands.len() == args.len() && (def.classes[0].test)(ctx, ty)).then(|| b.value(opcode, args, ty, &[]))
}

/// A number as one of another type, if there is such a conversion.
fn convert(b: &mut Builder, value: Value, to: Type, is_unsigned: bool) -> Option<Value> {
    let (ctx, from) = (b.ctx, b.ty(value));
    let pick = |signed: Opcode, unsigned: Opcode| if is_unsigned { unsigned } else { signed };
    let is_integer = |ty: Type| matches!(ctx.kind(ty), TypeKind::Int(_) | TypeKind::Index);
    Some(match (ctx.float_bits(from), ctx.float_bits(to)) {
        _ if from == to => value,
        // Two floats of one width, such as f16 and bf16, meet in a wider one.
        (Some(16), Some(16)) => {
            let wide = b.cast(arith::EXTF, value, Type::F32);
            b.cast(arith::TRUNCF, wide, to)
        }
        (Some(narrow), Some(wide)) if narrow != wide => b.resize(arith::EXTF, value, to),
        (Some(_), None) if is_integer(to) => b.cast(pick(arith::FPTOSI, arith::FPTOUI), value, to),
        (None, Some(_)) if is_integer(from) => b.cast(pick(arith::SITOFP, arith::UITOFP), value, to),
        _ if is_integer(from) && is_integer(to) => b.resize(pick(arith::EXTSI, arith::EXTUI), value, to),
        _ => return None,
    })
}
