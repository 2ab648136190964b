//! Bodies, labels, and the statements that transfer control. `EXIT` and `CYCLE` become jumps to new labels.

use super::scope::{ScopeId, Symbol};
use super::{Analyzer, Checked};
use crate::asr::{Action, Base, Expr, Flags, Name, Op, Operator, Owner, Stmt, Type, VarId};
use crate::syntax::ast::{self, ExprKind, Ident, StmtKind};
use rustc_hash::{FxHashMap, FxHashSet};
use terrace_source::Span;

/// Labels that the source cannot have.
const FIRST_NEW_LABEL: u32 = 100_000;

/// As in gfortran, any answer but `go` ends the program.
const PAUSE: &str = "write (0, '(a, g0, /, a)') 'PAUSE ', code, 'To resume execution, type go.'
block; character(3) :: answer; integer :: i; answer = ''; \
read (*, '(a)', iostat=i) answer; if (answer /= 'go') stop; end block";

/// The state of the procedure whose statements are being analysed.
#[derive(Default)]
pub struct Body {
    new_labels: u32,
    labels: FxHashMap<u32, ScopeId>,
    jumps: Vec<(u32, ScopeId, Span)>,
    /// The labels of `ASSIGN` statements.
    pub assigned_labels: Vec<u32>,
    pub constructs: Vec<Construct>,
    pub loop_variables: Vec<VarId>,
}

/// A construct that is open, with the labels that `EXIT` and `CYCLE` have asked for.
#[derive(Default)]
pub struct Construct {
    name: Option<Name>,
    is_loop: bool,
    exit: Option<u32>,
    pub cycle: Option<u32>,
}

impl Body {
    fn new_label(&mut self) -> u32 {
        self.new_labels += 1;
        FIRST_NEW_LABEL + self.new_labels
    }
}

pub fn label(label: u32, span: Span) -> Stmt {
    Stmt::new(Action::Label(label), span, Vec::new())
}

fn drop_unused_labels(body: &mut Vec<Stmt>, used: &FxHashSet<u32>) {
    body.retain(
        |stmt| !matches!(stmt.action, Action::Label(label) if label < FIRST_NEW_LABEL && !used.contains(&label)),
    );
    body.iter_mut().flat_map(|stmt| &mut stmt.bodies).for_each(|inner| drop_unused_labels(inner, used));
}

fn collect_assigned_labels(body: &[ast::Stmt], labels: &mut Vec<u32>) {
    for stmt in body {
        match &stmt.kind {
            StmtKind::AssignLabel { label, .. } if !labels.contains(label) => labels.push(*label),
            StmtKind::If { branches } => {
                branches.iter().for_each(|branch| collect_assigned_labels(&branch.body, labels))
            }
            StmtKind::SelectCase { cases, .. } => {
                cases.iter().for_each(|case| collect_assigned_labels(&case.body, labels))
            }
            StmtKind::Do { body, .. } | StmtKind::DoWhile { body, .. } => collect_assigned_labels(body, labels),
            _ => {}
        }
    }
}

impl<'a> Analyzer<'a> {
    pub fn procedure_statements(&mut self, statements: &'a [ast::Stmt]) -> Vec<Stmt> {
        let outer = std::mem::take(&mut self.body);
        collect_assigned_labels(statements, &mut self.body.assigned_labels);
        let mut body = self.block(statements);
        let Body { labels, jumps, .. } = std::mem::replace(&mut self.body, outer);
        for &(label, from, span) in &jumps {
            match labels.get(&label) {
                None => drop(self.error(span, format!("there is no statement with label {label}"))),
                Some(&to) if !self.enclosing(from).any(|scope| scope == to) => {
                    self.error(span, format!("label {label} is inside a construct that cannot be entered by a jump"));
                }
                Some(_) => {}
            }
        }
        if !labels.is_empty() {
            drop_unused_labels(&mut body, &jumps.iter().map(|jump| jump.0).collect());
        }
        self.finish_types();
        body
    }

    pub fn block(&mut self, statements: &'a [ast::Stmt]) -> Vec<Stmt> {
        let mut out = Vec::with_capacity(statements.len());
        for statement in statements {
            let is_loop = matches!(
                statement.kind,
                StmtKind::Do { .. } | StmtKind::DoWhile { .. } | StmtKind::DoConcurrent { .. }
            );
            if !is_loop && statement.name.is_none() {
                self.statement_or_error(statement, &mut out);
                continue;
            }
            let name = statement.name.as_ref().map(|name| name.name.clone());
            self.body.constructs.push(Construct { name, is_loop, ..Construct::default() });
            self.statement_or_error(statement, &mut out);
            out.extend(
                self.body.constructs.pop().and_then(|construct| construct.exit).map(|exit| label(exit, statement.span)),
            );
        }
        out
    }

    /// A statement is never dropped without a message.
    fn statement_or_error(&mut self, statement: &'a ast::Stmt, out: &mut Vec<Stmt>) {
        if self.statement(statement, out).is_err() && !self.diagnostics.has_errors() {
            self.error(statement.span, "this statement is not supported");
        }
    }

    fn statement(&mut self, statement: &'a ast::Stmt, out: &mut Vec<Stmt>) -> Checked<()> {
        let span = statement.span;
        let stmt = match &statement.kind {
            StmtKind::Assign { target, value } => {
                let (target, value) = (self.definable(target), self.expression(value));
                return self.assignment(target?, value?, span, out);
            }
            StmtKind::If { branches } => self.branches(Action::If, branches, span)?,
            StmtKind::Do { control: Some(control), body } => return self.counted_loop(control, body, span, out),
            StmtKind::Do { control: None, body } => self.while_loop(None, body, span)?,
            StmtKind::DoWhile { condition, body } => self.while_loop(Some(condition), body, span)?,
            StmtKind::SelectCase { selector, cases } => self.select_case(selector, cases, span)?,
            _ => return self.rarer_statement(statement, out),
        };
        out.push(stmt);
        Ok(())
    }

    /// Apart from `statement`, to keep its stack frame small.
    #[inline(never)]
    fn rarer_statement(&mut self, statement: &'a ast::Stmt, out: &mut Vec<Stmt>) -> Checked<()> {
        let span = statement.span;
        let stmt = match &statement.kind {
            StmtKind::Label { label: number } => {
                if self.body.labels.insert(*number, self.scope).is_some() {
                    return self.fail(span, format!("label {number} is defined twice"));
                }
                label(*number, span)
            }
            StmtKind::PointerAssign { pointer, target } => self.pointer_assignment(pointer, target, span)?,
            StmtKind::Call { call } => return self.call_statement(call, out),
            StmtKind::Where { branches } => self.branches(Action::Where, branches, span)?,
            StmtKind::DoConcurrent { header, locals, initialized, body } => {
                self.do_concurrent(header, locals, initialized, body, span)?
            }
            StmtKind::Forall { header, body } => self.forall(header, body, &[], span)?,
            StmtKind::SelectType { selector, guards } => self.select_type(selector, guards, span)?,
            StmtKind::SelectRank { selector, cases } => self.select_rank(selector, cases, span)?,
            StmtKind::Associate { associations, body } => return self.associate(associations, body, span, out),
            StmtKind::Block { declarations, body } => self.block_construct(declarations, body, span),
            StmtKind::Exit { construct } => self.leave(construct.as_ref(), false, span)?,
            StmtKind::Cycle { construct } => self.leave(construct.as_ref(), true, span)?,
            StmtKind::Goto { label } => self.goto(*label, span),
            StmtKind::ComputedGoto { labels, selector } => {
                let selector = self.scalar(selector, Base::is_numeric, "integer")?;
                let selector = self.convert(selector, Base::INTEGER)?;
                self.goto_one_of(selector, (1..).zip(labels.iter().copied()), span)
            }
            StmtKind::AssignLabel { label, variable } => {
                let variable = self.definable_scalar(variable, Base::is_integer, "integer")?;
                return self.assignment(variable, Expr::integer((*label).into(), span), span, out);
            }
            StmtKind::AssignedGoto { variable } => {
                let selector = self.integer(variable)?;
                let labels: Vec<u32> = self
                    .body
                    .assigned_labels
                    .iter()
                    .copied()
                    .filter(|&label| self.format_text(label).is_none())
                    .collect();
                self.goto_one_of(selector, labels.into_iter().map(|label| (label.into(), label)), span)
            }
            StmtKind::ArithmeticIf { value, labels } => self.arithmetic_if(value, labels, span)?,
            StmtKind::Return { alternate } => return self.return_statement(alternate.as_ref(), span, out),
            StmtKind::Stop { is_error, code, quiet } => {
                let is_code = |base: Base| base.is_integer() || base == Base::CHARACTER;
                let code =
                    code.as_ref().map_or(Ok(Expr::absent()), |code| self.scalar(code, is_code, "integer or string"))?;
                let quiet = quiet.as_ref().map_or(Ok(Expr::absent()), |quiet| self.condition(quiet))?;
                Stmt::new(Action::Stop { is_error: *is_error }, span, vec![code, quiet])
            }
            StmtKind::Allocate { type_spec, arguments } => {
                return self.allocate(type_spec.as_ref(), arguments, span, out);
            }
            StmtKind::Pause { code } => {
                let code = code.as_ref().map_or(Ok(Expr::text(b"", span)), |code| self.value(code))?;
                self.expand_statements(PAUSE, vec![("code", code)], span, out);
                return Ok(());
            }
            StmtKind::Deallocate { arguments } => return self.deallocate(arguments, span, out),
            StmtKind::Nullify { pointers } => return self.nullify(pointers, out),
            StmtKind::Synchronize { arguments } => return self.status_options(arguments, span, out).map(drop),
            StmtKind::Io { statement, specifiers, items } => {
                return self.io_statement(*statement, specifiers, items, span, out);
            }
            StmtKind::Entry { name } => self.entry(name)?,
            _ => return Ok(()),
        };
        out.push(stmt);
        Ok(())
    }

    pub fn goto(&mut self, label: u32, span: Span) -> Stmt {
        self.body.jumps.push((label, self.scope, span));
        Stmt::new(Action::Goto(label), span, Vec::new())
    }

    /// Jumps to the label that is paired with the selector's value, if any is.
    fn goto_one_of(&mut self, selector: Expr, targets: impl Iterator<Item = (i64, u32)>, span: Span) -> Stmt {
        let base = selector.ty.base;
        let mut select = Stmt::new(Action::Select, span, vec![selector]);
        for (value, label) in targets {
            select.args.push(Expr::new(
                Op::Case,
                Type::NONE,
                span,
                vec![Expr::leaf(Op::Integer(value.into()), base, span)],
            ));
            select.bodies.push(vec![self.goto(label, span)]);
        }
        select
    }

    fn arithmetic_if(&mut self, value: &ast::Expr, labels: &[u32], span: Span) -> Checked<Stmt> {
        let value = self.scalar(value, |base| matches!(base, Base::Integer(_) | Base::Real(_)), "integer or real")?;
        let copy = self.temporary(&Ident { name: "value".into(), span }, value.ty, Flags::ASSOCIATE | Flags::SCOPED);
        let tests = [Operator::Less, Operator::Equal]
            .map(|operator| self.operation(operator, copy.clone(), Expr::integer(0, span), span));
        let bodies = labels.iter().map(|&label| vec![self.goto(label, span)]).collect();
        let choice = Stmt { action: Action::If, span, args: tests.into_iter().collect::<Checked<_>>()?, bodies };
        Ok(Stmt::with_body(Action::Associate, span, vec![copy, value], vec![choice]))
    }

    fn leave(&mut self, name: Option<&Ident>, is_cycle: bool, span: Span) -> Checked<Stmt> {
        let is_meant = |construct: &Construct| match name {
            Some(name) => construct.name.as_ref() == Some(&name.name) && (construct.is_loop || !is_cycle),
            None => construct.is_loop,
        };
        let Some(index) = self.body.constructs.iter().rposition(is_meant) else {
            let (word, named) =
                (if is_cycle { "CYCLE" } else { "EXIT" }, name.map(|name| format!(" named '{}'", name.name)));
            return self.fail(span, format!("{word} is not inside a DO loop{}", named.unwrap_or_default()));
        };
        let new = self.body.new_label();
        let construct = &mut self.body.constructs[index];
        let label = *if is_cycle { &mut construct.cycle } else { &mut construct.exit }.get_or_insert(new);
        Ok(Stmt::new(Action::Goto(label), span, Vec::new()))
    }

    fn return_statement(&mut self, alternate: Option<&ast::Expr>, span: Span, out: &mut Vec<Stmt>) -> Checked<()> {
        if let (Some(alternate), Owner::Procedure(id)) = (alternate, self.owner()) {
            let number = self.integer(alternate)?;
            let procedures = self.scopes[self.procedure_scopes[&id]].entries.iter().chain([&id]);
            let found = procedures.copied().find(|&id| self.program[id].is(Flags::ALTERNATE_RETURNS));
            let Some(result) = found.and_then(|id| self.program[id].result) else {
                return self.fail(alternate.span, "RETURN takes a value only in a subroutine with alternate returns");
            };
            let result = self.variable(result, span);
            self.assignment(result, number, span, out)?;
        }
        out.push(Stmt::new(Action::Return, span, Vec::new()));
        Ok(())
    }

    fn entry(&mut self, name: &Ident) -> Checked<Stmt> {
        let (entry, owner) = (
            self.scopes[self.scope].entries.iter().find(|&&entry| self.program[entry].name == name.name),
            self.owner(),
        );
        let (Some(&entry), Owner::Procedure(parent), true) = (entry, owner, self.body.constructs.is_empty()) else {
            return self.fail(name.span, "ENTRY belongs in a subroutine or function, outside any construct");
        };
        let start = self.body.new_label();
        self.program[entry].entry = Some((parent, start));
        Ok(label(start, name.span))
    }

    fn call_statement(&mut self, call: &ast::Expr, out: &mut Vec<Stmt>) -> Checked<()> {
        let span = call.span;
        let (designator, arguments) = match &call.kind {
            ExprKind::Apply { base, arguments } => (&**base, &arguments[..]),
            _ => (call, &[][..]),
        };
        let (callee, actuals) = match &designator.kind {
            ExprKind::Component { base, name } => {
                let object = self.value(base)?;
                self.method(object, name, arguments)?
            }
            ExprKind::Name { name } => {
                let name = &Ident { name: name.clone(), span: designator.span };
                let (actuals, generics, entity) =
                    (self.actuals(arguments)?, self.generics(&name.name), self.lookup(name));
                let symbol = entity.map(|entity| self.resolve(entity)).transpose()?;
                match (self.find_specific(&generics, &actuals), symbol) {
                    (Some(specific), _) => (specific, actuals),
                    (None, Some(Symbol::Intrinsic(intrinsic))) => {
                        return self.intrinsic_subroutine(&intrinsic, actuals, span, out);
                    }
                    _ if self.means_intrinsic(name, entity.filter(|_| generics.is_empty()), true) => {
                        return self.intrinsic_subroutine(&name.name, actuals, span, out);
                    }
                    _ if !generics.is_empty() => return Err(self.no_specific(name, &actuals)),
                    _ => (self.callee_named(name, entity, false)?, actuals),
                }
            }
            _ => return self.fail(span, "this is not a subroutine"),
        };
        let mut stmt = self.subroutine_call(callee, actuals, span)?;
        let label = |argument: &ast::Argument| {
            if let ExprKind::AlternateReturn { label } = argument.value.kind { Some(label) } else { None }
        };
        if arguments.iter().any(|argument| label(argument).is_some()) {
            let call = Expr { ty: Base::INTEGER.scalar(), ..stmt.args.remove(0) };
            stmt = self.goto_one_of(call, (1..).zip(arguments.iter().filter_map(label)), span);
        }
        out.push(stmt);
        Ok(())
    }
}
