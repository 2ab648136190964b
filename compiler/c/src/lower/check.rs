//! Run-time checks for null pointers and division by zero.
//!
//! They are many, so each is only a compare and a branch: all failures of one kind in a function share a block, which
//! is passed the line. A pointer variable that has been checked is not checked again while it cannot have changed.

use super::function::FunctionLowering;
use crate::ast::{BinaryOp, Changes, ExprId, ExprKind, LocalId};
use terrace_dialects::{Build, Inspect, IntPredicate, cf, key};
use terrace_ir::{Attr, Block, Type, Value, Values};
use terrace_source::Span;

/// How many checked variables are remembered, which bounds the cost of looking.
const MEMORY: usize = 32;

#[derive(Default)]
pub struct Checks {
    /// The block for each message and source file.
    failures: Vec<(&'static str, u32, Block)>,
    /// Unchanging variables that were checked in code that always runs before the present place, each with the
    /// `time` of its check.
    checked: Vec<(usize, LocalId)>,
    /// How many have been put in `checked` so far.
    pub time: usize,
    /// The `time` at the start of the innermost `switch`.
    pub before_switch: usize,
    /// Variables that were checked since the last jump, and not assigned since.
    pub just_checked: Vec<LocalId>,
}

impl Checks {
    pub fn forget_since(&mut self, time: usize) {
        self.checked.retain(|check| check.0 < time);
    }
}

impl FunctionLowering<'_, '_> {
    /// Lowers code that may be skipped, and forgets what it checks.
    pub fn optionally<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.checks.time;
        let result = lower(self);
        self.checks.forget_since(start);
        result
    }

    /// The value of a pointer that is about to be used. In `p + i` it is `p` that must not be null.
    pub fn checked_pointer(&mut self, pointer: ExprId) -> Value {
        let (unit, expr) = (self.unit, self.unit.exprs[pointer]);
        let variable = match expr.kind {
            _ if !self.module.checks => return self.value(pointer),
            ExprKind::AddressOf(object) => return self.place(object).address,
            ExprKind::Binary(BinaryOp::Offset, base, count)
                if !matches!(unit.exprs[base].kind, ExprKind::Binary(..)) =>
            {
                let (base, count) = (self.checked_pointer(base), self.value(count));
                return self.offset(base, count, expr.ty);
            }
            ExprKind::Convert(operand) if unit.types.is_pointer(unit.type_of(operand)) => {
                return self.checked_pointer(operand);
            }
            ExprKind::Local(local) => Some((local, unit.locals[local].changes)),
            _ => None,
        };
        let (value, Checks { checked, just_checked, time, .. }) = (self.value(pointer), &mut self.checks);
        match variable {
            Some((local, _)) if checked.iter().any(|check| check.1 == local) || just_checked.contains(&local) => {
                return value;
            }
            Some((local, Changes::Never)) if checked.len() < MEMORY => {
                checked.push((*time, local));
                *time += 1;
            }
            Some((local, Changes::Never | Changes::ByAssignment)) if just_checked.len() < MEMORY => {
                just_checked.push(local)
            }
            _ => {}
        }
        self.fail_if_zero(value, "null pointer dereference");
        value
    }

    pub fn check_divisor(&mut self, divisor: Value) {
        if self.module.checks && self.b.constant_int(self.b.ctx, divisor).is_none_or(|value| value == 0) {
            self.fail_if_zero(divisor, "integer division by zero");
        }
    }

    fn fail_if_zero(&mut self, value: Value, message: &'static str) {
        let Some(file) = self.module.sources.file(self.b.span.start) else { return };
        let known = self.checks.failures.iter().find(|failure| (failure.0, failure.1) == (message, file.base));
        let failure = known.map(|failure| failure.2).unwrap_or_else(|| {
            let block = self.b.new_block(&[Type::I32]);
            self.checks.failures.push((message, file.base, block));
            block
        });
        let (zero, line) = (self.b.zero(self.b.ty(value)), self.b.int(Type::I32, file.line(self.b.span.start)));
        let (sound, next) = (self.b.cmpi(IntPredicate::Ne, value, zero), self.b.new_block(&[]));
        self.b.branch(cf::COND_BR, &[sound], &[(next, Values::new()), (failure, Values::from([line]))]);
        self.b.switch_to(next);
    }

    pub fn emit_failures(&mut self) {
        self.b.span = Span::NONE;
        for (message, position, block) in std::mem::take(&mut self.checks.failures) {
            self.b.switch_to(block);
            let file = &self.module.sources.file(position).expect("the check was in it").name;
            let [file, message] =
                [file, message].map(|text| self.b.address_of(self.module.string(format!("{text}\0").as_bytes())));
            let call = self.call_runtime("_terrace_fail_at", &[file, self.b.args(block)[0], message], &[]);
            self.b.set_attr(call, key::NO_RETURN, Attr::UNIT);
            self.b.unreachable();
        }
    }
}
