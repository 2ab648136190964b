//! Unrolling, tiling and fusion of `affine.for`.

mod dependence;

use super::is_inside;
use crate::Step;
use crate::dialects::affine::{self, Bound, set_range};
use crate::rewrite::replace;
use crate::shapes::Shapes;
use dependence::{Distance, distances};
use terrace_dialects::{Inspect, key};
use terrace_ir::*;
use terrace_passes::{Env, Outcome, each_function};
use terrace_source::{Diagnostic, Span};

/// The most ops that unrolling makes of one loop.
const MAX_UNROLLED: i64 = 1 << 18;

struct Loop {
    op: Op,
    body: Block,
    counter: Value,
    lower: Bound,
    upper: Bound,
    step: i64,
    initial: Values,
}

impl Loop {
    fn read(b: &Builder, op: Op) -> Option<Loop> {
        let [lower, upper, initial] =
            Some(op).filter(|&op| b.opcode(op) == affine::FOR).and_then(|op| affine::loop_operands(b.ctx, b, op))?;
        let bound = |key: Symbol, inputs: &[Value]| Bound {
            map: b.map_attr(b.ctx, op, key).clone(),
            inputs: inputs.iter().map(|&input| b.resolve(input)).collect(),
        };
        let (lower, upper, body) =
            (bound(key::LOWER_BOUND_MAP, lower), bound(key::UPPER_BOUND_MAP, upper), b.loop_body(op));
        Some(Loop {
            op,
            body,
            counter: b.args(body)[0],
            lower,
            upper,
            step: b.int_attr(b.ctx, op, key::STEP)?,
            initial: initial.into(),
        })
    }

    /// The first value of the counter, and the number of trips, if both are fixed.
    fn trips(&self) -> Option<(i64, i64)> {
        let (&[AffineExpr::Constant(first)], &[AffineExpr::Constant(end)]) =
            (&self.lower.map.results[..], &self.upper.map.results[..])
        else {
            return None;
        };
        Some((first, (end.checked_sub(first)?.max(0) as u64).div_ceil(self.step as u64) as i64))
    }
}

fn positive(step: &Step, numbers: &[i64]) -> Outcome {
    match numbers.iter().find(|&&number| number < 1) {
        Some(number) => Err(Diagnostic::error(
            Span::NONE,
            format!("the pass '{}' needs a positive number, not {number}", step.name),
        )),
        None => Ok(()),
    }
}

pub fn unroll(env: &Env, module: &mut Module, step: &Step) -> Outcome {
    let (factor, threshold) = (step.number("unroll-factor")?.unwrap_or(4), step.number("unroll-full-threshold")?);
    // Later releases ask for a full unroll with a factor of -1.
    let (is_full, up_to) =
        (step.number("unroll-full")? == Some(1) || factor == -1, step.number("unroll-up-to-factor")? == Some(1));
    positive(step, &[factor.abs()])?;
    let rounds = if is_full && threshold.is_some() {
        parse::MAX_NESTING.into()
    } else {
        step.number("unroll-num-reps")?.unwrap_or(1).min(16)
    };
    each_function(env.ctx, module, |b| {
        for _ in 0..rounds {
            b.resolve_all();
            let source = b.body.clone();
            let mut copier = Copier { source: &source, map: SecondaryMap::new() };
            (0..source.value_count()).map(Value::new).for_each(|value| copier.map[value] = Some(value));
            for found in source.all_ops().into_iter().filter_map(|op| Loop::read(b, op)).collect::<Vec<Loop>>() {
                let (mut size, mut is_innermost) = (0, true);
                source.walk(found.op, &mut |op| {
                    (size, is_innermost) = (size + 1, is_innermost && source.opcode(op) != affine::FOR)
                });
                let most = if is_innermost { MAX_UNROLLED / size } else { 0 };
                b.before(found.op);
                match found.trips() {
                    Some((first, trips))
                        if is_innermost
                            && trips <= most
                            && if is_full {
                                threshold.is_none_or(|most| trips <= most)
                            } else {
                                trips == factor || up_to && trips < factor
                            } =>
                    {
                        let results = (0..trips).fold(found.initial.clone(), |carried, trip| {
                            let counter = b.idx(first + trip * found.step);
                            copier.trip(b, &found, counter, &carried)
                        });
                        replace(b, found.op, &results);
                    }
                    trips
                        if !is_full
                            && (2..=most).contains(&factor)
                            && trips.is_none_or(|(_, trips)| trips > factor) =>
                    {
                        _ = copier.unroll_by(b, &found, factor)
                    }
                    _ => {}
                }
            }
            if b.op_count() == source.op_count() || b.op_count() as i64 > MAX_UNROLLED {
                break;
            }
            crate::rewrite::sweep(b, source.op_count());
        }
        Ok(())
    })
}

/// Copies loop bodies out of a snapshot of the function.
struct Copier<'a> {
    source: &'a Body,
    map: SecondaryMap<Value, Option<Value>>,
}

impl Copier<'_> {
    fn trip(&mut self, b: &mut Builder, found: &Loop, counter: Value, carried: &[Value]) -> Values {
        let copy = b.copy_blocks(self.source, &[found.body], &mut self.map)[0];
        b.inline_values(copy, &[&[counter], carried].concat())
    }

    /// Puts a loop that takes `factor` trips at a time before the loop, which is left with the rest.
    fn unroll_by(&mut self, b: &mut Builder, found: &Loop, factor: i64) -> Option<()> {
        let (mut rest, stride) = (found.lower.joined(&found.upper), found.step.checked_mul(factor)?);
        let [first, end] = <[AffineExpr; 2]>::try_from(rest.map.results.clone()).ok()?;
        let divided = |op: AffineOp, dividend: AffineExpr, divisor: i64| {
            if divisor == 1 { dividend } else { AffineExpr::binary(op, dividend, AffineExpr::Constant(divisor)) }
        };
        let trips = divided(AffineOp::CeilDiv, end.plus(first.clone().negated()), found.step);
        rest.map.results = vec![first.clone().plus(divided(AffineOp::FloorDiv, trips, factor).times(stride))];
        let split = found.trips().map_or(rest.clone(), |(first, trips)| Bound::fixed(first + trips / factor * stride));
        let types = b.types(&found.initial);
        let wide = b.op(affine::FOR, &[], &types, &[]);
        set_range(b, wide, &found.lower, &split, stride, &found.initial);
        let region = b.region(&[&[Type::INDEX], &types[..]].concat(), |b, args| {
            let carried = (0..factor).fold(Values::from(&args[1..]), |carried, copy| {
                let map = AffineMap {
                    dims: 1,
                    symbols: 0,
                    results: vec![AffineExpr::Dim(0).plus(AffineExpr::Constant(copy * found.step))],
                };
                let counter = if copy == 0 {
                    args[0]
                } else {
                    b.value(affine::APPLY, &args[..1], Type::INDEX, &[(key::MAP, b.ctx.map_attr(map))])
                };
                self.trip(b, found, counter, &carried)
            });
            b.op(affine::YIELD, &carried, &[], &[]);
        });
        b.set_regions(wide, &[region]);
        let results = Values::from_iter(b.results(wide));
        // Where the loop has no trips, the split may lie below its start.
        rest.map.results.push(first);
        match found.trips() {
            Some((_, trips)) if trips % factor == 0 => replace(b, found.op, &results),
            trips => {
                set_range(b, found.op, if trips.is_some() { &split } else { &rest }, &found.upper, found.step, &results)
            }
        }
        Some(())
    }
}

pub fn tile(env: &Env, module: &mut Module, step: &Step) -> Outcome {
    let (sizes, usual) = (step.numbers("tile-sizes")?, step.number("tile-size")?.unwrap_or(32));
    positive(step, &[&sizes[..], &[usual]].concat())?;
    each_function(env.ctx, module, |b| {
        let is_outermost = |&op: &Op| {
            std::iter::successors(b.parent(op), |&inner| b.parent(inner)).all(|outer| b.opcode(outer) != affine::FOR)
        };
        for op in
            b.all_ops().into_iter().filter(|&op| b.opcode(op) == affine::FOR).filter(is_outermost).collect::<Vec<Op>>()
        {
            let band = band(b, op);
            b.before(op);
            let mut innermost = None;
            for (found, &size) in band.iter().zip(sizes.iter().chain(std::iter::repeat(&usual))) {
                let Some(stride) = found.step.checked_mul(size) else { break };
                let (tiles, region) = (b.op(affine::FOR, &[], &[], &[]), b.new_region());
                set_range(b, tiles, &found.lower, &found.upper, stride, &[]);
                b.set_regions(tiles, &[region]);
                let body = b.enter(region, &[Type::INDEX]);
                let end = b.op(affine::YIELD, &[], &[], &[]);
                let start = Bound { map: AffineMap::identity(1), inputs: b.args(body).into() };
                let mut limit = start.clone();
                limit.map.results = vec![AffineExpr::Dim(0).plus(AffineExpr::Constant(stride))];
                let is_whole = found.trips().is_some_and(|(_, trips)| trips % size == 0);
                set_range(
                    b,
                    found.op,
                    &start,
                    &if is_whole { limit } else { limit.joined(&found.upper) },
                    found.step,
                    &[],
                );
                b.before(end);
                innermost = Some(end);
            }
            innermost.inspect(|&end| b.move_before(op, end));
        }
        Ok(())
    })
}

/// The loops from `op` in that hold only each other, have bounds from outside them all, and may run in any order.
fn band(b: &Builder, op: Op) -> Vec<Loop> {
    let only_inner = |outer: &Loop| {
        b.first_op(outer.body)
            .filter(|&first| b.next_op(first) == b.last_op(outer.body))
            .and_then(|first| Loop::read(b, first))
    };
    let is_rectangular = |found: &Loop| {
        found.initial.is_empty()
            && found.lower.inputs.iter().chain(&found.upper.inputs).all(|&input| !is_inside(b, input, op))
    };
    let mut band: Vec<Loop> = std::iter::successors(Loop::read(b, op), only_inner).take_while(is_rectangular).collect();
    let counters = Vec::from_iter(band.iter().map(|found| [found.counter; 2]));
    let dependences = distances(b, [op, op], &counters);
    let is_free = |levels: &[Distance]| {
        let moving = Vec::from_iter(levels.iter().filter(|&&distance| distance != Some(0)));
        moving.len() <= 1
            || moving
                .iter()
                .all(|distance| distance.is_some_and(|trips| Some(trips.signum()) == moving[0].map(i64::signum)))
    };
    let is_tileable =
        |&depth: &usize| dependences.as_ref().is_some_and(|all| all.iter().all(|levels| is_free(&levels[..depth])));
    band.truncate((1..=band.len()).take_while(is_tileable).count());
    band
}

pub fn fuse(env: &Env, module: &mut Module, _: &Step) -> Outcome {
    each_function(env.ctx, module, |b| {
        // Outer loops come first, and joining them makes neighbours of the loops inside.
        for op in b.all_ops() {
            while b.block_of(op).is_some() && absorb_next(b, op).is_some() {}
        }
        Ok(())
    })
}

/// Moves the body of the next loop to the end of the loop `op`, if each trip then still sees what it saw.
fn absorb_next(b: &mut Builder, op: Op) -> Option<()> {
    let first = Loop::read(b, op)?;
    let is_movable = |&between: &Op| {
        b.has(between, Traits::PURE | Traits::ALLOCATES) && !b.has(between, Traits::TERMINATOR | Traits::MAY_TRAP)
    };
    let between: Vec<Op> =
        std::iter::successors(b.next_op(op), |&next| b.next_op(next)).take_while(is_movable).collect();
    let second = Loop::read(b, b.next_op(*between.last().unwrap_or(&op))?)?;
    let is_alike = (&first.lower, &first.upper, first.step) == (&second.lower, &second.upper, second.step);
    if !is_alike
        || !first.initial.is_empty()
        || !second.initial.is_empty()
        || !dependence::share_memory(b, [op, second.op])
    {
        return None;
    }
    let dependences = distances(b, [op, second.op], &[[first.counter, second.counter]])?;
    dependences.iter().all(|levels| levels[0] >= Some(0)).then_some(())?;
    between.into_iter().for_each(|moved| b.move_before(moved, op));
    b.before(b.last_op(first.body)?);
    b.inline(second.body, &[first.counter]);
    b.erase(second.op);
    Some(())
}
