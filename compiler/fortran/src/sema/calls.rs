//! Procedure references: matching arguments to dummies, and choosing among specific procedures.

use super::designators::procedure_expr;
use super::scope::{EntityId, Symbol};
use super::types::Specific;
use super::{Analyzer, Checked, Reported};
use crate::asr::{Action, Base, Expr, Flags, Name, Op, Owner, ProcId, Stmt, Type, VarId};
use crate::syntax::ast::{self, ExprKind, Ident};
use smallvec::SmallVec;
use std::rc::Rc;
use terrace_source::{Diagnostic, Span};

#[derive(Clone)]
pub struct Actual {
    pub keyword: Option<Ident>,
    pub value: Expr,
}

impl Actual {
    pub fn positional(value: Expr) -> Actual {
        Actual { keyword: None, value }
    }
}

/// Why a call does not fit an interface.
pub type Mismatch = (Span, String);

/// How closely ranks must agree.
#[derive(Clone, Copy, PartialEq)]
enum RankRule {
    /// In choosing a specific procedure.
    Exact,
    Elemental,
    /// In a call, where an array or an element may be associated with an array of any explicit shape.
    Sequence,
}

/// For each dummy or parameter, the position of its actual argument.
pub type Arrangement = SmallVec<Option<usize>, 6>;

pub fn arrange<'n>(
    names: impl Iterator<Item = &'n str> + Clone,
    actuals: &[Actual],
    callee: &str,
) -> Result<Arrangement, Mismatch> {
    let mut chosen: Arrangement = names.clone().map(|_| None).collect();
    for (index, actual) in actuals.iter().enumerate() {
        let position = match &actual.keyword {
            Some(keyword) => (names.clone().position(|name| name == &*keyword.name))
                .ok_or_else(|| (keyword.span, format!("'{callee}' has no argument named '{}'", keyword.name)))?,
            None if index < chosen.len() => index,
            None => return Err((actual.value.span, format!("too many arguments: '{callee}' takes {}", chosen.len()))),
        };
        if chosen[position].replace(index).is_some() {
            return Err((actual.value.span, format!("this argument of '{callee}' is given twice")));
        }
    }
    Ok(chosen)
}

/// The values that `arrange` chose, in order.
pub fn arranged(mut actuals: Vec<Actual>, chosen: &[Option<usize>]) -> Vec<Expr> {
    let mut take = |index: usize| std::mem::replace(&mut actuals[index].value, Expr::absent());
    chosen.iter().map(|index| index.map_or_else(Expr::absent, &mut take)).collect()
}

impl<'a> Analyzer<'a> {
    pub fn actuals(&mut self, arguments: &[ast::Argument]) -> Checked<Vec<Actual>> {
        let mut actuals = Vec::with_capacity(arguments.len());
        for argument in
            arguments.iter().filter(|argument| !matches!(argument.value.kind, ExprKind::AlternateReturn { .. }))
        {
            actuals.push(Actual { keyword: argument.keyword.clone(), value: self.actual(&argument.value)? });
        }
        Ok(actuals)
    }

    pub fn specifics(&mut self, generic: EntityId) -> Vec<Expr> {
        let names = self.entities[generic].specifics.clone().unwrap_or_default();
        self.in_scope(self.entities[generic].scope, |this| {
            names.into_iter().filter_map(|name| this.procedure_name(name).ok()).collect()
        })
    }

    pub fn find_specific(&mut self, generics: &[EntityId], actuals: &[Actual]) -> Option<Expr> {
        let candidates: Vec<Expr> = generics.iter().flat_map(|&generic| self.specifics(generic)).collect();
        let chosen = self.choose(candidates.iter().map(|callee| (callee, actuals)))?;
        candidates.into_iter().nth(chosen)
    }

    /// The first candidate that fits as it is, or else the first that fits elementally.
    fn choose<'c>(&self, candidates: impl Iterator<Item = (&'c Expr, &'c [Actual])> + Clone) -> Option<usize> {
        [RankRule::Exact, RankRule::Elemental].into_iter().find_map(|rule| {
            candidates.clone().position(|(callee, actuals)| {
                let Base::Procedure(interface) = callee.ty.base else { return false };
                let may_try = rule == RankRule::Exact || self.program[interface].is(Flags::ELEMENTAL);
                may_try && self.match_interface(interface, actuals, rule, callee.span).is_ok()
            })
        })
    }

    /// The procedure of a defined operator, assignment or I/O: bound to an operand's type, or from an interface.
    pub fn find_operator(&mut self, name: &str, actuals: &[Actual]) -> Option<Expr> {
        let (name, mut candidates) = (Name::from(name), Vec::new());
        for (position, actual) in actuals.iter().enumerate() {
            let bound = self
                .bound_specifics(&actual.value, &name)
                .into_iter()
                .filter(|specific| specific.pass == Some(position));
            candidates.extend(bound.map(|specific| bound_callee(specific, &actual.value)));
        }
        match self.choose(candidates.iter().map(|callee| (callee, actuals))) {
            Some(chosen) => candidates.into_iter().nth(chosen),
            None => {
                let generics = self.generics(&name);
                self.find_specific(&generics, actuals)
            }
        }
    }

    /// The specific bindings that a binding name of the object's type stands for.
    pub fn bound_specifics(&mut self, object: &Expr, name: &Name) -> Vec<Specific> {
        let Some(id) = object.ty.base.derived() else { return Vec::new() };
        self.complete_bindings(id);
        let info = &self.types[&id];
        let names = info.generics.get(name).map_or(std::slice::from_ref(name), |names| names);
        names.iter().filter_map(|name| info.specifics.get(name).copied()).collect()
    }

    /// Whether `object%name` is a binding or a procedure pointer component.
    pub fn is_method(&mut self, object: &Expr, name: &Ident) -> bool {
        match object.ty.base.derived().and_then(|id| self.component(id, &name.name)) {
            Some(component) => self.program[component].ty.base.is_procedure(),
            None => !self.bound_specifics(object, &name.name).is_empty(),
        }
    }

    /// The procedure that `object%name(arguments)` calls, and its arguments with the passed object among them.
    pub fn method(&mut self, object: Expr, name: &Ident, arguments: &[ast::Argument]) -> Checked<(Expr, Vec<Actual>)> {
        let actuals = self.actuals(arguments)?;
        let specifics = self.bound_specifics(&object, &name.name);
        if specifics.is_empty() {
            let callee = self.select_component(object.clone(), name, name.span, false)?;
            let pass = callee.whole().map_or(Ok(None), |component| self.component_pass(component))?;
            let actuals = self.with_passed_object(&callee, pass, &object, actuals);
            return Ok((callee, actuals));
        }
        let candidate = |specific: &Specific| {
            let callee = bound_callee(*specific, &object);
            let actuals = self.with_passed_object(&callee, specific.pass, &object, actuals.clone());
            (callee, actuals)
        };
        let mut candidates: Vec<_> = specifics.iter().map(candidate).collect();
        match self.choose(candidates.iter().map(|(callee, actuals)| (callee, &actuals[..]))) {
            Some(chosen) => Ok(candidates.swap_remove(chosen)),
            None if candidates.len() == 1 => Ok(candidates.swap_remove(0)),
            None => Err(self.no_specific(name, &actuals)),
        }
    }

    fn with_passed_object(
        &self,
        callee: &Expr,
        pass: Option<usize>,
        object: &Expr,
        mut actuals: Vec<Actual>,
    ) -> Vec<Actual> {
        if let (Some(pass), Base::Procedure(interface)) = (pass, callee.ty.base) {
            let positional = actuals.iter().take_while(|actual| actual.keyword.is_none()).count();
            let name = self.program[self.program[interface].dummies[pass]].name.clone();
            let keyword = (pass > positional).then_some(Ident { name, span: object.span });
            actuals.insert(pass.min(positional), Actual { keyword, value: object.clone() });
        }
        actuals
    }

    pub fn no_specific(&mut self, name: &Ident, actuals: &[Actual]) -> Reported {
        let types: Vec<String> = actuals.iter().map(|actual| self.describe(actual.value.ty)).collect();
        self.error(name.span, format!("no specific procedure of '{}' takes ({})", name.name, types.join(", ")))
    }

    fn match_interface(
        &self,
        id: ProcId,
        actuals: &[Actual],
        rule: RankRule,
        span: Span,
    ) -> Result<Arrangement, Mismatch> {
        let procedure = &self.program[id];
        let chosen =
            arrange(procedure.dummies.iter().map(|&dummy| &*self.program[dummy].name), actuals, &procedure.name)?;
        for (&dummy, index) in procedure.dummies.iter().zip(&chosen) {
            let (name, callee) = (&self.program[dummy].name, &procedure.name);
            match index.map(|index| &actuals[index].value) {
                None if self.program[dummy].is(Flags::OPTIONAL) => {}
                None => return Err((span, format!("the argument '{name}' of '{callee}' is missing"))),
                Some(value) => {
                    if let Some(wanted) = self.argument_problem(dummy, value, rule) {
                        return Err((value.span, format!("the argument '{name}' of '{callee}' must be {wanted}")));
                    }
                }
            }
        }
        Ok(chosen)
    }

    /// What the argument should have been, if it does not fit the dummy.
    fn argument_problem(&self, dummy: VarId, value: &Expr, rule: RankRule) -> Option<String> {
        let dummy = &self.program[dummy];
        if value.op == Op::Null && value.ty.base == Base::None {
            return (!dummy.is_indirect() && !dummy.is(Flags::OPTIONAL)).then(|| "a value, not NULL()".to_owned());
        }
        let fits_type = match (dummy.ty.base, value.ty.base) {
            (Base::Procedure(wanted), Base::Procedure(given)) => self.interfaces_agree(wanted, given, rule),
            // A dummy that is only ever called looks like a scalar until its procedure's body has been analysed.
            (_, Base::Procedure(_)) => {
                rule == RankRule::Sequence
                    && dummy.ty.rank == 0
                    && dummy.intent().is_empty()
                    && !self.usage_known(dummy)
            }
            (wanted, given) => self.accepts(wanted, given),
        };
        let is_sequence = dummy.ty.rank > 0
            && !dummy.has_open_shape()
            && (value.ty.rank > 0
                || value.op == Op::Element
                || value.ty.base.is_character()
                || dummy.ty.base == Base::Assumed);
        let fits_rank = dummy.ty.rank == value.ty.rank
            || dummy.ty.rank == Type::ASSUMED_RANK
            || (rule == RankRule::Elemental && dummy.ty.rank == 0 && value.ty.rank != Type::ASSUMED_RANK)
            || (rule == RankRule::Sequence && is_sequence);
        if !fits_type || !fits_rank {
            return Some(format!("{}, not {}", self.describe(dummy.ty), self.describe(value.ty)));
        }
        let is_pointer = value.op == Op::Null || self.program.has(value, Flags::POINTER) || dummy.intent() == Flags::IN;
        let problem = match () {
            _ if dummy.is(Flags::ALLOCATABLE)
                && value.op != Op::Null
                && !self.program.has(value, Flags::ALLOCATABLE) =>
            {
                "ALLOCATABLE"
            }
            _ if dummy.is(Flags::POINTER) && !is_pointer => "a POINTER",
            _ if dummy.is(Flags::POINTER)
                && rule != RankRule::Sequence
                && self.program.has(value, Flags::ALLOCATABLE) =>
            {
                "a POINTER"
            }
            _ if dummy.has_open_shape()
                && dummy.ty.rank != Type::ASSUMED_RANK
                && self.program.declaration(value).is_some_and(|array| array.is_assumed_size()) =>
            {
                "an array of known shape, not of assumed size"
            }
            _ if matches!(dummy.ty.base, Base::Derived(_))
                && value.ty.base.is_polymorphic()
                && value.whole().is_some_and(|array| self.program[array].is_assumed_size()) =>
            {
                "an array of known size, or one that is not polymorphic"
            }
            _ => return None,
        };
        Some(problem.to_owned())
    }

    fn usage_known(&self, dummy: &crate::asr::Variable) -> bool {
        matches!(dummy.owner, Owner::Procedure(id) if !self.program[id].body.is_empty())
    }

    /// Whether a procedure with the interface `given` may stand for one with `wanted`.
    pub fn interfaces_match(&self, wanted: ProcId, given: ProcId) -> bool {
        self.interfaces_agree(wanted, given, RankRule::Sequence)
    }

    fn interfaces_agree(&self, wanted: ProcId, given: ProcId, rule: RankRule) -> bool {
        let (wanted, given) = (&self.program[wanted], &self.program[given]);
        let agree = |a: &VarId, b: &VarId| {
            let (a, b) = (self.program[*a].ty, self.program[*b].ty);
            a.base.is_procedure()
                || b.base.is_procedure()
                || (a.rank == b.rank && (self.accepts(a.base, b.base) || self.accepts(b.base, a.base)))
        };
        let is_vague = wanted.is(Flags::IMPLICIT) || given.is(Flags::IMPLICIT);
        let results_agree = match (&wanted.result, &given.result) {
            (Some(a), Some(b)) => agree(a, b) || (is_vague && rule == RankRule::Sequence),
            (a, b) => is_vague || a == b,
        };
        results_agree
            && (is_vague
                || (wanted.dummies.len() == given.dummies.len()
                    && wanted.dummies.iter().zip(&given.dummies).all(|(a, b)| agree(a, b))))
    }

    pub fn function_call(&mut self, callee: Expr, actuals: Vec<Actual>, span: Span) -> Checked<Expr> {
        self.call(callee, actuals, span, true)
    }

    pub fn subroutine_call(&mut self, callee: Expr, actuals: Vec<Actual>, span: Span) -> Checked<Stmt> {
        Ok(Stmt::new(Action::Evaluate, span, vec![self.call(callee, actuals, span, false)?]))
    }

    fn call(&mut self, callee: Expr, actuals: Vec<Actual>, span: Span, is_function: bool) -> Checked<Expr> {
        let Base::Procedure(id) = callee.ty.base else { return self.fail(span, "this is not a procedure") };
        let procedure = &self.program[id];
        let (name, flags) = (procedure.name.clone(), procedure.flags);
        let mut ty = procedure.result.map_or(Type::NONE, |result| self.program[result].ty);
        // Its own declarations have failed, or are still being read.
        if flags.contains(Flags::IMPLICIT | Flags::DEFINED) {
            let is_circular = !self.diagnostics.has_errors();
            return if is_circular {
                self.fail(span, format!("the declaration of '{name}' depends on itself"))
            } else {
                Err(Reported)
            };
        }
        match (is_function, procedure.result.is_some() && !flags.contains(Flags::ALTERNATE_RETURNS)) {
            (true, false) => return self.fail(span, format!("'{name}' is a subroutine: use CALL")),
            (false, true) if !flags.contains(Flags::IMPLICIT) => {
                return self.fail(span, format!("'{name}' is a function: use its result, not CALL"));
            }
            (false, true) => ty = Type::NONE,
            _ => {}
        }
        if matches!(self.owner(), Owner::Procedure(caller) if self.program[caller].is(Flags::PURE))
            && !flags.contains(Flags::PURE)
        {
            return self.fail(span, format!("a PURE procedure cannot call '{name}', which is not PURE"));
        }
        let mut args = vec![callee];
        if flags.contains(Flags::IMPLICIT) {
            for actual in actuals {
                if let Some(keyword) = actual.keyword {
                    return self
                        .fail(keyword.span, format!("keyword arguments need an explicit interface for '{name}'"));
                }
                self.note_may_be_set(&actual.value);
                args.push(self.typed(actual.value)?);
            }
            let call = Expr::new(Op::Call, ty, span, args);
            return self.check_external_call(&call).map(|()| call);
        }
        let rule = if flags.contains(Flags::ELEMENTAL) { RankRule::Elemental } else { RankRule::Sequence };
        let chosen = self.match_interface(id, &actuals, rule, span).map_err(|(span, message)| {
            self.diagnostics.push(
                Diagnostic::error(span, message).note(self.program[id].span, format!("'{name}' is declared here")),
            );
            Reported
        })?;
        for (index, value) in arranged(actuals, &chosen).into_iter().enumerate() {
            let dummy = &self.program[self.program[id].dummies[index]];
            let (dummy_type, is_indirect, intent) = (dummy.ty, dummy.is_indirect(), dummy.intent());
            if intent.contains(Flags::OUT) && !value.is_absent() {
                self.check_definable(&value, is_indirect)?;
            } else if intent.is_empty() {
                self.note_may_be_set(&value);
            }
            args.push(match value.op {
                Op::Null if !is_indirect => Expr::absent(),
                Op::Null if value.ty.base == Base::None => Expr { ty: dummy_type, ..value },
                _ => value,
            });
        }
        if rule == RankRule::Elemental {
            ty.rank = self.conform(&args[1..], span)?;
        }
        Ok(Expr::new(Op::Call, ty, span, args))
    }

    /// A statement function is expanded where it is used.
    pub fn statement_function(
        &mut self,
        function: EntityId,
        dummies: &[ast::Argument],
        value: &ast::Expr,
        actuals: Vec<Actual>,
        span: Span,
    ) -> Checked<Expr> {
        let function = self.entities[function].clone();
        if dummies.len() != actuals.len() {
            return self.fail(span, format!("'{}' takes {} argument(s)", function.name.name, dummies.len()));
        }
        self.in_new_scope(Some(function.scope), |this| {
            let mut bindings = Vec::new();
            for (dummy, actual) in dummies.iter().zip(actuals) {
                let name = Ident { name: dummy.value.as_name().ok_or(Reported)?.clone(), span: dummy.value.span };
                let declared = this.type_of_name(&name)?;
                let actual = this.fit(actual.value, declared)?;
                this.bind_operand(&name, actual, &mut bindings);
            }
            let (declared, value) = (this.entity_type(&function)?, this.expression(value)?);
            let value = this.fit(value, declared)?;
            this.let_expression(value, bindings, span)
        })
    }

    /// Makes `name` stand for one element of `value` in the current scope.
    pub fn bind_operand(&mut self, name: &Ident, value: Expr, bindings: &mut Vec<Expr>) {
        if value.ty.rank == 0 && (value.is_constant() || matches!(value.op, Op::Variable(_) | Op::Absent)) {
            return self.define(name, Symbol::Alias(Rc::new(value)));
        }
        let variable = self.associate_name(name, &value, value.ty.base.scalar());
        bindings.extend([variable, value]);
    }

    pub fn let_expression(&mut self, body: Expr, mut bindings: Vec<Expr>, span: Span) -> Checked<Expr> {
        if bindings.is_empty() {
            return Ok(Expr { span, ..body });
        }
        let ty = body.ty.base.ranked(self.conform(&bindings, span)?);
        bindings.insert(0, body);
        Ok(self.node(Op::Let, ty, span, bindings))
    }
}

/// The procedure of a binding: known now unless the object is polymorphic.
fn bound_callee(specific: Specific, object: &Expr) -> Expr {
    match object.ty.base {
        Base::Class(_) => Expr::new(
            Op::Binding(specific.slot),
            Base::Procedure(specific.interface).scalar(),
            object.span,
            vec![object.clone()],
        ),
        _ => procedure_expr(specific.procedure, specific.interface, object.span),
    }
}
