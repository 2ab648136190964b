//! Whether the trips of a loop may run in another order. What is not known here becomes a test before the loop.
//!
//! Accesses that move together at small fixed distances form a footprint. Two footprints, of which one is written,
//! are harmless if they never meet during the whole loop, or if each trip has a part of both to itself.

use super::Obstacle;
use super::nest::{Access, Address, Nest};
use super::polynomial::Polynomial;
use terrace_dialects::{Build, IntPredicate, arith, llvm};
use terrace_ir::*;

const MAX_TESTS: usize = 24;
/// Accesses further apart than this may be in different rows of an array, and so are not of one footprint.
const MAX_SPREAD: i64 = 128;
/// A stride that stands for none: no array is as large.
const ENDLESS: i64 = 1 << 60;

pub const CARRIED: Obstacle = "one trip may use what another writes";

/// What is to become of the order of trips.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    /// Each op runs for this many trips, in their order, before the next op runs.
    Lockstep(i64),
    /// Trips run in any order, or at once.
    Any,
    /// Nothing: there is one trip. The tests are those that let its inner loop keep places in registers.
    Single,
}

struct Footprint {
    /// That of its lowest access.
    address: Address,
    bytes: i64,
    members: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Test {
    /// Two footprints never meet.
    Apart(usize, usize),
    /// That, or no two trips meet in them.
    Divided(usize, usize),
    /// The later of two accesses does not touch what the earlier will in the next few trips.
    NotJustAhead { earlier: usize, later: usize, trips: i64 },
}

pub struct Dependences<'n> {
    nest: &'n Nest,
    footprints: Vec<Footprint>,
    tests: Vec<Test>,
}

impl<'n> Dependences<'n> {
    pub fn new(b: &Builder, nest: &'n Nest, order: Order) -> Result<Self, Obstacle> {
        let mut found = Dependences { nest, footprints: footprints(nest), tests: Vec::new() };
        for (later, second) in nest.accesses.iter().enumerate() {
            for (earlier, first) in nest.accesses[..=later].iter().enumerate() {
                if (first.is_store || second.is_store) && first.place.may_share_object(&second.place) {
                    let test = found.test_for(earlier, later, order)?;
                    found.tests.extend(test.filter(|test| !found.tests.contains(test)));
                }
            }
        }
        let is_measurable = |footprint: usize| found.footprints[footprint].is_measurable(b, nest);
        let is_testable = |test: &Test| match *test {
            Test::Apart(first, second) | Test::Divided(first, second) => is_measurable(first) && is_measurable(second),
            Test::NotJustAhead { .. } => true,
        };
        match found.tests.len() {
            _ if !found.tests.iter().all(is_testable) => Err("the length of an inner loop changes from trip to trip"),
            0..=MAX_TESTS => Ok(found),
            _ => Err("too many of its arrays may overlap"),
        }
    }

    /// In ascending order; none if an access does not move evenly.
    fn footprints_of(&self, first: usize, second: usize) -> Option<[usize; 2]> {
        let find = |access: usize| self.footprints.iter().position(|footprint| footprint.members.contains(&access));
        let (one, other) = (find(first)?, find(second)?);
        Some([one.min(other), one.max(other)])
    }

    fn test_for(&self, earlier: usize, later: usize, order: Order) -> Result<Option<Test>, Obstacle> {
        let [first, second] = [earlier, later].map(|index| &self.nest.accesses[index]);
        let window = match order {
            Order::Lockstep(trips) => (self.nest.depth() == 0).then_some(trips),
            Order::Any => None,
            Order::Single => {
                let stays = |access: &Access| {
                    access.is_store && access.address.as_ref().is_some_and(|own| own.inner.is_empty())
                };
                let pair = self
                    .footprints_of(earlier, later)
                    .filter(|pair| pair[0] != pair[1] && (stays(first) || stays(second)));
                return Ok(pair.map(|pair| Test::Apart(pair[0], pair[1])));
            }
        };
        if earlier == later && window.is_some() {
            return Ok(None);
        }
        let (Some(one), Some(other), Some(pair)) =
            (&first.address, &second.address, self.footprints_of(earlier, later))
        else {
            return Err("a subscript that does not move in even steps may reach what the loop writes");
        };
        let (stride, moves_alike) = (&one.outer.stride, one.outer.stride == other.outer.stride);
        if let (Some(trips), Some(step), true) = (window, stride.as_constant().filter(|&step| step != 0), moves_alike) {
            return match other.outer.distance_from(&one.outer) {
                Some(distance) if just_ahead(first, second, step, trips).contains(&distance) => Err(CARRIED),
                Some(_) => Ok(None),
                None => Ok(Some(Test::NotJustAhead { earlier, later, trips })),
            };
        }

        let is_same_array = moves_alike && one.outer.base == other.outer.base;
        let lag = other.outer.start.plus(&one.outer.start, -1).exact_quotient(stride);
        let is_behind =
            is_same_array && one.inner == other.inner && lag.is_some_and(|lag| (1..=4).contains(&lag.abs()));
        if is_behind || pair[0] == pair[1] && stride.as_constant() == Some(0) {
            return Err(CARRIED);
        }
        // A place that stays put in an inner loop is worth the stricter test, which lets it stay in a register.
        let may_divide = pair[0] == pair[1]
            || is_same_array && (order == Order::Any || one.inner.is_empty() == other.inner.is_empty());
        Ok(Some(if may_divide { Test::Divided(pair[0], pair[1]) } else { Test::Apart(pair[0], pair[1]) }))
    }

    /// Whether two accesses, of which one is a store, never touch the same byte on one trip once the tests pass.
    pub fn are_apart(&self, first: usize, second: usize) -> bool {
        let [one, other] = [first, second].map(|index| &self.nest.accesses[index]);
        if !one.place.may_share_object(&other.place) {
            return true;
        }
        let Some(pair) = self.footprints_of(first, second) else { return false };
        match one.address.as_ref().zip(other.address.as_ref()) {
            Some((from, to)) if pair[0] == pair[1] && from.inner.is_empty() => to
                .outer
                .distance_from(&from.outer)
                .is_some_and(|bytes| bytes >= one.place.size || -bytes >= other.place.size),
            _ => self.tests.contains(&Test::Apart(pair[0], pair[1])),
        }
    }

    /// Whether all tests pass.
    pub fn build_tests(&self, b: &mut Builder) -> Value {
        self.tests.iter().fold(b.bool(true), |all, &test| {
            let passes = match test {
                Test::Apart(first, second) => self.build_apart(b, first, second),
                Test::Divided(first, second) if first == second => self.build_divided(b, first, second),
                Test::Divided(first, second) => {
                    let (apart, divided) = (self.build_apart(b, first, second), self.build_divided(b, first, second));
                    b.binary(arith::ORI, apart, divided)
                }
                Test::NotJustAhead { earlier, later, trips } => self.build_not_just_ahead(b, earlier, later, trips),
            };
            b.binary(arith::ANDI, all, passes)
        })
    }

    fn build_not_just_ahead(&self, b: &mut Builder, earlier: usize, later: usize, trips: i64) -> Value {
        let [first, second] = [earlier, later].map(|index| &self.nest.accesses[index]);
        let [one, other] = [first, second].map(|access| access.address.as_ref().expect("it has an address"));
        let harmful = just_ahead(first, second, one.outer.stride.constant, trips);
        let distance = build_distance(b, one, other);
        let within = b.binary_imm(arith::ADDI, distance, harmful.start.wrapping_neg());
        b.cmpi_imm(IntPredicate::Uge, within, harmful.end.wrapping_sub(harmful.start))
    }

    fn build_apart(&self, b: &mut Builder, first: usize, second: usize) -> Value {
        let [one, other] = [first, second].map(|index| &self.footprints[index]);
        let origins = [b.int(Type::I64, 0), build_distance(b, &one.address, &other.address)];
        let (one, other) = (one.build_whole(b, self.nest, origins[0]), other.build_whole(b, self.nest, origins[1]));
        let (below, above) = (b.cmpi(IntPredicate::Sle, one[1], other[0]), b.cmpi(IntPredicate::Sle, other[1], one[0]));
        b.binary(arith::ORI, below, above)
    }

    /// Inner loops with shorter strides than the outer one widen a trip's part, which must fit in one outer stride.
    /// Those with longer strides repeat the parts of all trips with a period, which these must fit in together.
    fn build_divided(&self, b: &mut Builder, first: usize, second: usize) -> Value {
        let pair = [first, second].map(|index| &self.footprints[index]);
        let outer = Sweep::new(b, &pair[0].address.outer.stride, self.nest.counted.trips);
        let (zero, endless, part) = (b.int(Type::I64, 0), b.int(Type::I64, ENDLESS), outer.magnitude(b));
        let (mut steps, mut periods) = (pair.map(|footprint| inner_steps(b, footprint)), Vec::new());
        for step in steps.iter_mut().flatten() {
            let magnitude = step.magnitude(b);
            let is_long = b.cmpi(IntPredicate::Sgt, magnitude, part);
            periods.push((is_long, magnitude));
            step.span = b.select(is_long, zero, step.span);
        }
        let period = periods.iter().fold(endless, |least, &(is_long, magnitude)| {
            let own = b.select(is_long, magnitude, endless);
            b.binary(arith::MINSI, least, own)
        });
        let mut holds = b.bool(true);
        for &(is_long, magnitude) in periods.iter().filter(|_| pair[0].address.inner.len() > 1 || first != second) {
            let own = b.select(is_long, magnitude, zero);
            let rest = b.binary(arith::REMSI, own, period);
            let is_multiple = b.cmpi_imm(IntPredicate::Eq, rest, 0);
            holds = b.binary(arith::ANDI, holds, is_multiple);
        }
        let mut distance = build_distance(b, &pair[0].address, &pair[1].address);
        if first != second && !periods.is_empty() {
            distance = b.binary(arith::REMSI, distance, period);
        }
        let (one, other) =
            (build_bounds(b, zero, pair[0].bytes, &steps[0]), build_bounds(b, distance, pair[1].bytes, &steps[1]));
        let (low, high) = (b.binary(arith::MINSI, one[0], other[0]), b.binary(arith::MAXSI, one[1], other[1]));
        let width = b.binary(arith::SUBI, high, low);
        let trips = b.resize(arith::EXTUI, self.nest.counted.trips, Type::I64);
        let whole = b.binary(arith::MULI, part, trips);
        for (needed, room) in [(width, part)].into_iter().chain((!periods.is_empty()).then_some((whole, period))) {
            let fits = b.cmpi(IntPredicate::Ule, needed, room);
            holds = b.binary(arith::ANDI, holds, fits);
        }
        holds
    }
}

/// For 32-bit pointers: where each footprint of the whole loop starts and ends, and whether it is written.
pub fn build_ranges(b: &mut Builder, nest: &Nest) -> Result<Vec<([Value; 2], bool)>, Obstacle> {
    let footprints = footprints(nest);
    if nest.accesses.iter().any(|access| access.address.is_none())
        || !footprints.iter().all(|own| own.is_measurable(b, nest))
    {
        return Err("the memory that it touches is not known before it runs");
    }
    let range = |footprint: &Footprint| {
        let origin = build_number(b, &footprint.address);
        let bounds = footprint.build_whole(b, nest, origin).map(|bound| b.resize(arith::EXTUI, bound, Type::I32));
        (bounds, footprint.members.iter().any(|&member| nest.accesses[member].is_store))
    };
    Ok(footprints.iter().map(range).collect())
}

impl Footprint {
    fn is_measurable(&self, b: &Builder, nest: &Nest) -> bool {
        self.address.inner.iter().all(|step| !nest.counted.holds(b, b.operand(step.0, 1)))
    }

    /// Where it starts and ends over all trips, if its first address is `origin`.
    fn build_whole(&self, b: &mut Builder, nest: &Nest, origin: Value) -> [Value; 2] {
        let mut steps = inner_steps(b, self);
        steps.push(Sweep::new(b, &self.address.outer.stride, nest.counted.trips));
        build_bounds(b, origin, self.bytes, &steps)
    }
}

fn footprints(nest: &Nest) -> Vec<Footprint> {
    let mut footprints: Vec<Footprint> = Vec::new();
    for (index, access) in nest.accesses.iter().enumerate() {
        let Some(address) = &access.address else { continue };

        let near = footprints.iter_mut().find_map(|footprint| {
            let distance = address.outer.distance_from(&footprint.address.outer)?;
            (distance.unsigned_abs() <= MAX_SPREAD as u64 && address.inner == footprint.address.inner)
                .then_some((footprint, distance))
        });
        match near {
            Some((footprint, distance)) => {
                footprint.bytes = footprint.bytes.max(distance + access.place.size) - distance.min(0);
                footprint.address.outer.start.constant += distance.min(0);
                footprint.members.push(index);
            }
            None => {
                footprints.push(Footprint { address: address.clone(), bytes: access.place.size, members: vec![index] })
            }
        }
    }
    footprints
}

/// The distances from `first` at which `second` touches what `first` does in one of the next `trips - 1` trips.
fn just_ahead(first: &Access, second: &Access, stride: i64, trips: i64) -> std::ops::Range<i64> {
    let last = stride.saturating_mul(trips - 1);
    stride.min(last).saturating_sub(second.place.size - 1)..stride.max(last).saturating_add(first.place.size)
}

/// How an address moves in one loop. Tests compute in 64 bits on every target, so that nothing wraps.
struct Sweep {
    stride: Value,
    /// From the first trip to the last.
    span: Value,
}

impl Sweep {
    fn new(b: &mut Builder, stride: &Polynomial, trips: Value) -> Sweep {
        let (stride, trips) = (stride.build(b), b.resize(arith::EXTUI, trips, Type::I64));
        let (stride, steps) = (b.resize(arith::EXTSI, stride, Type::I64), b.binary_imm(arith::ADDI, trips, -1));
        Sweep { stride, span: b.binary(arith::MULI, steps, stride) }
    }

    fn magnitude(&self, b: &mut Builder) -> Value {
        let negated = b.binary_imm(arith::MULI, self.stride, -1);
        b.binary(arith::MAXSI, self.stride, negated)
    }
}

fn inner_steps(b: &mut Builder, footprint: &Footprint) -> Vec<Sweep> {
    footprint.address.inner.iter().map(|(inner, stride)| Sweep::new(b, stride, b.operand(*inner, 1))).collect()
}

/// Where something that is `bytes` long at `origin` starts and ends, over all of `sweeps`.
fn build_bounds(b: &mut Builder, origin: Value, bytes: i64, sweeps: &[Sweep]) -> [Value; 2] {
    let end = b.binary_imm(arith::ADDI, origin, bytes);
    [(origin, arith::MINSI), (end, arith::MAXSI)].map(|(bound, extreme)| {
        sweeps.iter().fold(bound, |bound, sweep| {
            let reach = b.binary_imm(extreme, sweep.span, 0);
            b.binary(arith::ADDI, bound, reach)
        })
    })
}

/// How many bytes `to` is after `from` on the first trip.
fn build_distance(b: &mut Builder, from: &Address, to: &Address) -> Value {
    if from.outer.base == to.outer.base {
        let distance = to.outer.start.plus(&from.outer.start, -1).build(b);
        return b.resize(arith::EXTSI, distance, Type::I64);
    }
    let [from, to] = [from, to].map(|address| build_number(b, address));
    b.binary(arith::SUBI, to, from)
}

fn build_number(b: &mut Builder, address: &Address) -> Value {
    let (pointer, intptr) = (address.outer.build_start(b), b.ctx.intptr());
    let number = b.cast(llvm::PTRTOINT, pointer, intptr);
    b.resize(arith::EXTUI, number, Type::I64)
}
