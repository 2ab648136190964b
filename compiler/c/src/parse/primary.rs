//! Primary expressions: names, literals, parentheses and `_Generic`.

use super::scope::Entity;
use super::{Parse, Parser};
use crate::ast::{ExprId, ExprKind, StmtKind};
use crate::literal::{self, Number};
use crate::token::{Kind, Token};
use crate::types::{Length, Type};
use terrace_source::{Diagnostic, Span};

impl Parser<'_> {
    pub(super) fn primary(&mut self) -> Parse<ExprId> {
        let token = self.peek();
        match token.kind {
            Kind::Identifier => self.name_expression(),
            Kind::Number | Kind::Character => Ok(self.number_or_character()),
            Kind::String => {
                self.string_units().map(|(units, element)| self.string(&units, element, self.span_from(token.span)))
            }
            Kind::LeftParen if self.ahead(1).kind == Kind::LeftBrace => self.nested(Self::statement_expression),
            Kind::LeftParen => {
                let inner = self.nested(|parser| parser.parenthesized(Self::expression))?;
                self.unit.exprs[inner].span = self.span_from(token.span);
                Ok(inner)
            }
            Kind::Generic => self.nested(Self::generic_selection),
            _ => self.expected("an expression"),
        }
    }

    fn name_expression(&mut self) -> Parse<ExprId> {
        let token = self.bump();
        let Token { name, span, .. } = token;
        Ok(match self.scopes.entity(name) {
            Some(Entity::Local(local)) => self.expr(ExprKind::Local(local), self.unit.locals[local].ty, span),
            Some(Entity::Global(global)) => self.global(global, span),
            Some(Entity::Constant(value, ty)) => self.int(value, ty, span),
            Some(Entity::Typedef(_) | Entity::Tag(..) | Entity::Label(_)) => {
                return self.fail(span, format!("expected an expression, but '{}' is a type", self.name(name)));
            }
            None => return self.undeclared_name(token),
        })
    }

    #[cold]
    fn undeclared_name(&mut self, token: Token) -> Parse<ExprId> {
        let spelling = self.spelling(token);
        if let ("__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__", Some(function)) = (spelling, &self.function) {
            let units: Vec<u32> = self.name(function.name).bytes().map(u32::from).collect();
            return Ok(self.string(&units, Type::CHAR, token.span));
        }
        if spelling.starts_with("__builtin_") || super::atomic::atomic(spelling).is_some() {
            return self.nested(|parser| parser.builtin(token));
        }
        if spelling == "alloca" && self.at(Kind::LeftParen) {
            self.undeclared(token, Diagnostic::warning(token.span, "the function 'alloca' is not declared"));
            let token = Token { name: self.unit.names.intern("__builtin_alloca"), ..token };
            return self.nested(|parser| parser.builtin(token));
        }
        if self.at(Kind::LeftParen) {
            return Ok(self.implicit_function(token));
        }
        self.undeclared(token, Diagnostic::error(token.span, format!("'{spelling}' is not declared")));
        self.scopes.bind(token.name, Entity::Constant(0, Type::ERROR), token.span);
        Ok(self.poisoned(token.span))
    }

    fn number_or_character(&mut self) -> ExprId {
        let token = self.bump();
        let literal = match token.kind {
            Kind::Character => literal::character(self.spelling(token)).map(|(value, ty)| (ExprKind::Int(value), ty)),
            _ => literal::number(self.spelling(token), self.unit.types.bits(Type::LONG)).map(|number| match number {
                Number::Int(value, ty) => (ExprKind::Int(value as i64), ty),
                Number::Float(value, ty) => (ExprKind::Float(value), ty),
            }),
        };
        match literal {
            Ok((kind, ty)) => self.expr(kind, ty, token.span),
            Err(message) => self.imaginary(token).unwrap_or_else(|| self.invalid(token.span, message)),
        }
    }

    /// GNU's floating literal with an `i` or `j` among its suffixes.
    fn imaginary(&mut self, token: Token) -> Option<ExprId> {
        let (digits, suffix) =
            self.spelling(token).split_once(['i', 'I', 'j', 'J']).filter(|parts| parts.1.len() < 2)?;
        let Number::Float(value, ty) = literal::number(&[digits, suffix].concat(), 64).ok()? else { return None };
        let parts = [0.0, value].map(|part| self.expr(ExprKind::Float(part), ty, token.span));
        Some(self.complex_of(parts, token.span))
    }

    /// The code units of adjacent string literals, and their type.
    fn string_units(&mut self) -> Parse<(Vec<u32>, Type)> {
        let pieces = self.tokens[self.at..].iter().take_while(|token| token.kind == Kind::String);
        let Some(element) = pieces.map(|&token| literal::element_type(self.spelling(token))).max() else {
            return self.expected("a string");
        };
        let mut units = Vec::new();
        while self.at(Kind::String) {
            let token = self.bump();
            if self.spelling(token).contains(char::REPLACEMENT_CHARACTER) {
                self.error(token.span, "this string is not valid UTF-8");
            }
            if let Err(message) = literal::decode(self.spelling(token), element, &mut units) {
                self.error(token.span, message);
            }
        }
        Ok((units, element))
    }

    pub(super) fn string_as_text(&mut self) -> Parse<String> {
        let bytes: Vec<u8> = self.string_units()?.0.into_iter().map(|unit| unit as u8).collect();
        Ok(String::from_utf8_lossy_owned(bytes))
    }

    fn string(&mut self, units: &[u32], element: Type, span: Span) -> ExprId {
        let width = self.unit.types.size(element) as usize;
        let bytes = units.iter().chain(&[0]).flat_map(|unit| unit.to_le_bytes().into_iter().take(width));
        let string = self.unit.strings.push(bytes.collect());
        let ty = self.unit.types.array_of(element, Length::Fixed(units.len() as u64 + 1));
        self.expr(ExprKind::String(string), ty, span)
    }

    /// statement-expression: "(" block ")"
    fn statement_expression(&mut self) -> Parse<ExprId> {
        let start = self.peek().span;
        if self.function.is_none() {
            return self.fail(start, "a statement expression must be inside a function");
        }
        let (mut items, mut cleanups) = self.parenthesized(|parser| parser.scoped_apart(Self::block_items))?;
        let mut value = items.last().and_then(|&last| match self.unit.stmts[last].kind {
            StmtKind::Expr(value) => Some(value),
            _ => None,
        });
        items.truncate(items.len() - usize::from(value.is_some()));
        if !cleanups.is_empty() {
            value = value.and_then(|value| self.compute_before(value, &mut cleanups));
            items.extend(cleanups);
        }
        let span = self.span_from(start);
        let block = self.stmt(StmtKind::Block(items.into()), span);
        Ok(self.expr(ExprKind::Statements(block, value), value.map_or(Type::VOID, |value| self.type_of(value)), span))
    }

    /// generic-selection: "_Generic" "(" assignment ("," (type-name | "default") ":" assignment)+ ")"
    fn generic_selection(&mut self) -> Parse<ExprId> {
        self.bump();
        self.expect(Kind::LeftParen)?;
        let control = self.assignment().map(|control| self.value(control))?;
        let (ty, mut matched, mut default) = (self.type_of(control), None, None);
        while self.eat(Kind::Comma) {
            let wanted = if self.eat(Kind::Default) { None } else { Some(self.type_name()?) };
            self.expect(Kind::Colon)?;
            let result = Some(self.assignment()?);
            match wanted {
                Some(wanted) if self.unit.types.compatible(ty, wanted) => matched = matched.or(result),
                Some(_) => {}
                None => default = result,
            }
        }
        self.expect(Kind::RightParen)?;
        Ok(matched
            .or(default)
            .unwrap_or_else(|| self.unfit(control, "'_Generic' needs one of the types that it lists")))
    }
}
