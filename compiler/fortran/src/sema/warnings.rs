//! Warnings about local variables that are never used, or used but never given a value.

use super::Analyzer;
use super::scope::{State, Symbol};
use crate::asr::{Class, Expr, Flags, Op, ProcId, VarId};
use rustc_hash::FxHashSet;
use terrace_source::Diagnostic;

#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub is_named: bool,
    /// Whether anything might define it.
    pub may_be_set: bool,
}

impl Analyzer<'_> {
    pub fn note_may_be_set(&mut self, designator: &Expr) {
        if let Some(root) = designator.root() {
            self.usage[root].may_be_set = true;
        }
    }

    /// Not an error, since the statement may never run.
    pub fn warn_about_subscripts(&mut self, array: &Expr, subscripts: &[Expr]) {
        let Some(variable) = array.whole().map(|id| &self.program[id]).filter(|variable| !variable.is(Flags::DUMMY))
        else {
            return;
        };
        for (range, subscript) in variable.bounds.iter().zip(subscripts) {
            if let [Some(index), Some(lower), Some(upper)] =
                [subscript, &range.args[0], &range.args[1]].map(Expr::as_integer)
                && !(lower..=upper).contains(&index)
            {
                let message = format!("index {index} is outside the bounds {lower}:{upper} of '{}'", variable.name);
                self.diagnostics.push(Diagnostic::warning(subscript.span, message));
            }
        }
    }

    pub fn warn_about_variables(&mut self, procedure: ProcId) {
        if self.diagnostics.has_errors() || !self.program[procedure].is(Flags::DEFINED) {
            return;
        }
        if let Some(what) = self.program.foreign_to_c(&self.program[procedure]) {
            let message = format!(
                "only Fortran can call '{}': {what} does not follow C's convention",
                self.program[procedure].name
            );
            self.diagnostics.push(Diagnostic::warning(self.program[procedure].span, message));
        }
        let mut never_set = FxHashSet::default();
        for &entity in &self.scopes[self.scope].entities {
            let State::Resolved(Symbol::Variable(id)) = self.entities[entity].state else { continue };
            let (variable, usage) = (&self.program[id], self.usage[id]);
            if variable.is(Flags::RESULT)
                && !usage.may_be_set
                && variable.ty.base.kind().is_some()
                && !variable.is(Flags::VOLATILE)
            {
                self.diagnostics.push(Diagnostic::warning(
                    variable.span,
                    format!("the result '{}' is never given a value", variable.name),
                ));
            }
            if variable.is(Flags::DUMMY | Flags::RESULT | Flags::PARAMETER) || variable.overlay.is_some() {
                continue;
            }
            if !usage.is_named {
                self.diagnostics.push(Diagnostic::warning(variable.span, format!("'{}' is never used", variable.name)));
            } else if !usage.may_be_set
                && variable.ty.base.kind().is_some()
                && !variable.is(Flags::SAVE | Flags::TARGET | Flags::ALLOCATABLE)
            {
                never_set.insert(id);
            }
        }
        if never_set.is_empty() {
            return;
        }
        let mut reads = Vec::new();
        for statement in &self.program[procedure].body {
            statement.any(&mut |statement| {
                statement.args.iter().for_each(|arg| first_reads(arg, &mut never_set, &mut reads));
                false
            });
        }
        for read in reads {
            let message = format!("'{}' is used but never given a value", self.program.designator_name(&read));
            self.diagnostics.push(Diagnostic::warning(read.span, message));
        }
    }
}

fn first_reads(expr: &Expr, wanted: &mut FxHashSet<VarId>, reads: &mut Vec<Expr>) {
    match expr.op {
        Op::Variable(id) if wanted.remove(&id) => reads.push(expr.clone()),
        Op::Intrinsic(intrinsic) if intrinsic.class() == Class::Inquiry => {}
        _ => expr.args.iter().for_each(|arg| first_reads(arg, wanted, reads)),
    }
}
