//! Intrinsic operators and conversions on scalars.

use super::Lowerer;
use super::place::{Place, Scalar, machine_type};
use super::variables::Binding;
use crate::abi;
use crate::asr::{Base, Expr, Op, Operator};
use terrace_dialects::{Build, FloatPredicate, Inspect, IntPredicate, arith, math};
use terrace_ir::{Type, Value};

type Complex = (Value, Value);

fn predicates(operator: Operator) -> Option<(IntPredicate, FloatPredicate)> {
    Some(match operator {
        Operator::Equal | Operator::Eqv => (IntPredicate::Eq, FloatPredicate::Oeq),
        Operator::NotEqual | Operator::Neqv => (IntPredicate::Ne, FloatPredicate::Une),
        Operator::Less => (IntPredicate::Slt, FloatPredicate::Olt),
        Operator::LessEqual => (IntPredicate::Sle, FloatPredicate::Ole),
        Operator::Greater => (IntPredicate::Sgt, FloatPredicate::Ogt),
        Operator::GreaterEqual => (IntPredicate::Sge, FloatPredicate::Oge),
        _ => return None,
    })
}

impl<'a> Lowerer<'a> {
    /// Applies an elemental operation to one element of each operand.
    pub fn apply(&mut self, expr: &'a Expr, operands: &[Option<Scalar>]) -> Scalar {
        self.b.span = expr.span;
        let (to, from) = (expr.ty.base, expr.args[0].ty.base);
        match (&expr.op, operands) {
            (Op::Binary(operator), [Some(left), Some(right)]) => {
                self.binary(*operator, from, left.clone(), right.clone())
            }
            (Op::Convert, [Some(operand)]) => self.convert(operand.clone(), from, to),
            (Op::Not, [Some(operand)]) => {
                let truth = self.number(operand.clone());
                Scalar::Number(self.b.not(truth))
            }
            (Op::Negate, [Some(operand)]) => self.negate(operand.clone(), to),
            (Op::Parentheses, [Some(operand)]) => match self.loaded(operand.clone()) {
                Scalar::Memory(place) => {
                    let value = self.array_in(place);
                    Scalar::Memory(self.copy_of(&value))
                }
                number => number,
            },
            (Op::Intrinsic(intrinsic), _) => self.elemental(*intrinsic, expr, operands),
            (Op::Call, _) => {
                let result = self.call(expr, Some(&operands[1..]));
                self.result_scalar(result)
            }
            _ => {
                for (variable, value) in expr.args[1..].iter().step_by(2).zip(operands.iter().flatten()) {
                    let value = self.loaded(value.clone());
                    self.frame.bindings.extend(variable.whole().map(|id| (id, Binding::Scalar(value))));
                }
                self.scalar(&expr.args[0])
            }
        }
    }

    fn negate(&mut self, operand: Scalar, base: Base) -> Scalar {
        match self.loaded(operand) {
            Scalar::Complex(re, im) => Scalar::Complex(self.b.unary(arith::NEGF, re), self.b.unary(arith::NEGF, im)),
            operand => {
                let value = self.number(operand);
                if !base.is_integer() {
                    return Scalar::Number(self.b.unary(arith::NEGF, value));
                }
                let zero = self.b.zero(machine_type(base));
                Scalar::Number(self.b.binary(arith::SUBI, zero, value))
            }
        }
    }

    pub fn convert(&mut self, value: Scalar, from: Base, to: Base) -> Scalar {
        let ty = machine_type(to);
        if let (Scalar::Memory(string), true) = (&value, to.is_character()) {
            return Scalar::Memory(self.convert_string(string, to));
        }
        let (re, im) = match self.loaded(value) {
            Scalar::Complex(re, im) => (re, Some(im)),
            other => (self.number(other), None),
        };
        let re = match (from, to) {
            (Base::Logical(_), Base::Logical(_)) => re,
            (Base::Logical(_), _) => self.b.cast(arith::EXTUI, re, ty),
            (Base::Integer(_), Base::Logical(_)) => self.b.cmpi_imm(IntPredicate::Ne, re, 0),
            (Base::Integer(_), Base::Integer(_)) => self.b.resize(arith::EXTSI, re, ty),
            (Base::Integer(_), _) => self.b.cast(arith::SITOFP, re, ty),
            (_, Base::Integer(_)) => self.b.cast(arith::FPTOSI, re, ty),
            _ => self.b.resize(arith::EXTF, re, ty),
        };
        match (to, im) {
            (Base::Complex(_), Some(im)) => Scalar::Complex(re, self.b.resize(arith::EXTF, im, ty)),
            (Base::Complex(_), None) => Scalar::Complex(re, self.b.zero(ty)),
            _ => Scalar::Number(re),
        }
    }

    /// `base` is the type of the left operand.
    pub fn binary(&mut self, operator: Operator, base: Base, left: Scalar, right: Scalar) -> Scalar {
        if let (Base::Character(_), Scalar::Memory(left), Scalar::Memory(right)) = (base, &left, &right) {
            return match predicates(operator) {
                Some((predicate, _)) => Scalar::Number(self.compare_strings(predicate, left, right)),
                None => Scalar::Memory(self.concatenate(&[left.clone(), right.clone()])),
            };
        }
        if let Base::Complex(_) = base {
            return self.complex_binary(operator, left, right);
        }
        let (left, right) = (self.number(left), self.number(right));
        let has_integer_exponent = self.ctx.int_bits(self.b.ty(right)).is_some();
        Scalar::Number(match (operator, base, predicates(operator)) {
            (_, Base::Real(_), Some((_, predicate))) => self.b.cmpf(predicate, left, right),
            (_, _, Some((predicate, _))) => self.b.cmpi(predicate, left, right),
            (Operator::And, ..) => self.b.binary(arith::ANDI, left, right),
            (Operator::Or, ..) => self.b.binary(arith::ORI, left, right),
            (Operator::Add, Base::Real(_), _) => self.b.binary(arith::ADDF, left, right),
            (Operator::Subtract, Base::Real(_), _) => self.b.binary(arith::SUBF, left, right),
            (Operator::Multiply, Base::Real(_), _) => self.b.binary(arith::MULF, left, right),
            (Operator::Divide, Base::Real(_), _) => self.b.binary(arith::DIVF, left, right),
            (_, Base::Real(_), _) => {
                self.b.binary(if has_integer_exponent { math::FPOWI } else { math::POWF }, left, right)
            }
            (Operator::Add, ..) => self.b.binary_nsw(arith::ADDI, left, right),
            (Operator::Subtract, ..) => self.b.binary_nsw(arith::SUBI, left, right),
            (Operator::Multiply, ..) => self.b.binary_nsw(arith::MULI, left, right),
            (Operator::Divide, ..) => {
                self.check_divisor(right);
                self.b.binary(arith::DIVSI, left, right)
            }
            _ => self.b.binary(math::IPOWI, left, right),
        })
    }

    pub fn check_divisor(&mut self, divisor: Value) {
        if self.checks && self.b.constant_int(self.ctx, divisor).is_none_or(|number| number == 0) {
            let is_zero = self.b.cmpi_imm(IntPredicate::Eq, divisor, 0);
            self.fail_if(is_zero, "integer division by zero");
        }
    }

    fn complex_binary(&mut self, operator: Operator, left: Scalar, right: Scalar) -> Scalar {
        let ((a, b), (c, d)) = (self.parts(left), self.parts(right));
        let (re, im) = match operator {
            Operator::Add => (self.b.binary(arith::ADDF, a, c), self.b.binary(arith::ADDF, b, d)),
            Operator::Subtract => (self.b.binary(arith::SUBF, a, c), self.b.binary(arith::SUBF, b, d)),
            Operator::Multiply => self.complex_product((a, b), (c, d)),
            Operator::Divide => self.complex_quotient((a, b), (c, d)),
            Operator::Power if self.b.constant_int(self.ctx, c) == Some(2) => self.complex_product((a, b), (a, b)),
            Operator::Power => {
                let is_whole = self.ctx.int_bits(self.b.ty(c)).is_some();
                let (c, d) =
                    if is_whole { (self.b.cast(arith::SITOFP, c, Type::F64), self.b.zero(Type::F64)) } else { (c, d) };
                self.complex_runtime(&abi::POWER_COMPLEX, &[a, b, c, d], self.b.ty(a))
            }
            _ => {
                let (same_re, same_im) =
                    (self.b.cmpf(FloatPredicate::Oeq, a, c), self.b.cmpf(FloatPredicate::Oeq, b, d));
                let same = self.both(same_re, same_im);
                return Scalar::Number(if operator == Operator::Equal { same } else { self.b.not(same) });
            }
        };
        Scalar::Complex(re, im)
    }

    fn complex_product(&mut self, (a, b): Complex, (c, d): Complex) -> Complex {
        let [ac, bd, ad, bc] = [(a, c), (b, d), (a, d), (b, c)].map(|(x, y)| self.b.binary(arith::MULF, x, y));
        (self.b.binary(arith::SUBF, ac, bd), self.b.binary(arith::ADDF, ad, bc))
    }

    /// Smith's method, as in [`crate::complex::divide`], with its two cases merged by swapping parts.
    fn complex_quotient(&mut self, (a, b): Complex, (c, d): Complex) -> Complex {
        let [c_size, d_size] = [c, d].map(|part| self.b.unary(math::ABSF, part));
        let swaps = self.b.cmpf(FloatPredicate::Olt, c_size, d_size);
        let [a, b, c, d] =
            [(b, a), (a, b), (d, c), (c, d)].map(|(swapped, plain)| self.b.select(swaps, swapped, plain));
        let ratio = self.b.binary(arith::DIVF, d, c);
        let [ar, br, dr] = [a, b, d].map(|part| self.b.binary(arith::MULF, part, ratio));
        let (scale, re) = (self.b.binary(arith::ADDF, dr, c), self.b.binary(arith::ADDF, br, a));
        let (swapped, plain) = (self.b.binary(arith::SUBF, ar, b), self.b.binary(arith::SUBF, b, ar));
        let im = self.b.select(swaps, swapped, plain);
        (self.b.binary(arith::DIVF, re, scale), self.b.binary(arith::DIVF, im, scale))
    }

    /// Calls a function that stores two `f64`s through its last argument, and gives them as `ty`.
    pub fn complex_runtime(&mut self, entry: &abi::Entry, arguments: &[Value], ty: Type) -> Complex {
        let result = self.scalar_temporary(Base::Complex(8));
        self.runtime(entry, &[arguments, &[result.address]].concat());
        let (re, im) = self.parts(Scalar::Memory(result));
        (self.b.resize(arith::EXTF, re, ty), self.b.resize(arith::EXTF, im, ty))
    }

    /// One of two scalars, both already evaluated.
    pub fn select_scalar(&mut self, condition: Value, then: Scalar, otherwise: Scalar) -> Scalar {
        match (self.loaded(then), self.loaded(otherwise)) {
            (Scalar::Memory(then), Scalar::Memory(otherwise)) => {
                Scalar::Memory(self.select_place(condition, then, otherwise))
            }
            (Scalar::Complex(a, b), Scalar::Complex(c, d)) => {
                Scalar::Complex(self.b.select(condition, a, c), self.b.select(condition, b, d))
            }
            (then, otherwise) => {
                let (then, otherwise) = (self.number(then), self.number(otherwise));
                Scalar::Number(self.b.select(condition, then, otherwise))
            }
        }
    }

    pub fn select_place(&mut self, condition: Value, mut then: Place, otherwise: Place) -> Place {
        then.address = self.b.select(condition, then.address, otherwise.address);
        then.element.bytes = self.choose(condition, then.element.bytes, otherwise.element.bytes);
        if then.element.dynamic_type.is_some() {
            let words = (self.type_word(then.element), self.type_word(otherwise.element));
            then.element.dynamic_type = Some(self.b.select(condition, words.0, words.1));
        }
        then
    }

    pub fn conditional(&mut self, expr: &'a Expr) -> Scalar {
        if !super::place::fits_registers(expr.ty.base) {
            return Scalar::Memory(self.conditional_place(expr));
        }
        let (condition, result) = (self.evaluate(&expr.args[0]), self.scalar_temporary(expr.ty.base));
        self.branch(condition, |this, truth| {
            let value = this.scalar(&expr.args[if truth { 1 } else { 2 }]);
            this.store(&result, value);
        });
        self.loaded(Scalar::Memory(result))
    }

    /// A conditional expression whose size is known only once a side is chosen.
    pub fn conditional_place(&mut self, expr: &'a Expr) -> Place {
        let (condition, descriptor) =
            (self.evaluate(&expr.args[0]), self.stack_words(self.program.descriptor_size(expr.ty.rank)));
        self.branch(condition, |this, truth| {
            let value = this.array(&expr.args[if truth { 1 } else { 2 }]);
            let copy = this.heap_copy(&value);
            this.write_descriptor(descriptor, &copy, expr.ty.base.is_polymorphic());
        });
        let result = self.described(descriptor, expr.ty, None, true);
        self.frame.cleanups.push(super::lifetime::Cleanup::Free(result.address));
        self.release_later(&result, super::lifetime::Release::Free);
        result
    }
}
