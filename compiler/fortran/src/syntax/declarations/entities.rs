//! Type declarations: the type, the attributes, and each entity that gets them.

use super::FLAGS;
use crate::syntax::ast::*;
use crate::syntax::cursor::{Parsed, Parser};
use terrace_source::Span;

impl<'a> Parser<'a> {
    pub fn skip_type_keyword(&mut self) -> bool {
        let words =
            ["integer", "real", "complex", "logical", "character", "double precision", "double complex", "byte"];
        words.iter().any(|word| self.keyword(word))
            || (self.keyword("type") || self.keyword("class")) && self.peek() == b'('
    }

    /// declaration-type-spec
    pub fn type_spec(&mut self) -> Parsed<TypeSpec> {
        self.type_spec_with(true)
    }

    pub(super) fn type_spec_with(&mut self, selector: bool) -> Parsed<TypeSpec> {
        let start = self.mark();
        let span = self.here();
        let fixed_kind =
            |value| Some(Box::new(Expr { kind: ExprKind::Integer { value: Bits(value), kind: None }, span }));
        let kind = if self.keyword("integer") {
            TypeKind::Integer { kind: self.kind_selector(selector, 1)? }
        } else if self.keyword("real") {
            TypeKind::Real { kind: self.kind_selector(selector, 1)? }
        } else if self.keyword("complex") {
            TypeKind::Complex { kind: self.kind_selector(selector, 2)? }
        } else if self.keyword("logical") {
            TypeKind::Logical { kind: self.kind_selector(selector, 1)? }
        } else if self.keyword("character") {
            self.character_selector(selector)?
        } else if self.keyword("double precision") {
            TypeKind::Real { kind: fixed_kind(8) }
        } else if self.keyword("double complex") {
            TypeKind::Complex { kind: fixed_kind(8) }
        } else if self.keyword("byte") {
            TypeKind::Integer { kind: fixed_kind(1) }
        } else if let Some(polymorphic) = self.one_of(&[("type", false), ("class", true)]) {
            self.parenthesized(|p| p.named_type(polymorphic))?.kind
        } else if self.keyword("procedure") {
            let interface = self.parenthesized(|p| (p.peek() != b')').then(|| p.named_type(false)).transpose())?;
            match interface {
                Some(TypeSpec { kind: TypeKind::Derived { name, .. }, .. }) => {
                    TypeKind::Procedure { interface: name, result: None }
                }
                result => TypeKind::Procedure { interface: None, result: result.map(Box::new) },
            }
        } else {
            return Err(self.expected("a type"));
        };
        Ok(TypeSpec { kind, span: self.span_from(start) })
    }

    /// type-spec: an intrinsic type, or a derived type's bare name; or `*`
    pub fn named_type(&mut self, polymorphic: bool) -> Parsed<TypeSpec> {
        if self.looking_at(|p| p.skip_type_keyword() && matches!(p.peek(), b'(' | b')' | b'*' | b':')) {
            return self.nested(Self::type_spec);
        }
        let start = self.mark();
        let name = if self.eat("*") { None } else { Some(self.name()?) };
        let parameters = if self.peek() == b'(' { self.arguments()? } else { Vec::new() };
        Ok(TypeSpec { kind: TypeKind::Derived { name, polymorphic, parameters }, span: self.span_from(start) })
    }

    /// [type-spec ::]
    pub fn type_prefix(&mut self) -> Parsed<Option<TypeSpec>> {
        if !self.looking_at(|p| p.peek().is_ascii_alphabetic() && p.skip_to(b":,=") == b':' && p.eat("::")) {
            return Ok(None);
        }
        let type_spec = self.named_type(false)?;
        self.expect("::").map(|()| Some(type_spec))
    }

    /// ([KIND=] expr) | *bytes, where the bytes are shared among `parts`
    fn kind_selector(&mut self, selector: bool, parts: u128) -> Parsed<Option<Box<Expr>>> {
        if self.eat("*") {
            let mut bytes = self.digits()?;
            if let ExprKind::Integer { value, .. } = &mut bytes.kind {
                value.0 /= parts;
            }
            return Ok(Some(Box::new(bytes)));
        }
        if selector && self.peek() == b'(' {
            return Ok(Some(Box::new(self.parenthesized(Self::argument)?.value)));
        }
        Ok(None)
    }

    fn character_selector(&mut self, selector: bool) -> Parsed<TypeKind> {
        let (mut length, mut kind) = (self.star_length()?, None);
        if length.is_none() && selector && self.peek() == b'(' {
            for (position, argument) in self.arguments()?.into_iter().enumerate() {
                let is_kind = argument.has_keyword("kind") || (argument.keyword.is_none() && position == 1);
                *(if is_kind { &mut kind } else { &mut length }) = Some(Box::new(argument.value));
            }
        }
        Ok(TypeKind::Character { length, kind })
    }

    /// [*digits | *(length)]
    fn star_length(&mut self) -> Parsed<Option<Box<Expr>>> {
        if !self.eat("*") {
            return Ok(None);
        }
        if self.peek() == b'(' { self.parenthesized(Self::bound) } else { self.digits() }.map(Box::new).map(Some)
    }

    /// [, attribute]...
    pub(super) fn attributes(&mut self) -> Parsed<Vec<Attribute>> {
        if self.eat(",") && self.looking_at(|p| p.skip_to(b":") == b':') {
            return self.list(Self::attribute);
        }
        Ok(Vec::new())
    }

    pub fn attribute(&mut self) -> Parsed<Attribute> {
        Ok(if let Some(flag) = self.one_of(FLAGS) {
            Attribute::Flag { flag }
        } else if self.keyword("dimension") {
            Attribute::Dimension { bounds: self.parenthesized(|p| p.list(Self::bound))? }
        } else if self.keyword("codimension") && self.skip_group() {
            Attribute::Codimension
        } else if self.keyword("bind") {
            Attribute::Bind { name: self.arguments()?.into_iter().nth(1).map(|argument| argument.value) }
        } else if self.keyword("pass") {
            Attribute::Pass { dummy: (self.peek() == b'(').then(|| self.parenthesized(Self::name)).transpose()? }
        } else if self.keyword("extends") {
            Attribute::Extends { parent: self.parenthesized(Self::name)? }
        } else {
            return Err(self.expected("an attribute"));
        })
    }

    pub(super) fn type_declaration(&mut self, span: Span) -> Parsed<()> {
        let type_spec = self.type_spec()?;
        let attributes = self.attributes()?;
        self.entity_list(Some(type_spec), attributes, span)
    }

    pub(super) fn entity_list(
        &mut self,
        type_spec: Option<TypeSpec>,
        attributes: Vec<Attribute>,
        span: Span,
    ) -> Parsed<()> {
        self.eat("::");
        let entities = self.list(|p| {
            let mut entity = p.entity()?;
            entity.length = p.star_length()?.or(entity.length);
            if p.eat("=>") || p.eat("=") {
                entity.initial = Some(Box::new(p.expression()?));
            } else if p.peek() == b'/' {
                let object = Expr { kind: ExprKind::Name { name: entity.name.name.clone() }, span: entity.name.span };
                let values = p.data_values()?;
                p.declare(DeclKind::Data { objects: vec![object], values }, span);
            }
            Ok(entity)
        })?;
        self.declare(DeclKind::Entities { type_spec, attributes, entities }, span);
        Ok(())
    }

    /// name [(bounds)] [[cobounds]]
    pub(super) fn entity(&mut self) -> Parsed<Entity> {
        let name = self.name()?;
        let length = self.star_length()?;
        let bounds = if self.peek() == b'(' { self.parenthesized(|p| p.list(Self::bound))? } else { Vec::new() };
        if self.peek() == b'[' {
            self.skip_group();
        }
        Ok(Entity { name, bounds, length, initial: None })
    }
}
