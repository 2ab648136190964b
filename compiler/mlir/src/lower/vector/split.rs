//! A flat vector that fills several 128-bit registers becomes an array of them, and each op on it an op on each.
//! Where that is not possible, the op is left to work on the whole vector, which the back ends do lane by lane.

use super::{extract_lane, insert_lane};
use crate::dialects::{llvm, vector::*};
use crate::rewrite::{Original, replace, retype, sweep};
use crate::shapes::Shapes;
use rustc_hash::FxHashMap;
use terrace_dialects::{Build, Inspect, arith, key};
use terrace_ir::*;
use terrace_passes::{Env, Outcome};

const REGISTER_BYTES: u64 = 16;

/// The type of each register of `ty`, and their number, if it is several.
fn registers(ctx: &Context, ty: Type) -> Option<(Type, usize)> {
    let (element, bytes) = (ctx.element(ty), ctx.lanes(ty).map(|_| ctx.size_of(ty))?);
    let is_lane = matches!(element, Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::F32 | Type::F64);
    (is_lane && bytes > REGISTER_BYTES && bytes.is_multiple_of(REGISTER_BYTES))
        .then(|| (ctx.vector_type(REGISTER_BYTES / ctx.size_of(element), element), (bytes / REGISTER_BYTES) as usize))
}

pub fn run(env: &Env, module: &mut Module) -> Outcome {
    let ctx = env.ctx;
    let convert = |ty: Type| registers(ctx, ty).map(|(register, count)| ctx.array_type(count as u64, register));
    retype(ctx, module, convert, |b, original| {
        let (first_new, mut splitter) =
            (b.op_count(), Splitter { original, parts: FxHashMap::default(), tests: FxHashMap::default() });
        let ops = b.all_ops();
        for &op in &ops {
            b.before(op);
            splitter.op(b, op);
        }
        splitter.finish(b, &ops);
        sweep(b, first_new);
        Ok(())
    })
}

struct Splitter<'a> {
    original: &'a Original,
    /// The registers of each result that has been split. Its op stays until the end, to mark the place.
    parts: FxHashMap<Value, Vec<Value>>,
    /// For a comparison of split vectors, that of each pair of registers.
    tests: FxHashMap<Value, Vec<Value>>,
}

impl Splitter<'_> {
    fn shape(&self, b: &Builder, value: Value) -> Option<(Type, usize)> {
        registers(b.ctx, self.original.of(value))
    }

    /// One register of a vector; one that is not split is its own only part.
    fn part(&self, b: &mut Builder, value: Value, index: usize) -> Value {
        match self.parts.get(&value) {
            Some(parts) => parts[index],
            None if self.shape(b, value).is_some() => b.extract_value(value, index),
            None => value,
        }
    }

    /// The number of lanes in each part.
    fn width(&self, b: &Builder, value: Value) -> usize {
        b.ctx.lanes(self.shape(b, value).map_or(b.ty(value), |shape| shape.0)).unwrap_or(1) as usize
    }

    fn lane(&self, b: &mut Builder, value: Value, lane: usize) -> Value {
        let width = self.width(b, value);
        let part = self.part(b, value, lane / width);
        extract_lane(b, part, lane % width)
    }

    fn op(&mut self, b: &mut Builder, op: Op) {
        let (ctx, opcode, operands, result) = (b.ctx, b.opcode(op), Values::from(b.operands(op)), b.results(op).next());
        let own = result.and_then(|result| self.shape(b, result));
        if own.is_none() && opcode != INSERT && operands.iter().all(|&operand| self.shape(b, operand).is_none()) {
            return;
        }
        let (ty, count) = own.unwrap_or((result.map_or(Type::NONE, |result| b.ty(result)), 1));
        let (position, attrs) =
            (b.ints_attr(ctx, op, key::STATIC_POSITION).first().map_or(0, |&at| at as usize), b.attrs(op).to_vec());
        let is_alike = |value: &Value| self.shape(b, *value).is_some_and(|shape| shape.1 == count);
        let parts: Vec<Value> = match opcode {
            arith::CONSTANT | llvm::CONSTANT => {
                let Some(AttrKind::Dense { data, .. }) = b.attr(op, key::VALUE).map(|value| ctx.attr_kind(value))
                else {
                    return;
                };
                data.chunks(REGISTER_BYTES as usize)
                    .cycle()
                    .take(count)
                    .map(|bytes| b.constant_of(ty, ctx.dense_attr(ty, bytes)))
                    .collect()
            }
            SPLAT | BROADCAST => vec![b.value(SPLAT, &operands, ty, &[]); count],
            EXTRACT => vec![self.lane(b, operands[0], position)],
            INSERT => {
                let (width, mut parts) = (
                    self.width(b, operands[1]),
                    Vec::from_iter((0..count).map(|index| self.part(b, operands[1], index))),
                );
                parts[position / width] = insert(b, operands[0], parts[position / width], position % width);
                parts
            }
            LOAD | STORE => return self.access(b, op),
            llvm::SHUFFLEVECTOR => {
                let picks = b.ints_attr(ctx, op, key::MASK);
                picks
                    .chunks(picks.len() / count)
                    .map(|picks| self.shuffle(b, [operands[0], operands[1]], picks, ty))
                    .collect()
            }
            arith::SELECT | llvm::SELECT
                if b.ty(operands[0]) == Type::I1
                    || self.tests.get(&operands[0]).is_some_and(|tests| tests.len() == count) =>
            {
                let select = |index: usize| {
                    let [then, otherwise] = [1, 2].map(|arm| self.part(b, operands[arm], index));
                    b.select(self.tests.get(&operands[0]).map_or(operands[0], |tests| tests[index]), then, otherwise)
                };
                (0..count).map(select).collect()
            }
            _ if b.has(op, Traits::ELEMENTWISE) && own.is_some() && operands.iter().all(is_alike) => {
                self.on_each(b, op, ty, count)
            }
            _ if b.has(op, Traits::ELEMENTWISE)
                || matches!(opcode, EXTRACTELEMENT | INSERTELEMENT | llvm::EXTRACTELEMENT | llvm::INSERTELEMENT) =>
            {
                let result = b.result(op);
                if let (arith::CMPI | arith::CMPF | llvm::ICMP | llvm::FCMP, Some((register, count))) =
                    (opcode, self.shape(b, operands[0]))
                {
                    let tests = self.on_each(b, op, ctx.shaped_like(register, Type::I1), count);
                    self.tests.insert(result, tests);
                }
                let whole = Values::from_iter(operands.iter().map(|&operand| self.whole(b, operand)));
                let value = b.value(opcode, &whole, self.original.of(result), &attrs);
                let width = ctx.lanes(ty).unwrap_or(1) as usize;
                let register =
                    |index: usize| from_lanes(b, ty, &mut |b, lane| extract_lane(b, value, index * width + lane));
                if own.is_some() { (0..count).map(register).collect() } else { vec![value] }
            }
            _ => return,
        };
        self.give(b, op, parts);
    }

    fn give(&mut self, b: &mut Builder, op: Op, parts: Vec<Value>) {
        match b.results(op).next().filter(|&result| self.shape(b, result).is_some()) {
            Some(result) => _ = self.parts.insert(result, parts),
            None => replace(b, op, &parts),
        }
    }

    fn on_each(&self, b: &mut Builder, op: Op, ty: Type, count: usize) -> Vec<Value> {
        let (opcode, operands, attrs) = (b.opcode(op), Values::from(b.operands(op)), b.attrs(op).to_vec());
        let apply = |index: usize| {
            let parts = Values::from_iter(operands.iter().map(|&operand| self.part(b, operand, index)));
            b.value(opcode, &parts, ty, &attrs)
        };
        (0..count).map(apply).collect()
    }

    /// A value in the type that it had.
    fn whole(&self, b: &mut Builder, value: Value) -> Value {
        if self.shape(b, value).is_none() {
            value
        } else {
            from_lanes(b, self.original.of(value), &mut |b, lane| self.lane(b, value, lane))
        }
    }

    fn access(&mut self, b: &mut Builder, op: Op) {
        let (is_store, mut operands) = (b.opcode(op) == STORE, Values::from(b.operands(op)));
        let (vector, last) = (b.results(op).next().unwrap_or(operands[0]), operands.len() - 1);
        let ((register, count), width, start) =
            (self.shape(b, vector).expect("the vector is split"), self.width(b, vector), operands[last]);
        let mut parts = Vec::new();
        for index in 0..count {
            operands[last] = b.plus_fixed(start, (index * width) as i64);
            if is_store {
                operands[0] = self.part(b, vector, index);
                b.op(STORE, &operands, &[], &[]);
            } else {
                parts.push(b.value(LOAD, &operands, register, &[]));
            }
        }
        self.give(b, op, parts);
    }

    /// The lanes `picks` of two vectors, as a `ty`: one shuffle if they come from at most two parts.
    fn shuffle(&self, b: &mut Builder, sources: [Value; 2], picks: &[i64], ty: Type) -> Value {
        let (width, lanes) =
            (self.width(b, sources[0]), b.ctx.lanes(self.original.of(sources[0])).unwrap_or(1) as usize);
        let places = Vec::from_iter(
            picks.iter().map(|&pick| pick.max(0) as usize).map(|pick| (sources[pick / lanes], pick % lanes)),
        );
        let origin = |&(source, lane): &(Value, usize)| (source, lane / width);
        let first = origin(&places[0]);
        let second = places.iter().map(origin).find(|&other| other != first).unwrap_or(first);
        if places.iter().map(origin).any(|other| other != first && other != second) {
            return from_lanes(b, ty, &mut |b, lane| self.lane(b, places[lane].0, places[lane].1));
        }
        let parts = [first, second].map(|(source, index)| self.part(b, source, index));
        let picks = Vec::from_iter(
            places.iter().map(|place| (place.1 % width + if origin(place) == first { 0 } else { width }) as i64),
        );
        if picks.iter().copied().eq(0..width as i64) {
            return parts[0];
        }
        b.value(llvm::SHUFFLEVECTOR, &parts, ty, &[(key::MASK, b.ctx.ints_attr(Type::I32, &picks))])
    }

    /// Erases the ops that were split, and builds an array for each result that something still takes whole.
    fn finish(&self, b: &mut Builder, ops: &[Op]) {
        let parts_of = |b: &Builder, op: Op| self.parts.get(&b.results(op).next()?);
        let mut is_needed = EntitySet::<Value>::new();
        b.walk(b.root(), &mut |op| {
            is_needed.extend(b.operands(op).iter().copied().filter(|_| parts_of(b, op).is_none()))
        });
        for &op in ops {
            let Some(parts) = parts_of(b, op) else { continue };
            b.before(op);
            let (result, ty) = (b.result(op), b.ty(b.result(op)));
            if is_needed.contains(result) {
                let array =
                    parts.iter().enumerate().fold(b.value(llvm::UNDEF, &[], ty, &[]), |array, (index, &part)| {
                        b.insert_value(array, part, index)
                    });
                replace(b, op, &[array]);
            }
            b.erase(op);
        }
    }
}

fn from_lanes(b: &mut Builder, ty: Type, lane: &mut dyn FnMut(&mut Builder, usize) -> Value) -> Value {
    (0..b.ctx.lanes(ty).unwrap_or(0) as usize).fold(b.zero(ty), |vector, position| {
        let value = lane(b, position);
        insert(b, value, vector, position)
    })
}

/// Sets a lane. If that completes a copy of another vector, lane by lane, gives the other.
fn insert(b: &mut Builder, value: Value, vector: Value, position: usize) -> Value {
    let inserted = insert_lane(b, value, vector, position);
    let is_at = |op: &Op, lane: usize| b.ints_attr(b.ctx, *op, key::STATIC_POSITION) == [lane as i64];
    let source = b
        .defined_by(value, EXTRACT)
        .map(|extract| b.operand(extract, 0))
        .filter(|&source| b.ty(source) == b.ty(inserted));
    let copied = |source: Value| {
        (0..b.ctx.lanes(b.ty(inserted))? as usize).rev().try_fold(inserted, |later, lane| {
            let [value, earlier] = b.inputs(b.defined_by(later, INSERT).filter(|op| is_at(op, lane))?);
            b.defined_by(value, EXTRACT).filter(|op| is_at(op, lane) && b.operand(*op, 0) == source).map(|_| earlier)
        })
    };
    source.filter(|&source| copied(source).is_some()).unwrap_or(inserted)
}
