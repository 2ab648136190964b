//! How several trips of a loop would run in lockstep, and what that would cost.
//!
//! Each value of the loop gets a [`Mode`]. Arithmetic that only computes an evenly moving address gets none, since
//! such addresses are made afresh.

use super::Obstacle;
use super::induction::Carried;
use super::nest::{Access, Nest};
use super::polynomial::Polynomial;
use super::reduction::Reduction;
use crate::Env;
use crate::analysis::alias::Aliases;
use crate::legalize::is_simd;
use crate::lower::to_llvm::counterpart;
use crate::opt::dce::may_trap;
use rustc_hash::{FxHashMap, FxHashSet};
use terrace_dialects::{Inspect, arith, key, llvm, math, scf};
use terrace_ir::*;

pub const WAITS: Obstacle = "each trip needs a value from the one before";

pub const VECTOR_BYTES: i64 = 16;
/// How many trips an inner loop is taken to have.
pub const INNER_TRIPS: f32 = 32.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mode {
    /// The same on every trip: computed once.
    Uniform,
    /// A scalar for each trip.
    Lanes,
    /// A vector for each group of trips.
    Packed,
    /// Depends on the trip before: computed for one trip after another, when all else is done.
    Serial,
}

pub struct Plan {
    /// With the strides in `guesses` taken to be one element.
    pub nest: Nest,
    /// Strides that are known only at run time, and that must equal `element_bytes`.
    pub guesses: Vec<Polynomial>,
    /// The width of the values that may be packed; 0 for none.
    pub element_bytes: i64,
    /// Whether the first trip takes a vector's last lane, as in a loop that walks memory backwards.
    pub is_reversed: bool,
    /// Carried values that have a total in each lane, each with the op that accumulates it.
    pub reductions: Vec<(Carried, Opcode)>,
    modes: FxHashMap<Value, Mode>,
}

impl Plan {
    /// A plan without vectors, and one for each width that the loop's values have.
    pub fn candidates(env: &Env, b: &Builder, aliases: &Aliases, root: Op) -> Result<Vec<Plan>, Obstacle> {
        let nest = Nest::new(b, aliases, root)?;
        let needed = needed_values(b, &nest);
        let stored = nest.accesses.iter().filter(|access| access.is_store).map(|store| b.operand(store.op, 0));
        let values = needed.iter().map(|needed| needed.0).chain(stored);
        let mut widths: Vec<i64> = values.filter_map(|value| lane_bytes(b, value)).chain([0]).collect();
        widths.sort_unstable();
        widths.dedup();
        let plans: Vec<_> = widths.into_iter().map(|bytes| Plan::new(env, b, nest.clone(), &needed, bytes)).collect();
        match plans.iter().all(Result::is_err) {
            true => plans.into_iter().collect(),
            false => Ok(plans.into_iter().flatten().collect()),
        }
    }

    fn new(
        env: &Env,
        b: &Builder,
        mut nest: Nest,
        needed: &[(Value, Values)],
        element_bytes: i64,
    ) -> Result<Plan, Obstacle> {
        let guesses = guess_strides(&mut nest, element_bytes);
        let count = |stride: i64| nest.accesses.iter().filter(|access| access.has_stride(stride)).count();
        let is_reversed = count(-element_bytes) > count(element_bytes);
        let sums = nest.counted.carried.iter().filter(|carried| lane_bytes(b, carried.arg) == Some(element_bytes));
        let reductions = sums.filter_map(|carried| Some((*carried, reduction(env, b, &nest, carried)?))).collect();
        let mut plan = Plan { nest, guesses, element_bytes, is_reversed, reductions, modes: FxHashMap::default() };
        plan.find_what_varies(b, needed);
        plan.check(b)?;
        for &(value, _) in needed {
            if plan.mode(value) == Mode::Lanes && plan.can_pack(b, value) {
                plan.modes.insert(value, Mode::Packed);
            }
        }
        Ok(plan)
    }

    pub fn lanes(&self) -> i64 {
        VECTOR_BYTES.checked_div(self.element_bytes).unwrap_or(1)
    }

    pub fn is_needed(&self, value: Value) -> bool {
        self.modes.contains_key(&value)
    }

    pub fn mode(&self, value: Value) -> Mode {
        self.modes.get(&value).copied().unwrap_or(Mode::Uniform)
    }

    pub fn mode_of_access(&self, access: &Access) -> Mode {
        let dense = if self.is_reversed { -self.element_bytes } else { self.element_bytes };
        if access.place.size == self.element_bytes && access.has_stride(dense) { Mode::Packed } else { Mode::Lanes }
    }

    /// How an op with no regions is repeated; none if it is not.
    pub fn mode_of_op(&self, b: &Builder, op: Op) -> Option<Mode> {
        match self.nest.access(op).filter(|access| access.is_store) {
            Some(_) if lane_bytes(b, b.operand(op, 0)).is_none() => Some(Mode::Lanes),
            Some(store) => Some(self.mode_of_access(store)),
            None => b.results(op).find_map(|result| self.modes.get(&result).copied()),
        }
    }

    fn find_what_varies(&mut self, b: &Builder, needed: &[(Value, Values)]) {
        let counted = &self.nest.counted;
        let own_mode = |value: Value| match counted.carried.iter().find(|carried| carried.arg == value) {
            Some(carried) if carried.step.is_none() && !self.reductions.iter().any(|sum| sum.0.arg == value) => {
                Mode::Serial
            }
            Some(_) => Mode::Lanes,
            None if value == counted.trip(b) => Mode::Lanes,
            None => match b.defining_op(value).and_then(|op| self.nest.access(op)) {
                Some(access) if access.address.is_some() && !access.has_stride(0) => Mode::Lanes,
                _ => Mode::Uniform,
            },
        };
        self.modes = needed.iter().map(|&(value, _)| (value, own_mode(value))).collect();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (value, sources) in needed {
                let mode = sources.iter().map(|&source| self.mode(source)).fold(self.mode(*value), Mode::max);
                changed |= self.modes.insert(*value, mode) != Some(mode);
            }
        }
    }

    fn check(&self, b: &Builder) -> Result<(), Obstacle> {
        if self.reductions.iter().any(|sum| self.mode(sum.0.next) == Mode::Serial) {
            return Err(WAITS);
        }
        for &(op, _) in &self.nest.ops {
            let mut inputs = data_operands(b, &self.nest, op).iter().map(|&operand| self.mode(b.resolve(operand)));
            let is_inside = b.block_of(op) != Some(self.nest.counted.block);
            let must_not_wait = is_inside || !b.regions(op).is_empty() || self.nest.access(op).is_some();
            match b.opcode(op) {
                scf::IF if self.mode(b.operand(op, 0)) != Mode::Uniform => {
                    return Err("its trips take different branches");
                }
                scf::FOR if self.mode(b.operand(op, 1)) != Mode::Uniform => {
                    return Err("the length of an inner loop changes from trip to trip");
                }
                _ if must_not_wait && inputs.any(|mode| mode == Mode::Serial) => return Err(WAITS),
                _ => {}
            }
        }
        Ok(())
    }

    fn can_pack(&self, b: &Builder, value: Value) -> bool {
        let fits = |value: Value| lane_bytes(b, value) == Some(self.element_bytes);
        let Some(op) = b.defining_op(value).filter(|&op| b.regions(op).is_empty()) else {
            let is_of_outer_loop = b.def(value) == ValueDef::Argument(self.nest.counted.block);
            return fits(value) && (!is_of_outer_loop || self.reductions.iter().any(|sum| sum.0.arg == value));
        };
        if let Some(access) = self.nest.access(op) {
            return fits(value) && self.mode_of_access(access) == Mode::Packed;
        }
        let Some(opcode) = counterpart(b.opcode(op)).filter(|_| b.has(op, Traits::ELEMENTWISE)) else { return false };
        let has_fit_values = match opcode {
            llvm::SHL | llvm::LSHR | llvm::ASHR => fits(value) && b.constant_int(b.ctx, b.operand(op, 1)).is_some(),
            llvm::SELECT => fits(value) && self.mode(b.operand(op, 0)) == Mode::Packed,
            llvm::ICMP | llvm::FCMP => fits(b.operand(op, 0)),
            // No target of ours multiplies 64-bit lanes in one instruction.
            llvm::MUL => fits(value) && self.element_bytes < 8,
            _ => fits(value) && b.operands(op).iter().all(|&operand| fits(operand)),
        };
        has_fit_values && is_simd(b.ctx, b, op, opcode)
    }

    /// For one trip, in units of a simple instruction, when `trips` of them run together.
    pub fn cost(&self, b: &Builder, trips: i64) -> f32 {
        let mut total = 0.0;
        let mut converted = FxHashSet::default();
        for &(op, depth) in self.nest.ops.iter().filter(|op| b.regions(op.0).is_empty()) {
            let Some(mode) = self.mode_of_op(b, op) else { continue };
            let shared_by = match mode {
                Mode::Uniform => trips,
                Mode::Packed => self.lanes(),
                Mode::Lanes | Mode::Serial => 1,
            };
            total += INNER_TRIPS.powi(depth as i32) * op_cost(b, op) / shared_by as f32;
            for operand in data_operands(b, &self.nest, op).iter().map(|&operand| b.resolve(operand)) {
                let is_counter = b.def(operand) == ValueDef::Argument(self.nest.counted.block);
                let moving = match (self.mode(operand), mode == Mode::Packed) {
                    (Mode::Lanes, true) if is_counter => 2.0 / self.lanes() as f32,
                    (Mode::Packed, false) if b.ty(operand) == Type::I1 => 4.0,
                    (Mode::Lanes, true) => 2.0,
                    (Mode::Packed, false) => 1.0,
                    _ => continue,
                };
                // It is converted where it is made.
                let made_at = self.nest.ops.iter().find(|other| Some(other.0) == b.defining_op(operand));
                if converted.insert(operand) {
                    total += INNER_TRIPS.powi(made_at.map_or(depth, |other| other.1) as i32) * moving;
                }
            }
        }
        total
    }
}

pub fn op_cost(b: &Builder, op: Op) -> f32 {
    match b.opcode(op) {
        _ if b.has(op, Traits::CONSTANT) => 0.0,
        arith::DIVF | arith::DIVSI | arith::DIVUI | arith::REMSI | arith::REMUI | math::SQRT => 8.0,
        opcode if opcode.dialect() == math::ID && counterpart(opcode).is_none() || b.flag(op, key::PURE) => 40.0,
        _ => 1.0,
    }
}

fn lane_bytes(b: &Builder, value: Value) -> Option<i64> {
    matches!(b.ty(value), Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::F32 | Type::F64)
        .then(|| b.ctx.size_of(b.ty(value)) as i64)
}

/// The operands of `op`, but for an address that moves evenly.
pub fn data_operands<'b>(b: &'b Builder, nest: &Nest, op: Op) -> &'b [Value] {
    let has_even_address = nest.access(op).is_some_and(|access| access.address.is_some());
    &b.operands(op)[..b.operands(op).len() - usize::from(has_even_address)]
}

/// The values of the nest that its effects and results depend on, in order, each with those that it is made from.
fn needed_values(b: &Builder, nest: &Nest) -> Vec<(Value, Values)> {
    let counted = &nest.counted;
    let mut work: Vec<Value> = counted
        .carried
        .iter()
        .filter(|carried| carried.step.is_none())
        .flat_map(|carried| [carried.arg, carried.next])
        .collect();
    let mut values = b.args(counted.block).to_vec();
    for &(op, _) in &nest.ops {
        match b.opcode(op) {
            llvm::STORE | scf::IF => work.extend(data_operands(b, nest, op)),
            scf::FOR => {
                work.extend(&b.operands(op)[..3]);
                values.extend(b.args(b.loop_body(op)));
            }
            _ => work.extend(b.results(op).filter(|_| may_trap(b, op))),
        }
        values.extend(b.results(op));
    }
    let mut needed = FxHashMap::default();
    while let Some(value) = work.pop().map(|value| b.resolve(value)) {
        if counted.holds(b, value) && !needed.contains_key(&value) {
            let sources = sources(b, nest, value);
            work.extend(&sources);
            needed.insert(value, sources);
        }
    }
    values.into_iter().filter_map(|value| Some((value, needed.remove(&value)?))).collect()
}

fn sources(b: &Builder, nest: &Nest, value: Value) -> Values {
    match b.def(value) {
        ValueDef::Result(op) => {
            let index = b.results(op).position(|result| result == value).expect("it is a result");
            let yielded = |&region: &Region| b.operand(b.last_op(b.blocks(region)[0]).expect("a region yields"), index);
            match b.opcode(op) {
                scf::FOR => Values::from([b.args(b.loop_body(op))[1 + index]]),
                scf::IF => b.regions(op).iter().map(yielded).collect(),
                _ => data_operands(b, nest, op).iter().map(|&operand| b.resolve(operand)).collect(),
            }
        }
        ValueDef::Argument(block) if block != nest.counted.block => {
            let owner = b.region_of(block).and_then(|region| b.owner(region)).expect("it is of an inner loop");
            let carried =
                b.args(block)[1..].iter().position(|&arg| arg == value).map(|index| Carried::new(b, owner, index));
            carried.into_iter().flat_map(|carried| [carried.initial, carried.next]).collect()
        }
        _ => Values::new(),
    }
}

/// Takes the run-time strides that are likely to be one element as being so. In a nest, that is a descriptor's stride
/// which was read before the access's others: front ends read the first dimension's first.
fn guess_strides(nest: &mut Nest, element_bytes: i64) -> Vec<Polynomial> {
    let (depth, mut guesses) = (nest.depth(), Vec::new());
    for access in nest.accesses.iter_mut().filter(|access| access.place.size == element_bytes && access.depth == depth)
    {
        let Some(address) = access.address.as_mut().filter(|address| address.outer.stride.as_constant().is_none())
        else {
            continue;
        };
        let lone_value = |stride: &Polynomial| match &stride.terms[..] {
            [(product, 1)] if product.len() == 1 && stride.constant == 0 => Some(product[0]),
            _ => None,
        };
        let is_first = lone_value(&address.outer.stride)
            .is_some_and(|own| address.inner.iter().all(|step| lone_value(&step.1).is_some_and(|other| own < other)));
        if depth == 0 || is_first {
            let stride = std::mem::replace(&mut address.outer.stride, Polynomial::of_constant(element_bytes));
            guesses.extend((!guesses.contains(&stride)).then_some(stride));
        }
    }
    for address in nest.accesses.iter_mut().filter_map(|access| access.address.as_mut()) {
        if guesses.contains(&address.outer.stride) {
            address.outer.stride = Polynomial::of_constant(element_bytes);
        }
    }
    guesses
}

/// The op that puts totals of `carried` together, if it is a reduction whose order does not matter.
pub fn reduction(env: &Env, b: &Builder, nest: &Nest, carried: &Carried) -> Option<Opcode> {
    let Reduction::Binary(opcode) = Reduction::of(b, nest, carried).filter(|_| carried.step.is_none())?.0 else {
        return None;
    };
    let is_allowed =
        |op: Op| b.small_attr(op, key::FASTMATH) & arith::REASSOC != 0 && b.operands(op).contains(&carried.arg);
    let is_exact = !matches!(opcode, arith::ADDF | arith::MULF | arith::MINNUMF | arith::MAXNUMF);
    (is_exact || env.fast_math || b.defining_op(carried.next).is_some_and(is_allowed)).then_some(opcode)
}
