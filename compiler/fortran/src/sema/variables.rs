//! Resolves an entity to its symbol: types, bounds, lengths and initial values.

use super::scope::{Definition, Entity, EntityId, ScopeKind, State, Symbol};
use super::{Analyzer, Checked, Reported};
use crate::asr::{Base, Expr, Flags, Op, Owner, ProcId, Type, VarId, Variable};
use crate::fold;
use crate::syntax::ast::{self, DeclKind, ExprKind, Ident, TypeKind};
use terrace_source::Span;

/// A type specification: the type, and for characters the length.
pub type Declared = (Base, Expr);

/// Pairs of attributes that no entity may have together.
const CONFLICTS: &[(Flags, Flags, &str)] = &[
    (Flags::POINTER, Flags::ALLOCATABLE, "both POINTER and ALLOCATABLE"),
    (Flags::POINTER, Flags::TARGET, "both POINTER and TARGET"),
    (Flags::PARAMETER, Flags::POINTER.union(Flags::ALLOCATABLE), "both a constant and POINTER or ALLOCATABLE"),
    (Flags::DUMMY, Flags::PARAMETER.union(Flags::SAVE), "both a dummy argument and PARAMETER or SAVE"),
    (Flags::VALUE, Flags::OUT, "both VALUE and INTENT(OUT) or INTENT(INOUT)"),
];

impl<'a> Analyzer<'a> {
    pub fn resolve(&mut self, id: EntityId) -> Checked<Symbol> {
        let entity = &mut self.entities[id];
        match &entity.state {
            State::Resolved(symbol) => return Ok(symbol.clone()),
            State::Failed => return Err(Reported),
            State::Resolving => {
                let name = entity.name.clone();
                return self.fail(name.span, format!("the declaration of '{}' depends on itself", name.name));
            }
            State::Gathered => entity.state = State::Resolving,
        }
        let entity = entity.clone();
        let symbol =
            self.deeper(entity.name.span, |this| this.in_scope(entity.scope, |this| this.symbol_of(id, &entity)));
        self.entities[id].state = symbol.clone().map_or(State::Failed, State::Resolved);
        symbol
    }

    fn symbol_of(&mut self, id: EntityId, entity: &Entity<'a>) -> Checked<Symbol> {
        let name = &entity.name;
        let declares_procedure =
            matches!(entity.type_spec, Some(ast::TypeSpec { kind: TypeKind::Procedure { .. }, .. }));
        match entity.definition {
            Definition::Generic | Definition::Namelist(_) | Definition::StatementFunction { .. } => Ok(Symbol::Other),
            Definition::Intrinsic if super::intrinsics::exists(&name.name) => Ok(Symbol::Intrinsic(name.name.clone())),
            Definition::Intrinsic => self.fail(name.span, format!("the intrinsic '{}' is not supported", name.name)),
            Definition::Type(definition) => Ok(Symbol::Type(self.new_type(definition))),
            Definition::Subprogram(unit) => {
                self.subprogram(unit, Some(id), ScopeKind::Unit).map(|id| Symbol::Procedure { id, interface: id })
            }
            Definition::Entry(parent) => {
                let Symbol::Procedure { id: parent, .. } = self.resolve(parent)? else { return Err(Reported) };
                let entries = &self.scopes[self.procedure_scopes[&parent]].entries;
                let id = *entries.iter().find(|&&entry| self.program[entry].name == name.name).ok_or(Reported)?;
                Ok(Symbol::Procedure { id, interface: id })
            }
            Definition::Interface(unit) => {
                let interface = self.subprogram(unit, Some(id), ScopeKind::Interface)?;
                self.procedure_entity(id, entity, interface, true)
            }
            Definition::Object if declares_procedure => {
                let (Base::Procedure(interface), _) = self.entity_type(entity)? else { return Err(Reported) };
                self.procedure_entity(id, entity, interface, false)
            }
            Definition::External => {
                let result = entity.type_spec.map(|_| self.entity_type(entity)).transpose()?;
                let interface = self.implicit_interface(name, result);
                self.procedure_entity(id, entity, interface, true)
            }
            Definition::Enumerator { previous } => self.enumerator(entity, previous),
            Definition::Object => {
                let declared = self.entity_type(entity)?;
                self.object(id, entity, declared)
            }
        }
    }

    /// `is_own` says that the interface was made for this entity, and so has its name.
    fn procedure_entity(
        &mut self,
        id: EntityId,
        entity: &Entity<'a>,
        interface: ProcId,
        is_own: bool,
    ) -> Checked<Symbol> {
        if entity.flags.intersects(Flags::DUMMY | Flags::POINTER) {
            return self.object(id, entity, (Base::Procedure(interface), Expr::absent()));
        }
        let id = if is_own { interface } else { self.new_procedure(&entity.name, Owner::Global, Flags::IMPLICIT) };
        let has_c_name = !is_own && (entity.flags.contains(Flags::BIND_C) || self.program[interface].is(Flags::BIND_C));
        if has_c_name && let Some(label) = self.binding_label(&entity.name, entity.bind_name)? {
            self.program[id].link_name = label;
        }
        Ok(Symbol::Procedure { id, interface })
    }

    /// An external procedure of which at most the result type is known.
    pub fn implicit_interface(&mut self, name: &Ident, result: Option<Declared>) -> ProcId {
        let id = self.new_procedure(name, Owner::Global, Flags::IMPLICIT);
        if let Some(result) = result {
            self.give_result(id, result);
        }
        id
    }

    pub fn give_result(&mut self, id: ProcId, (base, length): Declared) {
        let (name, span) = (self.program[id].name.clone(), self.program[id].span);
        let result =
            Variable { length, ..Variable::new(name, span, Owner::Procedure(id), base.scalar(), Flags::RESULT) };
        self.program[id].result = Some(self.add_variable(result));
    }

    fn enumerator(&mut self, entity: &Entity<'a>, previous: Option<EntityId>) -> Checked<Symbol> {
        let value = match (entity.initial, previous.map(|previous| self.resolve(previous)).transpose()?) {
            (Some(initial), _) => self.constant_integer(initial)?,
            (None, Some(Symbol::Variable(previous))) => self.program[previous].initial.as_integer().unwrap_or(0) + 1,
            (None, _) => 0,
        };
        let Ident { name, span } = entity.name.clone();
        let mut variable = Variable::new(name, span, self.owner(), Base::INTEGER.scalar(), Flags::PARAMETER);
        variable.initial = self.convert(Expr::integer(value, span), Base::INTEGER)?;
        Ok(Symbol::Variable(self.add_variable(variable)))
    }

    pub fn add_variable(&mut self, variable: Variable) -> VarId {
        let owner = variable.owner;
        let id = self.program.variables.push(variable);
        match owner {
            Owner::Procedure(procedure) => self.program[procedure].variables.push(id),
            Owner::Type(derived) => self.program[derived].components.push(id),
            Owner::Global | Owner::Module(_) => {}
        }
        id
    }

    /// A variable that the source does not declare.
    pub fn temporary(&mut self, name: &Ident, ty: Type, flags: Flags) -> Expr {
        let id = self.add_variable(Variable::new(name.name.clone(), name.span, self.owner(), ty, flags));
        Expr::new(Op::Variable(id), ty, name.span, Vec::new())
    }

    fn object(&mut self, id: EntityId, entity: &Entity<'a>, declared: Declared) -> Checked<Symbol> {
        let mut variable = self.variable_of(entity, declared, self.owner())?;
        let scope = &self.scopes[self.scope];
        let is_automatic = variable.is(Flags::DUMMY | Flags::RESULT) || self.program.has_dynamic_size(&variable);
        let is_static = matches!(scope.owner, Owner::Module(_)) || entity.initial.is_some();
        if is_static || variable.is(Flags::SAVE | Flags::PARAMETER) {
            if is_automatic && !variable.is(Flags::PARAMETER) {
                let reason = "it is a dummy argument, a result, or of a size that is not constant";
                return self
                    .fail(variable.span, format!("'{}' cannot be saved or initialised: {reason}", variable.name));
            }
            variable.flags |= Flags::SAVE;
        } else if scope.saves_all && !is_automatic {
            variable.flags |= Flags::SAVE;
        } else if scope.kind == ScopeKind::Construct {
            variable.flags |= Flags::SCOPED;
        }
        if variable.is(Flags::BIND_C) {
            variable.link_name = self.binding_label(&entity.name, entity.bind_name)?;
        }
        let variable = self.add_variable(variable);
        // The initial value may inquire about the variable itself.
        self.entities[id].state = State::Resolved(Symbol::Variable(variable));
        self.initialize(variable, entity.initial)?;
        Ok(Symbol::Variable(variable))
    }

    /// A variable or component, checked but without its initial value.
    pub fn variable_of(&mut self, entity: &Entity<'a>, (base, length): Declared, owner: Owner) -> Checked<Variable> {
        let Ident { name, span } = entity.name.clone();
        let mut variable = Variable { length, ..Variable::new(name.clone(), span, owner, base.scalar(), entity.flags) };
        if let [ast::Expr { kind: ExprKind::AssumedRank, .. }] = entity.bounds {
            variable.ty.rank = Type::ASSUMED_RANK;
        } else if entity.bounds.len() > Type::MAX_RANK.into() {
            return self.fail(span, format!("an array has at most {} dimensions", Type::MAX_RANK));
        } else {
            variable.ty.rank = entity.bounds.len() as u8;
            let is_deferred = variable.is_indirect();
            variable.bounds =
                entity.bounds.iter().map(|bound| self.bound(bound, is_deferred)).collect::<Checked<_>>()?;
        }
        if let Some(id) = base.derived().filter(|_| !(variable.is_indirect() && matches!(owner, Owner::Type(_)))) {
            self.complete_type(id);
        }
        if let Some(problem) = self.declaration_problem(&variable, entity) {
            return self.fail(span, format!("'{name}' {problem}"));
        }
        Ok(variable)
    }

    fn declaration_problem(&self, variable: &Variable, entity: &Entity) -> Option<String> {
        let (base, is_dummy, is_indirect) = (variable.ty.base, variable.is(Flags::DUMMY), variable.is_indirect());
        if let Some((.., both)) = CONFLICTS.iter().find(|(one, other, _)| variable.is(*one) && variable.is(*other)) {
            return Some(format!("cannot be {both}"));
        }
        let open = variable.bounds.iter().filter(|range| range.args[1].is_absent()).count();
        let stars = variable.bounds.iter().rev().skip(1).any(|range| range.args[1].op == Op::Star);
        let problem = match () {
            _ if !is_dummy && variable.is(Flags::IN | Flags::OUT | Flags::OPTIONAL | Flags::VALUE) => {
                "is not a dummy argument, so it cannot have INTENT, OPTIONAL or VALUE"
            }
            _ if variable.is(Flags::PARAMETER) && entity.initial.is_none() => "is a PARAMETER, so it needs a value",
            _ if variable.is(Flags::PARAMETER) => return None,
            _ if variable.is(Flags::ALLOCATABLE) && entity.initial.is_some() => {
                "is ALLOCATABLE, so it cannot have an initial value"
            }
            _ if is_indirect && open < variable.bounds.len() => {
                "is ALLOCATABLE or a POINTER, so its bounds must be written ':'"
            }
            _ if stars || (open > 0 && open < variable.bounds.len()) => "mixes different forms of array bounds",
            _ if variable.ty.rank == Type::ASSUMED_RANK && !is_dummy => {
                "has assumed rank, so it must be a dummy argument"
            }
            _ if open > 0 && !is_dummy && !is_indirect => {
                "has ':' for bounds, so it must be ALLOCATABLE, a POINTER or a dummy argument"
            }
            _ if variable.is_assumed_size() && !is_dummy => "has assumed size, so it must be a dummy argument",
            _ if base.is_polymorphic() && !is_dummy && !is_indirect => {
                "is polymorphic, so it must be ALLOCATABLE, a POINTER or a dummy argument"
            }
            _ if base == Base::Assumed && !is_dummy => "has assumed type, so it must be a dummy argument",
            _ if base.is_character() && variable.length.is_absent() && !is_indirect => {
                "has deferred length, so it must be ALLOCATABLE or a POINTER"
            }
            _ if variable.length.op == Op::Star && !variable.is(Flags::DUMMY | Flags::RESULT) => {
                "has assumed length, so it must be a dummy argument or a PARAMETER"
            }
            _ if matches!(base, Base::Derived(id) if self.types[&id].is_abstract) => {
                "cannot be of an abstract type; use CLASS"
            }
            _ => return None,
        };
        Some(problem.to_owned())
    }

    fn bound(&mut self, bound: &ast::Expr, is_deferred: bool) -> Checked<Expr> {
        let (lower, upper) = match &bound.kind {
            ExprKind::Range { start, end, step: None } => (start.as_deref(), end.as_deref()),
            _ => (None, Some(bound)),
        };
        let lower = match lower {
            Some(lower) => self.integer(lower)?,
            None if is_deferred => Expr::absent(),
            None => Expr::integer(1, bound.span),
        };
        let upper = upper.map_or(Ok(Expr::absent()), |upper| self.type_parameter(upper))?;
        Ok(Expr::range(lower, upper, Expr::absent(), bound.span))
    }

    /// An integer, `*` or `:`.
    fn type_parameter(&mut self, value: &ast::Expr) -> Checked<Expr> {
        match value.kind {
            ExprKind::Star => Ok(Expr::leaf(Op::Star, Base::None, value.span)),
            ExprKind::Range { start: None, end: None, step: None } => Ok(Expr::absent()),
            _ => self.integer(value).map(|value| fold::evaluate(&self.program, &value).unwrap_or(value)),
        }
    }

    pub fn initialize(&mut self, id: VarId, initial: Option<&ast::Expr>) -> Checked<()> {
        let Some(initial) = initial else { return Ok(()) };
        let value = self.actual(initial)?;
        if self.program[id].is(Flags::POINTER) {
            return self.point_initially(id, value);
        }
        let value = self.convert(value, self.program[id].ty.base)?;
        let value = self.require_constant(&value)?;
        let (length, shape) = (self.program.known_length(&value), self.program.known_shape(&value));
        let variable = &mut self.program[id];
        if variable.length.op == Op::Star {
            variable.length = Expr::integer(length.unwrap_or(0), initial.span);
        }
        for (range, extent) in variable.bounds.iter_mut().zip(shape).filter(|(range, _)| range.args[1].op == Op::Star) {
            range.args[1] =
                Expr::integer(range.args[0].as_integer().unwrap_or(1) + extent.unwrap_or(0) - 1, initial.span);
        }
        let whole = Expr::new(Op::Variable(id), variable.ty, initial.span, Vec::new());
        if self.program.has_dynamic_size(&self.program[id]) {
            return self.fail(initial.span, "only something of constant size can have an initial value");
        }
        self.check_assignable_shape(&whole, &value)?;
        let fitted = fold::fit_text(value, self.program[id].length.as_integer());
        self.program[id].initial =
            fitted.ok_or_else(|| self.error(initial.span, "this character constant is too long"))?;
        Ok(())
    }

    pub fn point_initially(&mut self, id: VarId, target: Expr) -> Checked<()> {
        let pointer = Expr::new(Op::Variable(id), self.program[id].ty, target.span, Vec::new());
        let is_fixed = |part: &Expr| {
            part.args
                .iter()
                .skip(1)
                .all(|subscript| !subscript.any(&mut |inner| matches!(inner.op, Op::Variable(_) | Op::Call)))
        };
        let root = target.root().map(|root| &self.program[root]);
        if root.is_some_and(|root| root.is(Flags::DUMMY) || root.is_indirect()) || !target.parts().all(is_fixed) {
            return self.fail(target.span, "an initial target must be a saved variable, or a fixed part of one");
        }
        self.program[id].initial = self.pointer_target(&pointer, target, false)?;
        if let Some(root) = self.program[id].initial.root() {
            self.program[root].flags |= Flags::SAVE;
        }
        Ok(())
    }

    /// The declared or implicit type of an entity.
    pub fn entity_type(&mut self, entity: &Entity<'a>) -> Checked<Declared> {
        let (base, length) = match entity.type_spec {
            Some(type_spec) => self.in_scope(entity.scope, |this| this.type_spec(type_spec))?,
            None => self.in_scope(entity.scope, |this| this.implicit_type(&entity.name))?,
        };
        match entity.length {
            Some(length) if base.is_character() => Ok((base, self.type_parameter(length)?)),
            Some(bytes) => {
                let kind = self.constant_integer(bytes)? / if matches!(base, Base::Complex(_)) { 2 } else { 1 };
                Ok((self.with_kind(base, kind, bytes.span)?, length))
            }
            None => Ok((base, length)),
        }
    }

    pub fn implicit_type(&mut self, name: &Ident) -> Checked<Declared> {
        let letter = name.name.chars().next().unwrap_or('a');
        let mut next = Some(self.scope);
        while let Some(scope) = next {
            for statement in &self.scopes[scope].statements {
                match &statement.kind {
                    DeclKind::ImplicitNone => {
                        return Err(self.unknown_name(name, format!("'{}' is not declared", name.name)));
                    }
                    DeclKind::Implicit { type_spec, letters }
                        if letters.iter().any(|range| (range.first..=range.last).contains(&letter)) =>
                    {
                        return self.in_scope(scope, |this| this.type_spec(type_spec));
                    }
                    _ => {}
                }
            }
            next = self.scopes[scope].parent.filter(|_| self.scopes[scope].kind != ScopeKind::Interface);
        }
        Ok((if ('i'..='n').contains(&letter) { Base::INTEGER } else { Base::Real(4) }, Expr::absent()))
    }

    pub fn type_spec(&mut self, spec: &ast::TypeSpec) -> Checked<Declared> {
        let mut length = Expr::absent();
        let (default, kind) = match &spec.kind {
            TypeKind::Integer { kind } => (Base::INTEGER, kind),
            TypeKind::Real { kind } => (Base::Real(4), kind),
            TypeKind::Complex { kind } => (Base::Complex(4), kind),
            TypeKind::Logical { kind } => (Base::LOGICAL, kind),
            TypeKind::Character { length: given, kind } => {
                length = given.as_ref().map_or(Ok(Expr::integer(1, spec.span)), |given| self.type_parameter(given))?;
                (Base::CHARACTER, kind)
            }
            TypeKind::Derived { name: None, polymorphic, .. } => {
                (if *polymorphic { Base::Unlimited } else { Base::Assumed }, &None)
            }
            TypeKind::Derived { name: Some(name), polymorphic, parameters } => {
                let id = self.named_type(name)?;
                let id = self.instantiate(id, parameters, spec.span)?;
                (if *polymorphic { Base::Class(id) } else { Base::Derived(id) }, &None)
            }
            TypeKind::Procedure { interface: Some(name), .. } => match self.procedure_name(name)?.ty.base {
                base @ Base::Procedure(_) => (base, &None),
                _ => return self.fail(name.span, format!("'{}' is not a procedure or an interface", name.name)),
            },
            TypeKind::Procedure { interface: None, result } => {
                let result = result.as_ref().map(|result| self.type_spec(result)).transpose()?;
                (
                    Base::Procedure(
                        self.implicit_interface(&Ident { name: "interface".into(), span: spec.span }, result),
                    ),
                    &None,
                )
            }
        };
        Ok((self.kinded(default, kind.as_deref())?, length))
    }

    /// `default`, or the same type with the given kind.
    pub fn kinded(&mut self, default: Base, kind: Option<&ast::Expr>) -> Checked<Base> {
        let Some(kind) = kind else { return Ok(default) };
        let value = self.constant_integer(kind)?;
        self.with_kind(default, value, kind.span)
    }

    pub fn with_kind(&mut self, base: Base, kind: i64, span: Span) -> Checked<Base> {
        let (word, kinds): (_, &[i64]) = match base {
            Base::Integer(_) => ("integer", &[1, 2, 4, 8, 16]),
            Base::Logical(_) => ("logical", &[1, 2, 4, 8, 16]),
            Base::Character(_) => ("character", &[1, 4]),
            Base::Complex(_) => ("complex", &[4, 8, 16]),
            _ => ("real", &[4, 8, 16]),
        };
        match kinds.contains(&kind) {
            true => Ok(base.with_kind(kind as u8)),
            false => self.fail(span, format!("{word}(kind={kind}) is not supported; the kinds are {kinds:?}")),
        }
    }
}
