//! The type rules of operators. Each function takes operands as parsed, and builds the converted, typed node.

use super::Parser;
use super::conversion::Purpose;
use crate::ast::{BinaryOp, Changes, Comparison, Expr, ExprId, ExprKind};
use crate::token::{Kind, Token};
use crate::types::{Member, Qualifiers, Type};
use terrace_source::Span;

fn binary_op(kind: Kind) -> BinaryOp {
    match kind {
        Kind::Plus => BinaryOp::Add,
        Kind::Minus => BinaryOp::Subtract,
        Kind::Star => BinaryOp::Multiply,
        Kind::Slash => BinaryOp::Divide,
        Kind::Percent => BinaryOp::Remainder,
        Kind::ShiftLeft => BinaryOp::ShiftLeft,
        Kind::ShiftRight => BinaryOp::ShiftRight,
        Kind::Amp => BinaryOp::BitAnd,
        Kind::Pipe => BinaryOp::BitOr,
        Kind::Caret => BinaryOp::BitXor,
        Kind::EqualEqual => BinaryOp::Compare(Comparison::Equal),
        Kind::BangEqual => BinaryOp::Compare(Comparison::NotEqual),
        Kind::Less => BinaryOp::Compare(Comparison::Less),
        Kind::LessEqual => BinaryOp::Compare(Comparison::LessEqual),
        Kind::Greater => BinaryOp::Compare(Comparison::Greater),
        Kind::GreaterEqual => BinaryOp::Compare(Comparison::GreaterEqual),
        Kind::AmpAmp => BinaryOp::And,
        Kind::PipePipe => BinaryOp::Or,
        _ => unreachable!("only binary operators have a precedence"),
    }
}

impl Parser<'_> {
    pub(super) fn binary_operation(&mut self, operator: Token, left: ExprId, right: ExprId) -> ExprId {
        let (op, span) = (binary_op(operator.kind), self.span_of(left).to(self.span_of(right)));
        if let Some(result) = self.odd_operation(op, left, right, span) {
            return result;
        }
        if let Some(ty) = self.operation_type(op, left, right) {
            let (left, right) = (self.convert(left, ty), self.convert(right, ty));
            let result = if matches!(op, BinaryOp::Compare(_)) { Type::INT } else { ty };
            return self.expr(ExprKind::Binary(op, left, right), result, span);
        }
        let (left, right) = match op {
            BinaryOp::And | BinaryOp::Or if self.is_complex(left) || self.is_complex(right) => {
                (self.condition(left), self.condition(right))
            }
            _ if let Some(result) = self.operation_by_parts(op, left, right, span) => return result,
            _ => (self.value(left), self.value(right)),
        };
        let (a, b, types) = (self.type_of(left), self.type_of(right), &self.unit.types);
        match (op, types.pointee(a), types.pointee(b)) {
            (BinaryOp::And | BinaryOp::Or, ..) if types.is_scalar(a) && types.is_scalar(b) => {
                self.expr(ExprKind::Binary(op, left, right), Type::INT, span)
            }
            (BinaryOp::Add | BinaryOp::Subtract, Some(_), None) if b.is_integer() => self.offset(op, left, right, span),
            (BinaryOp::Add, None, Some(_)) if a.is_integer() => self.offset(op, right, left, span),
            (BinaryOp::Subtract, Some(x), Some(y))
                if self.may_point_to_same(x, y) && types.size(x) == types.size(y) =>
            {
                self.require_size(x, span);
                self.expr(ExprKind::Binary(BinaryOp::Distance, left, right), Type::POINTER_DIFFERENCE, span)
            }
            (BinaryOp::Compare(_), x, y) if (x.is_some() || a.is_integer()) && (y.is_some() || b.is_integer()) => {
                let ty = self.meeting_pointer_type(left, right, "comparison", operator.span);
                let (left, right) = (self.convert(left, ty), self.convert(right, ty));
                self.expr(ExprKind::Binary(op, left, right), Type::INT, span)
            }
            _ => self.bad_operands(operator, left, right),
        }
    }

    fn operation_by_parts(&mut self, op: BinaryOp, left: ExprId, right: ExprId, span: Span) -> Option<ExprId> {
        self.complex_operation(op, left, right, span).or_else(|| self.vector_operation(op, left, right, span))
    }

    /// `target op= operand` on complex numbers or vectors, which finds its target once.
    fn update_by_parts(&mut self, op: BinaryOp, mut target: ExprId, operand: ExprId, span: Span) -> Option<ExprId> {
        let mut effects = Vec::new();
        if !matches!(self.unit.exprs[target].kind, ExprKind::Local(_)) {
            let address = self.address_of(target, span);
            let address = self.held(address, &mut effects);
            target = self.prefix_operation(Token::mark(Kind::Star, span), address);
        }
        let result = self.operation_by_parts(op, target, operand, span)?;
        let store = self.assign(target, result);
        Some(self.sequence(effects, store))
    }

    /// The type that an arithmetic operator works in, if it takes these operands.
    pub(super) fn operation_type(&self, op: BinaryOp, left: ExprId, right: ExprId) -> Option<Type> {
        let (a, b) = (self.promoted_type(left), self.promoted_type(right));
        let (integers, numbers) = (a.is_integer() && b.is_integer(), a.is_arithmetic() && b.is_arithmetic());
        match op {
            BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply | BinaryOp::Divide | BinaryOp::Compare(_) => {
                numbers.then(|| self.unit.types.common(a, b))
            }
            BinaryOp::Remainder | BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor => {
                integers.then(|| self.unit.types.common(a, b))
            }
            BinaryOp::ShiftLeft | BinaryOp::ShiftRight => integers.then_some(a),
            BinaryOp::And | BinaryOp::Or | BinaryOp::Offset | BinaryOp::Distance => None,
        }
    }

    fn bad_operands(&mut self, operator: Token, left: ExprId, right: ExprId) -> ExprId {
        let (a, b) = (self.type_of(left), self.type_of(right));
        if a == Type::ERROR || b == Type::ERROR {
            return self.poisoned(operator.span);
        }
        let (a, b) = (self.unit.describe(a), self.unit.describe(b));
        self.invalid(
            operator.span,
            format!("'{}' cannot be applied to the types '{a}' and '{b}'", self.spelling(operator)),
        )
    }

    /// For `sizeof` and pointer arithmetic, where GNU C gives `void` and functions a size too.
    pub(super) fn require_size(&mut self, ty: Type, span: Span) {
        if !ty.is(Type::VOID) && !self.unit.types.is_function(ty) {
            self.require_complete(ty, span);
        }
    }

    /// The signed number of elements that `pointer + count` or `pointer - count` moves by.
    fn element_count(&mut self, op: BinaryOp, pointer: ExprId, count: ExprId) -> ExprId {
        if let Some(element) = self.unit.types.pointee(self.type_of(pointer)) {
            self.require_size(element, self.span_of(pointer));
        }
        let count = self.convert(count, Type::POINTER_DIFFERENCE);
        if op == BinaryOp::Add { count } else { self.negate(count, self.span_of(count)) }
    }

    fn offset(&mut self, op: BinaryOp, pointer: ExprId, count: ExprId, span: Span) -> ExprId {
        let count = self.element_count(op, pointer, count);
        self.expr(ExprKind::Binary(BinaryOp::Offset, pointer, count), self.type_of(pointer), span)
    }

    pub(super) fn negate(&mut self, operand: ExprId, span: Span) -> ExprId {
        let Expr { kind, ty, .. } = self.unit.exprs[operand];
        let kind = match kind {
            ExprKind::Int(value) => ExprKind::Int(self.unit.wrap(-i128::from(value), ty) as i64),
            ExprKind::Float(value) => ExprKind::Float(-value),
            _ => ExprKind::Negate(operand),
        };
        self.expr(kind, ty, span)
    }

    /// The type in which a pointer meets a pointer or an integer, in a comparison or as the arms of `?:`.
    fn meeting_pointer_type(&mut self, left: ExprId, right: ExprId, what: &str, span: Span) -> Type {
        let (a, b) = (self.type_of(left), self.type_of(right));
        let (x, y) = (self.unit.types.pointee(a), self.unit.types.pointee(b));
        if x.is_some() && self.is_null_pointer(right) {
            return a;
        }
        if y.is_some() && self.is_null_pointer(left) {
            return b;
        }
        if !x.zip(y).is_some_and(|(x, y)| self.may_point_to_same(x, y)) {
            self.warn(span, format!("this {what} mixes '{}' and '{}'", self.unit.describe(a), self.unit.describe(b)));
        }
        let Some((x, y)) = x.zip(y) else { return if x.is_some() { a } else { b } };
        let pointee = if y.is(Type::VOID) { y } else { x };
        let pointee = self.unit.types.qualified(pointee, x.qualifiers() | y.qualifiers());
        self.unit.types.pointer_to(pointee)
    }

    /// `condition ? then : otherwise`.
    pub(super) fn choice(&mut self, condition: ExprId, then: ExprId, otherwise: ExprId) -> ExprId {
        let span = self.span_of(condition).to(self.span_of(otherwise));
        let (then, otherwise) = (self.promoted(then), self.promoted(otherwise));
        let (a, b, types) = (self.type_of(then), self.type_of(otherwise), &self.unit.types);
        let is_address = |ty: Type| ty.is_integer() || types.is_pointer(ty);
        let ty = match () {
            _ if [a, b, self.type_of(condition)].contains(&Type::ERROR) => return self.poisoned(span),
            _ if a == b => a,
            _ if a.is_arithmetic() && b.is_arithmetic() => types.common(a, b),
            _ if let Some(part) = self.common_part(a, b) => self.unit.types.complex(part),
            _ if a == Type::VOID || b == Type::VOID => Type::VOID,
            _ if is_address(a) && is_address(b) => self.meeting_pointer_type(then, otherwise, "'?:'", span),
            _ => return self.bad_operands(Token::mark(Kind::Question, span), then, otherwise),
        };
        let (then, otherwise) = (self.convert(then, ty), self.convert(otherwise, ty));
        self.expr(ExprKind::Conditional(condition, then, otherwise), ty, span)
    }

    pub(super) fn prefix_operation(&mut self, operator: Token, operand: ExprId) -> ExprId {
        let (ty, span) = (self.promoted_type(operand), operator.span.to(self.span_of(operand)));
        match operator.kind {
            _ if ty == Type::ERROR => operand,
            _ if let Some(result) = self.complex_prefix(operator.kind, operand, span) => result,
            Kind::Plus | Kind::Minus | Kind::Tilde
                if let Some(result) = self.vector_prefix(operator, operand, span) =>
            {
                result
            }
            Kind::Real | Kind::Imaginary if !ty.is_arithmetic() => self.unfit(operand, "only a number has parts"),
            Kind::Extension | Kind::Real => operand,
            Kind::Imaginary => {
                let (effect, zero) = (self.value(operand), self.int(0, Type::INT, span));
                let zero = self.convert(zero, self.type_of(operand));
                self.sequence(vec![effect], zero)
            }
            Kind::Star => self.dereference(operand, span, "'*' needs a pointer"),
            Kind::Amp => self.address_of(operand, span),
            Kind::PlusPlus | Kind::MinusMinus => self.step(operator, operand, false),
            Kind::Bang => {
                let operand = self.condition(operand);
                self.expr(ExprKind::Not(operand), Type::INT, span)
            }
            Kind::Tilde => {
                let value = self.integer(operand, "'~' needs an integer");
                let result = self.expr(ExprKind::Complement(value), self.type_of(value), span);
                self.as_wide_as(result, operand)
            }
            _ if !ty.is_arithmetic() => self.unfit(operand, "a sign needs a number"),
            Kind::Minus => {
                let value = self.promoted(operand);
                let result = self.negate(value, span);
                self.as_wide_as(result, operand)
            }
            _ => self.cast(operand, ty, span),
        }
    }

    fn dereference(&mut self, pointer: ExprId, span: Span, needed: &str) -> ExprId {
        let pointer = self.value(pointer);
        match self.unit.types.pointee(self.type_of(pointer)) {
            Some(pointee) => self.expr(ExprKind::Deref(pointer), pointee, span),
            None => self.unfit(pointer, needed),
        }
    }

    fn address_of(&mut self, operand: ExprId, span: Span) -> ExprId {
        if !self.is_lvalue(operand) {
            return self.invalid(span, "'&' needs a variable or another object, not a computed value");
        }
        if self.bit_field(operand).is_some() {
            return self.invalid(span, "a bit-field has no address");
        }
        self.note_change(operand, Changes::ThroughPointers);
        let ty = self.unit.types.pointer_to(self.type_of(operand));
        self.expr(ExprKind::AddressOf(operand), ty, span)
    }

    pub(super) fn subscript(&mut self, base: ExprId, index: ExprId) -> ExprId {
        let span = self.span_from(self.span_of(base));
        let base = if self.is_vector(base) { self.lanes_of(base) } else { base };
        let (mut pointer, mut index) = (self.value(base), self.value(index));
        if self.type_of(pointer).is_integer() && self.unit.types.is_pointer(self.type_of(index)) {
            (pointer, index) = (index, pointer);
        }
        let Some(element) = self.unit.types.pointee(self.type_of(pointer)) else {
            return self.unfit(pointer, "'[]' needs an array or a pointer");
        };
        if !self.type_of(index).is_integer() {
            return self.unfit(index, "an index must be an integer");
        }
        let address = self.offset(BinaryOp::Add, pointer, index, span);
        self.expr(ExprKind::Deref(address), element, span)
    }

    /// `record.name` or `pointer->name`.
    pub(super) fn select(&mut self, mut record: ExprId, operator: Token, name: Token) -> ExprId {
        let span = self.span_of(record).to(name.span);
        if operator.kind == Kind::Arrow {
            record = self.dereference(record, span, "'->' needs a pointer");
        } else if self.unit.types.is_pointer(self.type_of(record)) {
            return self.invalid(operator.span, "this is a pointer, so use '->' instead of '.'");
        }
        loop {
            let whole = self.type_of(record);
            let Some((index, member)) = self.find_member(whole, name) else { return self.poisoned(span) };
            let ty = self.unit.types.qualified(member.ty, whole.qualifiers());
            record = self.expr(ExprKind::Member(record, index), ty, span);
            if let Some(bits) = member.bits {
                self.note_width(record, bits.width.into());
            }
            if member.name.is_some() {
                return record;
            }
        }
    }

    /// The member with this name, or the anonymous member that holds it. Reports if there is none.
    pub(super) fn find_member(&mut self, ty: Type, name: Token) -> Option<(u32, Member)> {
        let record = self.unit.types.record(ty);
        let found = record
            .and_then(|record| record.by_name.get(&name.name).map(|&index| (index, record.members[index as usize])));
        if found.is_none() && ty != Type::ERROR {
            let state = if record.is_some_and(|record| !record.is_complete) { "is incomplete, so it " } else { "" };
            self.error(
                name.span,
                format!("'{}' {state}has no member '{}'", self.unit.describe(ty), self.spelling(name)),
            );
        }
        found
    }

    pub(super) fn is_lvalue(&self, expr: ExprId) -> bool {
        match self.unit.exprs[expr].kind {
            ExprKind::Local(_)
            | ExprKind::Global(_)
            | ExprKind::String(_)
            | ExprKind::CompoundLiteral(..)
            | ExprKind::Deref(_) => true,
            ExprKind::Member(record, _) => self.is_lvalue(record),
            _ => false,
        }
    }

    /// Reports why `target` cannot be assigned to, if it cannot.
    fn check_modifiable(&mut self, target: ExprId) -> bool {
        let Expr { ty, span, .. } = self.unit.exprs[target];
        self.note_change(target, Changes::ByAssignment);
        let problem = match () {
            _ if ty == Type::ERROR => return false,
            _ if !self.is_lvalue(target) => "this is a computed value, which cannot be assigned to",
            _ if self.unit.types.array(ty).is_some() => "an array cannot be assigned to; copy its elements instead",
            _ if !self.unit.types.is_complete(ty) => &format!("'{}' cannot be assigned to", self.unit.describe(ty)),
            _ if ty.qualifiers().contains(Qualifiers::CONST) && self.unit.enforces_const => {
                "this is const, so it cannot be changed"
            }
            _ if self.unit.types.has_const(ty) && self.unit.enforces_const => {
                "this has a const member, so it cannot be assigned to"
            }
            _ => return true,
        };
        self.error(span, problem);
        false
    }

    pub(super) fn assign(&mut self, target: ExprId, value: ExprId) -> ExprId {
        let (ty, span) = (self.type_of(target).unqualified(), self.span_of(target).to(self.span_of(value)));
        if !self.check_modifiable(target) {
            return self.poisoned(span);
        }
        let value = self.assignable(value, ty, Purpose::Assignment);
        self.expr(ExprKind::Assign(target, value), ty, span)
    }

    /// `++` or `--`.
    pub(super) fn step(&mut self, operator: Token, target: ExprId, postfix: bool) -> ExprId {
        let one = self.int(1, Type::INT, operator.span);
        let op = if operator.kind == Kind::PlusPlus { BinaryOp::Add } else { BinaryOp::Subtract };
        self.update(op, operator, target, one, postfix)
    }

    /// `target op= operand`.
    pub(super) fn update(
        &mut self,
        op: BinaryOp,
        operator: Token,
        target: ExprId,
        operand: ExprId,
        postfix: bool,
    ) -> ExprId {
        let (ty, span) = (self.type_of(target).unqualified(), self.span_from(self.span_of(target).min(operator.span)));
        if !self.check_modifiable(target) {
            return self.poisoned(span);
        }
        let moves_pointer = matches!(op, BinaryOp::Add | BinaryOp::Subtract) && self.unit.types.is_pointer(ty);
        let (op, operand) = match self.operation_type(op, target, operand) {
            Some(working) => (op, self.convert(operand, working)),
            None if moves_pointer && self.type_of(operand).is_integer() => {
                (BinaryOp::Offset, self.element_count(op, target, operand))
            }
            None if !postfix && let Some(result) = self.update_by_parts(op, target, operand, span) => return result,
            None => return self.bad_operands(operator, target, operand),
        };
        self.expr(ExprKind::Update { op, target, operand, postfix }, ty, span)
    }
}
