//! Literals, operators and conversions. A node whose operands are constants is folded as it is made.

use super::calls::Actual;
use super::{Analyzer, Checked, Reported};
use crate::asr::{Base, Class, Expr, Flags, Intrinsic, Op, Operator, Type};
use crate::fold;
use crate::quad::Quad;
use crate::syntax::ast::{self, ExprKind};
use terrace_source::{Diagnostic, Span};

/// Lowering one takes several times the stack that a scalar one does, and a browser has little.
const MAX_ARRAY_OPERATORS: usize = 500;

/// The type in which two numeric operands meet.
pub fn common_type(left: Base, right: Base) -> Option<Base> {
    Some(match (left, right) {
        (Base::Integer(a), Base::Integer(b)) => Base::Integer(a.max(b)),
        (Base::Integer(_), other) | (other, Base::Integer(_)) if other.is_numeric() => other,
        (Base::Real(a), Base::Real(b)) => Base::Real(a.max(b)),
        (Base::Real(a) | Base::Complex(a), Base::Real(b) | Base::Complex(b)) => Base::Complex(a.max(b)),
        _ => return None,
    })
}

/// The type of both operands of an intrinsic operation, and the type of its result.
fn operation_types(operator: Operator, left: Base, right: Base) -> Option<(Base, Base)> {
    use Operator::*;
    match (operator, left, right) {
        (And | Or | Eqv | Neqv, Base::Logical(a), Base::Logical(b)) => {
            Some((Base::Logical(a.max(b)), Base::Logical(a.max(b))))
        }
        (And | Or | Eqv | Neqv | Not, ..) => None,
        (Concat, ..) => (left == right && left.is_character()).then_some((left, left)),
        (Add | Subtract | Multiply | Divide | Power, ..) => common_type(left, right).map(|base| (base, base)),
        (_, Base::Character(a), Base::Character(b)) if a == b => Some((left, Base::LOGICAL)),
        (Equal | NotEqual, ..) => Some((common_type(left, right)?, Base::LOGICAL)),
        _ => {
            common_type(left, right).filter(|base| !matches!(base, Base::Complex(_))).map(|base| (base, Base::LOGICAL))
        }
    }
}

impl Analyzer<'_> {
    /// Anything that may be an actual argument: a value, a procedure, `NULL()` or an assumed-size array.
    pub fn actual(&mut self, expr: &ast::Expr) -> Checked<Expr> {
        let span = expr.span;
        match &expr.kind {
            ExprKind::Name { name } => self.name(&ast::Ident { name: name.clone(), span }),
            ExprKind::Apply { base, arguments } => self.apply(base, arguments, span),
            ExprKind::Integer { value, kind } => self.integer_literal(value.0, kind.as_deref(), span, 0),
            ExprKind::Component { base, name } => {
                let object = self.value(base)?;
                self.select_component(object, name, span, false)
            }
            ExprKind::Binary { operator, left, right } => {
                let (left, right) = (self.expression(left), self.expression(right));
                self.operation(*operator, left?, right?, span)
            }
            ExprKind::Unary { operator, operand } => self.unary(*operator, operand, span),
            ExprKind::Parentheses { inner } => {
                let inner = self.expression(inner)?;
                // Parentheses matter only where they make a value of a variable.
                let is_value =
                    inner.op != Op::Convert && inner.parent().is_none() && self.program.declaration(&inner).is_none();
                Ok(if is_value {
                    Expr { span, ..inner }
                } else {
                    self.node(Op::Parentheses, inner.ty, span, vec![inner])
                })
            }
            _ => self.rarer_expression(expr),
        }
    }

    /// Apart from `actual`, to keep its stack frame small.
    #[inline(never)]
    fn rarer_expression(&mut self, expr: &ast::Expr) -> Checked<Expr> {
        let span = expr.span;
        match &expr.kind {
            ExprKind::Real { digits, kind } => self.real_literal(digits, kind.as_deref(), span),
            ExprKind::Complex { re, im } => {
                let (re, im) = (self.constant(re)?, self.constant(im)?);
                let part = common_type(re.ty.base, im.ty.base).and_then(|base| common_type(base, Base::Real(4)));
                let (Some(part @ Base::Real(kind)), 0) = (part, re.ty.rank + im.ty.rank) else {
                    return self.fail(span, "the parts of a complex constant must be integer or real scalars");
                };
                let parts = vec![self.convert(re, part)?, self.convert(im, part)?];
                Ok(self.node(Op::Intrinsic(Intrinsic::MakeComplex), Base::Complex(kind).scalar(), span, parts))
            }
            ExprKind::Logical { value, kind } => {
                Ok(Expr::leaf(Op::Logical(*value), self.kinded(Base::LOGICAL, kind.as_deref())?, span))
            }
            ExprKind::Text { value, kind } => {
                let base = self.kinded(Base::CHARACTER, kind.as_deref())?;
                self.convert(Expr::text(value, span), base)
            }
            ExprKind::Hollerith { value } => Ok(Expr::leaf(Op::Text(value[..].into()), Base::None, span)),
            ExprKind::Boz { value } => Ok(Expr::leaf(Op::Integer(value.0 as i128), Base::None, span)),
            ExprKind::Defined { operator, operands } => {
                let operands = operands.iter().map(|operand| self.expression(operand)).collect::<Checked<_>>()?;
                self.defined_operation(operator, operands, span)
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                let (condition, then, otherwise) =
                    (self.condition(condition)?, self.value(then)?, self.value(otherwise)?);
                if then.ty != otherwise.ty {
                    return self
                        .fail(span, "both choices of a conditional expression must have the same type and rank");
                }
                Ok(self.node(Op::Conditional, then.ty, span, vec![condition, then, otherwise]))
            }
            ExprKind::Array { type_spec, items } => self.array_constructor(type_spec.as_deref(), items, span),
            ExprKind::ImpliedDo { .. } => {
                self.fail(span, "an implied DO belongs in an array constructor, an I/O list or DATA")
            }
            ExprKind::Error => Err(Reported),
            _ => self.fail(span, "expected an expression"),
        }
    }

    /// A value, which may be a typeless constant or `NULL()`.
    pub fn expression(&mut self, expr: &ast::Expr) -> Checked<Expr> {
        let value = self.actual(expr)?;
        self.check_value(&value)?;
        Ok(value)
    }

    pub fn check_value(&mut self, value: &Expr) -> Checked<()> {
        let problem = match value.op {
            _ if value.ty.base.is_procedure() => "a procedure is not a value; a function call needs parentheses",
            _ if value.ty.rank == Type::ASSUMED_RANK => "an assumed-rank array can only be passed on or inquired about",
            Op::Variable(id) if self.program[id].is_assumed_size() => {
                "an assumed-size array needs an upper bound in its last dimension here"
            }
            _ => return Ok(()),
        };
        self.fail(value.span, problem)
    }

    /// A value with a type.
    pub fn value(&mut self, expr: &ast::Expr) -> Checked<Expr> {
        let value = self.expression(expr)?;
        self.typed(value)
    }

    pub fn typed(&mut self, mut value: Expr) -> Checked<Expr> {
        self.give_type(&mut value).map(|()| value)
    }

    /// A Hollerith constant becomes a string; any other typeless value is an error.
    pub fn give_type(&mut self, value: &mut Expr) -> Checked<()> {
        match (value.ty.base, &value.op) {
            (Base::None, Op::Text(_)) => value.ty = Base::CHARACTER.scalar(),
            (Base::None, _) | (_, Op::Null) => {
                return self.fail(value.span, "a BOZ constant or NULL() cannot be used here");
            }
            _ => {}
        }
        Ok(())
    }

    pub fn scalar(&mut self, expr: &ast::Expr, is_right: fn(Base) -> bool, wanted: &str) -> Checked<Expr> {
        let value = self.value(expr)?;
        if value.ty.rank > 0 || !is_right(value.ty.base) {
            return self.fail(expr.span, format!("expected a scalar {wanted}, found {}", self.describe(value.ty)));
        }
        Ok(value)
    }

    pub fn integer(&mut self, expr: &ast::Expr) -> Checked<Expr> {
        self.scalar(expr, Base::is_integer, "integer")
    }

    pub fn optional_integer(&mut self, expr: Option<&ast::Expr>) -> Checked<Expr> {
        expr.map_or(Ok(Expr::absent()), |expr| self.integer(expr))
    }

    pub fn condition(&mut self, expr: &ast::Expr) -> Checked<Expr> {
        self.scalar(expr, Base::is_logical, "logical")
    }

    pub fn constant(&mut self, expr: &ast::Expr) -> Checked<Expr> {
        let value = self.value(expr)?;
        self.require_constant(&value)
    }

    pub fn constant_integer(&mut self, expr: &ast::Expr) -> Checked<i64> {
        let value = self.integer(expr)?;
        self.require_integer(&value)
    }

    pub fn require_integer(&mut self, value: &Expr) -> Checked<i64> {
        self.require_constant(value)?.as_integer().ok_or_else(|| self.error(value.span, "this integer is too large"))
    }

    pub fn require_constant(&mut self, value: &Expr) -> Checked<Expr> {
        fold::evaluate(&self.program, value).ok_or_else(|| {
            let limit = fold::exceeded_limit(&self.program, value);
            let excess = limit.map(|limit| format!("this constant has more than {limit} elements or characters"));
            self.error(value.span, excess.as_deref().unwrap_or("this must be a constant expression"))
        })
    }

    pub fn describe(&self, ty: Type) -> String {
        match ty.rank {
            0 => self.program.describe(ty.base),
            Type::ASSUMED_RANK => format!("an assumed-rank array of {}", self.program.describe(ty.base)),
            rank => format!("a rank-{rank} array of {}", self.program.describe(ty.base)),
        }
    }

    fn is_foldable(&self, expr: &Expr) -> bool {
        match expr.op {
            Op::Variable(id) => self.program[id].is(Flags::PARAMETER),
            Op::Absent | Op::Range | Op::Component(_) => expr.args.iter().all(|arg| self.is_foldable(arg)),
            Op::ImpliedDo => expr.args[1..4].iter().all(|arg| self.is_foldable(arg)),
            _ => expr.is_constant(),
        }
    }

    /// Makes a node, or its value if that is a constant.
    pub fn node(&mut self, op: Op, ty: Type, span: Span, args: Vec<Expr>) -> Expr {
        let expr = Expr::new(op, ty, span, args);
        let may_fold = match expr.op {
            Op::Intrinsic(intrinsic) if intrinsic.class() == Class::Inquiry => true,
            Op::Let => expr.args[2..].iter().step_by(2).all(|arg| self.is_foldable(arg)),
            // An array component keeps its bounds only as a designator.
            Op::Component(_) if ty.rank > 0 => false,
            _ => expr.args.iter().all(|arg| self.is_foldable(arg)),
        };
        may_fold.then(|| fold::evaluate_if_small(&self.program, &expr)).flatten().unwrap_or(expr)
    }

    /// `slack` is 1 after a minus sign, since the range of integers is not symmetric.
    fn integer_literal(&mut self, value: u128, kind: Option<&ast::Expr>, span: Span, slack: u128) -> Checked<Expr> {
        let base = self.kinded(Base::INTEGER, kind)?;
        let kind = base.kind().unwrap_or(4);
        if value > (u128::MAX >> (129 - 8 * u32::from(kind))) + slack {
            let error = Diagnostic::error(span, format!("{value} is too large for integer({kind})"));
            self.diagnostics.push(error.help("give the constant a larger kind, as in 3000000000_8"));
        }
        Ok(Expr::leaf(Op::Integer(fold::wrap(value as i128, kind)), base, span))
    }

    fn real_literal(&mut self, digits: &str, kind: Option<&ast::Expr>, span: Span) -> Checked<Expr> {
        let default = self.with_kind(
            Base::Real(4),
            if digits.contains('q') { 16 } else { 4 + 4 * i64::from(digits.contains('d')) },
            span,
        )?;
        let (base, digits) = (self.kinded(default, kind)?, digits.replace(['d', 'q'], "e"));
        if base.is_quad() {
            return Quad::parse(&digits)
                .map(|value| Expr::leaf(Op::Quad(value), base, span))
                .ok_or_else(|| self.error(span, "this constant is too large for real(16)"));
        }
        let value = if base == Base::Real(4) { digits.parse::<f32>().map(f64::from) } else { digits.parse() };
        match value {
            Ok(value) if value.is_finite() => Ok(Expr::leaf(Op::Real(value), base, span)),
            _ => self.fail(span, format!("this constant is too large for {}", self.program.describe(base))),
        }
    }

    /// The conversion that intrinsic assignment makes.
    #[inline]
    pub fn convert(&mut self, value: Expr, to: Base) -> Checked<Expr> {
        if value.ty.base == to { Ok(value) } else { self.change_type(value, to) }
    }

    fn change_type(&mut self, value: Expr, to: Base) -> Checked<Expr> {
        let (from, span) = (value.ty.base, value.span);
        if to.kind().is_none() && self.accepts(to, from) {
            return Ok(value);
        }
        let size = self.program.size_of(to) as usize;
        let bits = match (&value.op, from) {
            (Op::Text(_), Base::None) if to.is_character() => return self.typed(value),
            (Op::Integer(bits), Base::None) if to.is_numeric() => Some(bits.to_le_bytes().to_vec()),
            // A Hollerith constant gives a number its bytes, padded with blanks.
            (Op::Text(text), Base::None) if to.kind().is_some() => Some([&text[..], &[b' '; 32]].concat()),
            _ => None,
        };
        if let Some(bytes) = bits {
            let source = Expr::text(&bytes[..size.min(bytes.len())], span);
            let args = vec![source, Expr::new(Op::TypeSpec, to.scalar(), span, vec![Expr::absent()]), Expr::absent()];
            let direct = fold::from_bytes(&self.program, to, &bytes[..size.min(bytes.len())])
                .map(|value| Expr { span, ..value });
            return Ok(direct.unwrap_or(Expr::new(Op::Intrinsic(Intrinsic::Transfer), to.scalar(), span, args)));
        }
        let is_whole = |base: Base| base.is_integer() || base.is_logical();
        let both = |test: &dyn Fn(Base) -> bool| test(from) && test(to);
        if !both(&Base::is_numeric) && !both(&is_whole) && !both(&Base::is_character) {
            return self.fail(
                span,
                format!("cannot convert {} to {}", self.program.describe(from), self.program.describe(to)),
            );
        }
        Ok(self.node(Op::Convert, to.ranked(value.ty.rank), span, vec![value]))
    }

    /// The rank of an elemental operation, whose array operands must have one shape.
    pub fn conform<'e>(&mut self, operands: impl IntoIterator<Item = &'e Expr>, span: Span) -> Checked<u8> {
        let mut arrays = operands.into_iter().filter(|operand| operand.ty.rank > 0);
        let Some(first) = arrays.next() else { return Ok(0) };
        for other in arrays {
            if other.ty.rank != first.ty.rank {
                return self.fail(span, format!("the ranks differ: {} and {}", first.ty.rank, other.ty.rank));
            }
            let extents = self.program.known_shape(first).into_iter().zip(self.program.known_shape(other));
            let mismatch =
                extents.enumerate().find_map(|(index, (a, b))| Some((index + 1, a?, b?)).filter(|(_, a, b)| a != b));
            if let Some((dimension, a, b)) = mismatch {
                return self.fail(span, format!("the shapes differ in dimension {dimension}: extents {a} and {b}"));
            }
        }
        Ok(first.ty.rank)
    }

    fn unary(&mut self, operator: Operator, operand: &ast::Expr, span: Span) -> Checked<Expr> {
        let operand = match &operand.kind {
            ExprKind::Integer { value, kind } => self.integer_literal(value.0, kind.as_deref(), operand.span, 1)?,
            _ => self.value(operand)?,
        };
        let op = match operator {
            Operator::Not if operand.ty.base.is_logical() => Op::Not,
            Operator::Subtract if operand.ty.base.is_numeric() => Op::Negate,
            Operator::Add if operand.ty.base.is_numeric() => Op::Parentheses,
            _ => return self.defined_operation(operator.symbol(), vec![operand], span),
        };
        Ok(self.node(op, operand.ty, span, vec![operand]))
    }

    pub fn operation(&mut self, operator: Operator, mut left: Expr, mut right: Expr, span: Span) -> Checked<Expr> {
        if left.ty.base == Base::None {
            left = self.convert(left, right.ty.base)?;
        } else if right.ty.base == Base::None {
            right = self.convert(right, left.ty.base)?;
        }
        let ranks_differ = left.ty.rank != right.ty.rank && left.ty.rank.min(right.ty.rank) > 0;
        let types = operation_types(operator, left.ty.base, right.ty.base);
        let Some((operands, result)) =
            types.filter(|_| !ranks_differ || self.generics(&operator.symbol().into()).is_empty())
        else {
            return self.defined_operation(operator.symbol(), vec![left, right], span);
        };
        let rank = self.conform([&left, &right], span)?;
        let chain = std::iter::successors(Some(&left), |inner| inner.args.first());
        if chain.take_while(|inner| inner.ty.rank > 0).nth(MAX_ARRAY_OPERATORS).is_some() {
            return self.fail(span, format!("this has more than {MAX_ARRAY_OPERATORS} operators on arrays in a row"));
        }
        if operator == Operator::Divide && operands.is_integer() && right.op == Op::Integer(0) && left.is_constant() {
            return self.fail(span, "division by zero");
        }
        let keeps_integer = operator == Operator::Power && right.ty.base.is_integer() && !operands.is_integer();
        let args =
            vec![self.convert(left, operands)?, if keeps_integer { right } else { self.convert(right, operands)? }];
        if operator == Operator::Power && result == Base::Complex(16) {
            return self.intrinsic_function("quad$power", args.into_iter().map(Actual::positional).collect(), span);
        }
        Ok(self.node(Op::Binary(operator), result.ranked(rank), span, args))
    }

    fn defined_operation(&mut self, operator: &str, operands: Vec<Expr>, span: Span) -> Checked<Expr> {
        let actuals: Vec<Actual> = operands.into_iter().map(Actual::positional).collect();
        if let Some(callee) = self.find_operator(operator, &actuals) {
            return self.function_call(callee, actuals, span);
        }
        if operator == ".xor."
            && let [left, right] = &actuals[..]
        {
            return self.operation(Operator::Neqv, left.value.clone(), right.value.clone(), span);
        }
        let types: Vec<String> = actuals.iter().map(|actual| self.describe(actual.value.ty)).collect();
        let mut error =
            Diagnostic::error(span, format!("the operator {operator} does not apply to {}", types.join(" and ")));
        if matches!(operator, "==" | "/=") && actuals.iter().all(|actual| actual.value.ty.base.is_logical()) {
            error = error.help("compare logical values with .eqv. or .neqv.");
        }
        self.diagnostics.push(error);
        Err(Reported)
    }
}
