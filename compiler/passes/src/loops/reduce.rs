//! Strength reduction. Each address that moves by a fixed stride becomes a pointer computed before the loop plus an
//! offset that is only added to, and the commonest offset doubles as the loop's counter. Induction variables that
//! nothing needs after that are dropped.

use super::induction::{Counted, Linear};
use super::polynomial::Polynomial;
use super::{counted_loops, inner_loops, ops_in};
use crate::Env;
use crate::analysis::locals::access;
use crate::opt::dce::is_removable;

use rustc_hash::{FxHashMap, FxHashSet};
use terrace_dialects::{Build, Inspect, arith, scf};
use terrace_ir::*;

/// Accesses this near each other share a pointer.
const MAX_DISTANCE: i64 = 1 << 12;
/// With more pointers than this, they would not all stay in registers.
const MAX_STREAMS: usize = 12;

/// Accesses at constant distances from the lowest of them.
struct Stream {
    lowest: Linear,
    members: Vec<(Op, Linear)>,
}

pub fn run(_: &Env, b: &mut Builder) {
    for op in counted_loops(b).into_iter().rev() {
        let counted = Counted::new(b, op);
        if b.constant_int(b.ctx, counted.trips) == Some(0) {
            b.replace(op, &counted.carried.iter().map(|carried| carried.initial).collect::<Values>());
            continue;
        }
        if !inner_loops(b, op).is_empty() {
            continue;
        }
        let streams = find_streams(b, &counted);
        rebuild(b, &counted, if streams.len() <= MAX_STREAMS { &streams } else { &[] });
    }
}

fn find_streams(b: &Builder, counted: &Counted) -> Vec<Stream> {
    let mut streams: Vec<Stream> = Vec::new();
    for op in ops_in(b, counted.op) {
        let moving = access(b, op)
            .and_then(|(address, _)| counted.linear(b, address))
            .filter(|address| address.stride.as_constant() != Some(0));
        let Some(address) = moving.filter(|_| streams.len() <= MAX_STREAMS) else { continue };
        match streams.iter_mut().find(|stream| {
            address.distance_from(&stream.lowest).is_some_and(|bytes| bytes.unsigned_abs() < MAX_DISTANCE as u64)
        }) {
            Some(stream) => {
                stream.lowest.start.constant = stream.lowest.start.constant.min(address.start.constant);
                stream.members.push((op, address));
            }
            None => streams.push(Stream { lowest: address.clone(), members: vec![(op, address)] }),
        }
    }
    streams
}

/// The values of the loop that are still needed once the accesses in `rewritten` have new addresses.
fn needed_values(b: &Builder, counted: &Counted, rewritten: &FxHashMap<Op, (usize, i64)>) -> FxHashSet<Value> {
    let inputs = |op: Op| {
        (0..b.operands(op).len() - usize::from(rewritten.contains_key(&op))).map(move |index| b.operand(op, index))
    };
    let end = b.last_op(counted.block);
    let is_effect = |&op: &Op| Some(op) != end && (b.opcode(op) == scf::IF || !is_removable(b, op));
    let effects = ops_in(b, counted.op).into_iter().filter(is_effect);
    let mut work: Vec<Value> = effects
        .flat_map(inputs)
        .chain(counted.carried.iter().filter(|carried| carried.step.is_none()).map(|carried| carried.arg))
        .collect();
    let mut needed = FxHashSet::default();
    while let Some(value) = work.pop() {
        if counted.holds(b, value) && needed.insert(value) {
            work.extend(b.defining_op(value).into_iter().flat_map(inputs));
            work.extend(counted.carried.iter().filter(|carried| carried.arg == value).map(|carried| carried.next));
        }
    }
    needed
}

fn rebuild(b: &mut Builder, counted: &Counted, streams: &[Stream]) {
    let mut rewritten = FxHashMap::default();
    for (index, stream) in streams.iter().enumerate() {
        rewritten.extend(
            stream
                .members
                .iter()
                .map(|(op, address)| (*op, (index, address.start.constant - stream.lowest.start.constant))),
        );
    }
    let (needed, trip) = (needed_values(b, counted, &rewritten), b.args(counted.block)[0]);
    let kept: Vec<_> = counted.carried.iter().filter(|carried| needed.contains(&carried.arg)).collect();
    // The counter's limit must not overflow, which a stride of a few elements over real memory cannot make it do.
    let is_short = |stride: &i64| (1..=MAX_DISTANCE).contains(stride) && !needed.contains(&trip);
    let uses_of =
        |stride: &i64| streams.iter().filter(|stream| stream.lowest.stride.as_constant() == Some(*stride)).count();
    let step = streams
        .iter()
        .filter_map(|stream| stream.lowest.stride.as_constant())
        .filter(is_short)
        .max_by_key(uses_of)
        .unwrap_or(1);
    let mut strides = vec![Polynomial::of_constant(step)];
    let offset_of = |stream: &Stream| {
        strides.iter().position(|stride| *stride == stream.lowest.stride).unwrap_or_else(|| {
            strides.push(stream.lowest.stride.clone());
            strides.len() - 1
        })
    };
    let offsets: Vec<usize> = streams.iter().map(offset_of).collect();

    b.before(counted.op);
    let starts: Vec<Value> = streams.iter().map(|stream| stream.lowest.build_start(b)).collect();
    let strides: Vec<Value> = strides.iter().map(|stride| stride.build(b)).collect();
    let (zero, limit) = (b.size(0), b.binary(arith::MULI, counted.trips, strides[0]));
    let initial: Vec<Value> =
        strides[1..].iter().map(|_| zero).chain(kept.iter().map(|carried| carried.initial)).collect();
    let new = b.begin_for(zero, limit, strides[0], &initial);
    b.attrs(counted.op).to_vec().into_iter().for_each(|(key, value)| b.set_attr(new, key, value));
    let args = b.args(b.block()).to_vec();
    let (body, end) = (b.block(), b.last_op(counted.block).expect("a loop yields"));
    let members = ops_in(b, counted.op);
    let first = b.first_op(counted.block);
    b.move_tail(first, body);
    b.erase(end);
    b.replace_uses(trip, args[0]);
    let mut new_args = args[strides.len()..].iter();
    for carried in &counted.carried {
        let new = *needed.contains(&carried.arg).then(|| new_args.next()).flatten().unwrap_or(&carried.initial);
        let name = b.names.get(&carried.arg).copied().filter(|_| new != carried.initial);
        b.names.extend(name.map(|name| (new, name)));
        b.replace_uses(carried.arg, new);
    }
    for op in members {
        if let Some(&(stream, distance)) = rewritten.get(&op) {
            b.before(op);
            let pointer = b.index(starts[stream], Type::I8, args[offsets[stream]]);
            *b.operands_mut(op).last_mut().expect("an access has an address") = b.offset(pointer, distance);
        } else if is_removable(b, op) && b.regions(op).is_empty() && !b.results(op).any(|own| needed.contains(&own)) {
            b.erase(op);
        }
    }
    b.switch_to(body);
    b.span = b.body.span(counted.op);
    let mut yielded: Vec<Value> =
        (1..strides.len()).map(|index| b.binary(arith::ADDI, args[index], strides[index])).collect();
    yielded.extend(kept.iter().map(|carried| carried.next));
    b.leave(new, &yielded);

    let mut results = b.results(new).skip(strides.len() - 1);
    let final_value = |carried: &super::induction::Carried| {
        let result = needed.contains(&carried.arg).then(|| results.next()).flatten();
        result.or_else(|| carried.build_after(b, counted.trips)).expect("only induction variables are dropped")
    };
    let finals: Vec<Value> = counted.carried.iter().map(final_value).collect();
    b.replace(counted.op, &finals);
}
