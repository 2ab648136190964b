//! Arithmetic, comparisons and conversions of scalars.

use super::calls::Primitives;
use super::flow::Emitter;
use super::types::{Number, Type, Typed};
use crate::Checked;
use terrace_dialects::{Build, FloatPredicate, IntPredicate, arith, math};
use terrace_ir::{self as ir, Builder, Opcode, Value};

type Outcome = Checked<Option<Typed>>;

pub const PRIMITIVES: Primitives = &[
    ("+ - * / ^ div rem & | xor min max _copysign _atan", arithmetic),
    ("== != < <= > >=", compare),
    ("! ~ abs _next floor ceil trunc round count_ones leading_zeros trailing_zeros", unary),
    (
        "sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh erf",
        elementary,
    ),
    ("_shift_left _shift_right _shift_zeros", shift),
    ("_literal_pow", literal_power),
    ("convert unsafe_trunc", convert),
    ("typemin typemax", |this, name, arguments| {
        let [ty] = arguments else { return Ok(None) };
        let Some(number) = ty.ty.instance().and_then(|ty| ty.number()) else { return Ok(None) };
        let (machine, is_least) = (number.machine(this.b.ctx), name == "typemin");
        Ok(Some(Typed::number(
            number,
            match number {
                Number::Float(_) => this.b.float(machine, if is_least { f64::NEG_INFINITY } else { f64::INFINITY }),
                _ => this.b.int(machine, if is_least { number.range().0 } else { number.range().1 }),
            },
        )))
    }),
];

/// The type that an operator on these works in. π takes that of a float beside it.
pub fn promoted(values: &[Typed]) -> Option<Number> {
    let numbers = values.iter().filter(|value| value.ty != Type::Pi).map(|value| value.ty.number());
    match numbers.collect::<Option<Vec<_>>>()?.into_iter().max() {
        Some(float @ Number::Float(_)) => Some(float),
        _ if values.iter().any(|value| value.ty == Type::Pi) => Some(Number::FLOAT),
        greatest => greatest,
    }
}

fn as_float(number: Number) -> Number {
    if number.is_float() { number } else { Number::FLOAT }
}

fn extension(number: Number) -> Opcode {
    if number.is_signed() { arith::EXTSI } else { arith::EXTUI }
}

impl Emitter<'_, '_> {
    /// Converts a number or π, wrapping or truncating what does not fit.
    fn coerced(&mut self, value: &Typed, to: Number) -> Value {
        let (b, machine) = (&mut self.b, to.machine(self.program.ctx));
        match (value.ty.number(), to.is_float()) {
            (None, _) => b.float(machine, std::f64::consts::PI),
            (Some(Number::Float(_)), true) => b.resize(arith::EXTF, value.parts[0], machine),
            (Some(Number::Float(_)), false) => {
                let whole = b.cast(
                    if to.range().1 > i64::MAX.into() { arith::FPTOUI } else { arith::FPTOSI },
                    value.parts[0],
                    ir::Type::I64,
                );
                b.cast(arith::TRUNCI, whole, machine)
            }
            (Some(from), true) => {
                let whole = b.resize(extension(from), value.parts[0], ir::Type::I64);
                b.cast(if from.range().1 > i64::MAX.into() { arith::UITOFP } else { arith::SITOFP }, whole, machine)
            }
            (Some(from), false) => b.resize(extension(from), value.parts[0], machine),
        }
    }

    /// Converts a number, which must fit. Gives nothing for any other value.
    pub fn converted(&mut self, value: &Typed, to: Number) -> Option<Value> {
        let from = value.ty.number().or((value.ty == Type::Pi && to.is_float()).then_some(to))?;
        let problem = format!("InexactError: this value is not one of the type {to}");
        match from {
            _ if to.is_float() || from == to => {}
            Number::Float(_) => self.check(&problem, |b| {
                let (real, (least, greatest)) = (value.parts[0], to.range());
                let [least, beyond] = [least, greatest + 1].map(|bound| b.float(b.ty(real), bound as f64));
                let whole = b.unary(math::TRUNC, real);
                let tests = [(FloatPredicate::Une, whole), (FloatPredicate::Olt, least), (FloatPredicate::Oge, beyond)];
                any(b, tests, |b, (test, other)| b.cmpf(test, real, other))
            }),
            _ if from.range().0 >= to.range().0 && from.range().1 <= to.range().1 => {}
            _ => self.check(&problem, |b| {
                let (below, above) = if from.is_signed() {
                    (IntPredicate::Slt, IntPredicate::Sgt)
                } else {
                    (IntPredicate::Ult, IntPredicate::Ugt)
                };
                let tests = [(below, to.range().0.max(from.range().0)), (above, to.range().1.min(from.range().1))];
                any(b, tests, |b, (test, bound)| b.cmpi_imm(test, value.parts[0], bound))
            }),
        }
        Some(self.coerced(value, to))
    }
}

fn any<T>(b: &mut Builder, tests: impl IntoIterator<Item = T>, test: impl Fn(&mut Builder, T) -> Value) -> Value {
    let results: Vec<Value> = tests.into_iter().map(|each| test(b, each)).collect();
    results.into_iter().reduce(|left, right| b.binary(arith::ORI, left, right)).expect("there is a test")
}

fn arithmetic(this: &mut Emitter, name: &str, arguments: &[Typed]) -> Outcome {
    if let ("rem", [value, ty]) = (name, arguments)
        && let (Some(from), Some(to)) = (value.ty.number(), ty.ty.instance().and_then(|ty| ty.number()))
    {
        return Ok((!from.is_float() && !to.is_float()).then(|| Typed::number(to, this.coerced(value, to))));
    }
    let Some(common) = promoted(arguments) else { return Ok(None) };
    let number = match name {
        "/" | "_atan" => as_float(common),
        "+" | "-" if common == Number::Bool => Number::INT,
        _ => common,
    };
    let [float, signed, unsigned] = match name {
        "+" => [arith::ADDF, arith::ADDI, arith::ADDI].map(Some),
        "-" => [arith::SUBF, arith::SUBI, arith::SUBI].map(Some),
        "*" if number == Number::Bool => [None, None, Some(arith::ANDI)],
        "*" => [arith::MULF, arith::MULI, arith::MULI].map(Some),
        "rem" => [arith::REMF, arith::REMSI, arith::REMUI].map(Some),
        "min" => [arith::MINIMUMF, arith::MINSI, arith::MINUI].map(Some),
        "max" => [arith::MAXIMUMF, arith::MAXSI, arith::MAXUI].map(Some),
        "div" => [None, Some(arith::DIVSI), Some(arith::DIVUI)],
        "&" => [None, Some(arith::ANDI), Some(arith::ANDI)],
        "|" => [None, Some(arith::ORI), Some(arith::ORI)],
        "xor" => [None, Some(arith::XORI), Some(arith::XORI)],
        "/" => [Some(arith::DIVF), None, None],
        "^" => [Some(math::POWF), None, None],
        "_copysign" => [Some(math::COPYSIGN), None, None],
        _ => [Some(math::ATAN2), None, None],
    };
    let is_division = matches!(name, "div" | "rem") && !number.is_float();
    let mixes_signs = arguments.iter().any(|argument| {
        argument.ty.number().is_some_and(Number::is_signed) != number.is_signed() && argument.ty != Type::BOOL
    });
    let Some(opcode) = (if number.is_float() {
        float
    } else if number.is_signed() {
        signed
    } else {
        unsigned
    }) else {
        return Ok(None);
    };
    let fits = arguments.len() == 2 || matches!(name, "+" | "*" | "min" | "max") || (name, arguments.len()) == ("-", 1);
    // Julia divides integers of mixed signs by rules of its own, which the prelude has.
    if !fits || (is_division && mixes_signs) {
        return Ok(None);
    }
    let values: Vec<Value> = arguments.iter().map(|argument| this.coerced(argument, number)).collect();
    if is_division {
        this.check("DivideError: integer division by zero", |b| b.cmpi_imm(IntPredicate::Eq, values[1], 0));
    }
    let b = &mut this.b;
    Ok(Some(Typed::number(
        number,
        match (name, &values[..]) {
            ("-", &[value]) if number.is_float() => b.unary(arith::NEGF, value),
            ("-", &[value]) => {
                let zero = b.zero(b.ty(value));
                b.binary(opcode, zero, value)
            }
            _ => values[1..].iter().fold(values[0], |left, &right| b.binary(opcode, left, right)),
        },
    )))
}

/// Numbers of different types are compared by their values, not as either type.
fn compare(this: &mut Emitter, name: &str, arguments: &[Typed]) -> Outcome {
    let ([left, right], Some(common)) = (arguments, promoted(arguments)) else { return Ok(None) };
    let (float, signed, unsigned) = match name {
        "==" => (FloatPredicate::Oeq, IntPredicate::Eq, IntPredicate::Eq),
        "!=" => (FloatPredicate::Une, IntPredicate::Ne, IntPredicate::Ne),
        "<" => (FloatPredicate::Olt, IntPredicate::Slt, IntPredicate::Ult),
        "<=" => (FloatPredicate::Ole, IntPredicate::Sle, IntPredicate::Ule),
        ">" => (FloatPredicate::Ogt, IntPredicate::Sgt, IntPredicate::Ugt),
        _ => (FloatPredicate::Oge, IntPredicate::Sge, IntPredicate::Uge),
    };
    if let (Some(left), Some(right)) = (this.known_integer(left), this.known_integer(right)) {
        return Ok(Some(
            this.boolean(name.contains(["<", "=", ">"][(left.cmp(&right) as i8 + 1) as usize]) != (name == "!=")),
        ));
    }
    let is_small = |value: &Typed| {
        value.ty == Type::Number(common) || this.known_integer(value).is_some_and(|known| known.abs() < 1 << 24)
    };
    let has_sign = arguments.iter().any(|argument| argument.ty.number().is_some_and(Number::is_signed));
    let number = match common {
        Number::Float(_) if !arguments.iter().all(is_small) => Number::FLOAT,
        Number::Int { bits, unsigned: true } if has_sign => Number::Int { bits: 2 * bits, unsigned: false },
        _ => common,
    };
    let [left, right] = [left, right].map(|value| {
        if number.bits() > 64 {
            value.ty.number().map(|from| this.b.resize(extension(from), value.parts[0], ir::Type::I128))
        } else {
            Some(this.coerced(value, number))
        }
    });
    Ok(left.zip(right).map(|(left, right)| {
        Typed::number(
            Number::Bool,
            match number {
                Number::Float(_) => this.b.cmpf(float, left, right),
                _ => this.b.cmpi(if number.is_signed() { signed } else { unsigned }, left, right),
            },
        )
    }))
}

fn unary(this: &mut Emitter, name: &str, arguments: &[Typed]) -> Outcome {
    let ([argument], Some(number)) = (arguments, promoted(arguments)) else { return Ok(None) };
    if let ("!", Some(known)) = (
        name,
        argument
            .parts
            .first()
            .and_then(|&part| terrace_dialects::Inspect::constant_int(&this.b.body, this.b.ctx, part)),
    ) {
        return Ok((number == Number::Bool).then(|| this.boolean(known == 0)));
    }
    let (value, b) = (this.coerced(argument, number), &mut this.b);
    let count = |b: &mut Builder, opcode: Opcode| {
        let count = b.unary(opcode, value);
        Ok(Some(Typed::number(Number::INT, b.resize(arith::EXTUI, count, ir::Type::I64))))
    };
    Ok(Some(Typed::number(
        number,
        match (name, number) {
            ("!", Number::Bool) | ("~", Number::Bool | Number::Int { .. }) => b.not(value),
            ("_next", Number::INT) => {
                let one = b.int(ir::Type::I64, 1);
                b.binary_nsw(arith::ADDI, value, one)
            }
            ("count_ones", Number::Int { .. }) => return count(b, math::CTPOP),
            ("leading_zeros", Number::Int { .. }) => return count(b, math::CTLZ),
            ("trailing_zeros", Number::Int { .. }) => return count(b, math::CTTZ),
            ("abs", Number::Float(_)) => b.unary(math::ABSF, value),
            ("abs", _) if number.is_signed() => b.unary(math::ABSI, value),
            ("floor", Number::Float(_)) => b.unary(math::FLOOR, value),
            ("ceil", Number::Float(_)) => b.unary(math::CEIL, value),
            ("trunc", Number::Float(_)) => b.unary(math::TRUNC, value),
            ("round", Number::Float(_)) => b.unary(math::ROUNDEVEN, value),
            ("abs" | "floor" | "ceil" | "trunc" | "round", _) => value,
            _ => return Ok(None),
        },
    )))
}

/// Each is the op of the `math` dialect that has its name.
fn elementary(this: &mut Emitter, name: &str, arguments: &[Typed]) -> Outcome {
    let ([argument], Some(number)) = (arguments, promoted(arguments).map(as_float)) else { return Ok(None) };
    let position = math::DIALECT.ops.iter().position(|def| def.name.strip_prefix("math.") == Some(name));
    let (opcode, value) =
        (Opcode::new(math::ID, position.expect("it is listed") as u8), this.coerced(argument, number));
    let domain = match name {
        "sin" | "tan" if argument.ty == Type::Pi => return Ok(Some(this.zeroed(&Type::Number(number)))),
        "sqrt" | "log" | "log2" | "log10" => Some((0.0, f64::INFINITY)),
        "log1p" => Some((-1.0, f64::INFINITY)),
        "acosh" => Some((1.0, f64::INFINITY)),
        "asin" | "acos" | "atanh" => Some((-1.0, 1.0)),
        _ => None,
    };
    if let Some((least, greatest)) = domain {
        this.check(&format!("DomainError: '{name}' has no real result for this argument"), |b| {
            any(b, [(FloatPredicate::Olt, least), (FloatPredicate::Ogt, greatest)], |b, (test, bound)| {
                let bound = b.float(b.ty(value), bound);
                b.cmpf(test, value, bound)
            })
        });
    }
    Ok(Some(Typed::number(number, this.b.unary(opcode, value))))
}

/// By a count that is not negative. One that reaches the width shifts everything out.
fn shift(this: &mut Emitter, name: &str, arguments: &[Typed]) -> Outcome {
    let [value, count @ Typed { ty: Type::INT, .. }] = arguments else { return Ok(None) };
    let Some(number) = value.ty.number().filter(|number| !number.is_float()) else { return Ok(None) };
    let number = if number == Number::Bool { Number::INT } else { number };
    let (value, b, keeps_sign) =
        (this.coerced(value, number), &mut this.b, name == "_shift_right" && number.is_signed());
    let (is_whole, limited) = (
        b.cmpi_imm(IntPredicate::Uge, count.parts[0], number.bits()),
        b.binary_imm(arith::MINUI, count.parts[0], number.bits() - 1),
    );
    let (limited, zero) = (b.cast(arith::TRUNCI, limited, b.ty(value)), b.zero(b.ty(value)));
    let shifted = b.binary(
        if name == "_shift_left" {
            arith::SHLI
        } else if keeps_sign {
            arith::SHRSI
        } else {
            arith::SHRUI
        },
        value,
        limited,
    );
    Ok(Some(Typed::number(number, if keeps_sign { shifted } else { b.select(is_whole, zero, shifted) })))
}

/// Julia multiplies for a small exponent that is written out, and inverts even an integer for a negative one.
fn literal_power(this: &mut Emitter, _: &str, arguments: &[Typed]) -> Outcome {
    let [base, exponent] = arguments else { return Ok(None) };
    let product = |this: &mut Emitter, factor: &Typed, count: i128| {
        (1..count).try_fold(factor.clone(), |all, _| this.call("*", true, &[all, factor.clone()]))
    };
    match this.known_integer(exponent) {
        Some(count @ 0..=1000)
            if let Type::Str(text) = &base.ty
                && text.len() < 1000 =>
        {
            Ok(Typed::known(Type::Str(text.repeat(count as usize).into())))
        }
        Some(count @ (2 | 3)) => product(this, base, count),
        Some(count @ (-2 | -1)) => {
            this.call("inv", true, &arguments[..1]).and_then(|inverse| product(this, &inverse, -count))
        }
        Some(..0) => {
            this.call("float", true, &arguments[..1]).and_then(|real| this.call("^", true, &[real, exponent.clone()]))
        }
        _ => this.call("^", true, arguments),
    }
    .map(Some)
}

fn convert(this: &mut Emitter, name: &str, arguments: &[Typed]) -> Outcome {
    let [ty @ Typed { ty: Type::Singleton(pattern), .. }, value] = arguments else { return Ok(None) };
    Ok(match ty.ty.instance().and_then(|ty| ty.number()) {
        _ if pattern.matches(&value.ty, &mut Vec::new()) => Some(value.clone()),
        Some(to) if name == "convert" => this.converted(value, to).map(|value| Typed::number(to, value)),
        Some(to) => value.ty.number().map(|_| Typed::number(to, this.coerced(value, to))),
        None => None,
    })
}
