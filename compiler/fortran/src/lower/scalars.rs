//! Scalar expressions.

use super::Lowerer;
use super::place::Scalar;
use super::variables::Binding;
use crate::asr::{Class, Expr, Flags, Intrinsic, Op, Operator};
use terrace_dialects::Build;
use terrace_ir::Value;

impl<'a> Lowerer<'a> {
    /// A scalar expression. A variable stays in memory until its value is needed.
    pub fn scalar(&mut self, expr: &'a Expr) -> Scalar {
        self.b.span = expr.span;
        let args = &expr.args[..];
        match &expr.op {
            Op::Integer(_) | Op::Real(_) | Op::Complex(..) | Op::Logical(_) | Op::Quad(_) | Op::ComplexQuad(..) => {
                self.literal(expr)
            }
            Op::Variable(id) if let Some(Binding::Scalar(scalar)) = self.frame.bindings.get(id) => scalar.clone(),
            Op::RealPart | Op::ImaginaryPart if !self.program.is_variable(expr) => {
                let complex = self.scalar(&args[0]);
                let (re, im) = self.parts(complex);
                Scalar::Number(if expr.op == Op::RealPart { re } else { im })
            }
            Op::Variable(_)
            | Op::Component(_)
            | Op::Element
            | Op::Substring
            | Op::RealPart
            | Op::ImaginaryPart
            | Op::Text(_)
            | Op::Null
            | Op::TypeSpec
            | Op::Procedure(_) => Scalar::Memory(self.place(expr)),
            Op::Absent
            | Op::Star
            | Op::Range
            | Op::ImpliedDo
            | Op::Case
            | Op::Binding(_)
            | Op::Specifier(_)
            | Op::DefinedIo
            | Op::Fill { .. } => {
                self.refuse(expr.span, "this is not a value");
                Scalar::Number(self.b.size(0))
            }
            Op::Binary(Operator::Concat) => self.concatenation(expr),
            Op::Binary(Operator::And | Operator::Or) if self.is_worth_skipping(&args[1]) => self.short_circuit(expr),
            Op::Call | Op::Runtime(_) | Op::Conditional | Op::Structure => self.rarer_scalar(expr),
            Op::Intrinsic(intrinsic) if !self.program.is_elemental(expr) => self.scalar_intrinsic(*intrinsic, expr),
            _ => {
                let operands: smallvec::SmallVec<_, 2> = args
                    .iter()
                    .enumerate()
                    .map(|(index, arg)| self.operand(expr, index).then(|| self.operand_value(expr, arg)))
                    .collect();
                self.apply(expr, &operands)
            }
        }
    }

    /// Whether an operand takes longer than a branch. One that may have an effect is always evaluated, at every level.
    fn is_worth_skipping(&self, operand: &Expr) -> bool {
        let mut is_costly = |part: &Expr| match part.op {
            Op::Intrinsic(intrinsic) => intrinsic.class() == Class::Transformational || intrinsic.is_transcendental(),
            _ => part.op == Op::Call,
        };
        let mut has_effect = |part: &Expr| match part.op {
            Op::Call => self.program.callee(part).is_none_or(|callee| !self.program[callee].is(Flags::PURE)),
            _ => matches!(part.op, Op::Runtime(_) | Op::Intrinsic(Intrinsic::Random)),
        };
        operand.any(&mut is_costly) && !operand.any(&mut has_effect)
    }

    #[inline(never)]
    fn short_circuit(&mut self, expr: &'a Expr) -> Scalar {
        let (left, is_or) = (self.evaluate(&expr.args[0]), expr.op == Op::Binary(Operator::Or));
        let (is_open, decided) = (if is_or { self.b.not(left) } else { left }, self.b.bool(is_or));
        Scalar::Number(self.guarded(is_open, decided, |this| this.evaluate(&expr.args[1])))
    }

    pub fn literal(&mut self, constant: &Expr) -> Scalar {
        let ty = super::place::machine_type(constant.ty.base);
        match constant.op {
            Op::Integer(number) => Scalar::Number(self.b.int(ty, number)),
            Op::Real(number) => Scalar::Number(self.b.float(ty, number)),
            Op::Quad(number) => Scalar::Number(self.quad_constant(number)),
            Op::ComplexQuad(ref parts) => Scalar::Complex(self.quad_constant(parts[0]), self.quad_constant(parts[1])),
            Op::Complex(re, im) => Scalar::Complex(self.b.float(ty, re), self.b.float(ty, im)),
            _ => Scalar::Number(self.b.bool(constant.op == Op::Logical(true))),
        }
    }

    /// Whether argument `index` of an elemental operation is evaluated before it.
    pub fn operand(&self, expr: &Expr, index: usize) -> bool {
        match expr.op {
            Op::Let => index > 0 && index.is_multiple_of(2),
            Op::Call => index > 0 && !expr.args[index].is_absent(),
            _ => !expr.args[index].is_absent(),
        }
    }

    /// A scalar operand of an elemental operation, in registers if it fits.
    pub fn operand_value(&mut self, expr: &'a Expr, operand: &'a Expr) -> Scalar {
        let is_option = matches!(expr.op, Op::Intrinsic(_))
            && operand.ty.base.is_logical()
            && self.program.has(operand, Flags::OPTIONAL);
        if is_option {
            return Scalar::Number(self.logical_option(operand));
        }
        let value = self.scalar(operand);
        self.loaded(value)
    }

    /// An optional logical argument of an intrinsic, which is false when absent.
    pub fn logical_option(&mut self, option: &'a Expr) -> Value {
        let no = self.b.bool(false);
        if option.is_absent() {
            return no;
        }
        if !self.program.has(option, Flags::OPTIONAL) {
            return self.evaluate(option);
        }
        let place = self.object(option);
        let is_present = self.is_not_null(place.address);
        self.guarded(is_present, no, |this| this.load(&place))
    }

    #[inline(never)]
    fn rarer_scalar(&mut self, expr: &'a Expr) -> Scalar {
        let result = match &expr.op {
            Op::Call => self.call(expr, None),
            Op::Runtime(entry) => self.runtime_call(entry, &expr.args).map(Binding::Scalar),
            Op::Conditional => Some(Binding::Scalar(self.conditional(expr))),
            _ => Some(Binding::Place(self.structure(expr))),
        };
        self.result_scalar(result)
    }

    pub fn result_scalar(&mut self, result: Option<Binding<'a>>) -> Scalar {
        match result {
            Some(Binding::Scalar(scalar)) => scalar,
            Some(Binding::Place(place)) => Scalar::Memory(place),
            Some(Binding::Cell(cell)) => Scalar::Memory(self.target(&cell)),
            None => Scalar::Number(self.b.bool(false)),
        }
    }

    /// A scalar integer, real or logical.
    pub fn evaluate(&mut self, expr: &'a Expr) -> Value {
        let value = self.scalar(expr);
        self.number(value)
    }
}
