//! Conversions, implicit and explicit.

use super::Parser;
use crate::ast::{Expr, ExprId, ExprKind, InitializerItem};
use crate::constant::Constant;
use crate::types::{BitField, Member, Type, TypeKind};
use terrace_source::Span;

/// Why a value is converted as if by assignment.
#[derive(Clone, Copy)]
pub enum Purpose {
    Assignment,
    Initialization,
    Argument(usize),
    Return,
}

impl Purpose {
    fn demand(self) -> String {
        match self {
            Purpose::Assignment => "this assignment needs the type".to_owned(),
            Purpose::Initialization => "this initializer needs the type".to_owned(),
            Purpose::Argument(index) => format!("argument {} needs the type", index + 1),
            Purpose::Return => "this function returns the type".to_owned(),
        }
    }
}

impl Parser<'_> {
    /// `expr` used for its value: arrays and functions decay to pointers, and qualifiers are dropped.
    pub(super) fn value(&mut self, id: ExprId) -> ExprId {
        let Expr { ty, span, .. } = self.unit.exprs[id];
        let pointee = match *self.unit.types.kind(ty) {
            TypeKind::Array(element, _) => element,
            TypeKind::Function(_) => ty,
            TypeKind::Record(record) if !self.unit.types.records[record].is_complete => {
                self.require_complete(ty, span);
                return self.poisoned(span);
            }
            _ if ty == ty.unqualified() => return id,
            _ => return self.expr(ExprKind::Convert(id), ty.unqualified(), span),
        };
        let pointer = self.unit.types.pointer_to(pointee);
        self.expr(ExprKind::AddressOf(id), pointer, span)
    }

    /// The bit-field that an lvalue is, or that an assignment's value comes from.
    pub(super) fn bit_field(&self, expr: ExprId) -> Option<BitField> {
        match self.unit.exprs[expr].kind {
            ExprKind::Member(record, index) => self.unit.member(record, index).bits,
            ExprKind::Assign(target, _) | ExprKind::Update { target, .. } => self.bit_field(target),
            _ => None,
        }
    }

    pub(super) fn promoted_type(&self, expr: ExprId) -> Type {
        let ty = self.type_of(expr);
        match self.bit_field(expr).map(|bits| bits.width) {
            Some(32) if !ty.is_signed() => Type::UNSIGNED,
            Some(..=32) => Type::INT,
            _ => ty.promoted(),
        }
    }

    /// The value of `expr` after the integer promotions.
    pub(super) fn promoted(&mut self, expr: ExprId) -> ExprId {
        if self.type_of(expr).is_integer() { self.convert(expr, self.promoted_type(expr)) } else { self.value(expr) }
    }

    pub(super) fn integer(&mut self, expr: ExprId, needed: &str) -> ExprId {
        if self.type_of(expr).is_integer() { self.promoted(expr) } else { self.unfit(expr, needed) }
    }

    pub(super) fn condition(&mut self, expr: ExprId) -> ExprId {
        let value = self.value(expr);
        match self.unit.types.is_scalar(self.type_of(value)) {
            true => value,
            false if self.is_complex(value) => self.convert(value, Type::BOOL),
            false => self.unfit(value, "a condition must be a number or a pointer"),
        }
    }

    /// Converts a value with no checks. A literal becomes a literal of the new type.
    pub(super) fn convert(&mut self, id: ExprId, to: Type) -> ExprId {
        let (Expr { kind, ty, span }, to) = (self.unit.exprs[id], to.unqualified());
        if ty == to || ty == Type::ERROR {
            return id;
        }
        if let Some(part) = self.common_part(ty, to) {
            return self.convert_complex(id, to, part);
        }
        if !ty.is(to)
            && let Some(bits) = self.reinterpret(id, to)
        {
            return bits;
        }
        let converted = self.expr(ExprKind::Convert(id), to, span);
        if matches!(kind, ExprKind::Int(_) | ExprKind::Float(_)) && self.unit.types.size(to) <= 8 {
            match self.unit.constant(converted) {
                Some(Constant::Int(value)) => self.unit.exprs[converted].kind = ExprKind::Int(value as i64),
                Some(Constant::Float(value)) => self.unit.exprs[converted].kind = ExprKind::Float(value),
                Some(Constant::Address(_)) | None => {}
            }
        }
        converted
    }

    pub(super) fn is_null_pointer(&self, expr: ExprId) -> bool {
        let ty = self.type_of(expr);
        (ty.is_integer() || self.unit.types.pointee(ty) == Some(Type::VOID))
            && self.unit.integer_constant(expr) == Some(0)
    }

    /// Converts as assignment does.
    pub(super) fn assignable(&mut self, expr: ExprId, to: Type, purpose: Purpose) -> ExprId {
        let value = self.value(expr);
        let (from, to, span) = (self.type_of(value), to.unqualified(), self.span_of(value));
        if from == Type::ERROR || to == Type::ERROR {
            return self.poisoned(span);
        }
        let mismatch = |parser: &Self| {
            format!("{} '{}', not '{}'", purpose.demand(), parser.unit.describe(to), parser.unit.describe(from))
        };
        match (self.unit.types.pointee(from), self.unit.types.pointee(to)) {
            _ if from == to || (from.is_arithmetic() && to.is_arithmetic()) || self.common_part(from, to).is_some() => {
            }
            _ if self.are_alike(from, to) => {}
            (Some(_), None) if to == Type::BOOL => {}
            (None, Some(_)) if self.is_null_pointer(value) => {}
            (Some(given), Some(wanted)) if !self.may_point_to_same(given, wanted) => self.warn(span, mismatch(self)),
            (Some(given), Some(wanted)) => {
                if !wanted.qualifiers().contains(given.qualifiers()) && self.unit.enforces_const {
                    self.warn(span, format!("{}: a qualifier is lost", mismatch(self)));
                }
            }
            _ => return self.invalid(span, mismatch(self)),
        }
        self.convert(value, to)
    }

    /// Whether pointers to these types mix without a warning.
    pub(super) fn may_point_to_same(&self, left: Type, right: Type) -> bool {
        if let (Some((left, a)), Some((right, b))) = (self.unit.types.array(left), self.unit.types.array(right))
            && a == b
        {
            return self.may_point_to_same(left, right);
        }
        let (left, right) = (left.unqualified(), right.unqualified());
        left == Type::VOID || right == Type::VOID || self.unit.types.compatible(left.to_unsigned(), right.to_unsigned())
    }

    pub(super) fn cast(&mut self, operand: ExprId, to: Type, span: Span) -> ExprId {
        let value = self.value(operand);
        if let Some(bits) = self.reinterpret(value, to.unqualified()) {
            return bits;
        }
        let (from, to, types) = (self.type_of(value), to.unqualified(), &self.unit.types);
        if from == Type::ERROR || to == Type::ERROR {
            return self.poisoned(span);
        }
        // GNU C casts the value of a member to its union.
        let is_member = |member: &Member| member.bits.is_none() && types.compatible(member.ty.unqualified(), from);
        if types.record(to).is_some_and(|record| record.is_union && record.members.iter().any(is_member)) {
            return self.composed(
                to,
                vec![InitializerItem { offset: 0, ty: from, bits: None, value: Some(value) }],
                span,
            );
        }
        let is_address = |ty: Type| ty.is_integer() || types.is_pointer(ty);
        if !(from == to
            || to == Type::VOID
            || (from.is_arithmetic() && to.is_arithmetic())
            || self.common_part(from, to).is_some()
            || (is_address(from) && is_address(to)))
        {
            return self.invalid(
                span,
                format!("'{}' cannot be cast to '{}'", self.unit.describe(from), self.unit.describe(to)),
            );
        }
        // Even a cast that changes nothing ends an lvalue.
        let cast = if from == to { self.expr(ExprKind::Convert(value), to, span) } else { self.convert(value, to) };
        self.unit.exprs[cast].span = span;
        cast
    }
}
