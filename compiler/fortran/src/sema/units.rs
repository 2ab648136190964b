//! Modules, the main program and procedures: first their interfaces, then their bodies.

use super::gather::flags_of;
use super::scope::{Definition, EntityId, Scope, ScopeId, ScopeKind, State, Symbol, with_suggestion};
use super::{Analyzer, Checked, Reported};
use crate::asr::{Base, Flags, Name, Op, Owner, ProcId, Procedure, Variable};
use crate::syntax::ast::{self, Attribute, DeclKind, Flag, Ident, UnitKind};
use terrace_source::Span;

pub enum Module<'a> {
    Waiting(&'a ast::Unit),
    InProgress,
    Done(ScopeId),
}

/// No `USE` can spell this name.
pub const GNU_MODULE: &str = "gnu.extensions";

const INTRINSIC_MODULES: &[(&str, &str)] = &[
    ("iso_fortran_env", include_str!("modules/iso_fortran_env.f90")),
    ("iso_c_binding", include_str!("modules/iso_c_binding.f90")),
    ("ieee_arithmetic", include_str!("modules/ieee_arithmetic.f90")),
    ("ieee_exceptions", include_str!("modules/ieee_exceptions.f90")),
    ("ieee_features", include_str!("modules/ieee_features.f90")),
    (GNU_MODULE, include_str!("modules/gnu_extensions.f90")),
];

fn module_key(unit: &ast::Unit) -> Ident {
    let qualified = |ancestor: &Ident| format!("{}:{}", ancestor.name, unit.name.name).into();
    Ident { name: unit.ancestors.first().map_or(unit.name.name.clone(), qualified), span: unit.name.span }
}

fn entries(unit: &ast::Unit) -> impl Iterator<Item = (&Ident, &ast::Signature)> {
    unit.declarations.iter().filter_map(|declaration| match &declaration.kind {
        DeclKind::Entry { name, signature } => Some((name, signature)),
        _ => None,
    })
}

impl<'a> Analyzer<'a> {
    pub fn program_units(&mut self, units: impl Iterator<Item = &'a ast::Unit> + Clone) {
        let mut has_main = false;
        for unit in units.clone() {
            let is_repeated = match unit.kind {
                UnitKind::Module | UnitKind::Submodule => {
                    self.modules.insert(module_key(unit).name, Module::Waiting(unit)).is_some()
                }
                UnitKind::Program if std::mem::replace(&mut has_main, true) => {
                    self.error(unit.name.span, "this is a second main program");
                    false
                }
                UnitKind::Program | UnitKind::BlockData => false,
                _ => self
                    .externals
                    .insert(unit.name.name.clone(), super::externals::External { unit, procedure: None })
                    .is_some(),
            };
            if is_repeated {
                self.error(unit.name.span, format!("'{}' is defined twice", unit.name.name));
            }
        }
        for unit in units {
            if matches!(unit.kind, UnitKind::Module | UnitKind::Submodule) {
                self.module_scope(&module_key(unit), false).ok();
            } else if self.externals.get(&unit.name.name).is_some_and(|external| std::ptr::eq(external.unit, unit)) {
                self.external_procedure(&unit.name.name).into_iter().for_each(|id| self.procedure_body(unit, id));
            } else if let Ok(id) = self.subprogram(unit, None, ScopeKind::Unit) {
                self.procedure_body(unit, id);
            }
        }
    }

    pub fn module_scope(&mut self, name: &Ident, intrinsic: bool) -> Checked<ScopeId> {
        let builtin = INTRINSIC_MODULES.iter().find(|(known, _)| *known == &*name.name);
        let builtin = builtin.filter(|_| intrinsic || !self.modules.contains_key(&name.name));
        let key: Name = if builtin.is_some() { format!(":{}", name.name).into() } else { name.name.clone() };
        let unit = match (self.modules.get(&key), builtin) {
            (Some(Module::Done(scope)), _) => return Ok(*scope),
            (Some(Module::InProgress), _) => return self.fail(name.span, format!("module '{key}' depends on itself")),
            (Some(Module::Waiting(unit)), _) => *unit,
            (None, Some((_, text))) => self.builtin(text, Span::NONE),
            (None, None) => {
                let known =
                    self.modules.keys().map(|name| &**name).chain(INTRINSIC_MODULES.iter().map(|module| module.0));
                self.diagnostics.push(with_suggestion(
                    name.span,
                    format!("there is no module named '{key}'"),
                    &key,
                    known,
                ));
                return Err(Reported);
            }
        };
        self.modules.insert(key.clone(), Module::InProgress);
        self.deeper(name.span, |this| this.module(unit, key))
    }

    fn module(&mut self, unit: &'a ast::Unit, key: Name) -> Checked<ScopeId> {
        let parent = match &unit.ancestors[..] {
            [] => None,
            [ancestor] => Some(self.module_scope(ancestor, false)?),
            [ancestor, parent, ..] => {
                let name = format!("{}:{}", ancestor.name, parent.name).into();
                Some(self.module_scope(&Ident { name, span: parent.span }, false)?)
            }
        };
        let owner = Owner::Module(self.program.modules.push((
            key.strip_prefix(':').map_or(key.replace(':', "."), |name| format!("intrinsic.{name}")).into(),
            unit.name.span,
        )));
        let scope = self.scopes.push(Scope::new(ScopeKind::Unit, parent, owner));
        self.in_scope(scope, |this| {
            this.gather(&unit.declarations);
            let contained = this.gather_contained(unit);
            this.modules.insert(key, Module::Done(scope));
            this.declare_listed_names(unit);
            if let Some(statement) = unit.body.first() {
                this.error(statement.span, "a module cannot hold executable statements outside its procedures");
            }
            this.finish_declarations();
            this.contained_bodies(unit, contained);
        });
        Ok(scope)
    }

    /// A name that only a `PUBLIC` or `PRIVATE` statement mentions is a variable of the module.
    fn declare_listed_names(&mut self, unit: &ast::Unit) {
        for declaration in &unit.declarations {
            let DeclKind::Entities { type_spec: None, entities, .. } = &declaration.kind else { continue };
            for entity in entities
                .iter()
                .filter(|entity| entity.name.name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_'))
            {
                if self.lookup(&entity.name).is_none() {
                    self.local(&entity.name);
                }
            }
        }
    }

    /// Gives each contained procedure an entity, unless it is the body of an interface in the same module.
    fn gather_contained(&mut self, unit: &'a ast::Unit) -> Vec<Option<EntityId>> {
        let gather = |inner: &'a ast::Unit| {
            if inner.kind == UnitKind::ModuleProcedure || self.separate_interface(inner).is_some() {
                return None;
            }
            let id = self.gather_definition(&inner.name, Definition::Subprogram(inner));
            entries(inner).for_each(|(name, _)| _ = self.gather_definition(name, Definition::Entry(id)));
            Some(id)
        };
        unit.contains.iter().map(gather).collect()
    }

    /// The interface that a separate module procedure implements, and its scope.
    fn separate_interface(&mut self, unit: &ast::Unit) -> Option<(&'a ast::Unit, ScopeId)> {
        if unit.kind != UnitKind::ModuleProcedure && !unit.prefixes.contains(&Flag::Module) {
            return None;
        }
        self.enclosing(self.scope).find_map(|scope| {
            match self.entities[*self.scopes[scope].names.get(&unit.name.name)?].definition {
                Definition::Interface(interface) if interface.prefixes.contains(&Flag::Module) => {
                    Some((interface, scope))
                }
                _ => None,
            }
        })
    }

    fn contained_bodies(&mut self, unit: &'a ast::Unit, entities: Vec<Option<EntityId>>) {
        for (inner, entity) in unit.contains.iter().zip(entities) {
            let procedure = match entity {
                Some(entity) => self.resolve(entity),
                None => self.subprogram(inner, None, ScopeKind::Unit).map(|id| Symbol::Procedure { id, interface: id }),
            };
            if let Ok(Symbol::Procedure { id, .. }) = procedure
                && self.procedure_scopes.contains_key(&id)
            {
                self.procedure_body(inner, id);
            }
        }
    }

    /// Makes the procedure of a unit in the current scope, with its dummies and result resolved.
    pub fn subprogram(&mut self, unit: &'a ast::Unit, entity: Option<EntityId>, kind: ScopeKind) -> Checked<ProcId> {
        let separate = self.separate_interface(unit);
        let header = match (unit.kind, separate) {
            (UnitKind::ModuleProcedure, Some((interface, _))) => interface,
            (UnitKind::ModuleProcedure, None) => {
                return self.fail(unit.name.span, format!("no MODULE interface declares '{}'", unit.name.name));
            }
            _ => unit,
        };
        let mut flags = header.prefixes.iter().fold(Flags::empty(), |flags, &prefix| flags | flags_of(prefix));
        flags.set(
            Flags::PURE,
            flags.intersects(Flags::PURE | Flags::ELEMENTAL) && !header.prefixes.contains(&Flag::Impure),
        );
        flags.set(Flags::DEFINED, kind == ScopeKind::Unit && unit.kind != UnitKind::BlockData);
        flags.set(Flags::MAIN, unit.kind == UnitKind::Program);
        let home = match separate {
            Some((_, scope)) => self.scopes[scope].owner,
            None if kind == ScopeKind::Interface => Owner::Global,
            None => self.owner(),
        };
        let id = self.new_procedure(&unit.name, home, flags);
        if let Some(entity) =
            entity.filter(|&entity| !self.entities[entity].flags.intersects(Flags::DUMMY | Flags::POINTER))
        {
            self.entities[entity].state = State::Resolved(Symbol::Procedure { id, interface: id });
        }
        let host = (self.owner() != Owner::Global).then_some(self.scope);
        let scope = self.scopes.push(Scope::new(kind, host, Owner::Procedure(id)));
        self.procedure_scopes.insert(id, scope);
        let entry_ids: Vec<ProcId> = entries(unit).map(|(name, _)| self.new_procedure(name, home, flags)).collect();
        self.in_scope(scope, |this| {
            this.gather_dummies(&header.signature);
            let mut all = vec![(id, &header.name, &header.signature)];
            all.extend(entry_ids.iter().zip(entries(unit)).map(|(&id, (name, signature))| (id, name, signature)));
            for &(each, name, signature) in &all {
                this.gather_own_name(each, name, signature, header, each == id);
            }
            if unit.kind == UnitKind::ModuleProcedure {
                this.gather(&header.declarations);
            }
            this.gather(&unit.declarations);
            this.scopes[scope].entries = entry_ids;
            let results: Vec<_> =
                all.iter().map(|&(id, name, signature)| this.signature(id, name, signature, header.kind)).collect();
            results.into_iter().collect::<Checked<()>>()
        })
        .ok();
        Ok(id)
    }

    /// A procedure in the current scope, linked under the name that gfortran gives one in `home`.
    pub fn new_procedure(&mut self, name: &Ident, home: Owner, flags: Flags) -> ProcId {
        let link_name = match home {
            _ if flags.contains(Flags::MAIN) => "MAIN__".to_owned(),
            Owner::Module(module) => format!("__{}_MOD_{}", self.program.modules[module].0, name.name),
            Owner::Procedure(host) => format!("{}.{}", self.program[host].link_name, name.name),
            Owner::Global | Owner::Type(_) => format!("{}_", name.name),
        };
        let source_name = if name.name.is_empty() { "main".into() } else { name.name.clone() };
        self.program.procedures.push(Procedure::new(source_name, name.span, self.owner(), flags, link_name.into()))
    }

    /// Declares the result variable, and the name by which an external procedure may call itself.
    fn gather_own_name(
        &mut self,
        id: ProcId,
        name: &Ident,
        signature: &ast::Signature,
        unit: &'a ast::Unit,
        is_first: bool,
    ) {
        if unit.kind == UnitKind::Function {
            let result = self.local(signature.result.as_ref().unwrap_or(name));
            self.entities[result].flags |= Flags::RESULT;
            self.entities[result].type_spec =
                unit.result_type.as_ref().filter(|_| is_first).or(self.entities[result].type_spec);
        }
        let is_free = !self.scopes[self.scope].names.contains_key(&name.name);
        if self.program[id].owner == Owner::Global
            && matches!(unit.kind, UnitKind::Function | UnitKind::Subroutine)
            && is_free
        {
            self.define(name, Symbol::Procedure { id, interface: id });
        }
    }

    fn signature(&mut self, id: ProcId, name: &Ident, signature: &ast::Signature, kind: UnitKind) -> Checked<()> {
        // If any part fails, calls must not be checked against the rest.
        self.program[id].flags |= Flags::IMPLICIT;
        let variable = |this: &mut Self, name: &Ident| match this.declared(name, "variable")? {
            Symbol::Variable(variable) => Ok(variable),
            _ => this.fail(name.span, format!("'{}' cannot be a dummy argument or a result", name.name)),
        };
        let dummies: Vec<_> =
            signature.dummies.iter().filter(|dummy| &*dummy.name != "*").map(|dummy| variable(self, dummy)).collect();
        let has_alternates = dummies.len() < signature.dummies.len();
        self.program[id].dummies = dummies.into_iter().collect::<Checked<_>>()?;
        if kind == UnitKind::Function {
            self.program[id].result = Some(variable(self, signature.result.as_ref().unwrap_or(name))?);
        } else if has_alternates {
            let result = Variable::new("return".into(), name.span, self.owner(), Base::INTEGER.scalar(), Flags::RESULT);
            self.program[id].result = Some(self.add_variable(result));
            self.program[id].flags |= Flags::ALTERNATE_RETURNS;
        }
        if let Some(Attribute::Bind { name: label }) = &signature.bind {
            self.program[id].flags |= Flags::BIND_C;
            if let Some(label) = self.binding_label(name, label.as_ref())?.filter(|_| !self.is_internal(id)) {
                self.program[id].link_name = label;
            }
        }
        self.program[id].flags -= Flags::IMPLICIT;
        Ok(())
    }

    fn is_internal(&self, id: ProcId) -> bool {
        self.program[id].is(Flags::DEFINED) && matches!(self.program[id].owner, Owner::Procedure(_))
    }

    /// The C name of something with `BIND(C)`, unless that is blank.
    pub fn binding_label(&mut self, name: &Ident, label: Option<&ast::Expr>) -> Checked<Option<Name>> {
        let Some(label) = label else { return Ok(Some(name.name.clone())) };
        match self.constant(label)?.op {
            Op::Text(text) => {
                Ok(Some(String::from_utf8_lossy(&text).trim().into()).filter(|label: &Name| !label.is_empty()))
            }
            _ => self.fail(label.span, "NAME= needs a character constant"),
        }
    }

    fn procedure_body(&mut self, unit: &'a ast::Unit, id: ProcId) {
        self.in_scope(self.procedure_scopes[&id], |this| {
            let contained = this.gather_contained(unit);
            let statements = this.gather_statement_functions(&unit.body);
            this.finish_declarations();
            this.program[id].body = this.procedure_statements(statements);
            if this.is_internal(id)
                && let Some(inner) = unit.contains.first()
            {
                this.error(inner.name.span, "an internal procedure cannot contain procedures");
            }
            this.contained_bodies(unit, contained);
            this.share_entry_results(id);
            this.warn_about_variables(id);
        });
    }

    /// Resolves what nothing has needed yet, then lays out and initialises static storage.
    pub fn finish_declarations(&mut self) {
        for index in 0..self.scopes[self.scope].entities.len() {
            let entity = self.scopes[self.scope].entities[index];
            self.resolve(entity).ok();
            if self.entities[entity].specifics.is_some() {
                self.specifics(entity);
            }
        }
        self.finish_types();
        self.overlay_storage();
        self.data_statements();
    }

    /// The result variables of a function and its entries share storage.
    fn share_entry_results(&mut self, id: ProcId) {
        let procedures = self.scopes[self.scope].entries.clone();
        let results: Vec<_> = procedures.iter().chain([&id]).filter_map(|&each| self.program[each].result).collect();
        if results.len() > 1 {
            results.into_iter().for_each(|result| self.program[result].flags |= Flags::VOLATILE);
        }
    }
}
