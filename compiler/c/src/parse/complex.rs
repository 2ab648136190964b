//! `_Complex`. A complex type is a structure of two parts, as every ABI has it, and an operation on it becomes
//! operations on those parts: `z + 1` is `(re = z.0, im = z.1, (double _Complex){re + 1, im})`.

use super::Parser;
use crate::ast::{BinaryOp, Comparison, ExprId, ExprKind, InitializerItem};
use crate::constant::Constant;
use crate::token::Kind;
use crate::types::Type;
use terrace_source::Span;

/// The steps of one operation, all in one floating type.
struct Steps<'p, 'a> {
    parser: &'p mut Parser<'a>,
    effects: Vec<ExprId>,
    part: Type,
    span: Span,
}

impl Steps<'_, '_> {
    /// A literal or a hidden variable, which may be used many times.
    fn keep(&mut self, expr: ExprId) -> ExprId {
        let expr = self.parser.cast(expr, self.part, self.span);
        match self.parser.unit.constant(expr) {
            Some(Constant::Float(value)) => self.number(value),
            _ => self.parser.held(expr, &mut self.effects),
        }
    }

    fn number(&mut self, value: f64) -> ExprId {
        self.parser.expr(ExprKind::Float(value), self.part, self.span)
    }

    /// The parts of a number. A real one has an imaginary part of zero.
    fn parts(&mut self, expr: ExprId) -> [ExprId; 2] {
        let unit = &self.parser.unit;
        let parts = match unit.exprs[expr].kind {
            _ if !self.parser.is_complex(expr) => [expr, self.number(0.0)],
            _ if let Some(parts) = unit.complex_constant(expr) => {
                let own = unit.member(expr, 0).ty;
                parts.map(|part| self.parser.expr(ExprKind::Float(part), own, self.span))
            }
            ExprKind::Local(_) => [0, 1].map(|index| self.parser.member_part(expr, index)),
            _ => {
                let whole = self.parser.held(expr, &mut self.effects);
                [0, 1].map(|index| self.parser.member_part(whole, index))
            }
        };
        parts.map(|part| self.keep(part))
    }

    fn apply(&mut self, op: BinaryOp, left: ExprId, right: ExprId) -> ExprId {
        let is_test = matches!(op, BinaryOp::Compare(_) | BinaryOp::And | BinaryOp::Or);
        self.parser.expr(ExprKind::Binary(op, left, right), if is_test { Type::INT } else { self.part }, self.span)
    }

    fn negate(&mut self, value: ExprId) -> ExprId {
        self.parser.negate(value, self.span)
    }

    fn product(&mut self, [a, b]: [ExprId; 2], [c, d]: [ExprId; 2]) -> [ExprId; 2] {
        let [ac, bd, ad, bc] = [(a, c), (b, d), (a, d), (b, c)].map(|(x, y)| self.apply(BinaryOp::Multiply, x, y));
        [self.apply(BinaryOp::Subtract, ac, bd), self.apply(BinaryOp::Add, ad, bc)]
    }

    /// Multiplies both sides by the divisor's conjugate, scaled by its larger part so that nothing overflows early.
    fn quotient(&mut self, dividend: [ExprId; 2], divisor: [ExprId; 2]) -> [ExprId; 2] {
        let zero = self.number(0.0);
        let [x, y] = divisor.map(|part| {
            let negated = self.negate(part);
            let size = self.larger(part, negated);
            self.keep(size)
        });
        let scale = self.larger(x, y);
        let scale = self.keep(scale);
        let conjugate = [divisor[0], self.apply(BinaryOp::Subtract, zero, divisor[1])].map(|part| {
            let scaled = self.apply(BinaryOp::Divide, part, scale);
            self.keep(scaled)
        });
        let [real_divisor, _] = self.product(divisor, conjugate);
        let real_divisor = self.keep(real_divisor);
        self.product(dividend, conjugate).map(|part| self.apply(BinaryOp::Divide, part, real_divisor))
    }

    fn larger(&mut self, left: ExprId, right: ExprId) -> ExprId {
        let is_less = self.apply(BinaryOp::Compare(Comparison::Less), left, right);
        self.parser.choice(is_less, right, left)
    }

    fn differ(&mut self, [a, b]: [ExprId; 2], [c, d]: [ExprId; 2]) -> ExprId {
        let [real, imaginary] =
            [(a, c), (b, d)].map(|(x, y)| self.apply(BinaryOp::Compare(Comparison::NotEqual), x, y));
        self.apply(BinaryOp::Or, real, imaginary)
    }

    fn give(self, value: ExprId) -> ExprId {
        self.parser.sequence(self.effects, value)
    }

    fn give_complex(self, parts: [ExprId; 2]) -> ExprId {
        let Steps { part, span, .. } = self;
        let (ty, size) = (self.parser.unit.types.complex(part), self.parser.unit.types.size(part));
        let items = [0, size].into_iter().zip(parts).map(|(offset, value)| InitializerItem {
            offset,
            ty: part,
            bits: None,
            value: Some(value),
        });
        let value = self.parser.composed(ty, items.collect(), span);
        self.give(value)
    }
}

impl<'a> Parser<'a> {
    fn steps(&mut self, part: Type, span: Span) -> Steps<'_, 'a> {
        Steps { parser: self, effects: Vec::new(), part, span }
    }

    pub(super) fn is_complex(&self, expr: ExprId) -> bool {
        self.unit.types.complex_part(self.type_of(expr)).is_some()
    }

    /// The floating type in which two numbers meet, if one of them is complex.
    pub(super) fn common_part(&self, left: Type, right: Type) -> Option<Type> {
        let [a, b] = [left, right].map(|ty| self.unit.types.complex_part(ty));
        a.or(b)?;
        let (a, b) = (a.unwrap_or(left.unqualified()), b.unwrap_or(right.unqualified()));
        (a.is_arithmetic() && b.is_arithmetic()).then(|| a.max(b))
    }

    fn member_part(&mut self, whole: ExprId, index: u32) -> ExprId {
        let ty = self.unit.types.qualified(self.unit.member(whole, index).ty, self.type_of(whole).qualifiers());
        self.expr(ExprKind::Member(whole, index), ty, self.span_of(whole))
    }

    /// The complex number with these parts, whose type is that of the first.
    pub(super) fn complex_of(&mut self, parts: [ExprId; 2], span: Span) -> ExprId {
        let part = self.type_of(parts[0]).unqualified();
        let mut steps = self.steps(part, span);
        let parts = parts.map(|part| steps.keep(part));
        steps.give_complex(parts)
    }

    /// Between numbers, one of which is complex. `part` is their [`Self::common_part`].
    pub(super) fn convert_complex(&mut self, value: ExprId, to: Type, part: Type) -> ExprId {
        let (wanted, span) = (self.unit.types.complex_part(to), self.span_of(value));
        let mut steps = self.steps(wanted.unwrap_or(part), span);
        let (parts, zero) = (steps.parts(value), steps.number(0.0));
        if wanted.is_some() {
            return steps.give_complex(parts);
        }
        let real = if to == Type::BOOL { steps.differ(parts, [zero; 2]) } else { parts[0] };
        let real = steps.parser.cast(real, to, span);
        steps.give(real)
    }

    /// Gives nothing unless an operand is complex and the operator takes it.
    pub(super) fn complex_operation(
        &mut self,
        op: BinaryOp,
        left: ExprId,
        right: ExprId,
        span: Span,
    ) -> Option<ExprId> {
        let part = self.common_part(self.type_of(left), self.type_of(right))?;
        let is_complex = [left, right].map(|operand| self.is_complex(operand));
        let mut steps = self.steps(part, span);
        let (x @ [a, b], y @ [c, d]) = (steps.parts(left), steps.parts(right));
        // A real operand has no imaginary part at all, which matters to signed zeros and infinities.
        let parts = match (op, is_complex) {
            (BinaryOp::Add | BinaryOp::Subtract, [true, true]) => [steps.apply(op, a, c), steps.apply(op, b, d)],
            (BinaryOp::Add | BinaryOp::Subtract, [true, false]) => [steps.apply(op, a, c), b],
            (BinaryOp::Add, _) => [steps.apply(op, a, c), d],
            (BinaryOp::Subtract, _) => [steps.apply(op, a, c), steps.negate(d)],
            (BinaryOp::Multiply | BinaryOp::Divide, [true, false]) => x.map(|part| steps.apply(op, part, c)),
            (BinaryOp::Multiply, [false, true]) => y.map(|part| steps.apply(op, a, part)),
            (BinaryOp::Multiply, _) => steps.product(x, y),
            (BinaryOp::Divide, _) => steps.quotient(x, y),
            (BinaryOp::Compare(test @ (Comparison::Equal | Comparison::NotEqual)), _) => {
                let (differ, zero) = (steps.differ(x, y), steps.parser.int(0, Type::INT, span));
                let holds = steps.apply(BinaryOp::Compare(test), differ, zero);
                return Some(steps.give(holds));
            }
            _ => return None,
        };
        Some(steps.give_complex(parts))
    }

    /// A sign, or GNU's `~`, `__real__` or `__imag__`, on a complex number.
    pub(super) fn complex_prefix(&mut self, operator: Kind, operand: ExprId, span: Span) -> Option<ExprId> {
        let part = self.unit.types.complex_part(self.type_of(operand))?;
        let negated = match operator {
            Kind::Real | Kind::Imaginary => {
                let index = usize::from(operator == Kind::Imaginary);
                let known = self
                    .unit
                    .complex_constant(operand)
                    .map(|parts| self.expr(ExprKind::Float(parts[index]), part, span));
                return Some(known.unwrap_or_else(|| self.member_part(operand, index as u32)));
            }
            Kind::Plus => [false, false],
            Kind::Minus => [true, true],
            Kind::Tilde => [false, true],
            _ => return None,
        };
        let mut steps = self.steps(part, span);
        let parts = steps.parts(operand);
        let parts = [0, 1].map(|index| if negated[index] { steps.negate(parts[index]) } else { parts[index] });
        Some(steps.give_complex(parts))
    }
}
