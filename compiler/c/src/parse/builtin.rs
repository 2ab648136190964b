//! `__builtin_` names. Those not listed here are the library function of the same name.

use super::atomic::{Atomic, atomic};
use super::conversion::Purpose;
use super::scope::Entity;
use super::{Parse, Parser};
use crate::ast::{Attributes, BinaryOp, Builtin, ExprId, ExprKind, Linkage};
use crate::token::{Kind, Token};
use crate::types::{Signature, Type};
use terrace_ir::Os;
use terrace_source::Span;

#[derive(Clone, Copy)]
enum Form {
    /// An operation with fixed parameter and result types.
    Typed(Builtin, &'static [Type], Type),
    /// A function that the runtime for one system defines under the builtin's own name.
    System(Os, &'static [Type], Type),
    Float(f64, Type),
    /// A function that is written in C, as an expression in one parameter `x`, with the type of `x`.
    Formula(&'static str, Type),
    /// With the type of its operands, if its name fixes that.
    Overflow(BinaryOp, Option<Type>),
    Atomic(Atomic),
    Alloca,
    AssumeAligned,
    ChooseExpr,
    ClassifyType,
    Complex,
    ConstantP,
    Expect,
    Hint,
    ObjectSize,
    Offsetof,
    TypesCompatible,
    VaArg,
    VaCopy,
    VaStart,
}

fn form(name: &str) -> Option<Form> {
    let Some(name) = name.strip_prefix("__builtin_") else { return atomic(name).map(Form::Atomic) };
    let width: &[Type] = match name.len() - name.trim_end_matches('l').len() {
        0 => &[Type::UNSIGNED],
        1 => &[Type::UNSIGNED_LONG],
        _ => &[Type::UNSIGNED_LONG_LONG],
    };
    Some(match name {
        "clz" | "clzl" | "clzll" => Form::Typed(Builtin::CountLeadingZeros, width, Type::INT),
        "ctz" | "ctzl" | "ctzll" => Form::Typed(Builtin::CountTrailingZeros, width, Type::INT),
        "popcount" | "popcountl" | "popcountll" => Form::Typed(Builtin::CountOnes, width, Type::INT),
        "parity" | "parityl" | "parityll" => Form::Formula("__builtin_popcountll(x) & 1", width[0]),
        "clrsb" | "clrsbl" | "clrsbll" => {
            Form::Formula("__builtin_clzll((x ^ -(x >> sizeof x * 8 - 1)) << 1 | 1) - 64 + (int)sizeof x * 8", width[0])
        }
        "isnan" | "isnanf" | "isnanl" => Form::Formula("x != x", Type::DOUBLE),
        "isinf" | "isinff" | "isinfl" => Form::Formula("x == x && x - x != 0", Type::DOUBLE),
        "isfinite" => Form::Formula("x - x == 0", Type::DOUBLE),
        "bswap16" => Form::Typed(Builtin::SwapBytes, &[Type::UNSIGNED_SHORT], Type::UNSIGNED_SHORT),
        "bswap32" => Form::Typed(Builtin::SwapBytes, &[Type::UNSIGNED], Type::UNSIGNED),
        "bswap64" => Form::Typed(Builtin::SwapBytes, &[Type::UNSIGNED_LONG_LONG], Type::UNSIGNED_LONG_LONG),
        "signbit" | "signbitf" | "signbitl" => Form::Typed(Builtin::SignBit, &[Type::DOUBLE], Type::INT),
        "trap" => Form::Typed(Builtin::Trap, &[], Type::VOID),
        "unreachable" => Form::Typed(Builtin::Unreachable, &[], Type::VOID),
        "syscall6" => Form::System(Os::Linux, &[Type::LONG; 7], Type::LONG),
        "wasm_memory_size" => Form::System(Os::Wasi, &[Type::INT], Type::SIZE),
        "wasm_memory_grow" => Form::System(Os::Wasi, &[Type::INT, Type::SIZE], Type::SIZE),
        "inf" | "huge_val" => Form::Float(f64::INFINITY, Type::DOUBLE),
        "inff" | "huge_valf" => Form::Float(f64::INFINITY, Type::FLOAT),
        "infl" | "huge_vall" => Form::Float(f64::INFINITY, Type::LONG_DOUBLE),
        "nanl" => Form::Float(f64::NAN, Type::LONG_DOUBLE),
        "nan" => Form::Float(f64::NAN, Type::DOUBLE),
        "nanf" => Form::Float(f64::NAN, Type::FLOAT),
        _ if let Some(operation) = name.strip_suffix("_overflow") => overflow(operation)?,
        "assume_aligned" => Form::AssumeAligned,
        "object_size" => Form::ObjectSize,
        "alloca" => Form::Alloca,
        "choose_expr" => Form::ChooseExpr,
        "classify_type" => Form::ClassifyType,
        "complex" => Form::Complex,
        "constant_p" => Form::ConstantP,
        "expect" => Form::Expect,
        "prefetch" | "va_end" => Form::Hint,
        "offsetof" => Form::Offsetof,
        "types_compatible_p" => Form::TypesCompatible,
        "va_arg" => Form::VaArg,
        "va_copy" => Form::VaCopy,
        "va_start" => Form::VaStart,
        _ => return None,
    })
}

/// `add`, `sub` or `mul`, perhaps between `s` or `u` and up to two `l`s.
fn overflow(name: &str) -> Option<Form> {
    let operations = [("add", BinaryOp::Add), ("sub", BinaryOp::Subtract), ("mul", BinaryOp::Multiply)];
    let ((sign, length), op) = operations.into_iter().find_map(|(word, op)| Some((name.split_once(word)?, op)))?;
    let ty = [Type::INT, Type::LONG, Type::LONG_LONG][["", "l", "ll"].iter().position(|&known| known == length)?];
    match sign {
        "" if length.is_empty() => Some(Form::Overflow(op, None)),
        "s" => Some(Form::Overflow(op, Some(ty))),
        "u" => Some(Form::Overflow(op, Some(ty.to_unsigned()))),
        _ => None,
    }
}

pub fn is_builtin(name: &str) -> bool {
    form(name).is_some() || name.strip_prefix("__builtin_").and_then(crate::headers::prototype).is_some()
}

impl Parser<'_> {
    pub(super) fn builtin(&mut self, token: Token) -> Parse<ExprId> {
        let (name, start) = (self.spelling(token).to_owned(), token.span);
        let Some(form) = form(&name) else {
            let plain = self.unit.names.intern(&name["__builtin_".len()..]);
            return match self.library_function(plain) {
                Some(global) => Ok(self.global(global, start)),
                None => self.fail(start, format!("'{name}' is not supported yet")),
            };
        };
        match form {
            Form::Offsetof => self.parenthesized(|parser| parser.offset_of(start)),
            Form::TypesCompatible => self.parenthesized(|parser| parser.types_compatible(start)),
            Form::VaArg => self.parenthesized(|parser| parser.next_argument(start)),
            Form::System(os, ..) if os != self.unit.types.target.os() => {
                Ok(self
                    .invalid(start, format!("'{name}' does not exist on the target {}", self.unit.types.target.name())))
            }
            Form::System(_, parameters, result) => {
                let ty = self.unit.types.function(Signature {
                    result,
                    parameters: parameters.to_vec(),
                    variadic: false,
                    has_prototype: true,
                });
                let global = self.link(token.name, ty, start, Linkage::External, Attributes::default());
                Ok(self.global(global, start))
            }
            _ => {
                self.expect(Kind::LeftParen)?;
                let arguments = self.arguments()?;
                let span = self.span_from(start);
                let call = self.builtin_call(form, &arguments, span);
                Ok(call
                    .unwrap_or_else(|| self.invalid(span, format!("these are not the arguments that '{name}' takes"))))
            }
        }
    }

    fn builtin_call(&mut self, form: Form, arguments: &[ExprId], span: Span) -> Option<ExprId> {
        Some(match (form, arguments) {
            _ if arguments.iter().any(|&argument| self.type_of(argument) == Type::ERROR) => self.poisoned(span),
            (Form::Typed(builtin, parameters, result), _) if parameters.len() == arguments.len() => {
                let pairs = arguments.iter().zip(parameters).enumerate();
                let operands: Vec<_> =
                    pairs.map(|(index, (&value, &ty))| self.assignable(value, ty, Purpose::Argument(index))).collect();
                self.operation(builtin, &operands, result, span)
            }
            (Form::Float(value, ty), [] | [_]) => self.expr(ExprKind::Float(value), ty, span),
            (Form::Formula(formula, ty), &[argument]) => self.formula(formula, ty, argument, span)?,
            (Form::AssumeAligned, &[pointer, _] | &[pointer, _, _]) => {
                let ty = self.unit.types.pointer_to(Type::VOID);
                self.cast(pointer, ty, span)
            }
            // These are the answers for an object that is not known.
            (Form::ObjectSize, &[_, kind]) => {
                let size = self.int(if self.unit.integer_constant(kind)? < 2 { -1 } else { 0 }, Type::INT, span);
                self.convert(size, Type::SIZE)
            }
            (Form::Overflow(op, fixed), &[left, right, result]) => {
                let [left, right] = [(0, left), (1, right)].map(|(index, operand)| {
                    fixed.map_or(operand, |ty| self.assignable(operand, ty, Purpose::Argument(index)))
                });
                let operands = [self.promoted(left), self.promoted(right), self.value(result)];
                let result = self.unit.types.pointee(self.type_of(operands[2]))?;
                let is_narrow = |ty: Type| ty.is_integer() && self.unit.types.size(ty) <= 8;
                (is_narrow(self.type_of(left)) && is_narrow(self.type_of(right)) && result.is_integer())
                    .then_some(())?;
                self.operation(Builtin::Overflow(op), &operands, Type::BOOL, span)
            }
            (Form::Atomic(atomic), _) => self.atomic_call(atomic, arguments, span)?,
            (Form::Alloca, &[size]) => {
                let (size, ty) =
                    (self.assignable(size, Type::SIZE, Purpose::Argument(0)), self.unit.types.pointer_to(Type::VOID));
                self.operation(Builtin::Alloca, &[size], ty, span)
            }
            (Form::ChooseExpr, &[condition, then, otherwise]) => {
                if self.unit.integer_constant(condition)? != 0 {
                    then
                } else {
                    otherwise
                }
            }
            (Form::Complex, &[real, imaginary]) if self.type_of(real).is_float() => {
                self.complex_of([real, imaginary], span)
            }
            (Form::ClassifyType, &[value]) => {
                let value = self.promoted(value);
                self.int(self.type_class(self.type_of(value))?, Type::INT, span)
            }
            (Form::ConstantP, &[value]) => {
                let known =
                    self.unit.constant(value).is_some() || matches!(self.unit.exprs[value].kind, ExprKind::String(_));
                self.int(known.into(), Type::INT, span)
            }
            (Form::Expect, &[value, expected]) => {
                let effects = Vec::from_iter(self.unit.constant(expected).is_none().then(|| self.value(expected)));
                let value = self.assignable(value, Type::LONG, Purpose::Argument(0));
                self.sequence(effects, value)
            }
            (Form::Hint, [_, ..]) => {
                let values: Vec<_> = arguments.iter().map(|&argument| self.value(argument)).collect();
                let values = self.unit.add_list(&values);
                self.expr(ExprKind::Comma(values), Type::VOID, span)
            }
            (Form::VaCopy, &[copy, original]) => self.assign(copy, original),
            (Form::VaStart, _) if !self.function.as_ref().is_some_and(|function| function.variadic) => {
                self.invalid(span, "'va_start' belongs in a function whose parameters end with '...'")
            }
            (Form::VaStart, &[list] | &[list, _]) if self.is_argument_list(list) => {
                self.operation(Builtin::VaStart, &[list], Type::VOID, span)
            }
            _ => return None,
        })
    }

    fn formula(&mut self, formula: &str, ty: Type, argument: ExprId, span: Span) -> Option<ExprId> {
        let value = self.assignable(argument, ty, Purpose::Argument(0));
        let (local, store) = self.save(value);
        let result = self.parse_built_in("builtins", formula, |parser| {
            parser.scopes.bind(parser.unit.names.intern("x"), Entity::Local(local), span);
            parser.assignment()
        })?;
        let call = self.sequence(vec![store], result);
        self.unit.exprs[call].span = span;
        Some(call)
    }

    /// GCC's number for the kind of a value's type.
    fn type_class(&self, ty: Type) -> Option<i64> {
        let types = &self.unit.types;
        Some(match ty {
            _ if ty.is_integer() => 1,
            _ if types.is_pointer(ty) => 5,
            _ if ty.is_float() => 8,
            _ if types.complex_part(ty).is_some() => 9,
            _ if types.lanes(ty).is_some() => 19,
            _ => 12 + i64::from(types.record(ty)?.is_union),
        })
    }

    fn operation(&mut self, builtin: Builtin, operands: &[ExprId], ty: Type, span: Span) -> ExprId {
        let operands = self.unit.add_list(operands);
        self.expr(ExprKind::Builtin(builtin, operands), ty, span)
    }

    fn is_argument_list(&self, expr: ExprId) -> bool {
        self.is_lvalue(expr) && self.unit.types.pointee(self.type_of(expr)) == Some(Type::CHAR)
    }

    /// `va_arg(list, type)`.
    fn next_argument(&mut self, start: Span) -> Parse<ExprId> {
        let list = self.assignment()?;
        self.expect(Kind::Comma)?;
        let (ty, span) = (self.type_name()?.unqualified(), self.span_from(start));
        if !self.is_argument_list(list) {
            return Ok(self.unfit(list, "'va_arg' needs a 'va_list' variable"));
        }
        if self.unit.types.array(ty).is_some() {
            return Ok(self.invalid(span, "an argument is never an array; it arrives as a pointer"));
        }
        let passed = self.require_complete(ty, span).promoted_as_argument();
        let argument = self.operation(Builtin::VaArg, &[list], passed, span);
        Ok(self.convert(argument, ty))
    }

    /// `offsetof(type, member)` is `(size_t)&((type *)0)->member`.
    fn offset_of(&mut self, start: Span) -> Parse<ExprId> {
        let ty = self.type_name()?;
        self.expect(Kind::Comma)?;
        let name = self.identifier("the name of a member")?;
        let pointer = self.unit.types.pointer_to(ty);
        let null = self.int(0, pointer, start);
        let member = self.select(null, Token::mark(Kind::Arrow, start), name);
        let member = self.postfix(member)?;
        let address = self.prefix_operation(Token::mark(Kind::Amp, start), member);
        let offset = self.convert(address, Type::SIZE);
        Ok(self
            .unit
            .integer_constant(offset)
            .map_or(offset, |bytes| self.int(bytes as i64, Type::SIZE, self.span_from(start))))
    }

    fn types_compatible(&mut self, start: Span) -> Parse<ExprId> {
        let left = self.type_name()?.unqualified();
        self.expect(Kind::Comma)?;
        let right = self.type_name()?.unqualified();
        Ok(self.int(self.unit.types.compatible(left, right).into(), Type::INT, self.span_from(start)))
    }
}
