//! Specification statements.

mod blocks;
mod entities;

use super::ast::*;
use super::cursor::{Parsed, Parser};
use terrace_source::Span;

const FLAGS: &[(&str, Flag)] = &[
    ("abstract", Flag::Abstract),
    ("allocatable", Flag::Allocatable),
    ("asynchronous", Flag::Asynchronous),
    ("contiguous", Flag::Contiguous),
    ("deferred", Flag::Deferred),
    ("external", Flag::External),
    ("intent ( in )", Flag::IntentIn),
    ("intent ( out )", Flag::IntentOut),
    ("intent ( in out )", Flag::IntentInOut),
    ("intrinsic", Flag::Intrinsic),
    ("kind", Flag::Kind),
    ("len", Flag::Len),
    ("nopass", Flag::NoPass),
    ("non_overridable", Flag::NonOverridable),
    ("optional", Flag::Optional),
    ("parameter", Flag::Parameter),
    ("pointer", Flag::Pointer),
    ("private", Flag::Private),
    ("protected", Flag::Protected),
    ("public", Flag::Public),
    ("save", Flag::Save),
    ("target", Flag::Target),
    ("value", Flag::Value),
    ("volatile", Flag::Volatile),
];

type Rule<'a> = fn(&mut Parser<'a>, Span) -> Parsed<()>;

impl<'a> Parser<'a> {
    /// If a specification statement or block starts here, adds it to `declarations` and moves past it.
    pub fn declaration(&mut self) -> bool {
        let span = self.statement_span();
        if self.looking_at(|p| p.keyword("interface") || p.keyword("abstract interface")) {
            self.interface_block(span);
        } else if self.keyword("enum") {
            self.enumeration(span);
        } else if self.looking_at(|p| p.keyword("type") && p.peek() != b'(') {
            self.type_definition(span);
        } else if let Some(rule) = self.declaration_rule() {
            self.finish(|p| rule(p, span));
        } else {
            return false;
        }
        true
    }

    fn declaration_rule(&mut self) -> Option<Rule<'a>> {
        if self.looking_at(|p| p.skip_type_keyword() || p.keyword("procedure")) {
            return Some(Self::type_declaration);
        }
        let rules: [(&str, Rule<'a>); 11] = [
            ("use", Self::use_statement),
            ("implicit", Self::implicit),
            ("import", Self::import),
            ("parameter", Self::parameter),
            ("dimension", |p, span| p.entity_list(None, Vec::new(), span)),
            ("codimension", |p, span| p.entity_list(None, vec![Attribute::Codimension], span)),
            ("common", Self::common),
            ("equivalence", Self::equivalence),
            ("data", Self::data),
            ("namelist", Self::namelist),
            ("generic", Self::generic_statement),
        ];
        let is_attribute = |p: &mut Self| p.one_of(FLAGS).is_some() || p.keyword("bind (");
        self.one_of(&rules).or_else(|| self.looking_at(is_attribute).then_some(Self::attribute_statement))
    }

    pub fn declare(&mut self, kind: DeclKind, span: Span) {
        self.declarations.push(Decl { kind, span });
    }

    /// name = expr, where only an enumerator may leave the value out
    fn constant_definition(&mut self) -> Parsed<Entity> {
        let name = self.name()?;
        let initial = if self.eat("=") { Some(self.expression()?) } else { None };
        Ok(Entity { name, bounds: Vec::new(), length: None, initial: initial.map(Box::new) })
    }

    fn attribute_statement(&mut self, span: Span) -> Parsed<()> {
        let attribute = self.attribute()?;
        if attribute.is(Flag::Pointer) && self.peek() == b'(' {
            return Err(self.error(span, "Cray pointers are not supported"));
        }
        let is_access = attribute.is(Flag::Public) || attribute.is(Flag::Private);
        self.eat("::");
        let mut entities = Vec::new();
        if !self.at_end() {
            self.list(|p| {
                if p.eat("/") {
                    // Common blocks are always saved, and need no binding.
                    return p.name().and_then(|_| p.expect("/"));
                }
                entities.push(match is_access {
                    true => Entity { name: p.generic_name()?, bounds: Vec::new(), length: None, initial: None },
                    false => p.entity()?,
                });
                Ok(())
            })?;
            if entities.is_empty() {
                return Ok(());
            }
        }
        self.declare(DeclKind::Entities { type_spec: None, attributes: vec![attribute], entities }, span);
        Ok(())
    }

    fn parameter(&mut self, span: Span) -> Parsed<()> {
        let entities = self.parenthesized_list(Self::constant_definition)?;
        let attributes = vec![Attribute::Flag { flag: Flag::Parameter }];
        self.declare(DeclKind::Entities { type_spec: None, attributes, entities }, span);
        Ok(())
    }

    /// USE [[, nature] ::] module [, renames | , ONLY: names]
    fn use_statement(&mut self, span: Span) -> Parsed<()> {
        let intrinsic = self.eat(",") && &*self.name()?.name == "intrinsic";
        self.eat("::");
        let module = self.name()?;
        let has_list = self.eat(",");
        let only = has_list && self.keyword("only :");
        let mut names = Vec::new();
        if has_list && !self.at_end() {
            names = self.list(|p| {
                let local = p.generic_name()?;
                Ok(Rename { local, original: p.eat("=>").then(|| p.generic_name()).transpose()? })
            })?;
        }
        self.declare(DeclKind::Use { module, intrinsic, only, names }, span);
        Ok(())
    }

    /// IMPORT [[::] names | , ONLY: names | , ALL | , NONE]
    fn import(&mut self, span: Span) -> Parsed<()> {
        if self.eat(",") && self.name().is_ok() {
            self.eat(":");
        }
        self.eat("::");
        let names = if self.at_end() { Vec::new() } else { self.list(Self::name)? };
        self.declare(DeclKind::Import { names }, span);
        Ok(())
    }

    fn implicit(&mut self, span: Span) -> Parsed<()> {
        if self.keyword("none") {
            let what = if self.peek() == b'(' { self.parenthesized_list(Self::name)? } else { Vec::new() };
            if what.is_empty() || what.iter().any(|word| &*word.name == "type") {
                self.declare(DeclKind::ImplicitNone, span);
            }
            return Ok(());
        }
        let letter = |p: &mut Self| match p.name()? {
            name if name.name.len() == 1 => Ok(char::from(name.name.as_bytes()[0])),
            name => Err(p.error(name.span, "expected a single letter")),
        };
        self.list(|p| {
            let has_selector = p.looking_at(|p| p.skip_type_keyword() && p.skip_group() && p.peek() == b'(');
            let type_spec = p.type_spec_with(has_selector)?;
            let letters = p.parenthesized_list(|p| {
                let first = letter(p)?;
                Ok(LetterRange { first, last: if p.eat("-") { letter(p)? } else { first } })
            })?;
            p.declare(DeclKind::Implicit { type_spec, letters }, span);
            Ok(())
        })
        .map(drop)
    }

    /// [/[name]/] item [, item]... [[,] /[name]/ item [, item]...]...
    fn groups<T>(&mut self, item: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<(Option<Ident>, Vec<T>)>> {
        let mut groups = Vec::new();
        while groups.is_empty() || self.peek() == b'/' {
            let mut name = None;
            if self.eat("/") {
                name = self.eat_name();
                self.expect("/")?;
            }
            let mut items = vec![item(self)?];
            while self.eat(",") && self.peek() != b'/' {
                items.push(item(self)?);
            }
            groups.push((name, items));
        }
        Ok(groups)
    }

    fn common(&mut self, span: Span) -> Parsed<()> {
        for (block, members) in self.groups(Self::entity)? {
            self.declare(DeclKind::Common { block, members }, span);
        }
        Ok(())
    }

    fn namelist(&mut self, span: Span) -> Parsed<()> {
        for (group, members) in self.groups(Self::name)? {
            let group = group.ok_or_else(|| self.error(span, "a namelist needs a /name/"))?;
            self.declare(DeclKind::Namelist { group, members }, span);
        }
        Ok(())
    }

    fn equivalence(&mut self, span: Span) -> Parsed<()> {
        for objects in self.list(|p| p.parenthesized(|p| p.list(Self::designator)))? {
            self.declare(DeclKind::Equivalence { objects }, span);
        }
        Ok(())
    }

    /// DATA objects /values/ [[,] objects /values/]...
    fn data(&mut self, span: Span) -> Parsed<()> {
        loop {
            let (objects, values) = (self.list(Self::primary)?, self.data_values()?);
            self.declare(DeclKind::Data { objects, values }, span);
            if !self.eat(",") && self.at_end() {
                return Ok(());
            }
        }
    }

    fn data_values(&mut self) -> Parsed<Vec<DataValue>> {
        let signed = |p: &mut Self| {
            let start = p.mark();
            let Some(operator) = p.one_of(&[("-", Operator::Subtract), ("+", Operator::Add)]) else {
                return p.primary();
            };
            let operand = Box::new(p.primary()?);
            Ok(p.node(ExprKind::Unary { operator, operand }, start))
        };
        self.expect("/")?;
        let values = self.list(|p| {
            let first = signed(p)?;
            Ok(match p.eat("*") {
                true => DataValue { repeat: Some(first), value: signed(p)? },
                false => DataValue { repeat: None, value: first },
            })
        })?;
        self.expect("/").map(|()| values)
    }

    /// GENERIC [, access] :: generic-spec => names
    fn generic(&mut self) -> Parsed<(Ident, Vec<Ident>)> {
        self.attributes()?;
        self.expect("::")?;
        let name = self.generic_name()?;
        self.expect("=>")?;
        Ok((name, self.list(Self::name)?))
    }

    fn generic_statement(&mut self, span: Span) -> Parsed<()> {
        let (name, procedures) = self.generic()?;
        self.declare(
            DeclKind::Interface { generic: Some(name), is_abstract: false, bodies: Vec::new(), procedures },
            span,
        );
        Ok(())
    }
}
