//! Analyses Fortran that the compiler supplies, in a scope that holds only its arguments.

use super::calls::Actual;
use super::designators::procedure_expr;
use super::formulas::{self, Formula};
use super::scope::{Scope, ScopeKind, Symbol};
use super::{Analyzer, Checked};
use crate::asr::{Action, Base, Class, Expr, Flags, Op, Owner, Stmt, Variable};
use crate::syntax::ast::{Ident, StmtKind};
use std::rc::Rc;
use terrace_source::Span;

impl Analyzer<'_> {
    pub fn expand(&mut self, formula: &Formula, arguments: Vec<(&str, Expr)>, span: Span) -> Checked<Expr> {
        let unit = self.builtin(&format!("r={}", formula.text), span);
        let Some(StmtKind::Assign { value, .. }) = unit.body.first().map(|statement| &statement.kind) else {
            return self.fail(span, "the formula of this intrinsic is faulty");
        };
        self.in_new_scope(None, |this| {
            let mut bindings = Vec::new();
            for (name, argument) in arguments {
                let name = Ident { name: name.into(), span };
                if formula.class == Class::Elemental {
                    this.check_value(&argument)?;
                    this.bind_operand(&name, argument, &mut bindings);
                } else {
                    this.define(&name, Symbol::Alias(Rc::new(argument)));
                }
            }
            let body = this.expression(value)?;
            this.let_expression(body, bindings, span)
        })
    }

    /// Analyses lines of Fortran in which names stand for the arguments. A line runs only if all the arguments
    /// that it names are present.
    pub fn expand_statements(&mut self, text: &str, arguments: Vec<(&str, Expr)>, span: Span, out: &mut Vec<Stmt>) {
        self.in_new_scope(None, |this| {
            for (name, argument) in &arguments {
                this.define(&Ident { name: (*name).into(), span }, Symbol::Alias(Rc::new(argument.clone())));
            }
            for line in text.lines() {
                let is_named = |name: &str| {
                    line.split(|letter: char| !letter.is_alphanumeric() && !"_$".contains(letter))
                        .any(|word| word == name)
                };
                let named: Vec<&Expr> =
                    arguments.iter().filter(|argument| is_named(argument.0)).map(|argument| &argument.1).collect();
                if named.iter().all(|argument| !argument.is_absent()) {
                    let unit = this.builtin(line, span);
                    let body = this.block(&unit.body);
                    let tests = named.into_iter().filter_map(|argument| this.presence(argument));
                    out.extend(
                        tests.fold(body, |body, test| vec![Stmt::with_body(Action::If, span, vec![test], body)]),
                    );
                }
            }
        });
    }

    /// A function that applies a specific intrinsic, for use as an actual argument or a pointer's target.
    pub fn intrinsic_as_procedure(&mut self, name: &Ident) -> Checked<Expr> {
        let (span, Some((base, count))) = (name.span, formulas::specific_signature(&name.name)) else {
            return self.fail(name.span, format!("the intrinsic '{}' cannot be passed as a procedure", name.name));
        };
        let unique = Ident { name: format!("{}.{}", name.name, self.program.procedures.len()).into(), span };
        let id = self.new_procedure(&unique, Owner::Global, Flags::DEFINED | Flags::PURE);
        (self.program[id].name, self.program[id].owner) = (name.name.clone(), Owner::Global);
        let scope = self.scopes.push(Scope::new(ScopeKind::Construct, None, Owner::Procedure(id)));
        self.in_scope(scope, |this| {
            let mut actuals = Vec::new();
            for dummy in &["x", "y"][..count] {
                let mut variable =
                    Variable::new((*dummy).into(), span, this.owner(), base.scalar(), Flags::DUMMY | Flags::IN);
                if base.is_character() {
                    variable.length = Expr::leaf(Op::Star, Base::None, span);
                }
                let variable = this.add_variable(variable);
                this.program[id].dummies.push(variable);
                actuals.push(Actual::positional(this.variable(variable, span)));
            }
            let value = this.intrinsic_function(&name.name, actuals, span)?;
            let result = this.temporary(name, value.ty, Flags::RESULT);
            this.program[id].result = result.whole();
            this.program[id].body = vec![Stmt::new(Action::Assign, span, vec![result, value])];
            Ok(procedure_expr(id, id, span))
        })
    }
}
