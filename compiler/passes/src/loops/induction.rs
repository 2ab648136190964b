//! Reads the integers and addresses of a counted loop as `start + stride * trip`, where both are polynomials in values
//! that do not change in the loop. All arithmetic is as wide as a pointer; narrower values count as sign-extended.

use crate::opt::canonicalize::is_nsw;
use smallvec::SmallVec;
use terrace_dialects::{Build, Inspect, arith, llvm};
use terrace_ir::*;

/// How far, and over how many ops in all, a value's definition is followed.
const MAX_DEPTH: u32 = 12;
const MAX_STEPS: u32 = 200;
const MAX_TERMS: usize = 12;

type Product = SmallVec<[Value; 2]>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Polynomial {
    pub constant: i64,
    /// Sorted, with no coefficient of 0.
    pub terms: Vec<(Product, i64)>,
}

impl Polynomial {
    pub fn of_constant(constant: i64) -> Polynomial {
        Polynomial { constant, terms: Vec::new() }
    }

    fn of_value(value: Value) -> Polynomial {
        Polynomial { constant: 0, terms: vec![(Product::from_elem(value, 1), 1)] }
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    fn add_term(&mut self, product: Product, coefficient: i64) {
        match self.terms.binary_search_by(|term| term.0.cmp(&product)) {
            _ if product.is_empty() => self.constant = self.constant.wrapping_add(coefficient),
            Ok(index) => self.terms[index].1 = self.terms[index].1.wrapping_add(coefficient),
            Err(index) => self.terms.insert(index, (product, coefficient)),
        }
        self.terms.retain(|term| term.1 != 0);
    }

    fn all_terms(&self) -> impl Iterator<Item = (Product, i64)> {
        self.terms.iter().cloned().chain([(Product::new(), self.constant)])
    }

    /// `self + first * second`
    fn plus_product(mut self, first: &Polynomial, second: &Polynomial) -> Polynomial {
        for ((left, a), (right, b)) in
            first.all_terms().flat_map(|left| second.all_terms().map(move |right| (left.clone(), right)))
        {
            let mut product: Product = left.into_iter().chain(right).collect();
            product.sort_unstable();
            self.add_term(product, a.wrapping_mul(b));
        }
        self
    }

    pub fn build(&self, b: &mut Builder) -> Value {
        let (intptr, mut sum) = (b.ctx.intptr(), None);
        for (product, coefficient) in &self.terms {
            let factors: Values = product.iter().map(|&factor| b.resize(arith::EXTSI, factor, intptr)).collect();
            let term = factors
                .into_iter()
                .reduce(|product, factor| b.binary(arith::MULI, product, factor))
                .expect("a term has a factor");
            let term = b.binary_imm(arith::MULI, term, *coefficient);
            sum = Some(sum.map_or(term, |sum| b.binary(arith::ADDI, sum, term)));
        }
        match sum {
            Some(sum) => b.binary_imm(arith::ADDI, sum, self.constant),
            None => b.size(self.constant),
        }
    }
}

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
        let block = b.loop_body(op);
        let end = b.last_op(block).expect("a loop ends in a yield");
        let carried = b.args(block)[1..].iter().enumerate().map(|(index, &arg)| {
            let next = b.operand(end, index);
            let added = b
                .defined_by(next, arith::ADDI)
                .map(|sum| b.inputs(sum))
                .and_then(|[lhs, rhs]| (lhs == arg).then_some(rhs).or((rhs == arg).then_some(lhs)));
            let step = match crate::analysis::alias::base_and_offset(b.ctx, b, next) {
                (base, bytes) if base == arg && b.ty(arg) == Type::PTR => Some(Step::Bytes(bytes)),
                _ => added
                    .filter(|&step| b.defining_block(step) != Some(block) && b.ty(step).is_built_in())
                    .map(Step::Value),
            };
            Carried { arg, initial: b.operand(op, 3 + index), next, step }
        });
        Counted { op, block, trips: b.operand(op, 1), carried: carried.collect() }
    }

    pub fn varies(&self, b: &Builder, value: Value) -> bool {
        b.defining_block(value) == Some(self.block) && b.constant(b.ctx, value).is_none()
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
        if value == b.args(self.block)[0] {
            return Some(Linear { stride: constant(1), ..Linear::default() });
        }
        if let Some(carried) = self.carried.iter().find(|carried| carried.arg == value) {
            let stride = match carried.step? {
                Step::Value(step) => {
                    b.defining_op(carried.next).filter(|&sum| is_exact(sum)).and_then(|_| follow(step))?.start
                }
                Step::Bytes(bytes) => constant(bytes),
            };
            return Some(Linear { stride, ..follow(carried.initial)? });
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
