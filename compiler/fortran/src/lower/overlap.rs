//! Decides whether an assignment must evaluate its whole right side before it stores anything.

use super::Lowerer;
use crate::asr::{Expr, Flags, Intrinsic, Op, Owner};

impl<'a> Lowerer<'a> {
    /// Whether storing elements of `target` in order could change an element of `value` that is still to be read.
    /// `is_aligned` says that each element of `value` is read for the element of `target` at the same position.
    pub fn may_overlap(&self, target: &'a Expr, value: &'a Expr, is_aligned: bool) -> bool {
        let any_operand = |is_aligned| value.args.iter().any(|arg| self.may_overlap(target, arg, is_aligned));
        if value.ty.rank == 0 && (super::place::fits_registers(value.ty.base) || value.ty.base.is_procedure()) {
            return false;
        }
        match value.op {
            Op::Call if self.program.is_elemental(value) => {
                any_operand(is_aligned) || self.is_reachable_by_callee(target)
            }
            _ if self.program.is_elemental(value) => any_operand(is_aligned),
            Op::Intrinsic(
                Intrinsic::Transpose | Intrinsic::Spread | Intrinsic::Cshift | Intrinsic::Reshape | Intrinsic::Trim,
            ) => any_operand(false),
            _ if self.program.is_variable(value) => {
                let subscripts = value.parts().filter(|part| part.op == Op::Element).flat_map(|part| &part.args[1..]);
                let reads_target = subscripts
                    .filter(|subscript| subscript.ty.rank > 0)
                    .any(|vector| self.may_overlap(target, vector, false));
                reads_target || (self.may_share_storage(target, value) && !(is_aligned && same_or_apart(target, value)))
            }
            _ => value.parent().is_some_and(|parent| self.may_overlap(target, parent, is_aligned)),
        }
    }

    /// Whether a procedure could read the variable other than through its arguments.
    fn is_reachable_by_callee(&self, target: &'a Expr) -> bool {
        let parts = self.path(target);
        let is_shared =
            parts.iter().any(|part| self.program.has(part, Flags::POINTER | Flags::TARGET | Flags::CAPTURED));
        is_shared
            || parts[0]
                .whole()
                .map(|id| &self.program[id])
                .is_none_or(|root| root.overlay.is_some() || !matches!(root.owner, Owner::Procedure(_)))
    }

    /// The parts of a designator from its variable on, seen through associate names.
    fn path(&self, designator: &'a Expr) -> Vec<&'a Expr> {
        let mut parts: Vec<&Expr> = designator.parts().collect();
        while let Some(selector) =
            parts.last().and_then(|root| root.whole()).and_then(|id| self.frame.selectors.get(&id))
        {
            parts.pop();
            parts.extend(selector.parts());
        }
        parts.reverse();
        parts
    }

    pub fn may_share_storage(&self, a: &'a Expr, b: &'a Expr) -> bool {
        let (a, b) = (self.path(a), self.path(b));
        let has = |path: &[&Expr], flags| path.iter().any(|part| self.program.has(part, flags));
        if has(&a, Flags::POINTER) || has(&b, Flags::POINTER) {
            return has(&a, Flags::POINTER | Flags::TARGET) && has(&b, Flags::POINTER | Flags::TARGET);
        }
        let (Some(root_a), Some(root_b)) = (a[0].whole(), b[0].whole()) else { return a[0] == b[0] };
        if root_a != root_b {
            let [a, b] = [root_a, root_b].map(|root| &self.program[root]);
            let share_block = a.overlay.zip(b.overlay).is_some_and(|((block_a, at_a), (block_b, at_b))| {
                let end = |at: u64, variable| at + self.program.storage_size(variable).unwrap_or(0);
                block_a == block_b && at_a < end(at_b, b) && at_b < end(at_a, a)
            });
            return share_block
                || (a.is(Flags::TARGET) && b.is(Flags::TARGET) && (a.is(Flags::DUMMY) || b.is(Flags::DUMMY)));
        }
        // Different components of one type are apart. An inherited one may also be reached through its parent.
        let components = |path: &[&'a Expr]| path.iter().skip(1).filter_map(|part| part.whole()).collect::<Vec<_>>();
        let first_difference = components(&a).into_iter().zip(components(&b)).find(|(a, b)| a != b);
        first_difference.is_none_or(|(a, b)| self.program[a].owner != self.program[b].owner)
    }
}

/// Whether two designators select the very same elements in the same order, or else none in common.
fn same_or_apart(a: &Expr, b: &Expr) -> bool {
    let is_index = |subscript: &Expr| subscript.op != Op::Range && subscript.ty.rank == 0;
    let is_steady =
        |subscript: &Expr| !subscript.any(&mut |part| part.op == Op::Call || part.ty.rank > 0 && part == subscript);
    match (&a.op, &b.op) {
        (Op::Variable(a), Op::Variable(b)) => a == b,
        (Op::Element, Op::Element) if a.args[0] == b.args[0] || same_or_apart(&a.args[0], &b.args[0]) => {
            a.args[1..].iter().zip(&b.args[1..]).all(|(a, b)| (is_index(a) && is_index(b)) || (a == b && is_steady(a)))
        }
        (Op::Component(x), Op::Component(y)) => x == y && same_or_apart(&a.args[0], &b.args[0]),
        (Op::Element, _) => is_whole_section(a) && same_or_apart(&a.args[0], b),
        (_, Op::Element) => is_whole_section(b) && same_or_apart(a, &b.args[0]),
        _ => false,
    }
}

fn is_whole_section(section: &Expr) -> bool {
    section.args[1..].iter().all(|subscript| subscript.op == Op::Range && subscript.args.iter().all(Expr::is_absent))
}
