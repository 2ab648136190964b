//! Derived types. A type gets its components, and later its bindings, when something first needs them, so that
//! types and procedures may refer to each other in any order.

use super::scope::{Entity, ScopeId, Symbol};
use super::{Analyzer, Checked, MAX_DEPTH, Reported};
use crate::asr::{Base, DerivedType, Expr, Flags, Holding, Name, Owner, ProcId, TypeId, VarId, Variable};
use crate::syntax::ast::{self, Attribute, Binding, DeclKind, Flag, Ident};
use rustc_hash::FxHashMap;
use terrace_source::Span;

/// The most components of a type, with those of the types that it holds. Some statements spell out each one.
const MAX_PARTS: usize = 100_000;

pub struct TypeInfo<'a> {
    pub definition: &'a ast::TypeDefinition,
    pub scope: ScopeId,
    pub is_abstract: bool,
    has_components: bool,
    has_bindings: bool,
    /// How many components it has at any depth, and how deep they go.
    parts: (usize, usize),
    /// The attributes of each component, as written.
    attributes: FxHashMap<VarId, &'a [Attribute]>,
    /// Inherited bindings too.
    pub specifics: FxHashMap<Name, Specific>,
    pub generics: FxHashMap<Name, Vec<Name>>,
    /// The values of its type parameters, if it is an instance of a parameterised type.
    pub parameters: Vec<(Name, Expr)>,
    pub instances: Vec<TypeId>,
}

#[derive(Clone, Copy)]
pub struct Specific {
    pub slot: u32,
    pub procedure: ProcId,
    pub interface: ProcId,
    /// The position of the passed-object dummy.
    pub pass: Option<usize>,
    is_deferred: bool,
}

fn says(attributes: &[Attribute], flag: Flag) -> bool {
    attributes.iter().any(|attribute| attribute.is(flag))
}

/// Each entity of a type's component declarations.
pub fn component_declarations(
    definition: &ast::TypeDefinition,
) -> impl Iterator<Item = (Option<&ast::TypeSpec>, &[Attribute], &ast::Entity)> {
    definition.components.iter().flat_map(|declaration| {
        let DeclKind::Entities { type_spec, attributes, entities } = &declaration.kind else { return Vec::new() };
        entities.iter().map(|entity| (type_spec.as_ref(), &attributes[..], entity)).collect()
    })
}

impl<'a> Analyzer<'a> {
    pub fn new_type(&mut self, definition: &'a ast::TypeDefinition) -> TypeId {
        let id =
            self.program.types.push(DerivedType::new(definition.name.name.clone(), definition.name.span, self.owner()));
        let (has_components, has_bindings, attributes, specifics, generics, parameters, instances) = Default::default();
        let (scope, is_abstract) = (self.scope, says(&definition.attributes, Flag::Abstract));
        let info = TypeInfo {
            definition,
            scope,
            is_abstract,
            has_components,
            has_bindings,
            parts: (0, 0),
            attributes,
            specifics,
            generics,
            parameters,
            instances,
        };
        self.types.insert(id, info);
        self.unfinished_types.push_back(id);
        id
    }

    pub fn named_type(&mut self, name: &Ident) -> Checked<TypeId> {
        match self.declared(name, "type")? {
            Symbol::Type(id) => Ok(id),
            _ => self.fail(name.span, format!("'{}' is not a derived type", name.name)),
        }
    }

    pub fn info(&mut self, id: TypeId) -> &mut TypeInfo<'a> {
        self.types.get_mut(&id).expect("every type has its information")
    }

    pub fn finish_types(&mut self) {
        while let Some(id) = self.unfinished_types.pop_front() {
            if !self.is_parameterized(id) {
                self.complete_bindings(id);
            }
        }
    }

    pub fn complete_type(&mut self, id: TypeId) {
        if std::mem::replace(&mut self.info(id).has_components, true) {
            return;
        }
        let TypeInfo { definition, scope, .. } = self.types[&id];
        self.in_scope(scope, |this| {
            for attribute in &definition.attributes {
                if let Attribute::Extends { parent } = attribute {
                    this.deeper(parent.span, |this| this.inherit(id, parent)).ok();
                }
            }
            for (type_spec, attributes, declared) in component_declarations(definition) {
                if !says(attributes, Flag::Kind) && !says(attributes, Flag::Len) {
                    let mut entity = Entity::new(declared.name.clone(), scope);
                    entity.absorb(type_spec, attributes, declared);
                    this.deeper(declared.name.span, |this| this.add_component(id, &entity, attributes)).ok();
                }
            }
        });
        self.limit_parts(id);
        self.program.forget_layout(id);
    }

    fn limit_parts(&mut self, id: TypeId) {
        let components = self.program[id].components.iter().map(|&component| &self.program[component]);
        let held = components.map(|it| it.ty.base.derived().filter(|_| it.holding() == Holding::Value));
        let parts = held.map(|inner| inner.map_or((0, 0), |inner| self.types[&inner].parts));
        let (count, depth) = parts.fold((0, 0), |all, (count, depth)| (all.0 + count + 1, all.1.max(depth + 1)));
        if count <= MAX_PARTS && depth <= MAX_DEPTH {
            return self.info(id).parts = (count, depth);
        }
        let limits = format!("{MAX_PARTS} components in all, nested or inherited at most {MAX_DEPTH} deep");
        self.error(self.program[id].span, format!("a type may have at most {limits}"));
        // So that nothing goes on to walk through them.
        self.program[id].components.clear();
        self.program[id].parent = None;
    }

    fn inherit(&mut self, id: TypeId, name: &Ident) -> Checked<()> {
        let parent = self.named_type(name)?;
        let own = self.types[&id].parameters.clone();
        let parent = self.instance(
            parent,
            &|name, _| own.iter().find(|parameter| parameter.0 == *name).map(|parameter| parameter.1.clone()),
            name.span,
        )?;
        self.complete_type(parent);
        if self.contains_type(parent, id) {
            return self.fail(name.span, format!("type '{}' extends itself", self.program[id].name));
        }
        self.program[id].parent = Some(parent);
        let ty = Base::Derived(parent).scalar();
        self.add_variable(Variable::new(name.name.clone(), name.span, Owner::Type(id), ty, Flags::empty()));
        Ok(())
    }

    fn contains_type(&self, outer: TypeId, inner: TypeId) -> bool {
        let (mut waiting, mut seen) = (vec![outer], rustc_hash::FxHashSet::default());
        while let Some(id) = waiting.pop() {
            if seen.insert(id) {
                let held = self.program[id].components.iter().map(|&component| &self.program[component]);
                waiting.extend(
                    held.filter(|held| held.holding() == Holding::Value).filter_map(|held| held.ty.base.derived()),
                );
            }
        }
        seen.contains(&inner)
    }

    fn add_component(&mut self, id: TypeId, entity: &Entity<'a>, attributes: &'a [Attribute]) -> Checked<()> {
        let declared = self.entity_type(entity)?;
        let component = self.variable_of(entity, declared, Owner::Type(id))?;
        let holds_itself =
            component.ty.base.derived().is_some_and(|inner| !component.is_indirect() && self.contains_type(inner, id));
        let problem = match () {
            _ if self.component(id, &component.name).is_some() => "is declared twice",
            _ if holds_itself => "contains its own type, so it must be a POINTER or ALLOCATABLE",
            _ if self.program.has_dynamic_size(&component) => "must have constant bounds and length",
            _ => {
                let component = self.add_variable(component);
                self.info(id).attributes.insert(component, attributes);
                return self.initialize(component, entity.initial);
            }
        };
        self.fail(component.span, format!("the component '{}' {problem}", component.name))
    }

    /// All components of a type by which it can be selected: its own, then those inherited.
    pub fn components(&self, id: TypeId) -> impl Iterator<Item = VarId> {
        let lineage = std::iter::successors(Some(id), |&id| self.program[id].parent);
        lineage.flat_map(|id| self.program[id].components.iter().copied())
    }

    pub fn component(&mut self, id: TypeId, name: &str) -> Option<VarId> {
        self.complete_type(id);
        self.components(id).find(|&component| &*self.program[component].name == name)
    }

    pub fn is_accessible(&self, component: VarId) -> bool {
        let Owner::Type(id) = self.program[component].owner else { return true };
        let info = &self.types[&id];
        let is_private = info.attributes.get(&component).is_some_and(|attributes| {
            says(attributes, Flag::Private) || (info.definition.private_components && !says(attributes, Flag::Public))
        });
        !is_private || self.enclosing(self.scope).any(|scope| self.scopes[scope].owner == self.program[id].owner)
    }

    /// The passed-object position of a procedure pointer component.
    pub fn component_pass(&mut self, component: VarId) -> Checked<Option<usize>> {
        let Variable { owner: Owner::Type(id), ty, span, .. } = self.program[component] else { return Ok(None) };
        let (Base::Procedure(interface), Some(attributes)) = (ty.base, self.types[&id].attributes.get(&component))
        else {
            return Ok(None);
        };
        self.pass_position(interface, attributes, span)
    }

    fn pass_position(&mut self, interface: ProcId, attributes: &[Attribute], span: Span) -> Checked<Option<usize>> {
        if says(attributes, Flag::NoPass) {
            return Ok(None);
        }
        let named = attributes
            .iter()
            .find_map(|attribute| if let Attribute::Pass { dummy } = attribute { dummy.as_ref() } else { None });
        let mut dummies = self.program[interface].dummies.iter().map(|&dummy| &self.program[dummy]);
        match dummies.position(|dummy| named.is_none_or(|named| named.name == dummy.name)) {
            Some(position) => Ok(Some(position)),
            None => self.fail(span, "this procedure has no dummy argument to pass the object to; add NOPASS"),
        }
    }

    pub fn complete_bindings(&mut self, id: TypeId) {
        self.complete_type(id);
        if std::mem::replace(&mut self.info(id).has_bindings, true) {
            return;
        }
        if let Some(parent) = self.program[id].parent {
            self.complete_bindings(parent);
            self.program[id].bindings = self.program[parent].bindings.clone();
            let inherited = (self.types[&parent].specifics.clone(), self.types[&parent].generics.clone());
            let info = self.info(id);
            (info.specifics, info.generics) = inherited;
        }
        let TypeInfo { definition, scope, is_abstract, .. } = self.types[&id];
        for binding in &definition.bindings {
            self.in_scope(scope, |this| this.add_binding(id, binding)).ok();
        }
        let deferred = self.types[&id].specifics.iter().filter(|(_, specific)| specific.is_deferred && !is_abstract);
        if let Some(name) = deferred.map(|(name, _)| name).min() {
            let message =
                format!("type '{}' must be ABSTRACT or override the deferred binding '{name}'", definition.name.name);
            self.error(definition.name.span, message);
        }
        // Any layout that holds this type may have been computed before its final procedures were known.
        if !self.program[id].finals.is_empty() {
            self.program.types.keys().for_each(|other| self.program.forget_layout(other));
        }
    }

    fn add_binding(&mut self, id: TypeId, binding: &ast::Binding) -> Checked<()> {
        match binding {
            Binding::Generic { name, specifics } => {
                let names = specifics.iter().map(|specific| specific.name.clone());
                self.info(id).generics.entry(name.name.clone()).or_default().extend(names);
            }
            Binding::Final { procedure } => {
                let (procedure, _) = self.bound_procedure(procedure)?;
                if self.program[procedure].dummies.len() != 1 {
                    return self.fail(self.program[procedure].span, "a final procedure has exactly one dummy argument");
                }
                self.program[id].finals.push(procedure);
            }
            Binding::Specific { name, target, attributes } => {
                let (procedure, interface) = self.bound_procedure(target.as_ref().unwrap_or(name))?;
                let pass = self.pass_position(interface, attributes, name.span)?;
                let object = pass.map(|pass| self.program[self.program[interface].dummies[pass]].ty.base);
                if object.is_some_and(|object| !matches!(object, Base::Class(_))) {
                    let message = format!(
                        "the passed-object dummy argument of '{}' must be CLASS({})",
                        name.name, self.program[id].name
                    );
                    return self.fail(name.span, message);
                }
                let overridden = self.types[&id].specifics.get(&name.name).copied();
                if overridden.is_some_and(|old| {
                    self.program[old.interface].dummies.len() != self.program[interface].dummies.len()
                }) {
                    return self.fail(
                        name.span,
                        format!("'{}' must have the same arguments as the binding that it overrides", name.name),
                    );
                }
                let slots = &mut self.program[id].bindings;
                let slot = overridden.map_or(slots.len(), |old| old.slot as usize);
                slots.resize(slots.len().max(slot + 1), procedure);
                slots[slot] = procedure;
                let specific = Specific {
                    slot: slot as u32,
                    procedure,
                    interface,
                    pass,
                    is_deferred: says(attributes, Flag::Deferred),
                };
                self.info(id).specifics.insert(name.name.clone(), specific);
            }
        }
        Ok(())
    }

    fn bound_procedure(&mut self, name: &Ident) -> Checked<(ProcId, ProcId)> {
        match self.declared(name, "procedure")? {
            Symbol::Procedure { interface, .. }
                if self.program[interface].is(Flags::IMPLICIT) && self.diagnostics.has_errors() =>
            {
                Err(Reported)
            }
            Symbol::Procedure { id, interface } => Ok((id, interface)),
            _ => self.fail(name.span, format!("'{}' is not a procedure", name.name)),
        }
    }

    /// Two definitions are of one type if they have the same name and `SEQUENCE` or `BIND(C)`.
    pub fn same_type(&self, a: TypeId, b: TypeId) -> bool {
        let is_structural = |id| {
            let definition = self.types[&id].definition;
            definition.sequence
                || definition.attributes.iter().any(|attribute| matches!(attribute, Attribute::Bind { .. }))
        };
        a == b || (self.program[a].name == self.program[b].name && is_structural(a) && is_structural(b))
    }

    /// Whether something declared as `wanted` may be associated with something of type `given`.
    pub fn accepts(&self, wanted: Base, given: Base) -> bool {
        match (wanted, given.derived()) {
            (Base::Unlimited | Base::Assumed, _) => !matches!(given, Base::Procedure(_) | Base::None),
            (Base::Class(ancestor), Some(child)) => self.program.extends(child, ancestor),
            (Base::Derived(a), Some(b)) => self.same_type(a, b),
            _ => wanted == given || (wanted.is_procedure() && given.is_procedure()),
        }
    }
}
