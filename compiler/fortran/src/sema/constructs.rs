//! Constructs. `SELECT TYPE` and `SELECT RANK` become tests around associations that narrow the selector.

use super::scope::{State, Symbol};
use super::statements::label;
use super::{Analyzer, Checked};
use crate::asr::{Action, Base, Expr, Flags, Intrinsic, Op, Operator, Stmt, Type};
use crate::fold;
use crate::syntax::ast::{self, ExprKind, Ident};
use terrace_source::Span;

impl<'a> Analyzer<'a> {
    /// `IF` or `WHERE`. Every part is analysed even if another fails, so that all errors are found.
    pub fn branches(&mut self, action: Action, branches: &'a [ast::Branch], span: Span) -> Checked<Stmt> {
        let (mut args, mut bodies) = (Vec::new(), Vec::new());
        for branch in branches {
            let condition = branch.condition.as_ref();
            args.extend(
                condition.map(
                    |condition| if action == Action::If { self.condition(condition) } else { self.mask(condition) },
                ),
            );
            bodies.push(self.block(&branch.body));
        }
        let stmt = Stmt { action, span, args: args.into_iter().collect::<Checked<_>>()?, bodies };
        if action == Action::Where {
            for inner in stmt.bodies.iter().flatten() {
                let is_array_work = matches!(inner.action, Action::Assign | Action::Evaluate | Action::Where)
                    && inner.args[0].ty.rank > 0;
                if !is_array_work {
                    return self.fail(inner.span, "WHERE can hold only array assignments and other WHERE constructs");
                }
                self.conform(stmt.args.iter().chain([&inner.args[0]]), inner.span)?;
            }
        }
        Ok(stmt)
    }

    fn mask(&mut self, mask: &ast::Expr) -> Checked<Expr> {
        match self.value(mask)? {
            mask if mask.ty.rank > 0 && mask.ty.base.is_logical() => Ok(mask),
            other => self.fail(other.span, format!("a mask must be a logical array, not {}", self.describe(other.ty))),
        }
    }

    /// The body of the innermost loop, ending where `CYCLE` goes.
    pub fn loop_body(&mut self, body: &'a [ast::Stmt], span: Span) -> Vec<Stmt> {
        let mut body = self.block(body);
        body.extend(self.body.constructs.last().and_then(|construct| construct.cycle).map(|cycle| label(cycle, span)));
        body
    }

    pub fn while_loop(&mut self, condition: Option<&ast::Expr>, body: &'a [ast::Stmt], span: Span) -> Checked<Stmt> {
        let condition = condition.map_or(Ok(Expr::logical(true, span)), |condition| self.condition(condition));
        let body = self.loop_body(body, span);
        Ok(Stmt::with_body(Action::While, span, vec![condition?], body))
    }

    /// The variable of a `DO` loop or of an implied `DO` in I/O, then its start, end and step in its type.
    pub fn loop_control(&mut self, control: &ast::LoopControl) -> Checked<Vec<Expr>> {
        let variable = self.name(&control.variable)?;
        let is_ordered = |base| matches!(base, Base::Integer(_) | Base::Real(_));
        if variable.ty.rank > 0 || !is_ordered(variable.ty.base) {
            return self.fail(
                variable.span,
                format!("the loop variable '{}' must be a scalar integer", control.variable.name),
            );
        }
        self.check_definable(&variable, false)?;
        let mut args = vec![variable];
        for bound in [Some(&control.start), Some(&control.end), control.step.as_ref()] {
            let bound = bound.map(|bound| self.scalar(bound, is_ordered, "integer")).transpose()?;
            args.push(bound.map_or(Ok(Expr::absent()), |bound| self.convert(bound, args[0].ty.base))?);
        }
        if args[3].op == Op::Integer(0) {
            return self.fail(args[3].span, "the step of a loop cannot be zero");
        }
        Ok(args)
    }

    pub fn counted_loop(
        &mut self,
        control: &ast::LoopControl,
        body: &'a [ast::Stmt],
        span: Span,
        out: &mut Vec<Stmt>,
    ) -> Checked<()> {
        let args = self.loop_control(control);
        let open = self.body.loop_variables.len();
        self.body.loop_variables.extend(args.as_ref().ok().and_then(|args| args[0].whole()));
        let body = self.loop_body(body, span);
        self.body.loop_variables.truncate(open);
        out.push(Stmt::with_body(Action::Do, span, args?, body));
        Ok(())
    }

    pub fn select_case(&mut self, selector: &ast::Expr, cases: &'a [ast::Case], span: Span) -> Checked<Stmt> {
        let is_discrete = |base: Base| base.is_integer() || base.is_logical() || base.is_character();
        let selector = self.scalar(selector, is_discrete, "integer, logical or character")?;
        let base = selector.ty.base;
        let (mut select, mut default) = (Stmt::new(Action::Select, span, vec![selector]), None);
        for case in cases {
            let values = case.values.iter().filter_map(|value| self.case_value(&value.value, base).ok()).collect();
            let body = self.block(&case.body);
            if case.values.is_empty() {
                if default.replace(body).is_some() {
                    return self.fail(span, "this SELECT CASE has more than one CASE DEFAULT");
                }
            } else {
                select.args.push(Expr::new(Op::Case, Type::NONE, span, values));
                select.bodies.push(body);
            }
        }
        select.bodies.extend(default);
        self.check_cases_differ(&select.args[1..])?;
        Ok(select)
    }

    fn case_value(&mut self, value: &ast::Expr, base: Base) -> Checked<Expr> {
        let mut constant = |value: Option<&ast::Expr>| {
            let Some(value) = value else { return Ok(Expr::absent()) };
            let value = self.constant(value)?;
            if value.ty.rank > 0 || value.ty.base.with_kind(1) != base.with_kind(1) {
                return self.fail(
                    value.span,
                    format!(
                        "this case is {}, but the selector is {}",
                        self.describe(value.ty),
                        self.program.describe(base)
                    ),
                );
            }
            self.convert(value, base)
        };
        match &value.kind {
            ExprKind::Range { start, end, step: None } if !base.is_logical() => {
                Ok(Expr::range(constant(start.as_deref())?, constant(end.as_deref())?, Expr::absent(), value.span))
            }
            _ => constant(Some(value)),
        }
    }

    fn check_cases_differ(&mut self, cases: &[Expr]) -> Checked<()> {
        fn ends(value: &Expr) -> (Option<&Expr>, Option<&Expr>) {
            if value.op == Op::Range {
                (value.args[0].present(), value.args[1].present())
            } else {
                (Some(value), Some(value))
            }
        }
        let is_before = |a: Option<&Expr>, b: Option<&Expr>| {
            a.zip(b).is_some_and(|(a, b)| fold::compare(a, b).is_none_or(|order| order.is_lt()))
        };
        let mut values: Vec<&Expr> =
            cases.iter().flat_map(|case| &case.args).filter(|value| !matches!(value.op, Op::Logical(_))).collect();
        values.retain(|value| !is_before(ends(value).1, ends(value).0));
        values.sort_by(|a, b| match (ends(a).0, ends(b).0) {
            (Some(a), Some(b)) => fold::compare(a, b).unwrap_or(std::cmp::Ordering::Equal),
            (a, b) => a.is_some().cmp(&b.is_some()),
        });
        match values.windows(2).find(|pair| !is_before(ends(pair[0]).1, ends(pair[1]).0)) {
            Some(pair) => self.fail(pair[0].span.max(pair[1].span), "this case overlaps an earlier one"),
            None => Ok(()),
        }
    }

    pub fn block_construct(&mut self, declarations: &'a [ast::Decl], body: &'a [ast::Stmt], span: Span) -> Stmt {
        self.in_construct(|this| {
            this.gather(declarations);
            this.finish_declarations();
            let body = this.block(body);
            Stmt::with_body(Action::Block, span, this.scoped_variables(), body)
        })
    }

    /// The current construct's own variables, each after those that it depends on.
    pub fn scoped_variables(&mut self) -> Vec<Expr> {
        let states = self.scopes[self.scope].entities.iter().map(|&entity| &self.entities[entity].state);
        let mut ids: Vec<_> = states
            .filter_map(|state| if let State::Resolved(Symbol::Variable(id)) = state { Some(*id) } else { None })
            .collect();
        ids.retain(|&id| self.program[id].is(Flags::SCOPED));
        ids.sort_by_key(|id| id.as_u32());
        ids.into_iter().map(|id| self.variable(id, self.program[id].span)).collect()
    }

    /// Declares `name` in the current scope as another name for `selector`, seen as `ty`.
    pub fn associate_name(&mut self, name: &Ident, selector: &Expr, ty: Type) -> Expr {
        let mut flags = Flags::ASSOCIATE | Flags::SCOPED;
        let through_pointer = selector.parts().any(|part| self.program.has(part, Flags::POINTER));
        let is_read_only =
            selector.root().is_some_and(|root| self.program[root].intent() == Flags::IN) && !through_pointer;
        flags.set(Flags::IN, is_read_only || !self.program.is_variable(selector) || selector.has_vector_subscript());
        flags.set(Flags::TARGET, self.is_target(selector));
        self.note_may_be_set(selector);
        let variable = self.construct_variable(name, ty, flags);
        if let (Some(id), true) = (variable.whole(), ty.base.is_character())
            && let Some(length) = self.program.known_length(selector)
        {
            self.program[id].length = Expr::integer(length, name.span);
        }
        variable
    }

    pub fn associate(
        &mut self,
        associations: &[ast::Argument],
        body: &'a [ast::Stmt],
        span: Span,
        out: &mut Vec<Stmt>,
    ) -> Checked<()> {
        let selectors =
            associations.iter().map(|association| self.selector(association)).collect::<Checked<Vec<_>>>()?;
        self.in_construct(|this| {
            let pairs: Vec<_> = selectors
                .into_iter()
                .map(|(name, selector)| vec![this.associate_name(&name, &selector, selector.ty), selector])
                .collect();
            let body = this.block(body);
            out.extend(
                pairs
                    .into_iter()
                    .rfold(body, |inner, pair| vec![Stmt::with_body(Action::Associate, span, pair, inner)]),
            );
        });
        Ok(())
    }

    /// [name =>] selector
    fn selector(&mut self, selector: &ast::Argument) -> Checked<(Ident, Expr)> {
        let own_name = selector.value.as_name().map(|name| Ident { name: name.clone(), span: selector.value.span });
        let Some(name) = selector.keyword.clone().or(own_name) else {
            return self.fail(selector.value.span, "this selector needs a name, as in (x => ...)");
        };
        let value = self.actual(&selector.value)?;
        if value.ty.base.is_procedure() {
            self.check_value(&value)?;
        }
        Ok((name, self.typed(value)?))
    }

    /// A body in which `name` is `selector` seen as `ty`.
    fn narrowed(&mut self, name: &Ident, selector: &Expr, ty: Type, extra: Flags, body: &'a [ast::Stmt]) -> Vec<Stmt> {
        self.in_construct(|this| {
            let variable = this.associate_name(name, selector, ty);
            if let Some(id) = variable.whole() {
                this.program[id].flags |= extra;
            }
            vec![Stmt::with_body(Action::Associate, name.span, vec![variable, selector.clone()], this.block(body))]
        })
    }

    pub fn select_type(&mut self, selector: &ast::Argument, guards: &'a [ast::Guard], span: Span) -> Checked<Stmt> {
        let (name, selector) = self.selector(selector)?;
        if !selector.ty.base.is_polymorphic() {
            return self.fail(
                selector.span,
                format!("SELECT TYPE needs a polymorphic selector, not {}", self.describe(selector.ty)),
            );
        }
        let object = self.in_construct(|this| this.associate_name(&name, &selector, selector.ty));
        // An exact type wins; then the most extended class; then the default.
        let mut arms = Vec::new();
        for guard in guards {
            let Some(type_spec) = &guard.type_spec else {
                arms.push((0, None, self.narrowed(&name, &object, object.ty, Flags::empty(), &guard.body)));
                continue;
            };
            let (base, _) = self.type_spec(type_spec)?;
            base.derived().inspect(|&id| self.complete_type(id));
            if !self.accepts(object.ty.base, base) {
                let (guard, declared) = (self.program.describe(base), self.program.describe(object.ty.base));
                return self.fail(type_spec.span, format!("{guard} is not an extension of {declared}"));
            }
            let depth = std::iter::successors(base.derived(), |&id| self.program[id].parent).count();
            let (priority, test) =
                if guard.exact { (usize::MAX, Intrinsic::SameTypeAs) } else { (depth, Intrinsic::ExtendsTypeOf) };
            let mold = Expr::new(Op::TypeSpec, base.scalar(), type_spec.span, vec![Expr::absent()]);
            let test =
                Expr::new(Op::Intrinsic(test), Base::LOGICAL.scalar(), type_spec.span, vec![object.clone(), mold]);
            arms.push((
                priority,
                Some(test),
                self.narrowed(&name, &object, base.ranked(object.ty.rank), Flags::empty(), &guard.body),
            ));
        }
        Ok(Stmt::with_body(Action::Associate, span, vec![object, selector], self.prioritized(arms, span)?))
    }

    /// An `If` whose arms are tried from the highest priority down. The default has no test and priority 0.
    fn prioritized(&mut self, mut arms: Vec<(usize, Option<Expr>, Vec<Stmt>)>, span: Span) -> Checked<Vec<Stmt>> {
        arms.sort_by_key(|arm| std::cmp::Reverse(arm.0));
        let (tests, mut bodies): (Vec<_>, Vec<_>) = arms.into_iter().map(|(_, test, body)| (test, body)).unzip();
        let args: Vec<Expr> = tests.into_iter().flatten().collect();
        if bodies.len() > args.len() + 1 {
            return self.fail(span, "this construct has more than one default");
        }
        Ok(if args.is_empty() {
            bodies.pop().unwrap_or_default()
        } else {
            vec![Stmt { action: Action::If, span, args, bodies }]
        })
    }

    pub fn select_rank(&mut self, selector: &ast::Argument, cases: &'a [ast::Case], span: Span) -> Checked<Stmt> {
        let (name, selector) = self.selector(selector)?;
        let Some(id) = selector.whole().filter(|_| selector.ty.rank == Type::ASSUMED_RANK) else {
            return self.fail(selector.span, "SELECT RANK needs an assumed-rank selector");
        };
        let kept = self.program[id].flags & (Flags::ALLOCATABLE | Flags::POINTER);
        let inquire = |intrinsic, args| Expr::new(Op::Intrinsic(intrinsic), Base::INTEGER.scalar(), span, args);
        let mut arms = Vec::new();
        for case in cases {
            let (priority, test, rank) = match case.values.first().map(|value| &value.value) {
                None => (0, None, Type::ASSUMED_RANK),
                // The size of an assumed-size array is negative.
                Some(star) if star.is_star() => {
                    let size = inquire(Intrinsic::Size, vec![selector.clone(), Expr::absent()]);
                    (2, Some(self.operation(Operator::Less, size, Expr::integer(0, span), span)?), 1)
                }
                Some(value) => {
                    let Some(rank) =
                        u8::try_from(self.constant_integer(value)?).ok().filter(|&rank| rank <= Type::MAX_RANK)
                    else {
                        return self.fail(value.span, format!("a rank is from 0 to {}", Type::MAX_RANK));
                    };
                    let actual = inquire(Intrinsic::Rank, vec![selector.clone()]);
                    (1, Some(self.operation(Operator::Equal, actual, Expr::integer(rank.into(), span), span)?), rank)
                }
            };
            let extra = if priority == 2 { Flags::CONTIGUOUS } else { kept };
            arms.push((
                priority,
                test,
                self.narrowed(&name, &selector, selector.ty.base.ranked(rank), extra, &case.body),
            ));
        }
        Ok(Stmt::with_body(Action::Block, span, Vec::new(), self.prioritized(arms, span)?))
    }
}
