//! Sorts a scope's declarations by the name that they speak of. Nothing is evaluated yet.

use super::scope::{Definition, Entity, EntityId, ScopeKind, State, with_suggestion};
use super::{Analyzer, Checked};
use crate::asr::Flags;
use crate::syntax::ast::{self, Attribute, DeclKind, ExprKind, Flag, Ident, StmtKind};
use terrace_source::Diagnostic;

impl<'a> Entity<'a> {
    /// Takes in one entity of a type declaration or attribute statement.
    pub fn absorb(
        &mut self,
        type_spec: Option<&'a ast::TypeSpec>,
        attributes: &'a [Attribute],
        entity: &'a ast::Entity,
    ) {
        self.type_spec = type_spec.or(self.type_spec);
        for attribute in attributes {
            match attribute {
                Attribute::Flag { flag: Flag::External } => self.definition = Definition::External,
                Attribute::Flag { flag: Flag::Intrinsic } => self.definition = Definition::Intrinsic,
                Attribute::Flag { flag } => self.flags |= flags_of(*flag),
                Attribute::Dimension { bounds } => self.bounds = bounds,
                Attribute::Bind { name } => (self.flags, self.bind_name) = (self.flags | Flags::BIND_C, name.as_ref()),
                Attribute::Codimension | Attribute::Pass { .. } | Attribute::Extends { .. } => {}
            }
        }
        if !entity.bounds.is_empty() {
            self.bounds = &entity.bounds;
        }
        self.length = entity.length.as_deref().or(self.length);
        self.initial = entity.initial.as_deref().or(self.initial);
    }
}

pub fn flags_of(flag: Flag) -> Flags {
    match flag {
        Flag::Allocatable => Flags::ALLOCATABLE,
        Flag::Contiguous => Flags::CONTIGUOUS,
        Flag::Elemental => Flags::ELEMENTAL,
        Flag::IntentIn => Flags::IN,
        Flag::IntentOut => Flags::OUT,
        Flag::IntentInOut => Flags::IN | Flags::OUT,
        Flag::Optional => Flags::OPTIONAL,
        Flag::Parameter => Flags::PARAMETER,
        Flag::Pointer => Flags::POINTER,
        Flag::Protected => Flags::PROTECTED,
        Flag::Pure => Flags::PURE,
        Flag::Recursive => Flags::RECURSIVE,
        Flag::Save => Flags::SAVE,
        Flag::Target => Flags::TARGET,
        Flag::Value => Flags::VALUE,
        Flag::Volatile | Flag::Asynchronous => Flags::VOLATILE,
        _ => Flags::empty(),
    }
}

impl<'a> Analyzer<'a> {
    pub fn gather(&mut self, declarations: &'a [ast::Decl]) {
        // A rename in any list also hides the original from a plain USE of that module, so those come first.
        for with_only in [false, true] {
            for declaration in declarations {
                if let DeclKind::Use { module, intrinsic, only, names } = &declaration.kind
                    && *only == with_only
                {
                    self.use_module(module, *intrinsic, *only, names).ok();
                }
            }
        }
        for declaration in declarations {
            self.gather_one(declaration);
        }
    }

    fn gather_one(&mut self, declaration: &'a ast::Decl) {
        match &declaration.kind {
            DeclKind::Use { .. } | DeclKind::Import { .. } => {}
            DeclKind::Entities { type_spec, attributes, entities } => {
                self.gather_entities(type_spec.as_ref(), attributes, entities)
            }
            DeclKind::Type { definition } => {
                self.gather_definition(&definition.name, Definition::Type(definition));
                self.gather_access(&definition.name, &definition.attributes);
            }
            DeclKind::Interface { generic, bodies, procedures, .. } => {
                for body in bodies {
                    self.gather_definition(&body.name, Definition::Interface(body));
                }
                if let Some(generic) = generic {
                    let id = self.local(generic);
                    let entity = &mut self.entities[id];
                    if matches!(entity.definition, Definition::Object) {
                        entity.definition = Definition::Generic;
                    }
                    entity
                        .specifics
                        .get_or_insert_default()
                        .extend(bodies.iter().map(|body| &body.name).chain(procedures));
                }
            }
            DeclKind::Enum { enumerators } => {
                let mut previous = None;
                for enumerator in enumerators {
                    let id = self.gather_definition(&enumerator.name, Definition::Enumerator { previous });
                    self.entities[id].initial = enumerator.initial.as_deref();
                    previous = Some(id);
                }
            }
            DeclKind::Namelist { group, members } => {
                let id = self.local(group);
                match &mut self.entities[id].definition {
                    Definition::Namelist(earlier) => earlier.extend(members),
                    other => *other = Definition::Namelist(members.iter().collect()),
                }
            }
            DeclKind::Format { label, text } => {
                if self.scopes[self.scope].formats.insert(*label, text).is_some() {
                    self.error(declaration.span, format!("label {label} is defined twice"));
                }
            }
            DeclKind::Entry { .. } if self.scopes[self.scope].kind == ScopeKind::Interface => {
                self.error(declaration.span, "an interface body cannot hold an ENTRY statement");
            }
            DeclKind::Entry { signature, .. } => self.gather_dummies(signature),
            DeclKind::Common { members, .. } => {
                self.gather_entities(None, &[], members);
                self.scopes[self.scope].statements.push(declaration);
            }
            DeclKind::Equivalence { objects } => {
                for mut object in objects {
                    while let ExprKind::Apply { base, .. } = &object.kind {
                        object = base;
                    }
                    if let Some(name) = object.as_name() {
                        self.local(&Ident { name: name.clone(), span: object.span });
                    }
                }
                self.scopes[self.scope].statements.push(declaration);
            }
            DeclKind::ImplicitNone | DeclKind::Implicit { .. } | DeclKind::Data { .. } => {
                self.scopes[self.scope].statements.push(declaration);
            }
        }
    }

    pub fn gather_dummies(&mut self, signature: &ast::Signature) {
        for dummy in signature.dummies.iter().filter(|dummy| &*dummy.name != "*") {
            let id = self.local(dummy);
            self.entities[id].flags |= Flags::DUMMY;
        }
    }

    fn gather_entities(
        &mut self,
        type_spec: Option<&'a ast::TypeSpec>,
        attributes: &'a [Attribute],
        entities: &'a [ast::Entity],
    ) {
        let says = |flag| attributes.iter().any(|attribute| attribute.is(flag));
        if entities.is_empty() {
            self.scopes[self.scope].private_by_default |= says(Flag::Private);
            self.scopes[self.scope].saves_all |= says(Flag::Save);
        }
        for entity in entities {
            self.gather_access(&entity.name, attributes);
            // These statements may speak of a name from another scope, so they declare nothing.
            let is_local = self.scopes[self.scope].names.contains_key(&entity.name.name);
            let says_volatile = says(Flag::Volatile) || says(Flag::Asynchronous);
            if type_spec.is_none() && (says(Flag::Public) || says(Flag::Private) || (says_volatile && !is_local)) {
                continue;
            }
            if type_spec.is_some() && !is_local && !self.use_associated(self.scope, &entity.name.name).is_empty() {
                self.error(entity.name.span, format!("'{}' is already declared by a module in use", entity.name.name));
            }
            let id = self.local(&entity.name);
            if type_spec.is_some() && self.entities[id].type_spec.is_some() {
                self.declared_twice(&entity.name, id);
            }
            if type_spec.is_some() {
                self.entities[id].name.span = entity.name.span;
            }
            self.entities[id].absorb(type_spec, attributes, entity);
        }
    }

    fn gather_access(&mut self, name: &Ident, attributes: &[Attribute]) {
        if let Some(access) =
            attributes.iter().find(|attribute| attribute.is(Flag::Public) || attribute.is(Flag::Private))
        {
            self.scopes[self.scope].is_public.insert(name.name.clone(), access.is(Flag::Public));
        }
    }

    pub fn gather_definition(&mut self, name: &Ident, definition: Definition<'a>) -> EntityId {
        let id = self.local(name);
        let entity = &self.entities[id];
        let is_new =
            matches!(entity.definition, Definition::Object | Definition::Generic) && entity.type_spec.is_none();
        if !is_new {
            self.declared_twice(name, id);
        }
        self.entities[id].definition = definition;
        id
    }

    fn declared_twice(&mut self, name: &Ident, earlier: EntityId) {
        let error = Diagnostic::error(name.span, format!("'{}' is declared twice", name.name));
        self.diagnostics.push(error.note(self.entities[earlier].name.span, "the first declaration is here"));
    }

    fn use_module(&mut self, name: &Ident, intrinsic: bool, only: bool, names: &[ast::Rename]) -> Checked<()> {
        let module = self.module_scope(name, intrinsic);
        for rename in names {
            let original = rename.original.as_ref().unwrap_or(&rename.local);
            let found = module.map(|module| self.exported(module, &original.name)).unwrap_or_default();
            // A type-bound operator has no entity, and comes with its type.
            let is_plain_name = original.name.starts_with(char::is_alphabetic) && !original.name.ends_with(')');
            if found.is_empty() && is_plain_name {
                if let Ok(module) = module {
                    let message = format!("module '{}' has no public '{}'", name.name, original.name);
                    let known = self.scopes[module].names.keys().map(|name| &**name);
                    self.diagnostics.push(with_suggestion(original.span, message, &original.name, known));
                }
                let id = self.local(&rename.local);
                self.entities[id].state = State::Failed;
            }
            let imported = self.scopes[self.scope].imports.entry(rename.local.name.clone()).or_default();
            imported.retain(|id| !found.contains(id));
            imported.extend(found);
        }
        let (module, uses) = (module?, &mut self.scopes[self.scope].uses);
        let renamed = names.iter().filter_map(|rename| Some(rename.original.as_ref()?.name.clone()));
        match uses.iter_mut().find(|used| used.0 == module) {
            Some(used) => used.1.extend(renamed),
            None if !only => uses.push((module, renamed.collect())),
            None => {}
        }
        Ok(())
    }

    /// Takes the statement functions from the start of a body, and returns the rest.
    pub fn gather_statement_functions(&mut self, mut body: &'a [ast::Stmt]) -> &'a [ast::Stmt] {
        while let [ast::Stmt { kind: StmtKind::Assign { target, value }, .. }, rest @ ..] = body
            && let ExprKind::Apply { base, arguments } = &target.kind
            && let Some(name) = base.as_name()
            && arguments.iter().all(|argument| argument.keyword.is_none() && argument.value.as_name().is_some())
        {
            let name = Ident { name: name.clone(), span: base.span };
            let is_taken = self.lookup(&name).map(|id| &self.entities[id]).is_some_and(|entity| {
                let is_plain = entity.bounds.is_empty() && entity.flags.is_empty();
                entity.scope != self.scope || !is_plain || !matches!(entity.definition, Definition::Object)
            });
            if is_taken {
                break;
            }
            let id = self.local(&name);
            self.entities[id].definition = Definition::StatementFunction { dummies: arguments, value };
            body = rest;
        }
        body
    }
}
