//! Specifications that span statements: interfaces, enumerations and derived types.

use crate::syntax::ast::*;
use crate::syntax::cursor::{Parsed, Parser};
use terrace_source::Span;

impl<'a> Parser<'a> {
    /// Whether a block that ends with `END keyword` goes on.
    fn inside_block(&mut self) -> bool {
        !self.at_end_of_file() && !self.rest().starts_with(b"end")
    }

    pub(super) fn interface_block(&mut self, span: Span) {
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

    pub(super) fn enumeration(&mut self, span: Span) {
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
    pub(super) fn type_definition(&mut self, span: Span) {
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
