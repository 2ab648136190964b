//! GNU's `vector_size` types. A vector is a structure that holds an array, and an operator works lane by lane.

use super::Parser;
use crate::ast::{BinaryOp, ExprId, ExprKind, InitializerItem};
use crate::token::{Kind, Token};
use crate::types::Type;
use terrace_source::Span;

const MAX_LANES: u64 = 256;

impl Parser<'_> {
    pub(super) fn vector_type(&mut self, element: Type, bytes: u32, span: Span) -> Type {
        let (types, bytes) = (&mut self.unit.types, u64::from(bytes));
        let lanes = bytes / types.size(element).max(1);
        if !element.is_arithmetic()
            || element.is(Type::BOOL)
            || !bytes.is_power_of_two()
            || !(1..=MAX_LANES).contains(&lanes)
        {
            self.error(span, format!("a vector needs a power of two of numbers, at most {MAX_LANES}"));
            return Type::ERROR;
        }
        let vector = types.vector(element.unqualified(), lanes);
        types.qualified(vector, element.qualifiers())
    }

    pub(super) fn is_vector(&self, expr: ExprId) -> bool {
        self.unit.types.lanes(self.type_of(expr)).is_some()
    }

    /// The array inside a vector.
    pub(super) fn lanes_of(&mut self, vector: ExprId) -> ExprId {
        let ty = self.unit.types.qualified(self.unit.member(vector, 0).ty, self.type_of(vector).qualifiers());
        self.expr(ExprKind::Member(vector, 0), ty, self.span_of(vector))
    }

    /// Whether these are vectors that differ at most in the signs of their lanes, and so mix with no cast.
    pub(super) fn are_alike(&self, left: Type, right: Type) -> bool {
        let types = &self.unit.types;
        let shape = |ty| types.lanes(ty).map(|(element, lanes)| (element.is_float(), types.size(element), lanes));
        shape(left).is_some() && shape(left) == shape(right)
    }

    /// The bits of `value` as another type, if one of the two is a vector and the other a vector or an integer.
    pub(super) fn reinterpret(&mut self, value: ExprId, to: Type) -> Option<ExprId> {
        let (from, span, types) = (self.type_of(value), self.span_of(value), &self.unit.types);
        let are_bits = [from, to].iter().all(|&ty| ty.is_integer() || types.lanes(ty).is_some());
        types.lanes(from).or(types.lanes(to)).filter(|_| are_bits && types.size(from) == types.size(to))?;
        let (local, store) = self.save(value);
        let (source, pointer) = (self.expr(ExprKind::Local(local), from, span), self.unit.types.pointer_to(to));
        let address = self.prefix_operation(Token::mark(Kind::Amp, span), source);
        let address = self.convert(address, pointer);
        let result = self.expr(ExprKind::Deref(address), to, span);
        Some(self.sequence(vec![store], result))
    }

    /// A vector of type `ty`, each lane of which `operation` makes from the operands'. A number stands for every lane.
    fn lane_by_lane(
        &mut self,
        ty: Type,
        operands: &[ExprId],
        span: Span,
        operation: &dyn Fn(&mut Self, &[ExprId]) -> ExprId,
    ) -> Option<ExprId> {
        let ((element, count), mut effects, mut items) = (self.unit.types.lanes(ty)?, Vec::new(), Vec::new());
        let operands: Vec<_> = operands.iter().map(|&operand| self.held(operand, &mut effects)).collect();
        for index in 0..count {
            let mut lanes = operands.clone();
            for lane in &mut lanes {
                if self.is_vector(*lane) {
                    let index = self.int(index as i64, Type::INT, span);
                    *lane = self.subscript(*lane, index);
                }
            }
            let value = operation(self, &lanes);
            if self.type_of(value) == Type::ERROR {
                return Some(value);
            }
            let (offset, value) = (index * self.unit.types.size(element), Some(self.convert(value, element)));
            items.push(InitializerItem { offset, ty: element, bits: None, value });
        }
        let value = self.composed(ty, items, span);
        Some(self.sequence(effects, value))
    }

    /// Gives nothing unless an operand is a vector and the other suits it.
    pub(super) fn vector_operation(&mut self, op: BinaryOp, left: ExprId, right: ExprId, span: Span) -> Option<ExprId> {
        let ty = self.type_of(if self.is_vector(left) { left } else { right }).unqualified();
        let (element, count) = self.unit.types.lanes(ty)?;
        let mut operands = [left, right];
        for operand in &mut operands {
            let given = self.type_of(*operand);
            let suits = self.are_alike(given, ty) || given.is_integer() || (given.is_float() && element.is_float());
            *operand = suits.then(|| self.convert(*operand, if given.is_arithmetic() { element } else { ty }))?;
        }
        let lane = self.expr(ExprKind::Error, element, span);
        let working = self.operation_type(op, lane, lane)?;
        let is_test = matches!(op, BinaryOp::Compare(_));
        let masks = [Type::SIGNED_CHAR, Type::SHORT, Type::INT, Type::LONG_LONG, Type::INT128];
        let mask = masks[self.unit.types.size(element).ilog2() as usize];
        let ty = if is_test { self.unit.types.vector(mask, count) } else { ty };
        self.lane_by_lane(ty, &operands, span, &|parser, lanes| {
            let kind = ExprKind::Binary(op, parser.convert(lanes[0], working), parser.convert(lanes[1], working));
            let result = parser.expr(kind, if is_test { Type::INT } else { working }, span);
            if is_test { parser.negate(result, span) } else { result }
        })
    }

    pub(super) fn vector_prefix(&mut self, operator: Token, operand: ExprId, span: Span) -> Option<ExprId> {
        let ty = self.type_of(operand).unqualified();
        self.lane_by_lane(ty, &[operand], span, &|parser, lanes| parser.prefix_operation(operator, lanes[0]))
    }
}
