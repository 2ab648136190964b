//! Reads the integers and addresses of a counted loop as `start + stride * trip`, where both are polynomials in values
//! that do not change in the loop, and in the trip counters of the loops inside it.

use super::polynomial::{Polynomial, Product};
use crate::opt::canonicalize::is_nsw;
use terrace_dialects::{Build, Inspect, arith, llvm};
use terrace_ir::*;

/// How far, and over how many ops in all, a value's definition is followed.
const MAX_DEPTH: u32 = 20;
const MAX_STEPS: u32 = 200;
const MAX_TERMS: usize = 12;

/// `base + start + stride * trip`; an integer has no base.
#[derive(Clone, Debug, Default)]
pub struct Linear {
    pub base: Option<Value>,
    pub start: Polynomial,
    pub stride: Polynomial,
}

impl Linear {
    fn plus(self, other: &Linear, factor: &Polynomial) -> Option<Linear> {
        let sum = Linear {
            base: self.base,
            start: self.start.plus_product(&other.start, factor),
            stride: self.stride.plus_product(&other.stride, factor),
        };
        (sum.start.terms.len().max(sum.stride.terms.len()) <= MAX_TERMS).then_some(sum)
    }

    /// How many bytes `self` is after `other` on every trip, if that is a constant.
    pub fn distance_from(&self, other: &Linear) -> Option<i64> {
        (self.base == other.base && self.start.terms == other.start.terms && self.stride == other.stride)
            .then(|| self.start.constant.wrapping_sub(other.start.constant))
    }

    /// The address on the first trip.
    pub fn build_start(&self, b: &mut Builder) -> Value {
        let offset = self.start.build(b);
        b.index(self.base.expect("an address has a base"), Type::I8, offset)
    }
}

/// What an induction variable gains on each trip.
#[derive(Clone, Copy)]
pub enum Step {
    Value(Value),
    /// For a pointer.
    Bytes(i64),
}

#[derive(Clone)]
pub struct Counted {
    pub op: Op,
    pub block: Block,
    pub trips: Value,
    /// One for each value that the loop carries.
    pub carried: Vec<Carried>,
}

#[derive(Clone, Copy)]
pub struct Carried {
    pub arg: Value,
    pub initial: Value,
    pub next: Value,
    /// If it is an induction variable.
    pub step: Option<Step>,
}

impl Carried {
    pub fn new(b: &Builder, op: Op, index: usize) -> Carried {
        let block = b.loop_body(op);
        let (arg, next) = (b.args(block)[1 + index], b.operand(b.last_op(block).expect("a loop yields"), index));
        let added = b
            .defined_by(next, arith::ADDI)
            .map(|sum| b.inputs(sum))
            .and_then(|[lhs, rhs]| (lhs == arg).then_some(rhs).or((rhs == arg).then_some(lhs)));
        let step = match crate::analysis::alias::base_and_offset(b.ctx, b, next) {
            (base, bytes) if base == arg && b.ty(arg) == Type::PTR => Some(Step::Bytes(bytes)),
            _ => {
                added.filter(|&step| b.defining_block(step) != Some(block) && b.ty(step).is_built_in()).map(Step::Value)
            }
        };
        Carried { arg, initial: b.operand(op, 3 + index), next, step }
    }

    /// The value of an induction variable after `trips` trips.
    pub fn build_after(&self, b: &mut Builder, trips: Value) -> Option<Value> {
        Some(match self.step? {
            Step::Value(step) => {
                let trips = b.resize(arith::EXTUI, trips, b.ty(step));
                let gain = b.binary(arith::MULI, trips, step);
                b.binary(arith::ADDI, self.initial, gain)
            }
            Step::Bytes(step) => {
                let gain = b.binary_imm(arith::MULI, trips, step);
                b.index(self.initial, Type::I8, gain)
            }
        })
    }
}

impl Counted {
    pub fn new(b: &Builder, op: Op) -> Counted {
        let carried = (0..b.results(op).len()).map(|index| Carried::new(b, op, index)).collect();
        Counted { op, block: b.loop_body(op), trips: b.operand(op, 1), carried }
    }

    pub fn trip(&self, b: &Builder) -> Value {
        b.args(self.block)[0]
    }

    /// Makes the body take its trips to count from `first`.
    pub fn start_at(&self, b: &mut Builder, first: Value) {
        let (mut args, intptr) = (Values::from(b.args(self.block)), b.ctx.intptr());
        let old_trip = std::mem::replace(&mut args[0], b.placeholder(intptr));
        b.set_args(self.block, &args);
        b.at_start(self.block);
        let trip = b.binary(arith::ADDI, args[0], first);
        b.replace_uses(old_trip, trip);
        super::ops_in(b, self.op).into_iter().for_each(|op| b.resolve_operands(op));
    }

    /// Whether `value` is made in the loop, at any depth.
    pub fn holds(&self, b: &Builder, value: Value) -> bool {
        std::iter::successors(b.defining_block(value), |&block| b.block_of(b.owner(b.region_of(block)?)?))
            .any(|block| block == self.block)
    }

    pub fn varies(&self, b: &Builder, value: Value) -> bool {
        self.holds(b, value) && b.constant(b.ctx, value).is_none()
    }

    pub fn linear(&self, b: &Builder, value: Value) -> Option<Linear> {
        self.follow(b, value, 0, &mut 0)
    }

    fn follow(&self, b: &Builder, value: Value, depth: u32, steps: &mut u32) -> Option<Linear> {
        let value = b.resolve(value);
        if let Some(constant) = b.constant_int(b.ctx, value) {
            return Some(Linear { start: Polynomial::of_constant(constant as i64), ..Linear::default() });
        }
        *steps += 1;
        let expanded = (depth < MAX_DEPTH && *steps < MAX_STEPS)
            .then(|| self.expand(b, value, &mut |operand| self.follow(b, operand, depth + 1, steps)));
        expanded.flatten().or_else(|| match b.ty(value) {
            _ if self.varies(b, value) => None,
            Type::PTR => Some(Linear { base: Some(value), ..Linear::default() }),
            _ => Some(Linear { start: Polynomial::of_value(value), ..Linear::default() }),
        })
    }

    fn expand(&self, b: &Builder, value: Value, follow: &mut dyn FnMut(Value) -> Option<Linear>) -> Option<Linear> {
        let (ctx, constant) = (b.ctx, Polynomial::of_constant);
        let is_wide = |value: Value| ctx.size_of(b.ty(value)) >= ctx.target.pointer_bytes();
        let is_exact = |op: Op| is_wide(b.result(op)) || is_nsw(b, op);
        if let ValueDef::Argument(block) = b.def(value) {
            let owner = b.owner(b.region_of(block)?).filter(|_| self.holds(b, value))?;
            let trip = match b.args(block)[0] {
                _ if block == self.block => Linear { stride: constant(1), ..Linear::default() },
                inner => Linear { start: Polynomial::of_value(inner), ..Linear::default() },
            };
            let Some(index) = b.args(block)[1..].iter().position(|&arg| arg == value) else { return Some(trip) };
            let carried = Carried::new(b, owner, index);
            let step = match carried.step? {
                Step::Value(step) => {
                    let step = b.defining_op(carried.next).filter(|&sum| is_exact(sum)).and_then(|_| follow(step))?;
                    (step.stride.as_constant() == Some(0)).then_some(step.start)?
                }
                Step::Bytes(bytes) => constant(bytes),
            };
            return follow(carried.initial)?.plus(&trip, &step);
        }
        let op = b.defining_op(value)?;
        let mut operand = |index: usize| follow(b.operand(op, index));
        match b.opcode(op) {
            arith::EXTSI => operand(0),
            arith::TRUNCI if is_wide(value) => operand(0),
            arith::ADDI if is_exact(op) => operand(0)?.plus(&operand(1)?, &constant(1)),
            arith::SUBI if is_exact(op) => operand(0)?.plus(&operand(1)?, &constant(-1)),
            arith::SHLI if is_exact(op) => Linear::default().plus(
                &operand(0)?,
                &constant(1 << b.constant_int(ctx, b.operand(op, 1)).filter(|count| (0..31).contains(count))?),
            ),
            arith::MULI if is_exact(op) => {
                let (lhs, rhs) = (operand(0)?, operand(1)?);
                let (moving, fixed) = if rhs.stride.as_constant() == Some(0) { (lhs, rhs) } else { (rhs, lhs) };
                // Multiplying out what does not move would only make more work before the loop.
                let is_useful = self.varies(b, value) || fixed.start.as_constant().is_some();
                (fixed.stride.as_constant() == Some(0) && is_useful)
                    .then(|| Linear::default().plus(&moving, &fixed.start))?
            }
            llvm::GEP => {
                let (offset, mut address) = (b.pointer_offset(ctx, op), operand(0)?);
                address.start.add_term(Product::new(), offset.constant);
                offset
                    .scaled
                    .iter()
                    .try_fold(address, |address, &(index, scale)| address.plus(&follow(index)?, &constant(scale)))
            }
            _ => None,
        }
    }
}
