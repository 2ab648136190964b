//! The grammar of expressions, down to postfix operators. The functions that they call check the types.

use super::{Abandoned, Parse, Parser};
use crate::ast::{Attributes, BinaryOp, ExprId, ExprKind};
use crate::token::Kind;
use crate::types::Type;
use terrace_source::Span;

impl Parser<'_> {
    /// expression: assignment ("," assignment)*
    pub(super) fn expression(&mut self) -> Parse<ExprId> {
        let (mut effects, mut last) = (Vec::new(), self.assignment()?);
        while self.eat(Kind::Comma) {
            effects.push(self.value(last));
            last = self.assignment().map(|next| self.value(next))?;
        }
        Ok(self.sequence(effects, last))
    }

    /// assignment: conditional [assignment-operator assignment]
    pub(super) fn assignment(&mut self) -> Parse<ExprId> {
        let target = self.conditional()?;
        let op = match self.peek().kind {
            Kind::Equal => None,
            Kind::PlusEqual => Some(BinaryOp::Add),
            Kind::MinusEqual => Some(BinaryOp::Subtract),
            Kind::StarEqual => Some(BinaryOp::Multiply),
            Kind::SlashEqual => Some(BinaryOp::Divide),
            Kind::PercentEqual => Some(BinaryOp::Remainder),
            Kind::ShiftLeftEqual => Some(BinaryOp::ShiftLeft),
            Kind::ShiftRightEqual => Some(BinaryOp::ShiftRight),
            Kind::AmpEqual => Some(BinaryOp::BitAnd),
            Kind::PipeEqual => Some(BinaryOp::BitOr),
            Kind::CaretEqual => Some(BinaryOp::BitXor),
            _ => return Ok(target),
        };
        let operator = self.bump();
        let value = self.nested(Self::assignment)?;
        Ok(match op {
            Some(op) => self.update(op, operator, target, value, false),
            None => self.assign(target, value),
        })
    }

    /// An expression whose value the compiler must know.
    pub(super) fn integer_constant(&mut self) -> Parse<i128> {
        let expr = self.conditional()?;
        match self.unit.integer_constant(expr) {
            _ if self.type_of(expr) == Type::ERROR => Err(Abandoned),
            Some(value) if self.type_of(expr).is_integer() => Ok(value),
            _ => self.fail(self.span_of(expr), "this must be an integer constant"),
        }
    }

    /// conditional: binary ["?" [expression] ":" conditional]
    fn conditional(&mut self) -> Parse<ExprId> {
        let condition = self.binary(1)?;
        if !self.eat(Kind::Question) {
            return Ok(condition);
        }
        let mut condition = self.condition(condition);
        let then = if self.at(Kind::Colon) {
            // GNU's `a ?: b` evaluates `a` once.
            let saved;
            (saved, condition) = self.save(condition);
            self.expr(ExprKind::Local(saved), self.type_of(condition), self.span_of(condition))
        } else {
            self.nested(Self::expression)?
        };
        self.expect(Kind::Colon)?;
        let otherwise = self.nested(Self::conditional)?;
        Ok(self.choice(condition, then, otherwise))
    }

    /// binary: unary (operator binary)*, for operators of at least this precedence
    fn binary(&mut self, least: u8) -> Parse<ExprId> {
        let depth = self.depth;
        let mut left = self.unary()?;
        while self.peek().kind.precedence() >= least {
            let operator = self.bump();
            let right = self.binary(operator.kind.precedence() + 1)?;
            let result = self.binary_operation(operator, left, right);
            // Later walks follow a chain of left operands in a loop, but recurse through a conversion.
            if matches!(self.unit.exprs[result].kind, ExprKind::Binary(_, first, _) if first != left)
                || self.unit.types.is_aggregate(self.type_of(result))
                || self.is_complex(left)
            {
                self.descend()?;
            }
            left = result;
        }
        self.depth = depth;
        Ok(left)
    }

    /// unary: prefix-operator unary | "(" type-name ")" unary | "sizeof" operand | "&&" label | postfix
    fn unary(&mut self) -> Parse<ExprId> {
        use Kind::*;
        let token = self.peek();
        match token.kind {
            Plus | Minus | Tilde | Bang | Star | Amp | PlusPlus | MinusMinus | Extension | Real | Imaginary => {
                self.bump();
                self.nested(Self::unary).map(|operand| self.prefix_operation(token, operand))
            }
            AmpAmp if self.function.is_some() => {
                self.bump();
                let (label, number) = self.identifier("a label").map(|name| self.label_address(name))?;
                let ty = self.unit.types.pointer_to(Type::VOID);
                Ok(self.expr(ExprKind::LabelAddress(label, number), ty, self.span_from(token.span)))
            }
            Sizeof | Alignof => self.nested(Self::size_or_alignment),
            LeftParen if self.starts_type(self.ahead(1)) => self.nested(Self::cast_or_literal),
            _ => {
                let operand = self.primary()?;
                self.postfix(operand)
            }
        }
    }

    /// "(" type-name ")", and the array lengths to compute before the type is used.
    fn parenthesized_type(&mut self) -> Parse<(Type, Vec<ExprId>)> {
        let outer_sizes = std::mem::take(&mut self.sizes);
        let ty = self.parenthesized(Self::type_name)?;
        Ok((ty, std::mem::replace(&mut self.sizes, outer_sizes)))
    }

    fn cast_or_literal(&mut self) -> Parse<ExprId> {
        let start = self.peek().span;
        let (ty, sizes) = self.parenthesized_type()?;
        if self.at(Kind::LeftBrace) {
            return self.compound_literal(ty, start);
        }
        let operand = self.unary()?;
        let cast = self.cast(operand, ty, self.span_from(start));
        Ok(self.sequence(sizes, cast))
    }

    /// compound-literal: "(" type-name ")" braced-initializer, with any postfix operators after it
    fn compound_literal(&mut self, ty: Type, start: Span) -> Parse<ExprId> {
        let (ty, items) = self.initializer(ty, start)?;
        let span = self.span_from(start);
        let kind = if self.function.is_some() && !self.in_static_initializer {
            self.refuse_flexible_items(ty, items, span);
            ExprKind::CompoundLiteral(self.new_local(None, ty, span), items)
        } else {
            let name = self.unit.names.intern("literal");
            let global = self.unlinked_global(name, ty, span, Attributes::default());
            self.define_static(global, ty, items);
            ExprKind::Global(global)
        };
        let literal = self.expr(kind, ty, span);
        self.postfix(literal)
    }

    fn size_or_alignment(&mut self) -> Parse<ExprId> {
        let keyword = self.bump();
        let start = self.peek().span;
        let (mut ty, mut effects, mut operand) = (Type::ERROR, Vec::new(), None);
        if self.at(Kind::LeftParen) && self.starts_type(self.ahead(1)) {
            (ty, effects) = self.parenthesized_type()?;
            if self.at(Kind::LeftBrace) {
                operand = Some(self.compound_literal(ty, start)?);
            }
        } else {
            operand = Some(self.unary()?);
        }
        let (ty, span) = (operand.map_or(ty, |operand| self.type_of(operand)), self.span_from(keyword.span));
        if operand.is_some_and(|operand| self.bit_field(operand).is_some() && self.is_lvalue(operand)) {
            return Ok(self.invalid(span, "a bit-field has no size or alignment in bytes"));
        }
        self.require_size(ty, span);
        if keyword.kind == Kind::Alignof {
            let align = operand.map_or(self.unit.types.align(ty), |operand| self.alignment_of(operand));
            return Ok(self.int(align as i64, Type::SIZE, span));
        }
        if !self.unit.types.is_variable(ty) {
            return Ok(self.int(self.unit.types.size(ty) as i64, Type::SIZE, span));
        }
        effects.extend(operand.map(|operand| self.value(operand)));
        let size = self.expr(ExprKind::SizeOf(ty), Type::SIZE, span);
        Ok(self.sequence(effects, size))
    }

    fn alignment_of(&self, expr: ExprId) -> u64 {
        let natural = self.unit.types.align(self.type_of(expr));
        match self.unit.exprs[expr].kind {
            ExprKind::Local(local) => natural.max(self.unit.locals[local].align),
            ExprKind::Global(global) => natural.max(self.unit.globals[global].attributes.align),
            ExprKind::Member(record, index) => self.unit.member(record, index).align,
            _ => natural,
        }
    }

    /// postfix: primary ("[" expression "]" | "(" arguments ")" | "." name | "->" name | "++" | "--")*
    pub(super) fn postfix(&mut self, mut expr: ExprId) -> Parse<ExprId> {
        use Kind::*;
        let depth = self.depth;
        while matches!(self.peek().kind, LeftBracket | LeftParen | Dot | Arrow | PlusPlus | MinusMinus) {
            self.descend()?;
            let operator = self.bump();
            expr = match operator.kind {
                LeftBracket => {
                    let index = self.expression()?;
                    self.expect(RightBracket)?;
                    self.subscript(expr, index)
                }
                LeftParen => self.arguments().map(|arguments| self.call(expr, arguments))?,
                Dot | Arrow => self.identifier("the name of a member").map(|name| self.select(expr, operator, name))?,
                _ => self.step(operator, expr, true),
            };
        }
        self.depth = depth;
        Ok(expr)
    }

    /// arguments: assignment,* ")"
    pub(super) fn arguments(&mut self) -> Parse<Vec<ExprId>> {
        let mut arguments = Vec::new();
        while !self.at(Kind::RightParen) && (arguments.is_empty() || self.eat(Kind::Comma)) {
            arguments.push(self.assignment()?);
        }
        self.expect(Kind::RightParen).map(|()| arguments)
    }
}
