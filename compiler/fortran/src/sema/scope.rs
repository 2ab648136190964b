//! Scopes, and what a name means in one: by local declaration, use association or host association.

use super::{Analyzer, Checked, Reported};
use crate::asr::{Expr, Flags, Intrinsic, Name, Owner, ProcId, TypeId, VarId};
use crate::syntax::ast::{self, Ident};
use cranelift_entity::entity_impl;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::rc::Rc;
use terrace_source::{Diagnostic, Span};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ScopeId(u32);
entity_impl!(ScopeId);

impl ScopeId {
    /// Where program units are declared.
    pub const GLOBAL: ScopeId = ScopeId(0);
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct EntityId(u32);
entity_impl!(EntityId);

/// Several generic interfaces, and a type, may share a name.
pub type Entities = SmallVec<EntityId, 2>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ScopeKind {
    Unit,
    Interface,
    Construct,
}

pub struct Scope<'a> {
    pub kind: ScopeKind,
    pub parent: Option<ScopeId>,
    pub owner: Owner,
    pub names: FxHashMap<Name, EntityId>,
    /// In the order declared.
    pub entities: Vec<EntityId>,
    /// Modules used without `ONLY`, each with the names that were renamed.
    pub uses: Vec<(ScopeId, Vec<Name>)>,
    /// Names from `ONLY` and rename lists.
    pub imports: FxHashMap<Name, Entities>,
    /// What `imports` and `uses` together give for a name.
    use_cache: FxHashMap<Name, Entities>,
    /// `IMPLICIT`, `COMMON`, `EQUIVALENCE` and `DATA` statements.
    pub statements: Vec<&'a ast::Decl>,
    pub formats: FxHashMap<u32, &'a [u8]>,
    pub is_public: FxHashMap<Name, bool>,
    pub private_by_default: bool,
    pub saves_all: bool,
    pub entries: Vec<ProcId>,
}

impl Scope<'_> {
    pub fn global() -> Self {
        Scope::new(ScopeKind::Unit, None, Owner::Global)
    }

    pub fn new(kind: ScopeKind, parent: Option<ScopeId>, owner: Owner) -> Self {
        let (names, entities, uses, imports, use_cache, statements, formats, is_public, entries) = Default::default();
        let (private_by_default, saves_all) = (false, false);
        Scope {
            kind,
            parent,
            owner,
            names,
            entities,
            uses,
            imports,
            use_cache,
            statements,
            formats,
            is_public,
            private_by_default,
            saves_all,
            entries,
        }
    }
}

/// Everything that one scope says about one name.
#[derive(Clone)]
pub struct Entity<'a> {
    pub name: Ident,
    pub scope: ScopeId,
    pub definition: Definition<'a>,
    pub type_spec: Option<&'a ast::TypeSpec>,
    pub bounds: &'a [ast::Expr],
    pub length: Option<&'a ast::Expr>,
    pub initial: Option<&'a ast::Expr>,
    pub bind_name: Option<&'a ast::Expr>,
    pub flags: Flags,
    /// The specific procedures, if the name is generic.
    pub specifics: Option<Vec<&'a Ident>>,
    pub state: State,
}

#[derive(Clone)]
pub enum Definition<'a> {
    Object,
    External,
    Intrinsic,
    /// Nothing but a generic name.
    Generic,
    Subprogram(&'a ast::Unit),
    Interface(&'a ast::Unit),
    /// An entry of this subprogram.
    Entry(EntityId),
    Type(&'a ast::TypeDefinition),
    Enumerator {
        previous: Option<EntityId>,
    },
    Namelist(Vec<&'a Ident>),
    StatementFunction {
        dummies: &'a [ast::Argument],
        value: &'a ast::Expr,
    },
}

#[derive(Clone)]
pub enum State {
    Gathered,
    Resolving,
    Resolved(Symbol),
    Failed,
}

#[derive(Clone)]
pub enum Symbol {
    Variable(VarId),
    Procedure {
        id: ProcId,
        interface: ProcId,
    },
    Type(TypeId),
    Intrinsic(Name),
    /// An argument of a formula or statement function, or a type parameter.
    Alias(Rc<Expr>),
    /// A generic name, namelist or statement function: its [`Definition`] says the rest.
    Other,
}

impl<'a> Entity<'a> {
    pub fn new(name: Ident, scope: ScopeId) -> Entity<'a> {
        let (type_spec, bounds, length, initial, bind_name, flags, specifics) = Default::default();
        let (definition, state) = (Definition::Object, State::Gathered);
        Entity { name, scope, definition, type_spec, bounds, length, initial, bind_name, flags, specifics, state }
    }
}

impl<'a> Analyzer<'a> {
    pub fn owner(&self) -> Owner {
        self.scopes[self.scope].owner
    }

    pub fn in_scope<T>(&mut self, scope: ScopeId, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope, scope);
        let result = work(self);
        self.scope = outer;
        result
    }

    /// Runs `work` in a new scope for a construct's own names, which sees those of `parent`.
    pub fn in_new_scope<T>(&mut self, parent: Option<ScopeId>, work: impl FnOnce(&mut Self) -> T) -> T {
        let scope = self.scopes.push(Scope::new(ScopeKind::Construct, parent, self.owner()));
        self.in_scope(scope, work)
    }

    pub fn in_construct<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.in_new_scope(Some(self.scope), work)
    }

    /// `scope` and those around it.
    pub fn enclosing(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self.scopes[scope].parent)
    }

    /// The current scope's entity of this name, which is made if need be.
    pub fn local(&mut self, name: &Ident) -> EntityId {
        let (scope, entities) = (&mut self.scopes[self.scope], &mut self.entities);
        *scope.names.entry(name.name.clone()).or_insert_with(|| {
            let id = entities.push(Entity::new(name.clone(), self.scope));
            scope.entities.push(id);
            id
        })
    }

    pub fn define(&mut self, name: &Ident, symbol: Symbol) {
        let id = self.local(name);
        self.entities[id].state = State::Resolved(symbol);
    }

    /// A new entity for an undeclared name, in the innermost scope that is not a construct.
    pub fn implicit_entity(&mut self, name: &Ident) -> EntityId {
        let unit = self.enclosing(self.scope).find(|&scope| self.scopes[scope].kind != ScopeKind::Construct);
        self.in_scope(unit.unwrap_or(self.scope), |this| this.local(name))
    }

    /// The entities of this name in one scope, without its host.
    fn visible(&mut self, scope: ScopeId, name: &Name) -> Entities {
        let tables = &self.scopes[scope];
        let mut found: Entities = tables.names.get(name).copied().into_iter().collect();
        let is_whole = |&id: &EntityId| {
            self.entities[id].specifics.is_none() && !matches!(self.entities[id].definition, Definition::Type(_))
        };
        if found.first().is_some_and(is_whole) || (tables.uses.is_empty() && tables.imports.is_empty()) {
            return found;
        }
        found.extend(self.use_associated(scope, name));
        found
    }

    pub fn use_associated(&mut self, scope: ScopeId, name: &Name) -> Entities {
        if let Some(known) = self.scopes[scope].use_cache.get(name) {
            return known.clone();
        }
        let mut found = self.scopes[scope].imports.get(name).cloned().unwrap_or_default();
        for index in 0..self.scopes[scope].uses.len() {
            let (module, renamed) = &self.scopes[scope].uses[index];
            if !renamed.contains(name) {
                let new: Entities = self.exported(*module, name).into_iter().filter(|id| !found.contains(id)).collect();
                found.extend(new);
            }
        }
        self.scopes[scope].use_cache.insert(name.clone(), found.clone());
        found
    }

    pub fn exported(&mut self, module: ScopeId, name: &Name) -> Entities {
        let tables = &self.scopes[module];
        let is_public = tables.is_public.get(name).copied().unwrap_or(!tables.private_by_default);
        if is_public { self.visible(module, name) } else { Entities::new() }
    }

    /// What a name means here. If it is generic and also something else, the something else.
    pub fn lookup(&mut self, name: &Ident) -> Option<EntityId> {
        let (mut next, mut generic) = (Some(self.scope), None);
        while let Some(scope) = next {
            let found = self.visible(scope, &name.name);
            let mut specific = found.iter().filter(|&&id| !matches!(self.entities[id].definition, Definition::Generic));
            if let Some(&first) = specific.next() {
                let is_variable = |&id: &EntityId| {
                    matches!(self.entities[id].definition, Definition::Object) && self.entities[id].initial.is_none()
                };
                if specific.any(is_variable) {
                    self.error(name.span, format!("'{}' is ambiguous: it comes from more than one module", name.name));
                }
                return generic
                    .filter(|_| !matches!(self.entities[first].definition, Definition::Type(_)))
                    .or(Some(first));
            }
            generic = generic.or(found.first().copied());
            next = self.scopes[scope].parent;
        }
        generic
    }

    /// The generic interfaces of this name that apply here, innermost first.
    pub fn generics(&mut self, name: &Name) -> Entities {
        let (mut next, mut generics) = (Some(self.scope), Entities::new());
        while let Some(scope) = next {
            let found = self.visible(scope, name);
            let before = generics.len();
            generics.extend(found.iter().copied().filter(|&id| self.entities[id].specifics.is_some()));
            next = self.scopes[scope].parent.filter(|_| found.is_empty() || generics.len() > before);
        }
        generics
    }

    /// The symbol of a name that must have been declared.
    pub fn declared(&mut self, name: &Ident, what: &str) -> Checked<Symbol> {
        match self.lookup(name) {
            Some(entity) => self.resolve(entity),
            None => Err(self.unknown_name(name, format!("there is no {what} named '{}'", name.name))),
        }
    }

    /// Reports an unknown name, with the nearest known one.
    pub fn unknown_name(&mut self, name: &Ident, message: String) -> Reported {
        if self.diagnostics.is_full() {
            return Reported;
        }
        let scopes = self.enclosing(self.scope).map(|scope| &self.scopes[scope]);
        let with_used = scopes.flat_map(|scope| scope.uses.iter().map(|used| &self.scopes[used.0]).chain([scope]));
        let is_sound =
            |(_, id): &(&Name, &EntityId)| !matches!(self.entities[**id].state, State::Failed | State::Resolving);
        let names = with_used
            .flat_map(|scope| scope.names.iter().filter(is_sound).map(|pair| pair.0).chain(scope.imports.keys()));
        let intrinsics = Intrinsic::NAMES.iter().copied().chain(super::formulas::names());
        let known = names.map(|name| &**name).chain(intrinsics.filter(|known| known.len() > 3 && !known.contains('$')));
        let diagnostic = with_suggestion(name.span, message, &name.name, known);
        self.diagnostics.push(diagnostic);
        Reported
    }
}

pub fn with_suggestion<'n>(
    span: Span,
    message: String,
    name: &str,
    known: impl Iterator<Item = &'n str>,
) -> Diagnostic {
    let near =
        known.filter(|known| known.len().abs_diff(name.len()) <= 2).map(|known| (edit_distance(name, known), known));
    match near.filter(|&(distance, _)| 0 < distance && distance <= name.len() / 3).min() {
        Some((_, nearest)) => Diagnostic::error(span, format!("{message}; did you mean '{nearest}'?")),
        None => Diagnostic::error(span, message),
    }
}

/// The number of insertions, deletions, changes and swaps of neighbours that turn `a` into `b`.
fn edit_distance(a: &str, b: &str) -> usize {
    let (a, b) = (a.as_bytes(), b.as_bytes());
    let mut rows: Vec<Vec<usize>> = (0..=a.len()).map(|i| (i..=i + b.len()).collect()).collect();
    for i in 1..=a.len() {
        for j in 1..=b.len() {
            let change = rows[i - 1][j - 1] + usize::from(a[i - 1] != b[j - 1]);
            rows[i][j] = change.min(rows[i - 1][j] + 1).min(rows[i][j - 1] + 1);
            if i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1] {
                rows[i][j] = rows[i][j].min(rows[i - 2][j - 2] + 1);
            }
        }
    }
    rows[a.len()][b.len()]
}
