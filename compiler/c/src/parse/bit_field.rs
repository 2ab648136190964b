//! Arithmetic on bit-fields that are wider than `int`. No promotion applies to one, so, as in GCC, it is an integer
//! of its own width, and so is the result of an operator in which it is the widest operand.

use super::Parser;
use crate::ast::{BinaryOp, ExprId, ExprKind};
use crate::types::Type;
use terrace_source::Span;

impl Parser<'_> {
    /// Notes the width of a member that was just selected.
    pub(super) fn note_width(&mut self, member: ExprId, width: u32) {
        if (33..self.unit.types.bits(self.type_of(member))).contains(&width) {
            self.odd_widths.insert(member, width);
        }
    }

    fn odd_width(&self, expr: ExprId) -> Option<u32> {
        match self.unit.exprs[expr].kind {
            _ if self.odd_widths.is_empty() => None,
            ExprKind::Assign(target, _) | ExprKind::Update { target, .. } => self.odd_width(target),
            _ => self.odd_widths.get(&expr).copied(),
        }
    }

    /// Gives nothing unless the operands are integers, and one that decides the result's type has an odd width.
    pub(super) fn odd_operation(&mut self, op: BinaryOp, left: ExprId, right: ExprId, span: Span) -> Option<ExprId> {
        let is_shift = matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight);
        let deciding = &[left, right][..if is_shift { 1 } else { 2 }];
        deciding.iter().find_map(|&operand| self.odd_width(operand))?;
        self.operation_type(op, left, right).filter(|ty| ty.is_integer())?;
        let rank = |&operand: &ExprId| {
            let ty = self.promoted_type(operand);
            (self.odd_width(operand).unwrap_or(self.unit.types.bits(ty)), !ty.is_signed(), ty)
        };
        let (width, _, ty) = deciding.iter().map(rank).max()?;
        let [left, right] = [left, right].map(|operand| {
            let converted = self.convert(operand, ty);
            if self.type_of(operand).is_signed() { self.cut(converted, width) } else { converted }
        });
        Some(match op {
            BinaryOp::Compare(_) => self.expr(ExprKind::Binary(op, left, right), Type::INT, span),
            _ => {
                let result = self.expr(ExprKind::Binary(op, left, right), ty, span);
                self.cut(result, width)
            }
        })
    }

    /// The `result` of a prefix operator, with the width of its `operand`.
    pub(super) fn as_wide_as(&mut self, result: ExprId, operand: ExprId) -> ExprId {
        self.odd_width(operand).map_or(result, |width| self.cut(result, width))
    }

    /// Wraps `value` to `width` bits.
    fn cut(&mut self, value: ExprId, width: u32) -> ExprId {
        let (ty, span) = (self.type_of(value), self.span_of(value));
        let unused = self.unit.types.bits(ty) - width;
        if unused == 0 {
            return value;
        }
        let count = self.int(unused.into(), ty, span);
        let raised = self.expr(ExprKind::Binary(BinaryOp::ShiftLeft, value, count), ty, span);
        let result = self.expr(ExprKind::Binary(BinaryOp::ShiftRight, raised, count), ty, span);
        self.odd_widths.insert(result, width);
        result
    }
}
