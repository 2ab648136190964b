//! Specification statements.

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

    fn type_spec_with(&mut self, selector: bool) -> Parsed<TypeSpec> {
        let start = self.mark();
        let span = self.here();
        let fixed_kind = |value| Some(Box::new(Expr { kind: ExprKind::Integer { value, kind: None }, span }));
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
                *value /= parts;
            }
            return Ok(Some(Box::new(bytes)));
        }
        if selector && self.peek() == b'(' {
            return Ok(Some(Box::new(self.parenthesized(Self::argument)?.value)));
        }
        Ok(None)
    }

    fn character_selector(&mut self, selector: bool) -> Parsed<TypeKind> {
        let (mut length, mut kind) = (self.star_length()?.map(Box::new), None);
        if length.is_none() && selector && self.peek() == b'(' {
            for (position, argument) in self.arguments()?.into_iter().enumerate() {
                let is_kind = argument.has_keyword("kind") || (argument.keyword.is_none() && position == 1);
                *(if is_kind { &mut kind } else { &mut length }) = Some(Box::new(argument.value));
            }
        }
        Ok(TypeKind::Character { length, kind })
    }

    /// [*digits | *(length)]
    fn star_length(&mut self) -> Parsed<Option<Expr>> {
        if !self.eat("*") {
            return Ok(None);
        }
        if self.peek() == b'(' { self.parenthesized(Self::bound) } else { self.digits() }.map(Some)
    }

    /// [, attribute]...
    fn attributes(&mut self) -> Parsed<Vec<Attribute>> {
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

    fn type_declaration(&mut self, span: Span) -> Parsed<()> {
        let type_spec = self.type_spec()?;
        let attributes = self.attributes()?;
        self.entity_list(Some(type_spec), attributes, span)
    }

    fn entity_list(&mut self, type_spec: Option<TypeSpec>, attributes: Vec<Attribute>, span: Span) -> Parsed<()> {
        self.eat("::");
        let entities = self.list(|p| {
            let mut entity = p.entity()?;
            entity.length = p.star_length()?.or(entity.length);
            if p.eat("=>") || p.eat("=") {
                entity.initial = Some(p.expression()?);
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
    fn entity(&mut self) -> Parsed<Entity> {
        let name = self.name()?;
        let length = self.star_length()?;
        let bounds = if self.peek() == b'(' { self.parenthesized(|p| p.list(Self::bound))? } else { Vec::new() };
        if self.peek() == b'[' {
            self.skip_group();
        }
        Ok(Entity { name, bounds, length, initial: None })
    }

    /// name = expr, where only an enumerator may leave the value out
    fn constant_definition(&mut self) -> Parsed<Entity> {
        let name = self.name()?;
        let initial = if self.eat("=") { Some(self.expression()?) } else { None };
        Ok(Entity { name, bounds: Vec::new(), length: None, initial })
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

    /// Whether a block that ends with `END keyword` goes on.
    fn inside_block(&mut self) -> bool {
        !self.at_end_of_file() && !self.rest().starts_with(b"end")
    }

    fn interface_block(&mut self, span: Span) {
        let is_abstract = self.keyword("abstract interface") || !self.keyword("interface");
        let generic = self.finish(|p| (!p.at_end()).then(|| p.generic_name()).transpose()).flatten();
        let (mut bodies, mut procedures) = (Vec::new(), Vec::new());
        while self.inside_block() {
            if self.keyword("module procedure") || self.keyword("procedure") {
                self.eat("::");
                procedures.extend(self.finish(|p| p.list(Self::name)).into_iter().flatten());
            } else {
                bodies.extend(self.subprogram());
            }
        }
        self.end_construct("interface", generic.as_ref(), span);
        self.declare(DeclKind::Interface { generic, is_abstract, bodies, procedures }, span);
    }

    fn enumeration(&mut self, span: Span) {
        self.finish(|p| p.expect(",").and_then(|()| p.attribute()));
        let mut enumerators = Vec::new();
        while self.keyword("enumerator") {
            self.eat("::");
            enumerators.extend(self.finish(|p| p.list(Self::constant_definition)).into_iter().flatten());
        }
        self.end_construct("enum", None, span);
        self.declare(DeclKind::Enum { enumerators }, span);
    }

    /// TYPE [[, attribute]... ::] name [(parameters)] components [CONTAINS bindings] END TYPE
    fn type_definition(&mut self, span: Span) {
        self.keyword("type");
        let header = self.finish(|p| {
            let attributes = p.attributes()?;
            p.eat("::");
            let name = p.name()?;
            Ok((attributes, name, if p.peek() == b'(' { p.parenthesized_list(Self::name)? } else { Vec::new() }))
        });
        let outer = std::mem::take(&mut self.declarations);
        let (mut sequence, mut private_components, mut bindings) = (false, false, Vec::new());
        while self.inside_block() && !self.looking_at(|p| p.keyword("contains")) {
            let span = self.statement_span();
            sequence |= self.keyword("sequence");
            private_components |= self.keyword("private");
            self.finish(|p| if p.at_end() { Ok(()) } else { p.type_declaration(span) });
        }
        if self.keyword("contains") {
            self.finish(|_| Ok(()));
            while self.inside_block() {
                bindings.extend(self.finish(Self::bindings).into_iter().flatten());
            }
        }
        let components = std::mem::replace(&mut self.declarations, outer);
        self.end_construct("type", header.as_ref().map(|header| &header.1), span);
        if let Some((attributes, name, parameters)) = header {
            let definition =
                TypeDefinition { name, attributes, parameters, sequence, private_components, components, bindings };
            self.declare(DeclKind::Type { definition }, span);
        }
    }

    /// PROCEDURE [(interface)] [[, attribute]... ::] name [=> target], ... | GENERIC ... | FINAL ... | PRIVATE
    fn bindings(&mut self) -> Parsed<Vec<Binding>> {
        if self.keyword("private") {
            return Ok(Vec::new());
        }
        if self.keyword("generic") {
            return self.generic().map(|(name, specifics)| vec![Binding::Generic { name, specifics }]);
        }
        if self.keyword("final") {
            self.eat("::");
            return self.list(|p| Ok(Binding::Final { procedure: p.name()? }));
        }
        if !self.keyword("procedure") {
            return Err(self.expected("PROCEDURE, GENERIC, FINAL or END TYPE"));
        }
        let interface = (self.peek() == b'(').then(|| self.parenthesized(Self::name)).transpose()?;
        let attributes_at = self.mark();
        self.attributes()?;
        self.eat("::");
        self.list(|p| {
            let name = p.name()?;
            let target = if p.eat("=>") { Some(p.name()?) } else { interface.clone() };
            // Each binding owns its attributes, so they are read again.
            let resume = std::mem::replace(&mut p.at, attributes_at);
            let attributes = p.attributes()?;
            p.at = resume;
            Ok(Binding::Specific { name, target, attributes })
        })
    }
}
