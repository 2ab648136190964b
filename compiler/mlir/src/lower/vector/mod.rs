//! Reduces the `vector` dialect to flat vectors and single lanes.
//!
//! Elementwise ops stay as they are, on vectors whose dimensions have been joined into one. Every other op is
//! written out lane by lane, or as one shuffle. Lanes that were just put into a vector are read straight back, so a
//! chain of such ops builds no vector in between.

mod memory;
pub mod split;

use crate::dialects::vector::*;
use crate::dialects::{integers, llvm, others, picked, volume};
use crate::rewrite::{Lowered, erased, gives, refuse, retype, rewrite, rewrite_all};
use crate::shapes::Shapes;
use rustc_hash::FxHashMap;
use terrace_dialects::{Build, Inspect, IntPredicate, arith, key};
use terrace_ir::*;
use terrace_passes::{Env, Outcome, each_function};

/// The most lanes that one op is written out for, and the most products in one contraction.
const MAX_LANES: u64 = 4096;
const MAX_PRODUCTS: i64 = 1 << 20;

/// Later passes write some of these ops out lane by lane.
pub fn check_elementwise(env: &Env, module: &mut Module) -> Outcome {
    each_function(env.ctx, module, |b| {
        if !b.any_type(|ty| !ty.is_built_in() && env.ctx.lanes(ty) > Some(MAX_LANES)) {
            return Ok(());
        }
        b.all_ops().into_iter().filter(|&op| b.has(op, Traits::ELEMENTWISE)).try_for_each(|op| check_lanes(b, op))
    })
}

fn check_lanes(b: &Builder, op: Op) -> Outcome {
    if b.operands(op).iter().copied().chain(b.results(op)).any(|value| b.ctx.lanes(b.ty(value)) > Some(MAX_LANES)) {
        return refuse(b, op, &format!("cannot be compiled on a vector of more than {MAX_LANES} numbers"));
    }
    Ok(())
}

pub fn run(env: &Env, module: &mut Module) -> Outcome {
    let ctx = env.ctx;
    each_function(ctx, module, |b| {
        let mut lanes = Lanes::default();
        let is_wanted = |opcode: Opcode| {
            matches!(opcode.dialect(), ID | terrace_dialects::vector::ID)
                && !matches!(opcode, YIELD | TYPE_CAST | SHAPE_CAST | SPLAT)
                && (opcode != FMA || env.fast_math)
        };
        rewrite(b, &is_wanted, &mut |b, op| lanes.lower(b, op, None))
    })?;
    retype(ctx, module, |ty| ctx.lanes(ty).map(|_| flat_type(ctx, ty)), |_, _| Ok(()))?;
    rewrite_all(ctx, module, |opcode| opcode == SHAPE_CAST, |b, op| gives(b.operand(op, 0)))
}

fn flat_type(ctx: &Context, ty: Type) -> Type {
    ctx.vector_type(ctx.lanes(ty).unwrap_or(1), ctx.element(ty))
}

/// A vector with its dimensions joined.
fn flat(b: &mut Builder, vector: Value) -> Value {
    let (vector, ty) = (uncast(b, vector), flat_type(b.ctx, b.ty(vector)));
    b.cast(SHAPE_CAST, vector, ty)
}

/// The vector that `vector` is another shape of.
fn uncast(b: &Builder, mut vector: Value) -> Value {
    while let Some(cast) = b.defined_by(vector, SHAPE_CAST) {
        vector = b.operand(cast, 0);
    }
    b.resolve(vector)
}

fn extract_lane(b: &mut Builder, row: Value, lane: usize) -> Value {
    let (ctx, element) = (b.ctx, b.ctx.element(b.ty(row)));
    b.value(EXTRACT, &[row], element, &[(key::STATIC_POSITION, ctx.ints_attr(Type::I64, &[lane as i64]))])
}

fn insert_lane(b: &mut Builder, value: Value, row: Value, lane: usize) -> Value {
    let (ctx, ty) = (b.ctx, b.ty(row));
    b.value(INSERT, &[value, row], ty, &[(key::STATIC_POSITION, ctx.ints_attr(Type::I64, &[lane as i64]))])
}

/// A flat vector of the lanes `picks` of two vectors of one type, or of copies of a number.
fn shuffle(b: &mut Builder, sources: [Value; 2], picks: &[usize]) -> Value {
    let (ctx, ty) = (b.ctx, b.ctx.vector_type(picks.len() as u64, b.ctx.element(b.ty(sources[0]))));
    match ctx.lanes(b.ty(sources[0])) {
        None => b.value(SPLAT, &sources[..1], ty, &[]),
        Some(lanes) if picks.iter().copied().eq(0..lanes as usize) => flat(b, sources[0]),
        Some(_) => {
            let (sources, picks) =
                (sources.map(|source| flat(b, source)), Vec::from_iter(picks.iter().map(|&lane| lane as i64)));
            b.value(llvm::SHUFFLEVECTOR, &sources, ty, &[(key::MASK, ctx.ints_attr(Type::I32, &picks))])
        }
    }
}

/// If the `vector.mask` holds a transfer, gives the transfer that mask in its place.
pub fn mask_transfer(b: &mut Builder, op: Op) -> Option<Values> {
    let (ctx, body) = (b.ctx, b.loop_body(op));
    let transfer = b
        .first_op(body)
        .filter(|&first| matches!(b.opcode(first), TRANSFER_READ | TRANSFER_WRITE) && b.operands(op).len() == 1)?;
    let [first, second, third] = [0, 1, 2].map(|slot| b.slot(ctx, transfer, slot));
    let (mask, types, attrs) = (b.operand(op, 0), b.types(b.results(transfer)), b.attrs(transfer).to_vec());
    let opcode = b.opcode(transfer);
    let masked = b.grouped(opcode, &[&first, &second, &third, &[mask]], &types, &attrs);
    let results = Values::from_iter(b.results(masked));
    b.replace(transfer, &results);
    Some(b.inline_values(body, &[]))
}

/// The lanes of each flat vector that was built from them.
#[derive(Default)]
struct Lanes(FxHashMap<Value, Vec<Value>>);

impl Lanes {
    /// One lane of a vector. A number is its own only lane.
    fn lane(&self, b: &mut Builder, vector: Value, lane: usize) -> Value {
        let (ctx, element) = (b.ctx, b.ctx.element(b.ty(vector)));
        if ctx.lanes(b.ty(vector)).is_none() {
            return vector;
        }
        let vector = uncast(b, vector);
        match (self.0.get(&vector), b.defining_op(vector).map(|op| (op, b.opcode(op)))) {
            (Some(lanes), _) => lanes[lane],
            (_, Some((op, SPLAT | BROADCAST))) if b.ty(b.operand(op, 0)) == element => b.operand(op, 0),
            (_, Some((op, arith::CONSTANT))) => {
                let mut numbers = ctx.dense_elements(b.attr(op, key::VALUE).expect("a constant has a value"));
                let first = numbers.next().expect("a vector has a lane");
                b.constant_of(
                    element,
                    ctx.attr(lane.checked_sub(1).and_then(|skipped| numbers.nth(skipped)).unwrap_or(first)),
                )
            }
            _ => {
                let row = flat(b, vector);
                extract_lane(b, row, lane)
            }
        }
    }

    fn all(&self, b: &mut Builder, vector: Value) -> Vec<Value> {
        (0..b.ctx.lanes(b.ty(vector)).unwrap_or(1) as usize).map(|lane| self.lane(b, vector, lane)).collect()
    }

    /// A value of type `ty`, which may be a number, from its lanes.
    fn pack(&mut self, b: &mut Builder, lanes: Vec<Value>, ty: Type) -> Value {
        if b.ctx.lanes(ty).is_none() {
            return lanes[0];
        }
        let empty = b.zero(flat_type(b.ctx, ty));
        let vector = lanes.iter().enumerate().fold(empty, |vector, (place, &lane)| insert_lane(b, lane, vector, place));
        self.0.insert(vector, lanes);
        b.cast(SHAPE_CAST, vector, ty)
    }

    /// `mask` is that of a `vector.mask` around the op.
    fn lower(&mut self, b: &mut Builder, op: Op, mask: Option<Value>) -> Lowered {
        let (ctx, opcode, operands) = (b.ctx, b.opcode(op), Values::from(b.operands(op)));
        let ty = b.results(op).next().map_or(Type::NONE, |result| b.ty(result));
        check_lanes(b, op)?;
        if opcode == CONTRACT && iteration(ctx, b, op).is_ok_and(|loops| volume(&loops.1) > MAX_PRODUCTS) {
            return refuse(b, op, &format!("cannot be compiled with more than {MAX_PRODUCTS} products"));
        }
        let is_row = |value: Value| ctx.shape(b.ty(value)).len() == 1 && ctx.note(b.ty(value)).is_none();
        let position = b.ints_attr(ctx, op, key::STATIC_POSITION);
        let lanes = match opcode {
            EXTRACT
                if is_row(operands[0])
                    && operands.len() == 1
                    && ctx.lanes(ty).is_none()
                    && !self.0.contains_key(&b.resolve(operands[0])) =>
            {
                return Ok(None);
            }
            INSERT if is_row(operands[1]) && operands.len() == 2 && ctx.lanes(b.ty(operands[0])).is_none() => {
                return Ok(None);
            }
            EXTRACTELEMENT if operands.len() == 2 => return Ok(None),
            INSERTELEMENT if operands.len() == 3 => return Ok(None),
            REDUCTION if mask.is_none() => return Ok(None),
            BROADCAST if ctx.lanes(b.ty(operands[0])).is_none() => return Ok(None),
            PRINT => return self.print(b, op),
            FMA => {
                let product = b.binary(arith::MULF, operands[0], operands[1]);
                return gives(b.binary(arith::ADDF, product, operands[2]));
            }
            VSCALE => return gives(b.idx(1)),
            MASK => return self.masked(b, op),
            EXTRACTELEMENT | INSERTELEMENT => vec![self.lane(b, operands[0], 0)],
            EXTRACT | INSERT if position.contains(&DYNAMIC) => return gives(self.at_run_time(b, op)),
            STEP => (0..ctx.lanes(ty).unwrap_or(0)).map(|lane| b.int(ctx.element(ty), lane)).collect(),
            CONSTANT_MASK | CREATE_MASK => {
                let fixed = integers(ctx, b.attr(op, key::MASK_DIM_SIZES));
                let bounds = if opcode == CREATE_MASK { operands } else { b.indices(&fixed) };
                let inside = |place: Vec<i64>| {
                    place.into_iter().chain([0]).zip(&bounds).fold(b.bool(true), |inside, (at, &bound)| {
                        let is_below = match b.fixed(bound) {
                            DYNAMIC => b.cmpi_imm(IntPredicate::Sgt, bound, at),
                            bound => b.bool(at < bound),
                        };
                        b.both(inside, is_below)
                    })
                };
                places(ctx.shape(ty)).map(inside).collect()
            }
            BITCAST => return gives(self.bitcast(b, operands[0], ty)),
            REDUCTION | MULTI_REDUCTION | CONTRACT | OUTERPRODUCT | MATRIX_MULTIPLY => {
                return gives(self.combine(b, op, mask));
            }
            SCAN => return Ok(Some(self.scan(b, op))),
            LOAD | STORE | TRANSFER_READ | TRANSFER_WRITE | MASKEDLOAD | MASKEDSTORE | EXPANDLOAD | COMPRESSSTORE
            | GATHER | SCATTER => {
                return self.access(b, op, mask);
            }
            _ => return Ok(Some(self.move_lanes(b, op))),
        };
        gives(self.pack(b, lanes, ty))
    }

    fn move_lanes(&mut self, b: &mut Builder, op: Op) -> Values {
        let (ctx, operands, moved) =
            (b.ctx, Values::from(b.operands(op)), moved_lanes(b.ctx, b, op).expect("the op is verified"));
        let count = |ty: Type| ctx.lanes(ty).unwrap_or(1) as usize;
        let origins: Vec<(Value, usize)> =
            operands.iter().flat_map(|&operand| (0..count(b.ty(operand))).map(move |lane| (operand, lane))).collect();
        let types = b.types(&operands);
        let sources = (ctx.lanes(types[0]).is_some() && types.iter().all(|&ty| ty == types[0]))
            .then(|| [operands[0], operands[operands.len() - 1]].map(|operand| flat(b, operand)))
            .filter(|sources| sources.iter().all(|source| !self.0.contains_key(source)));
        let (mut rest, results) = (&moved[..], b.types(b.results(op)));
        let result = |ty: Type| {
            let own = rest.split_off(..count(ty)).expect("each lane has an origin");
            match sources.filter(|_| ctx.lanes(ty).is_some()) {
                Some(sources) => {
                    let shuffled = shuffle(b, sources, own);
                    b.cast(SHAPE_CAST, shuffled, ty)
                }
                None => {
                    let lanes =
                        picked(&origins, own).into_iter().map(|(vector, lane)| self.lane(b, vector, lane)).collect();
                    self.pack(b, lanes, ty)
                }
            }
        };
        results.into_iter().map(result).collect()
    }

    /// An `extract` or `insert` whose position is not fixed.
    fn at_run_time(&mut self, b: &mut Builder, op: Op) -> Value {
        let (ctx, slot, ty) = (b.ctx, usize::from(b.opcode(op) == INSERT), b.ty(b.result(op)));
        let (whole, part) = (b.operand(op, slot), b.operand(op, 0));
        let strides = row_major_strides(ctx.shape(b.ty(whole)));
        let (position, strides, zero, row) =
            (b.list(op, key::STATIC_POSITION, slot + 1), b.indices(&strides), b.idx(0), flat(b, whole));
        let first = b.linear(zero, &position, &strides);
        let Some(count) = ctx.lanes(if slot == 0 { ty } else { b.ty(part) }) else {
            if slot == 0 {
                return b.value(EXTRACTELEMENT, &[row, first], ty, &[]);
            }
            let row = b.value(INSERTELEMENT, &[part, row, first], flat_type(ctx, ty), &[]);
            return b.cast(SHAPE_CAST, row, ty);
        };
        // One choice for each lane of the whole. Indexing would go through the whole for each lane of the part.
        let (mut lanes, count) = (self.all(b, whole), count as usize);
        let mut others = if slot == 0 { lanes[..count].to_vec() } else { self.all(b, part) };
        for (start, candidate) in (0..).step_by(count).zip(lanes.chunks_mut(count)) {
            let is_chosen = b.cmpi_imm(IntPredicate::Eq, first, start as i64);
            for (own, other) in candidate.iter_mut().zip(&mut others) {
                let (from, to) = if slot == 0 { (own, other) } else { (other, own) };
                *to = b.select(is_chosen, *from, *to);
            }
        }
        self.pack(b, if slot == 0 { others } else { lanes }, ty)
    }

    fn masked(&mut self, b: &mut Builder, op: Op) -> Lowered {
        let (body, operands) = (b.loop_body(op), Values::from(b.operands(op)));
        if let Some(inner) = b.first_op(body).filter(|&first| b.opcode(first) != YIELD) {
            let Some(values) = self.lower(b, inner, Some(operands[0]))? else { return Ok(None) };
            b.replace(inner, &values);
        }
        let mut results = b.inline_values(body, &[]);
        if let [mask, others] = operands[..] {
            if b.ctx.shaped_like(b.ty(others), Type::I1) != b.ty(mask) {
                return refuse(b, op, "needs a mask in the shape of its result to take other lanes");
            }
            results[0] = b.select(mask, results[0], others);
        }
        Ok(Some(results))
    }

    /// Contractions and reductions: each point of the loops that are reduced adds a product to all of the result.
    fn combine(&mut self, b: &mut Builder, op: Op, mask: Option<Value>) -> Value {
        let (ctx, operands, ty) = (b.ctx, Values::from(b.operands(op)), b.ty(b.result(op)));
        let ((maps, extents), combine) =
            iteration(ctx, b, op).ok().zip(reduction_opcode(ctx, b, op)).expect("the op is verified");
        let (multiply, widen) = if ctx.float_bits(ctx.element(ty)).is_some() {
            (arith::MULF, arith::EXTF)
        } else {
            (arith::MULI, arith::EXTSI)
        };
        let dims =
            Vec::from_iter(maps.iter().map(|map| Vec::from_iter(map.results.iter().filter_map(AffineExpr::as_dim))));
        let ((factors, start), kept, row) =
            (operands.split_at(maps.len() - 1), &dims[maps.len() - 1], flat_type(ctx, ty));
        let (reduced, every) = (others(extents.len(), kept), Vec::from_iter(0..extents.len()));
        let mut total = start
            .first()
            .map(|&start| shuffle(b, [start; 2], &Vec::from_iter(0..ctx.lanes(row).unwrap_or(1) as usize)));
        for fixed in places(&picked(&extents, &reduced)) {
            let point = |place: Vec<i64>| {
                let mut point = vec![0; extents.len()];
                reduced.iter().zip(&fixed).chain(kept.iter().zip(&place)).for_each(|(&dim, &at)| point[dim] = at);
                point
            };
            let points = Vec::from_iter(places(&picked(&extents, kept)).map(point));
            let gather = |b: &mut Builder, source: Value, dims: &[usize]| {
                shuffle(
                    b,
                    [source; 2],
                    &Vec::from_iter(points.iter().map(|point| rank_of(&picked(&extents, dims), &picked(point, dims)))),
                )
            };
            let terms = Values::from_iter(factors.iter().zip(&dims).map(|(&factor, dims)| {
                let lanes = gather(b, factor, dims);
                b.resize(widen, lanes, row)
            }));
            let term = terms
                .into_iter()
                .reduce(|product, factor| b.binary(multiply, product, factor))
                .expect("there is a factor");
            let next = total.map_or(term, |total| b.binary(combine, total, term));
            total = Some(mask.map_or(next, |mask| {
                let (is_picked, skipped) =
                    (gather(b, mask, &every), total.unwrap_or_else(|| super::loops::neutral(b, combine, row)));
                b.select(is_picked, next, skipped)
            }));
        }
        let total = total.expect("a loop has a trip");
        if ctx.lanes(ty).is_some() { b.cast(SHAPE_CAST, total, ty) } else { extract_lane(b, total, 0) }
    }

    fn scan(&mut self, b: &mut Builder, op: Op) -> Values {
        let (ctx, [source, start]) = (b.ctx, b.inputs(op));
        let [along, is_inclusive] =
            [key::REDUCTION_DIM, key::INCLUSIVE].map(|key| b.int_attr(ctx, op, key).unwrap_or(0));
        let (combine, types) = (reduction_opcode(ctx, b, op).expect("the op is verified"), b.types([source, start]));
        let (inputs, mut last, mut running) = (self.all(b, source), self.all(b, start), Vec::new());
        let stride = row_major_strides(ctx.shape(types[0]))[along as usize] as usize;
        for (lane, mut place) in places(ctx.shape(types[0])).enumerate() {
            let is_first = place.remove(along as usize) == 0;
            let total = &mut last[rank_of(ctx.shape(types[1]), &place)];
            *total = match (is_first, is_inclusive != 0) {
                (true, true) => inputs[lane],
                (true, false) => *total,
                (false, is_inclusive) => {
                    b.binary(combine, *total, inputs[if is_inclusive { lane } else { lane - stride }])
                }
            };
            running.push(*total);
        }
        [running, last].into_iter().zip(types).map(|(lanes, ty)| self.pack(b, lanes, ty)).collect()
    }

    fn bitcast(&mut self, b: &mut Builder, source: Value, to: Type) -> Value {
        let ctx = b.ctx;
        let [narrow, wide] = [b.ty(source), to].map(|ty| ctx.number_bits(ctx.element(ty)).unwrap_or(8));
        if [narrow, wide].iter().all(|bits| *bits >= 8 && bits.is_power_of_two()) {
            let source = flat(b, source);
            let cast = b.cast(llvm::BITCAST, source, flat_type(ctx, to));
            return b.cast(SHAPE_CAST, cast, to);
        }
        // Lanes that are not whole bytes lie apart in memory, so their bits are moved by shifts.
        let (from, lane_type, both) = (ctx.int_type(narrow), ctx.int_type(wide), ctx.int_type(narrow.max(wide)));
        let pieces = Vec::from_iter(self.all(b, source).into_iter().map(|lane| {
            let bits = b.cast(arith::BITCAST, lane, from);
            b.resize(arith::EXTUI, bits, both)
        }));
        let lane = |lane: u64| {
            let start = lane as u32 * wide;
            let bits = (start / narrow..(start + wide).div_ceil(narrow)).fold(b.zero(both), |bits, piece| {
                let shift = if piece * narrow < start { arith::SHRUI } else { arith::SHLI };
                let moved = b.binary_imm(shift, pieces[piece as usize], start.abs_diff(piece * narrow));
                b.binary(arith::ORI, bits, moved)
            });
            let bits = b.resize(arith::EXTUI, bits, lane_type);
            b.cast(arith::BITCAST, bits, ctx.element(to))
        };
        let lanes = (0..ctx.lanes(to).unwrap_or(0)).map(lane).collect();
        self.pack(b, lanes, to)
    }

    /// Prints a vector of several dimensions as its rows, in brackets.
    fn print(&mut self, b: &mut Builder, op: Op) -> Lowered {
        let Some(vector) = b.operands(op).first().copied().filter(|&value| b.ctx.lanes(b.ty(value)).is_some()) else {
            return Ok(None);
        };
        let (ctx, ty) = (b.ctx, b.ty(vector));
        let Some((&width, rows)) = ctx.shape(ty).split_last().filter(|(_, rows)| !rows.is_empty()) else {
            return Ok(None);
        };
        for (place, lanes) in places(rows).zip(self.all(b, vector).chunks(width as usize)) {
            let opened = place.iter().rev().take_while(|&&at| at == 0).count();
            let closed = place.iter().zip(rows).rev().take_while(|&(at, extent)| at + 1 == *extent).count();
            (0..opened).for_each(|_| print(b, None, "open"));
            let row = self.pack(b, lanes.to_vec(), ctx.vector_type(width as u64, ctx.element(ty)));
            print(b, Some(row), "no_punctuation");
            (0..closed).for_each(|_| print(b, None, "close"));
            if closed < rows.len() {
                print(b, None, "comma");
            }
        }
        let attrs = b.attrs(op).to_vec();
        b.op(PRINT, &[], &[], &attrs);
        erased()
    }
}

/// Prints `value`, then one of [`PUNCTUATION`].
pub fn print(b: &mut Builder, value: Option<Value>, punctuation: &str) {
    let punctuation = PUNCTUATION.iter().take_while(|&&word| word != punctuation).count();
    b.op(PRINT, value.as_slice(), &[], &[(key::PUNCTUATION, Attr::small(punctuation as u8))]);
}
