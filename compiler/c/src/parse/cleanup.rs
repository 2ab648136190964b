//! The `cleanup` attribute: a call of its function goes before each way out of the variable's scope.

use super::Parser;
use crate::ast::{ExprId, ExprKind, LocalId, StmtId, StmtKind};
use crate::token::{Kind, Token};
use crate::types::Type;
use terrace_source::Span;

/// A variable whose scope no jump may enter: a variable-length array, or one with a cleanup.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Guarded {
    pub local: LocalId,
    pub cleanup: Option<ExprId>,
}

impl Guarded {
    pub fn describe(self) -> &'static str {
        if self.cleanup.is_some() { "a variable with a cleanup" } else { "a variable-length array" }
    }
}

impl Parser<'_> {
    pub(super) fn cleanup_call(&mut self, function: ExprId, local: LocalId, span: Span) -> ExprId {
        let variable = self.expr(ExprKind::Local(local), self.unit.locals[local].ty, span);
        let address = self.prefix_operation(Token::mark(Kind::Amp, span), variable);
        self.call(function, vec![address])
    }

    /// The cleanups of these variables, last first.
    pub(super) fn cleanups(&mut self, variables: &[Guarded]) -> Vec<StmtId> {
        let calls = variables.iter().rev().filter_map(|variable| variable.cleanup);
        calls.map(|call| self.stmt(StmtKind::Expr(call), self.span_of(call))).collect()
    }

    /// The cleanups of the variables in scope, but for the first `kept`.
    pub(super) fn cleanups_after(&mut self, kept: usize) -> Vec<StmtId> {
        let left = self.state().guarded[kept..].to_vec();
        self.cleanups(&left)
    }

    /// `jump`, after `cleanups`. A returned value is computed before them.
    pub(super) fn leave_by(&mut self, mut jump: StmtKind, mut cleanups: Vec<StmtId>, span: Span) -> StmtKind {
        if cleanups.is_empty() {
            return jump;
        }
        if let StmtKind::Return(value) = &mut jump {
            *value = value.and_then(|value| self.compute_before(value, &mut cleanups));
        }
        cleanups.push(self.stmt(jump, span));
        StmtKind::Block(cleanups.into())
    }

    /// Puts the computing of `value` at the start of `items`, and gives what holds it afterwards.
    pub(super) fn compute_before(&mut self, value: ExprId, items: &mut Vec<StmtId>) -> Option<ExprId> {
        let mut effects = Vec::new();
        let saved = (self.type_of(value) != Type::VOID).then(|| self.held(value, &mut effects));
        items.insert(0, self.stmt(StmtKind::Expr(effects.pop().unwrap_or(value)), self.span_of(value)));
        saved
    }
}
