//! Puts before a loop another that runs several of its trips at once, as a [`Plan`] says. That takes as many whole
//! rounds as fit, or none if a test fails; the old loop stays, for the rest. Inner loops run once for all the trips.

use super::dependence::{CARRIED, Dependences, Order};
use super::induction::{Carried, Step};
use super::nest::Access;
use super::plan::{Mode, Plan, data_operands};
use super::polynomial::Polynomial;
use super::reduction::Reduction;
use super::{Obstacle, count_unsigned};
use crate::opt::canonicalize::folded;
use crate::opt::duplicate::copy_op;
use rustc_hash::FxHashMap;
use terrace_dialects::{Build, Inspect, IntPredicate, arith, key, llvm, scf, vector};
use terrace_ir::*;

/// How much one round of the new loop does.
#[derive(Clone, Copy)]
pub struct Width {
    /// Vectors, or scalars in a plan without any, that each op is done on.
    pub groups: i64,
    /// Copies of the whole body, one after another.
    pub repeats: i64,
}

pub struct Widened {
    pub op: Op,
    /// Whether it runs only if a test passes.
    pub is_tested: bool,
}

/// The values that stand for one of the old loop's: one, or one for each trip or group.
type Parts = Vec<Value>;

struct Lockstep<'p> {
    plan: &'p Plan,
    dependences: Dependences<'p>,
    groups: i64,
    parts: FxHashMap<Value, Parts>,
    /// For each access that moves evenly: its address on the first of these trips, and on that of each inner loop.
    pointers: FxHashMap<Op, Value>,

    /// Inside an inner loop, the places that it keeps in values: their accesses, and what they hold.
    held: Vec<(Vec<Op>, Parts)>,
}

pub fn widen(b: &mut Builder, plan: &Plan, width: Width) -> Result<Widened, Obstacle> {
    let (counted, trips) = (&plan.nest.counted, plan.lanes() * width.groups);
    let dependences = Dependences::new(b, &plan.nest, if trips == 1 { Order::Single } else { Order::Lockstep(trips) })?;
    b.before(counted.op);
    let (rounds, is_tested) = build_rounds(b, plan, &dependences, trips * width.repeats)?;
    let (zero, one) = (b.size(0), b.size(1));
    let mut lockstep = Lockstep {
        plan,
        dependences,
        groups: width.groups,
        parts: FxHashMap::default(),
        pointers: FxHashMap::default(),

        held: Vec::new(),
    };
    let serial: Vec<&Carried> =
        counted.carried.iter().filter(|carried| plan.mode(carried.arg) == Mode::Serial).collect();
    let mut initial: Vec<Value> = serial.iter().map(|carried| carried.initial).collect();
    // Each copy of the body has totals of its own, so that they do not wait for each other.
    for (carried, opcode) in &plan.reductions {
        let neutral = Reduction::Binary(*opcode).neutral(b, carried.initial);
        initial.extend(vec![lockstep.splat(b, neutral); (width.groups * width.repeats) as usize]);
    }
    let wide = b.begin_for(zero, rounds, one, &initial);
    count_unsigned(b, wide);
    let (round, mut carried) = (b.args(b.block())[0], b.args(b.block())[1..].to_vec());
    let (running, totals) = carried.split_at_mut(serial.len());
    for repeat in 0..width.repeats {
        let first = b.binary_imm(arith::MULI, round, trips * width.repeats);
        let first = b.binary_imm(arith::ADDI, first, trips * repeat);
        lockstep.start_trips(b, first);
        let own_totals = |index: usize| {
            let start = (index as i64 * width.repeats + repeat) * width.groups;
            start as usize..(start + width.groups) as usize
        };
        for (index, (sum, _)) in plan.reductions.iter().enumerate() {
            lockstep.parts.insert(sum.arg, totals[own_totals(index)].to_vec());
        }
        lockstep.block(b, counted.block);
        for (index, (sum, _)) in plan.reductions.iter().enumerate() {
            totals[own_totals(index)].copy_from_slice(&lockstep.parts_as(b, sum.next, Mode::Packed));
        }
        lockstep.finish_serially(b, &serial, running);
    }
    b.span = b.body.span(counted.op);
    b.leave(wide, &carried);
    resume(b, plan, wide, width, &serial);
    Ok(Widened { op: wide, is_tested })
}

/// How many rounds of `round` trips the new loop takes, and whether that depends on a test.
fn build_rounds(
    b: &mut Builder,
    plan: &Plan,
    dependences: &Dependences,
    round: i64,
) -> Result<(Value, bool), Obstacle> {
    let trips = plan.nest.counted.trips;
    let (rounds, none) = (b.binary_imm(arith::DIVUI, trips, round), b.size(0));
    let is_long = b.cmpi_imm(IntPredicate::Uge, trips, round);
    let test = b.begin_if(is_long, &[b.ty(trips)]);
    let is_safe = folded(b, |b| {
        plan.guesses.iter().fold(dependences.build_tests(b), |all, stride| {
            let stride = stride.build(b);
            let is_dense = b.cmpi_imm(IntPredicate::Eq, stride, plan.element_bytes);
            b.binary(arith::ANDI, all, is_dense)
        })
    });
    let tested = b.select(is_safe, rounds, none);
    b.begin_else(test, &[tested]);
    b.leave(test, &[none]);
    let Some(verdict) = b.constant_int(b.ctx, is_safe) else { return Ok((b.result(test), true)) };
    b.erase(test);
    if verdict == 0 { Err(CARRIED) } else { Ok((rounds, false)) }
}

/// Doing each op for all trips before the next keeps too many values alive. This moves each to where it is first used.
fn sink_to_users(b: &mut Builder, block: Block) {
    let ops: Vec<Op> = b.ops(block).collect();
    if ops.iter().any(|&op| !b.regions(op).is_empty()) {
        return;
    }
    for op in ops.into_iter().rev() {
        let is_load = b.opcode(op) == llvm::LOAD;
        let must_follow = |&later: &Op| {
            b.operands(later).iter().any(|&operand| b.defining_op(operand) == Some(op))
                || is_load && b.opcode(later) == llvm::STORE
        };
        let user = std::iter::successors(b.next_op(op), |&later| b.next_op(later)).find(must_follow);
        if let Some(user) =
            user.filter(|&user| (is_load || b.has(op, Traits::PURE)) && !b.has(user, Traits::TERMINATOR))
        {
            b.move_before(op, user);
        }
    }
}

pub fn splat(b: &mut Builder, scalar: Value, ty: Type) -> Value {
    match b.constant(b.ctx, scalar) {
        Some(number) => b.number(ty, b.ctx.attr(number)),
        None => b.value(vector::BROADCAST, &[scalar], ty, &[]),
    }
}

pub fn lane_position(b: &Builder, lane: i64) -> [(Symbol, Attr); 1] {
    [(key::STATIC_POSITION, b.ctx.ints_attr(Type::I64, &[lane]))]
}

/// Makes the old loop go on from where `wide` ends.
fn resume(b: &mut Builder, plan: &Plan, wide: Op, width: Width, serial: &[&Carried]) {
    let (counted, totals) = (&plan.nest.counted, (width.groups * width.repeats) as usize);
    let done = b.binary_imm(arith::MULI, b.operand(wide, 1), plan.lanes() * totals as i64);
    let mut operands = vec![b.size(0), b.binary(arith::SUBI, counted.trips, done), b.size(1)];
    let results: Vec<Value> = b.results(wide).collect();
    for carried in &counted.carried {
        let as_serial = serial.iter().position(|other| other.arg == carried.arg).map(|index| results[index]);
        operands.push(carried.build_after(b, done).or(as_serial).unwrap_or_else(|| {
            let index = plan.reductions.iter().position(|sum| sum.0.arg == carried.arg).expect("it is a reduction");
            let (opcode, parts) = (plan.reductions[index].1, &results[serial.len() + index * totals..][..totals]);
            let total = parts[1..].iter().fold(parts[0], |total, &part| b.binary(opcode, total, part));
            (0..plan.lanes()).fold(carried.initial, |sum, lane| {
                let part = b.value(vector::EXTRACT, &[total], b.ty(sum), &lane_position(b, lane));
                b.binary(opcode, sum, part)
            })
        }));
    }
    b.set_operands(counted.op, &operands);
    b.remove_attr(counted.op, key::AT_LEAST_ONCE);
    counted.start_at(b, done);
}

impl Lockstep<'_> {
    fn trips(&self) -> i64 {
        self.groups * self.plan.lanes()
    }

    fn count_of(&self, mode: Mode) -> i64 {
        match mode {
            Mode::Uniform => 1,
            Mode::Packed => self.groups,
            Mode::Lanes | Mode::Serial => self.trips(),
        }
    }

    fn type_as(&self, b: &Builder, value: Value, mode: Mode) -> Type {
        if mode == Mode::Packed { b.ctx.vector_type(self.plan.lanes() as u64, b.ty(value)) } else { b.ty(value) }
    }

    /// Where a trip is in the vector of its group.
    fn lane_of(&self, trip: i64) -> i64 {
        let lanes = self.plan.lanes();
        if self.plan.is_reversed { lanes - 1 - trip % lanes } else { trip % lanes }
    }

    fn start_trips(&mut self, b: &mut Builder, first: Value) {
        let (plan, counted) = (self.plan, &self.plan.nest.counted);

        let counters = counted.carried.iter().filter(|carried| carried.step.is_some()).map(Some).chain([None]);
        for carried in counters {
            let value = carried.map_or(counted.trip(b), |carried| carried.arg);
            let on_trip = |offset: i64| {
                let trip = b.binary_imm(arith::ADDI, first, offset);
                carried.and_then(|carried| carried.build_after(b, trip)).unwrap_or(trip)
            };
            if plan.is_needed(value) {
                self.parts.insert(value, (0..self.trips()).map(on_trip).collect());
            }
        }
        for access in &plan.nest.accesses {
            if let Some(address) = &access.address {
                let (start, stride) = (address.outer.build_start(b), address.outer.stride.build(b));
                let offset = b.binary(arith::MULI, first, stride);
                self.pointers.insert(access.op, b.index(start, Type::I8, offset));
            }
        }
    }

    fn splat(&self, b: &mut Builder, scalar: Value) -> Value {
        splat(b, scalar, self.type_as(b, scalar, Mode::Packed))
    }

    /// A vector of the scalars of one group's trips.
    fn gather(&self, b: &mut Builder, scalars: &[Value]) -> Value {
        scalars.iter().zip(0..).skip(1).fold(self.splat(b, scalars[0]), |vector, (&scalar, trip)| {
            b.value(vector::INSERT, &[scalar, vector], b.ty(vector), &lane_position(b, self.lane_of(trip)))
        })
    }

    /// Likewise for a counter: its first value, plus a vector that does not change.
    fn ramp(&self, b: &mut Builder, first: Value, step: Value) -> Value {
        let gains: Parts = (0..self.plan.lanes()).map(|trip| b.binary_imm(arith::MULI, step, trip)).collect();
        let (first, gains) = (self.splat(b, first), self.gather(b, &gains));
        b.binary(arith::ADDI, first, gains)
    }

    fn parts_as(&self, b: &mut Builder, value: Value, mode: Mode) -> Parts {
        let (value, lanes) = (b.resolve(value), self.plan.lanes());
        let parts = self.parts.get(&value).map_or(std::slice::from_ref(&value), |parts| &parts[..]);
        match (self.plan.mode(value), mode) {
            (Mode::Uniform, Mode::Packed) => vec![self.splat(b, parts[0]); self.groups as usize],
            (Mode::Uniform, _) => vec![parts[0]; self.count_of(mode) as usize],
            (Mode::Packed, Mode::Lanes) => (0..self.trips())
                .map(|trip| {
                    let position = lane_position(b, self.lane_of(trip));
                    b.value(vector::EXTRACT, &[parts[(trip / lanes) as usize]], b.ty(value), &position)
                })
                .collect(),
            (Mode::Lanes, Mode::Packed) => {
                let counter = self.plan.nest.counted.carried.iter().find(|carried| carried.arg == value);
                let pack = |group: &[Value]| match counter.and_then(|carried| carried.step) {
                    Some(Step::Value(step)) => self.ramp(b, group[0], step),
                    _ => self.gather(b, group),
                };
                parts.chunks(lanes as usize).map(pack).collect()
            }
            _ => parts.to_vec(),
        }
    }

    fn block(&mut self, b: &mut Builder, block: Block) {
        for op in b.ops(block).collect::<Vec<Op>>() {
            b.span = b.body.span(op);
            match (b.opcode(op), self.plan.mode_of_op(b, op)) {
                (scf::FOR, _) => self.inner_loop(b, op),
                (scf::IF, _) => self.conditional(b, op),
                (_, None | Some(Mode::Serial)) => {}
                (_, Some(mode)) => self.op(b, op, mode),
            }
        }
    }

    fn op(&mut self, b: &mut Builder, op: Op, mode: Mode) {
        let data = Values::from(data_operands(b, &self.plan.nest, op));
        let mut inputs: Vec<Parts> = data.iter().map(|&operand| self.parts_as(b, operand, mode)).collect();
        if let Some((_, held)) = self.held.iter_mut().find(|held| held.0.contains(&op)) {
            match inputs.pop() {
                Some(stored) => *held = stored,
                None => _ = self.parts.insert(b.result(op), held.clone()),
            }
            return;
        }
        let copies = self.repeat(b, op, mode, inputs);
        for (index, result) in b.results(op).enumerate() {
            self.parts.insert(result, copies.iter().filter_map(|&copy| b.results(copy).nth(index)).collect());
        }
    }

    /// Makes a copy of `op` for each part. `inputs` lacks an address that moves evenly.
    fn repeat(&self, b: &mut Builder, op: Op, mode: Mode, mut inputs: Vec<Parts>) -> Vec<Op> {
        // Reordered sums may wrap where the scalar ones did not.
        let is_kept = |attr: &(Symbol, Attr)| attr.0 != key::OVERFLOW_FLAGS || mode == Mode::Uniform;
        let mut attrs: Vec<(Symbol, Attr)> = b.attrs(op).iter().copied().filter(is_kept).collect();
        if let Some(access) = self.plan.nest.access(op).filter(|access| access.address.is_some()) {
            inputs.push(self.addresses(b, access, mode));
            if mode == Mode::Packed && !b.flag(op, key::ALIGNMENT) {
                attrs.push((key::ALIGNMENT, Attr::small(self.plan.element_bytes as u8)));
            }
        }
        let types: Vec<Type> = b.results(op).map(|result| self.type_as(b, result, mode)).collect();
        let copy = |part: usize| {
            b.op(b.opcode(op), &inputs.iter().map(|parts| parts[part]).collect::<Values>(), &types, &attrs)
        };
        (0..self.count_of(mode) as usize).map(copy).collect()
    }

    fn addresses(&self, b: &mut Builder, access: &Access, mode: Mode) -> Parts {
        let address = access.address.as_ref().expect("the access moves evenly");
        let first = address.inner.iter().rev().fold(self.pointers[&access.op], |pointer, (inner, stride)| {
            let (trip, stride) = (self.parts[&b.args(b.loop_body(*inner))[0]][0], stride.build(b));
            let offset = b.binary(arith::MULI, trip, stride);
            b.index(pointer, Type::I8, offset)
        });
        let of_part = |part: i64| {
            let trip = if mode == Mode::Packed { part * self.plan.lanes() + self.lane_of(0) } else { part };
            let offset = Polynomial::default().plus(&address.outer.stride, trip);
            match offset.as_constant() {
                Some(bytes) => b.offset(first, bytes),
                None => {
                    let bytes = offset.build(b);
                    b.index(first, Type::I8, bytes)
                }
            }
        };
        (0..self.count_of(mode)).map(of_part).collect()
    }

    /// The parts of each of `values`, in the modes of `targets`, in one list.
    fn flattened(&self, b: &mut Builder, values: &[Value], targets: &[Value]) -> Parts {
        values
            .iter()
            .zip(targets)
            .flat_map(|(&value, &target)| self.parts_as(b, value, self.plan.mode(target)))
            .collect()
    }

    /// The other way: takes the parts of each of `values` from a list.
    fn define(&mut self, values: &[Value], modes_of: &[Value], parts: &mut impl Iterator<Item = Value>) {
        for (&value, &like) in values.iter().zip(modes_of) {
            let count = self.count_of(self.plan.mode(like)) as usize;
            self.parts.insert(value, parts.take(count).collect());
        }
    }

    fn conditional(&mut self, b: &mut Builder, op: Op) {
        let needed: Vec<(usize, Value)> =
            b.results(op).enumerate().filter(|result| self.plan.is_needed(result.1)).collect();
        let results: Values = needed.iter().map(|result| result.1).collect();
        let types = results.iter().flat_map(|&result| {
            let mode = self.plan.mode(result);
            vec![self.type_as(b, result, mode); self.count_of(mode) as usize]
        });
        let types: Vec<Type> = types.collect();
        let condition = self.parts_as(b, b.operand(op, 0), Mode::Uniform)[0];
        let copy = b.begin_if(condition, &types);
        let mut side = |b: &mut Builder, index: usize| {
            let Some(block) = b.entry(op, index) else { return Parts::new() };
            self.block(b, block);
            let end = b.last_op(block).expect("a region yields");
            let yielded: Values = needed.iter().map(|result| b.operand(end, result.0)).collect();
            self.flattened(b, &yielded, &results)
        };
        let then = side(b, 0);
        b.begin_else(copy, &then);
        let otherwise = side(b, 1);
        b.leave(copy, &otherwise);
        self.define(&results, &results, &mut b.results(copy));
    }

    fn inner_loop(&mut self, b: &mut Builder, op: Op) {
        let block = b.loop_body(op);
        let (mut args, mut initial, mut next, mut results) =
            (Values::new(), Values::new(), Values::new(), Values::new());
        for (index, result) in b.results(op).enumerate() {
            let carried = Carried::new(b, op, index);
            if self.plan.is_needed(carried.arg) {
                args.push(carried.arg);
                initial.push(carried.initial);
                next.push(carried.next);
                results.push(result);
            }
        }
        let mut initial = self.flattened(b, &initial, &args);
        let places = self.places_to_hold(b, op);
        for place in &places {
            initial.extend(self.load_like(b, place[0]));
        }
        let [lower, upper, step] = b.inputs(op).map(|bound| self.parts_as(b, bound, Mode::Uniform)[0]);
        let copy = b.begin_for(lower, upper, step, &initial);
        b.attrs(op).to_vec().into_iter().for_each(|(key, value)| b.set_attr(copy, key, value));
        let mut new_args = b.args(b.block()).to_vec().into_iter();
        self.parts.insert(b.args(block)[0], new_args.next().into_iter().collect());
        self.define(&args, &args, &mut new_args);
        let mode_of = |b: &Builder, store: Op| self.plan.mode_of_op(b, store).expect("a store is always done");
        let modes: Vec<Mode> = places.iter().map(|place| mode_of(b, place[0])).collect();
        for (place, &mode) in places.iter().zip(&modes) {
            self.held.push((place.clone(), new_args.by_ref().take(self.count_of(mode) as usize).collect()));
        }
        self.block(b, block);
        let mut yielded = self.flattened(b, &next, &args);
        yielded.extend(self.held.drain(..).flat_map(|held| held.1));
        b.span = b.body.span(op);
        b.leave(copy, &yielded);
        sink_to_users(b, b.loop_body(copy));
        let mut new_results = b.results(copy);
        self.define(&results, &args, &mut new_results);
        for (place, mode) in places.iter().zip(modes) {
            let last = new_results.by_ref().take(self.count_of(mode) as usize).collect();
            self.repeat(b, place[0], mode, vec![last]);
        }
    }

    /// What the place that `store` writes holds now.
    fn load_like(&self, b: &mut Builder, store: Op) -> Parts {
        let (access, mode) = self.plan.nest.access(store).zip(self.plan.mode_of_op(b, store)).expect("it is a store");
        let (ty, alignment) = (self.type_as(b, b.operand(store, 0), mode), [(key::ALIGNMENT, Attr::small(1))]);
        let load = |b: &mut Builder, address| b.value(llvm::LOAD, &[address], ty, &alignment);
        self.addresses(b, access, mode).into_iter().map(|address| load(b, address)).collect()
    }

    /// The places that every trip of an innermost loop stores to and that, as the tests show, nothing else in it
    /// reaches. Each is a list of its accesses, a store first.
    fn places_to_hold(&self, b: &Builder, inner: Op) -> Vec<Vec<Op>> {
        let (nest, block) = (&self.plan.nest, b.loop_body(inner));
        if !b.flag(inner, key::AT_LEAST_ONCE) || b.ops(block).any(|op| !b.regions(op).is_empty()) {
            return Vec::new();
        }
        let accesses: Vec<(usize, &Access)> =
            nest.accesses.iter().enumerate().filter(|access| b.block_of(access.1.op) == Some(block)).collect();
        let moved_type = |op: Op| b.ty(b.results(op).next().unwrap_or_else(|| b.operand(op, 0)));
        let mut places: Vec<Vec<Op>> = Vec::new();
        for &(index, store) in accesses.iter().filter(|access| access.1.is_store) {
            let Some(address) = store.address.as_ref().filter(|own| own.inner.iter().all(|step| step.0 != inner))
            else {
                continue;
            };
            let is_same = |other: &Access| {
                moved_type(other.op) == moved_type(store.op)
                    && other.address.as_ref().is_some_and(|other| {
                        other.inner == address.inner && other.outer.distance_from(&address.outer) == Some(0)
                    })
            };
            let is_alone =
                accesses.iter().all(|&(other, access)| is_same(access) || self.dependences.are_apart(index, other));
            if is_alone && !places.iter().any(|place| place.contains(&store.op)) {
                let others =
                    accesses.iter().filter(|other| is_same(other.1) && other.0 != index).map(|other| other.1.op);
                places.push(std::iter::once(store.op).chain(others).collect());
            }
        }
        places
    }

    /// Runs the ops that wait for the trip before, for each trip in turn. `running` has the values of `serial`.
    fn finish_serially(&self, b: &mut Builder, serial: &[&Carried], running: &mut [Value]) {
        let is_serial = |op: &Op| self.plan.mode_of_op(b, *op) == Some(Mode::Serial);
        let ops: Vec<Op> = b.ops(self.plan.nest.counted.block).filter(is_serial).collect();
        let inputs = ops.iter().flat_map(|&op| b.operands(op)).chain(serial.iter().map(|carried| &carried.next));
        let inputs: Vec<Value> =
            inputs.map(|&value| b.resolve(value)).filter(|&value| self.plan.mode(value) != Mode::Serial).collect();
        let inputs: Vec<(Value, Parts)> =
            inputs.into_iter().map(|value| (value, self.parts_as(b, value, Mode::Lanes))).collect();
        for trip in 0..self.trips() as usize {
            let mut map: FxHashMap<Value, Value> = inputs.iter().map(|(value, parts)| (*value, parts[trip])).collect();
            map.extend(serial.iter().map(|carried| carried.arg).zip(running.iter().copied()));
            ops.iter().for_each(|&op| _ = copy_op(b, op, &mut map));
            running.iter_mut().zip(serial).for_each(|(value, carried)| *value = map[&carried.next]);
        }
    }
}
