//! Applies rewrite patterns until none fits.

use super::expression::Bindings;
use super::*;
use crate::rewrite::{replace, sweep_where};
use terrace_ir::*;
use terrace_passes::{Outcome, each_function};

/// Patterns that have not settled after this many rewrites for each op, or this many sweeps, never will.
const MAX_REWRITES_PER_OP: usize = 100;
const MAX_SWEEPS: usize = 100;

impl Pattern {
    pub(super) fn resolve(&mut self, ctx: &Context) -> Outcome {
        self.from.resolve(ctx).and_then(|()| self.to.resolve(ctx))?;
        self.from.root().ok_or_else(|| Diagnostic::error(self.span, "a pattern must start with an op"))?;
        self.to.check_bound(&Vec::from_iter(self.from.variables().into_iter().map(|variable| variable.0)))
    }

    /// Gives whether it fitted.
    fn apply(&self, b: &mut Builder, op: Op) -> Result<bool, Diagnostic> {
        let (result, ty) = (b.result(op), b.ty(b.result(op)));
        let Some(bound) = self.from.matches(b, result, Bindings::default()).into_iter().next() else {
            return Ok(false);
        };
        b.before(op);
        let value = self.to.build(b, &bound, ty)?;
        if b.ty(value) != ty {
            let [given, needed] = [b.ty(value), ty].map(|ty| print::type_text(b.ctx, ty));
            return Err(Diagnostic::error(self.span, format!("this pattern gives {given} in place of {needed}"))
                .note(b.span, "for this op"));
        }
        replace(b, op, &[value]);
        Ok(true)
    }
}

impl UserDialects {
    /// Where several patterns fit, the first in the files is applied.
    pub fn apply_patterns(&self, ctx: &Context, module: &mut Module) -> Outcome {
        if self.patterns.is_empty() {
            return Ok(());
        }
        each_function(ctx, module, |b| self.settle(b))?;
        verify(ctx, module).map_err(|problem| problem.help("a rewrite pattern made this op"))
    }

    fn settle(&self, b: &mut Builder) -> Outcome {
        let mut was_used = EntitySet::<Value>::new();
        b.walk(b.root(), &mut |op| was_used.extend(b.operands(op).iter().copied()));
        let (first_new, mut rewrites_left) = (b.op_count(), MAX_REWRITES_PER_OP * (b.op_count() + 100));
        for sweeps in 0.. {
            let (mut work, mut has_changed) = (Vec::from_iter(b.all_ops().into_iter().rev()), false);
            while let Some(op) = work.pop() {
                let (opcode, made) = (b.opcode(op), b.op_count());
                for pattern in self.patterns.iter().filter(|pattern| pattern.from.root() == Some(opcode)) {
                    if pattern.apply(b, op)? {
                        if rewrites_left == 0 || sweeps == MAX_SWEEPS {
                            let message = "the patterns never settle: this one still applies after many rewrites";
                            return Err(Diagnostic::error(pattern.span, message).note(b.span, "to this op"));
                        }
                        (rewrites_left, has_changed) = (rewrites_left - 1, true);
                        work.extend((made..b.op_count()).rev().map(Op::new));
                        break;
                    }
                }
            }
            // What the patterns have left unused goes. What the program never used stays.
            sweep_where(b, |b, op| op.index() >= first_new || b.results(op).any(|result| was_used.contains(result)));
            if !has_changed {
                break;
            }
        }
        Ok(())
    }
}
