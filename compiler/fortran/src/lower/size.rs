//! Pointer-sized integers that fold while they are constants, and the structured control flow that all lowering uses.

use super::Lowerer;
use smallvec::SmallVec;
use std::iter::repeat_n;
use terrace_dialects::{Build, Inspect, IntPredicate, arith};
use terrace_ir::{Opcode, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    Known(i64),
    Computed(Value),
}

pub const ZERO: Size = Size::Known(0);
pub const ONE: Size = Size::Known(1);

/// One for each dimension.
pub type Sizes = SmallVec<Size, 3>;

impl Size {
    pub fn known(self) -> Option<i64> {
        if let Size::Known(number) = self { Some(number) } else { None }
    }
}

impl<'a> Lowerer<'a> {
    /// An integer of any width.
    pub fn size_from(&mut self, value: Value) -> Size {
        match self.b.constant_int(self.ctx, value) {
            Some(number) => Size::Known(number as i64),
            None => Size::Computed(self.b.resize(arith::EXTSI, value, self.ctx.intptr())),
        }
    }

    pub fn value(&mut self, size: Size) -> Value {
        self.integer_from(size, self.ctx.intptr())
    }

    pub fn integer_from(&mut self, size: Size, ty: Type) -> Value {
        match size {
            Size::Known(number) => self.b.int(ty, number),
            Size::Computed(value) => self.b.resize(arith::EXTSI, value, ty),
        }
    }

    fn computed(&mut self, opcode: Opcode, left: Size, right: Size) -> Size {
        let (left, right) = (self.value(left), self.value(right));
        let may_not_wrap = matches!(opcode, arith::ADDI | arith::SUBI | arith::MULI);
        Size::Computed(if may_not_wrap {
            self.b.binary_nsw(opcode, left, right)
        } else {
            self.b.binary(opcode, left, right)
        })
    }

    pub fn add(&mut self, left: Size, right: Size) -> Size {
        match (left, right) {
            (Size::Known(a), Size::Known(b)) => Size::Known(a.saturating_add(b)),
            (other, ZERO) | (ZERO, other) => other,
            _ => self.computed(arith::ADDI, left, right),
        }
    }

    pub fn sub(&mut self, left: Size, right: Size) -> Size {
        match right {
            Size::Known(number) => self.add(left, Size::Known(number.saturating_neg())),
            _ => self.computed(arith::SUBI, left, right),
        }
    }

    pub fn mul(&mut self, left: Size, right: Size) -> Size {
        match (left, right) {
            (Size::Known(a), Size::Known(b)) => Size::Known(a.saturating_mul(b)),
            (_, ZERO) | (ZERO, _) => ZERO,
            (other, ONE) | (ONE, other) => other,
            _ => self.computed(arith::MULI, left, right),
        }
    }

    pub fn div(&mut self, left: Size, right: Size) -> Size {
        match (left, right) {
            (Size::Known(a), Size::Known(b)) => Size::Known(a.checked_div(b).unwrap_or(0)),
            (_, ONE) => left,
            _ => self.computed(arith::DIVSI, left, right),
        }
    }

    pub fn max(&mut self, left: Size, right: Size) -> Size {
        left.known()
            .zip(right.known())
            .map_or_else(|| self.computed(arith::MAXSI, left, right), |(a, b)| Size::Known(a.max(b)))
    }

    pub fn min(&mut self, left: Size, right: Size) -> Size {
        left.known()
            .zip(right.known())
            .map_or_else(|| self.computed(arith::MINSI, left, right), |(a, b)| Size::Known(a.min(b)))
    }

    pub fn product(&mut self, factors: &[Size]) -> Size {
        factors.iter().fold(ONE, |product, &factor| self.mul(product, factor))
    }

    /// How many values there are from `start` to `end`.
    pub fn count(&mut self, start: Size, end: Size, step: Size) -> Size {
        let span = if start.known().is_some() && step.known().is_some() {
            let before = self.sub(start, step);
            self.sub(end, before)
        } else {
            let distance = self.sub(end, start);
            self.add(distance, step)
        };
        let count = self.div(span, step);
        self.max(count, ZERO)
    }

    /// The last of `count` values from `start`.
    pub fn last(&mut self, start: Size, count: Size) -> Size {
        let before = self.sub(start, ONE);
        self.add(before, count)
    }

    pub fn compare(&mut self, predicate: IntPredicate, left: Size, right: Size) -> Value {
        match known_comparison(predicate, left, right) {
            Some(holds) => self.b.bool(holds),
            None => {
                let (left, right) = (self.value(left), self.value(right));
                self.b.cmpi(predicate, left, right)
            }
        }
    }

    pub fn truth(&self, condition: Value) -> Option<bool> {
        self.b.constant_int(self.ctx, condition).map(|truth| truth != 0)
    }

    pub fn either(&mut self, left: Value, right: Value) -> Value {
        match (self.truth(left), self.truth(right)) {
            (Some(false), _) | (_, Some(true)) => right,
            (Some(true), _) | (_, Some(false)) => left,
            _ => self.b.binary(arith::ORI, left, right),
        }
    }

    pub fn both(&mut self, left: Value, right: Value) -> Value {
        match (self.truth(left), self.truth(right)) {
            (Some(true), _) | (_, Some(false)) => right,
            (Some(false), _) | (_, Some(true)) => left,
            _ => self.b.binary(arith::ANDI, left, right),
        }
    }

    pub fn choose(&mut self, condition: Value, then: Size, otherwise: Size) -> Size {
        match self.truth(condition) {
            Some(truth) => {
                if truth {
                    then
                } else {
                    otherwise
                }
            }
            None if then == otherwise => then,
            None => {
                let (then, otherwise) = (self.value(then), self.value(otherwise));
                Size::Computed(self.b.select(condition, then, otherwise))
            }
        }
    }

    /// `then` if the comparison holds, else `otherwise`.
    pub fn choose_by(
        &mut self,
        (left, predicate, right): (Size, IntPredicate, Size),
        then: Size,
        otherwise: Size,
    ) -> Size {
        match known_comparison(predicate, left, right) {
            Some(holds) => {
                if holds {
                    then
                } else {
                    otherwise
                }
            }
            None => {
                let condition = self.compare(predicate, left, right);
                self.choose(condition, then, otherwise)
            }
        }
    }

    /// The choice at a position counted from 0.
    pub fn pick(&mut self, choices: &[Size], position: Size) -> Size {
        let first = choices.first().copied().unwrap_or(ZERO);
        (1..).zip(choices.iter().skip(1)).fold(first, |chosen, (at, &choice)| {
            self.choose_by((position, IntPredicate::Eq, Size::Known(at)), choice, chosen)
        })
    }

    pub fn is_null(&mut self, address: Value) -> Value {
        let null = self.b.zero(Type::PTR);
        self.b.cmpi(IntPredicate::Eq, address, null)
    }

    pub fn is_not_null(&mut self, address: Value) -> Value {
        let null = self.b.zero(Type::PTR);
        self.b.cmpi(IntPredicate::Ne, address, null)
    }

    pub fn when(&mut self, condition: Value, then: impl FnOnce(&mut Self)) {
        match self.truth(condition) {
            Some(false) => {}
            Some(true) => self.scoped(then),
            None => {
                let op = self.b.begin_if(condition, &[]);
                self.scoped(then);
                self.b.leave(op, &[]);
            }
        }
    }

    /// Builds each side of a choice with `side`, which is told whether it is the true one.
    pub fn branch(&mut self, condition: Value, mut side: impl FnMut(&mut Self, bool)) {
        if let Some(truth) = self.truth(condition) {
            return self.scoped(|this| side(this, truth));
        }
        let op = self.b.begin_if(condition, &[]);
        self.scoped(|this| side(this, true));
        self.b.begin_else(op, &[]);
        self.scoped(|this| side(this, false));
        self.b.leave(op, &[]);
    }

    /// `then` if the condition holds, which is not evaluated otherwise.
    pub fn guarded(&mut self, condition: Value, otherwise: Value, then: impl FnOnce(&mut Self) -> Value) -> Value {
        let ty = self.b.ty(otherwise);
        let op = self.b.begin_if(condition, &[ty]);
        let value = self.scoped(then);
        self.b.begin_else(op, &[value]);
        self.b.leave(op, &[otherwise]);
        self.b.result(op)
    }

    /// Runs `body` at each position, counted from 0, with the first dimension innermost.
    pub fn for_each(&mut self, extents: &[Size], body: impl FnOnce(&mut Self, &[Size])) {
        let (mut position, mut loops) = (Sizes::from_iter(repeat_n(ZERO, extents.len())), SmallVec::<_, 3>::new());
        for (dimension, &extent) in extents.iter().enumerate().rev().filter(|(_, extent)| **extent != ONE) {
            let [zero, end, one] = [ZERO, extent, ONE].map(|size| self.value(size));
            let op = self.b.begin_for(zero, end, one, &[]);
            position[dimension] = Size::Computed(self.b.args(self.b.loop_body(op))[0]);
            loops.push(op);
        }
        self.scoped(|this| body(this, &position));
        loops.into_iter().rev().for_each(|op| self.b.leave(op, &[]));
    }
}

fn known_comparison(predicate: IntPredicate, left: Size, right: Size) -> Option<bool> {
    use IntPredicate::*;
    let (a, b) = if left == right { (0, 0) } else { (left.known()?, right.known()?) };
    Some(match predicate {
        Eq => a == b,
        Ne => a != b,
        Slt => a < b,
        Sle => a <= b,
        Sgt => a > b,
        Sge => a >= b,
        Ult => (a as u64) < b as u64,
        Ule => a as u64 <= b as u64,
        Ugt => a as u64 > b as u64,
        Uge => a as u64 >= b as u64,
    })
}
