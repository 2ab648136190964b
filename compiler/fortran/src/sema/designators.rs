//! Names and what follows them: subscripts, substrings, components and argument lists.

use super::scope::{Definition, EntityId, State, Symbol, with_suggestion};
use super::{Analyzer, Checked, Reported, intrinsics};
use crate::asr::{Base, Expr, Flags, Intrinsic, Op, Owner, ProcId, Type, VarId};
use crate::syntax::ast::{self, ExprKind, Ident};
use terrace_source::Span;

/// Statement functions are expanded in place, and each may call another twice.
const MAX_EXPANSIONS: usize = 10_000;

pub fn procedure_expr(id: ProcId, interface: ProcId, span: Span) -> Expr {
    Expr::leaf(Op::Procedure(id), Base::Procedure(interface), span)
}

impl Analyzer<'_> {
    pub fn name(&mut self, name: &Ident) -> Checked<Expr> {
        let entity = self.lookup(name).unwrap_or_else(|| self.implicit_entity(name));
        let symbol = self.resolve(entity)?;
        self.symbol_expr(symbol, name)
    }

    /// A name in a place where an undeclared one can only be an intrinsic function.
    pub fn procedure_name(&mut self, name: &Ident) -> Checked<Expr> {
        let symbol = match self.lookup(name) {
            None if intrinsics::exists(&name.name) => Symbol::Intrinsic(name.name.clone()),
            _ => self.declared(name, "procedure")?,
        };
        self.symbol_expr(symbol, name)
    }

    pub fn symbol_expr(&mut self, symbol: Symbol, name: &Ident) -> Checked<Expr> {
        match symbol {
            Symbol::Variable(id) => Ok(self.variable(id, name.span)),
            Symbol::Procedure { id, interface } => Ok(procedure_expr(id, interface, name.span)),
            Symbol::Alias(value) => Ok(Expr::clone(&value)),
            Symbol::Intrinsic(intrinsic) => self.intrinsic_as_procedure(&Ident { name: intrinsic, span: name.span }),
            Symbol::Type(_) => self.fail(name.span, format!("'{}' is a type, not a value", name.name)),
            Symbol::Other => self.fail(
                name.span,
                format!("'{}' is a generic name, namelist or statement function, not a value", name.name),
            ),
        }
    }

    pub fn variable(&mut self, id: VarId, span: Span) -> Expr {
        let owner = self.owner();
        self.usage[id].is_named = true;
        let variable = &mut self.program[id];
        if variable.is(Flags::PARAMETER)
            && variable.ty.rank == 0
            && variable.ty.base.kind().is_some()
            && variable.initial.is_constant()
        {
            return Expr { span, ..variable.initial.clone() };
        }
        if variable.owner != owner && matches!(variable.owner, Owner::Procedure(_)) {
            variable.flags |= Flags::CAPTURED;
        }
        Expr::new(Op::Variable(id), variable.ty, span, Vec::new())
    }

    /// `base(arguments)` in an expression.
    pub fn apply(&mut self, base: &ast::Expr, arguments: &[ast::Argument], span: Span) -> Checked<Expr> {
        let base = match &base.kind {
            ExprKind::Name { name } => {
                return self.apply_name(&Ident { name: name.clone(), span: base.span }, arguments, span);
            }
            ExprKind::Component { base: object, name } => {
                let object = self.value(object)?;
                if self.is_method(&object, name) {
                    let (callee, actuals) = self.method(object, name, arguments)?;
                    return self.function_call(callee, actuals, span);
                }
                self.select_component(object, name, base.span, true)?
            }
            ExprKind::Apply { base: name, arguments: parameters } if let Some(id) = self.parameterized_type(name) => {
                let (id, actuals) = (self.instantiate(id, parameters, span)?, self.actuals(arguments)?);
                return self.structure_constructor(id, actuals, span);
            }
            _ => {
                let string = self.value(base)?;
                return self.substring(string, arguments, span);
            }
        };
        self.subscript(base, arguments, span)
    }

    fn parameterized_type(&mut self, name: &ast::Expr) -> Option<crate::asr::TypeId> {
        let entity = self.lookup(&Ident { name: name.as_name()?.clone(), span: name.span })?;
        if let Ok(Symbol::Type(id)) = self.resolve(entity) { Some(id) } else { None }
    }

    fn apply_name(&mut self, name: &Ident, arguments: &[ast::Argument], span: Span) -> Checked<Expr> {
        let entity = self.lookup(name);
        let symbol = entity.map(|entity| self.resolve(entity)).transpose()?;
        if let Some(symbol @ (Symbol::Variable(_) | Symbol::Alias(_))) = symbol.clone() {
            let base = self.symbol_expr(symbol, name)?;
            let has_range = arguments.iter().any(|argument| matches!(argument.value.kind, ExprKind::Range { .. }));
            if !base.ty.base.is_procedure() && (base.ty.rank > 0 || has_range) {
                return self.subscript(base, arguments, span);
            }
        }
        let actuals = self.actuals(arguments)?;
        let generics = self.generics(&name.name);
        if let Some(callee) = self.find_specific(&generics, &actuals) {
            return self.function_call(callee, actuals, span);
        }
        match (symbol, entity) {
            (Some(Symbol::Type(id)), _) => {
                let (id, actuals) = self.instantiate_from(id, actuals, span)?;
                self.structure_constructor(id, actuals, span)
            }
            (Some(Symbol::Intrinsic(intrinsic)), _) => self.intrinsic_function(&intrinsic, actuals, span),
            _ if !generics.is_empty() && !intrinsics::is_global(&name.name) => Err(self.no_specific(name, &actuals)),
            _ if !generics.is_empty() => self.intrinsic_function(&name.name, actuals, span),
            (_, Some(entity))
                if let Definition::StatementFunction { dummies, value } = self.entities[entity].definition =>
            {
                let (count, depth) = self.expansions;
                if count > MAX_EXPANSIONS {
                    return self.fail(
                        span,
                        format!("statement functions call each other more than {MAX_EXPANSIONS} times here"),
                    );
                }
                self.expansions = (count + 1, depth + 1);
                let call = self.deeper(span, |this| this.statement_function(entity, dummies, value, actuals, span));
                self.expansions = if depth == 0 { (0, 0) } else { (self.expansions.0, depth) };
                call
            }
            _ if self.means_intrinsic(name, entity, false) => self.intrinsic_function(&name.name, actuals, span),
            _ => {
                let callee = self.callee_named(name, entity, true)?;
                self.function_call(callee, actuals, span)
            }
        }
    }

    /// Whether a called name is undeclared, or at most has a type, and is that of an intrinsic.
    pub fn means_intrinsic(&mut self, name: &Ident, entity: Option<EntityId>, is_subroutine: bool) -> bool {
        let is_data = |id: VarId| !self.program[id].ty.base.is_procedure();
        let is_plain = entity.map(|id| &self.entities[id]).is_none_or(|entity| {
            matches!(entity.definition, Definition::Object)
                && entity.flags.is_empty()
                && matches!(entity.state, State::Resolved(Symbol::Variable(id)) if is_data(id))
        });
        let is_inside_formula =
            self.enclosing(self.scope).all(|scope| self.scopes[scope].kind == super::scope::ScopeKind::Construct);
        let is_shadowed = self.externals.contains_key(&name.name) && intrinsics::is_extension(&name.name);
        let is_known = if is_inside_formula {
            intrinsics::exists(&name.name)
        } else {
            intrinsics::is_global(&name.name) && !is_shadowed
        };
        is_plain && is_known && intrinsics::can_be(&name.name, is_subroutine)
    }

    /// The procedure that a called name stands for. A name that looked like a scalar turns out to be external.
    pub fn callee_named(&mut self, name: &Ident, entity: Option<EntityId>, is_function: bool) -> Checked<Expr> {
        let Some(entity) = entity else {
            let entity = self.implicit_entity(name);
            self.entities[entity].definition = Definition::External;
            return self.callee_named(name, Some(entity), is_function);
        };
        let symbol = self.resolve(entity)?;
        let callee = self.symbol_expr(symbol, name)?;
        let id = match (callee.ty.base, &callee.op) {
            (Base::Procedure(interface), _) => {
                let procedure = &self.program[interface];
                if is_function
                    && procedure.result.is_none()
                    && procedure.is(Flags::IMPLICIT)
                    && !procedure.is(Flags::DEFINED)
                {
                    let result =
                        self.implicit_type(name).inspect_err(|_| self.entities[entity].state = State::Failed)?;
                    self.give_result(interface, result);
                }
                return Ok(callee);
            }
            (_, &Op::Variable(id))
                if callee.ty.rank == 0
                    && !self.usage[id].may_be_set
                    && (self.program[id].flags
                        - Flags::DUMMY
                        - Flags::OPTIONAL
                        - Flags::CAPTURED
                        - Flags::SCOPED
                        - Flags::SAVE)
                        .is_empty() =>
            {
                id
            }
            (_, &Op::Variable(id)) if self.program[id].is(Flags::RESULT) => {
                return self.fail(
                    name.span,
                    format!("'{}' is the result variable here; a recursive function needs RESULT(...)", name.name),
                );
            }
            _ => {
                return self.fail(
                    name.span,
                    format!(
                        "'{}' is not {}",
                        name.name,
                        if is_function { "an array or a function" } else { "a subroutine" }
                    ),
                );
            }
        };
        let result = is_function.then(|| (callee.ty.base, self.program[id].length.clone()));
        let interface = self.in_scope(self.entities[entity].scope, |this| this.implicit_interface(name, result));
        if self.program[id].is(Flags::DUMMY) {
            self.program[id].ty.base = Base::Procedure(interface);
            return Ok(self.variable(id, name.span));
        }
        self.entities[entity].state = State::Resolved(Symbol::Procedure { id: interface, interface });
        Ok(procedure_expr(interface, interface, name.span))
    }

    /// A subscript or substring bound. Old programs use reals.
    fn index(&mut self, index: &ast::Expr) -> Checked<Expr> {
        let value = self.value(index)?;
        match (value.ty.base, value.ty.rank) {
            (Base::Integer(_), 0 | 1) => Ok(value),
            (Base::Real(_), 0) => self.convert(value, Base::INTEGER),
            _ => self.fail(
                index.span,
                format!("a subscript must be an integer or a vector of integers, not {}", self.describe(value.ty)),
            ),
        }
    }

    pub fn range(&mut self, range: &ast::Expr) -> Checked<Option<Expr>> {
        let ExprKind::Range { start, end, step } = &range.kind else { return Ok(None) };
        let (start, end) = (self.optional_integer(start.as_deref())?, self.optional_integer(end.as_deref())?);
        let step = self.optional_integer(step.as_deref())?;
        if step.op == Op::Integer(0) {
            return self.fail(step.span, "the stride of a section cannot be zero");
        }
        Ok(Some(Expr::range(start, end, step, range.span)))
    }

    fn subscript(&mut self, base: Expr, arguments: &[ast::Argument], span: Span) -> Checked<Expr> {
        let own_rank = base.whole().map_or(base.ty.rank, |id| self.program[id].ty.rank);
        if own_rank == 0 {
            return self.substring(base, arguments, span);
        }
        if arguments.len() != usize::from(own_rank) {
            let (name, count) = (self.program.designator_name(&base), arguments.len());
            return self.fail(
                span,
                format!(
                    "'{name}' is {}, but has {count} subscript(s) here",
                    self.describe(base.ty.base.ranked(own_rank))
                ),
            );
        }
        let outer_rank = if matches!(base.op, Op::Component(_)) { base.args[0].ty.rank } else { 0 };
        let (element, mut rank) = (base.ty.base, 0);
        let mut args = Vec::with_capacity(arguments.len() + 1);
        args.push(base);
        for argument in arguments {
            let subscript = self.range(&argument.value)?.map_or_else(|| self.index(&argument.value), Ok)?;
            rank += u8::from(subscript.op == Op::Range || subscript.ty.rank > 0);
            args.push(subscript);
        }
        if rank > 0 && outer_rank > 0 {
            return self.fail(span, "only one part of a designator may be an array");
        }
        self.warn_about_subscripts(&args[0], &args[1..]);
        let is_open = args.last().is_some_and(|last| last.op == Op::Range && last.args[1].is_absent());
        if is_open {
            self.check_value(&args[0])?;
        }
        Ok(self.node(Op::Element, element.ranked(rank + outer_rank), span, args))
    }

    fn substring(&mut self, string: Expr, arguments: &[ast::Argument], span: Span) -> Checked<Expr> {
        let range = match arguments {
            [only] if string.ty.base.is_character() => {
                self.range(&only.value)?.filter(|range| range.args[2].is_absent())
            }
            _ => return self.fail(span, format!("'{}' is not an array", self.program.designator_name(&string))),
        };
        let Some(Expr { mut args, .. }) = range else { return self.fail(span, "a substring is written (start:end)") };
        let ty = string.ty;
        args.pop();
        args.insert(0, string);
        Ok(self.node(Op::Substring, ty, span, args))
    }

    pub fn select_component(&mut self, object: Expr, name: &Ident, span: Span, is_subscripted: bool) -> Checked<Expr> {
        let Type { base, rank } = object.ty;
        let Some(id) = base.derived() else {
            return match (&*name.name, base) {
                ("re", Base::Complex(kind)) => {
                    Ok(self.node(Op::RealPart, Base::Real(kind).ranked(rank), span, vec![object]))
                }
                ("im", Base::Complex(kind)) => {
                    Ok(self.node(Op::ImaginaryPart, Base::Real(kind).ranked(rank), span, vec![object]))
                }
                ("len", Base::Character(_)) => {
                    Ok(self.node(Op::Intrinsic(Intrinsic::Len), Base::INTEGER.scalar(), span, vec![object]))
                }
                ("kind", _) if let Some(kind) = base.kind() => Ok(Expr::integer(kind.into(), span)),
                _ => self.fail(name.span, format!("{} has no component '{}'", self.program.describe(base), name.name)),
            };
        };
        if let Some((_, value)) = self.types[&id].parameters.iter().find(|parameter| parameter.0 == name.name) {
            return Ok(Expr { span, ..value.clone() });
        }
        let Some(component) = self.component(id, &name.name) else {
            let message = format!("type '{}' has no component '{}'", self.program[id].name, name.name);
            let known = self.components(id).map(|id| &self.program[id].name).chain(self.types[&id].specifics.keys());
            self.diagnostics.push(with_suggestion(name.span, message, &name.name, known.map(|name| &**name)));
            return Err(Reported);
        };
        if !self.is_accessible(component) {
            return self.fail(name.span, format!("the component '{}' is private", name.name));
        }
        let variable = &self.program[component];
        if rank > 0 && variable.is_indirect() {
            return self.fail(span, "a POINTER or ALLOCATABLE component cannot be selected from a whole array");
        }
        if rank > 0 && variable.ty.rank > 0 && !is_subscripted {
            return self.fail(span, "only one part of a designator may be an array");
        }
        let ty = variable.ty.base.ranked(if rank > 0 { rank } else { variable.ty.rank });
        Ok(self.node(Op::Component(component), ty, span, vec![object]))
    }

    /// Checks that a statement may change `target`, or its association if `is_association`.
    pub fn check_definable(&mut self, target: &Expr, is_association: bool) -> Checked<()> {
        self.note_may_be_set(target);
        if !self.program.is_variable(target) {
            let is_constant = target.is_constant() || target.root().is_some();
            return self.fail(
                target.span,
                if is_constant { "a constant cannot be changed" } else { "this must be a variable" },
            );
        }
        let through_pointer =
            target.parts().skip(usize::from(is_association)).any(|part| self.program.has(part, Flags::POINTER));
        let Some(root) = target.root().filter(|_| !through_pointer) else { return Ok(()) };
        let variable = &self.program[root];
        let is_pure = matches!(self.owner(), Owner::Procedure(id) if self.program[id].is(Flags::PURE));
        let problem = match () {
            _ if variable.intent() == Flags::IN && variable.is(Flags::ASSOCIATE) => {
                "stands for a value that cannot be changed"
            }
            _ if variable.intent() == Flags::IN => "is INTENT(IN), so it cannot be changed",
            _ if self.body.loop_variables.contains(&root) => {
                "is the variable of an enclosing DO loop, so it cannot be changed"
            }
            _ if variable.is(Flags::PROTECTED)
                && self.enclosing(self.scope).all(|scope| self.scopes[scope].owner != variable.owner) =>
            {
                "is PROTECTED, so only its module can change it"
            }
            _ if is_pure && variable.owner != self.owner() => "is not local, so a PURE procedure cannot change it",
            _ => return Ok(()),
        };
        self.fail(target.span, format!("'{}' {problem}", variable.name))
    }

    /// A variable that a statement defines.
    pub fn definable(&mut self, target: &ast::Expr) -> Checked<Expr> {
        let target = self.expression(target)?;
        self.check_definable(&target, false).map(|()| target)
    }

    pub fn definable_scalar(&mut self, target: &ast::Expr, is_right: fn(Base) -> bool, wanted: &str) -> Checked<Expr> {
        let target = self.scalar(target, is_right, wanted)?;
        self.check_definable(&target, false).map(|()| target)
    }
}
