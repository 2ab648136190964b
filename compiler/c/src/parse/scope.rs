//! What names mean. Each name's current meaning sits in a table, and leaving a scope undoes what the scope changed.

use super::Parser;
use crate::ast::{GlobalId, LocalId};
use crate::names::Name;
use crate::token::{Kind, Token};
use crate::types::Type;
use crate::{Dialect, headers};
use cranelift_entity::SecondaryMap;
use terrace_source::{Diagnostic, Span};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Entity {
    Local(LocalId),
    Global(GlobalId),
    Constant(i64, Type),
    Typedef(Type),
    Tag(Kind, Type),
    /// A label that `__label__` made local, under a name that is unique in its function.
    Label(Name),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Namespace {
    Ordinary,
    Tag,
    Label,
}

#[derive(Clone, Copy)]
pub struct Binding {
    pub entity: Entity,
    pub span: Span,
    depth: u32,
}

#[derive(Default)]
pub struct Scopes {
    current: [SecondaryMap<Name, Option<Binding>>; 3],
    hidden: Vec<(Namespace, Name, Option<Binding>)>,
    /// The length of `hidden` where each open scope began.
    starts: Vec<usize>,
}

impl Scopes {
    pub fn depth(&self) -> usize {
        self.starts.len()
    }

    pub fn enter(&mut self) {
        self.starts.push(self.hidden.len());
    }

    pub fn leave(&mut self) {
        self.leave_to(self.depth() - 1);
    }

    pub fn leave_to(&mut self, depth: usize) {
        let Some(start) = self.starts.drain(depth..).next() else { return };
        for (namespace, name, binding) in self.hidden.drain(start..).rev() {
            self.current[namespace as usize][name] = binding;
        }
    }

    pub fn bind(&mut self, name: Name, entity: Entity, span: Span) {
        let namespace = match entity {
            Entity::Tag(..) => Namespace::Tag,
            Entity::Label(_) => Namespace::Label,
            _ => Namespace::Ordinary,
        };
        let binding = Binding { entity, span, depth: self.depth() as u32 };
        self.hidden.push((namespace, name, self.current[namespace as usize][name].replace(binding)));
    }

    pub fn find(&self, namespace: Namespace, name: Name) -> Option<Binding> {
        self.current[namespace as usize][name]
    }

    pub fn find_innermost(&self, namespace: Namespace, name: Name) -> Option<Binding> {
        self.find(namespace, name).filter(|binding| binding.depth as usize == self.depth())
    }

    pub fn entity(&self, name: Name) -> Option<Entity> {
        self.find(Namespace::Ordinary, name).map(|binding| binding.entity)
    }
}

impl Parser<'_> {
    /// Binds the names that need no header. They sit outside file scope, so a program may reuse them.
    pub(super) fn predeclare(&mut self) {
        let null = Entity::Constant(0, self.unit.types.pointer_to(Type::VOID));
        let names = [
            ("bool", Entity::Typedef(Type::BOOL)),
            ("true", Entity::Constant(1, Type::BOOL)),
            ("false", Entity::Constant(0, Type::BOOL)),
            ("nullptr", null),
            ("__builtin_va_list", Entity::Typedef(self.unit.types.pointer_to(Type::CHAR))),
            ("__int128_t", Entity::Typedef(Type::INT128)),
            ("__uint128_t", Entity::Typedef(Type::UNSIGNED_INT128)),
        ];
        for (name, entity) in names.into_iter().chain((self.dialect == Dialect::TinyC).then_some(("null", null))) {
            self.scopes.bind(self.unit.names.intern(name), entity, Span::NONE);
        }
    }

    pub(super) fn typedef(&self, token: Token) -> Option<Type> {
        match self.scopes.entity(token.name) {
            Some(Entity::Typedef(ty)) if token.kind == Kind::Identifier => Some(ty),
            _ => None,
        }
    }

    /// Binds an ordinary name, reporting a clash with another meaning in the same scope.
    pub(super) fn declare(&mut self, name: Name, entity: Entity, span: Span) {
        if let Some(old) = self.scopes.find_innermost(Namespace::Ordinary, name) {
            let repeats = old.entity == entity && !matches!(entity, Entity::Constant(..));
            if !repeats && !self.overrides_library(old.span, span) {
                self.clash(span, format!("'{}' is already declared in this scope", self.name(name)), old.span);
            }
        }
        self.scopes.bind(name, entity, span);
    }

    /// tinyC programs may declare the library's names in their own way.
    pub(super) fn overrides_library(&self, old: Span, new: Span) -> bool {
        self.dialect == Dialect::TinyC && (headers::contain(self.sources, old) || headers::contain(self.sources, new))
    }

    pub(super) fn clash(&mut self, span: Span, message: String, earlier: Span) {
        self.diagnostics.push(Diagnostic::error(span, message).note(earlier, "the earlier one is here"));
    }

    /// Reports a name that is not declared, with the header that would declare it.
    pub(super) fn undeclared(&mut self, token: Token, mut report: Diagnostic) {
        if let Some(header) = headers::defining(self.spelling(token)) {
            report = report.help(format!("add '#include <{header}>'"));
        }
        self.diagnostics.push(report);
    }
}
