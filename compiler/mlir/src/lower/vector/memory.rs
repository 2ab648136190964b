//! Vector loads and stores. A row that is known, or found, to lie whole in memory is one access; any other element
//! is one of its own, behind its mask and its bounds.

use super::*;
use crate::dialects::memref;
use std::iter::repeat_n;

/// The elements of memory that an op reads or writes.
struct Transfer {
    memory: Value,
    start: Values,
    /// For each dimension of the vector but those of a memref's vector elements: its extent, the dimension of memory
    /// that it moves along, and the extent that must be tested there.
    dimensions: Vec<(i64, Option<usize>, Option<Value>)>,
    mask: Option<Value>,
    /// The vector to write, or what to read in place of a missing element.
    value: Value,
    is_write: bool,
}

impl Lanes {
    pub(super) fn access(&mut self, b: &mut Builder, op: Op, outer_mask: Option<Value>) -> Lowered {
        let (ctx, opcode) = (b.ctx, b.opcode(op));
        let (is_write, first) = (matches!(opcode, STORE | TRANSFER_WRITE), b.operand(op, 0));
        let (memory, start) = (b.operand(op, is_write.into()), b.slot(ctx, op, 1 + usize::from(is_write)));
        if ctx.is_tensor(b.ty(memory)) {
            return Ok(None);
        }
        let (ty, element) = (b.ty(b.results(op).next().unwrap_or(first)), ctx.element(b.ty(memory)));
        let (along, mask, value) = match opcode {
            TRANSFER_READ | TRANSFER_WRITE => {
                let value = if is_write { first } else { b.slot(ctx, op, 2)[0] };
                (transfer_map(ctx, b, op).expect("the op is verified"), b.slot(ctx, op, 3).pop().or(outer_mask), value)
            }
            LOAD | STORE if element != ty && ctx.shape(ty).len() == 1 && !start.is_empty() => return Ok(None),
            LOAD | STORE => {
                let count = if element == ty { 0 } else { ctx.shape(ty).len() };
                ((0..count).map(|at| (start.len() + at).checked_sub(count)).collect(), None, first)
            }
            _ => return self.by_lanes(b, op, outer_mask),
        };
        let promises = b.attr(op, key::IN_BOUNDS).map(|list| integers(ctx, Some(list))).unwrap_or_default();
        let is_tested =
            |at: usize| !matches!(opcode, LOAD | STORE) && promises.get(at).is_none_or(|&inside| inside == 0);
        let dimension = |(at, along): (usize, Option<usize>)| {
            (ctx.shape(ty)[at], along, along.filter(|_| is_tested(at)).map(|along| b.extent(memory, along)))
        };
        let dimensions = along.into_iter().enumerate().map(dimension).collect();
        Ok(Some(self.transfer(b, &Transfer { memory, start, dimensions, mask, value, is_write }, ty)))
    }

    fn transfer(&mut self, b: &mut Builder, transfer: &Transfer, ty: Type) -> Values {
        let (ctx, memory) = (b.ctx, b.ty(transfer.memory));
        let shape = Vec::from_iter(transfer.dimensions.iter().map(|dimension| dimension.0));
        let is_dense = ctx.strides(memory).is_some_and(|(strides, _)| strides.last() == Some(&1));
        let has_rows =
            matches!(transfer.dimensions.last(), Some(&(2.., Some(along), _)) if along + 1 == transfer.start.len());
        let by_rows = has_rows && is_dense && transfer.mask.is_none() && ctx.lanes(ctx.element(memory)).is_none();
        let (outer, part) = match by_rows {
            true => (&shape[..shape.len() - 1], ctx.vector_type(shape[shape.len() - 1] as u64, ctx.element(memory))),
            false => (&shape[..], ctx.element(memory)),
        };
        let mut parts = Values::new();
        for place in places(outer) {
            parts.extend(if by_rows {
                self.row(b, transfer, &shape, place, part)
            } else {
                self.element(b, transfer, &shape, &place)
            });
        }
        match parts[..] {
            [] => parts,
            [only] if ctx.lanes(part).is_some() => Values::from([b.cast(SHAPE_CAST, only, ty)]),
            _ => {
                let lanes = parts.into_iter().flat_map(|part| self.all(b, part)).collect();
                Values::from([self.pack(b, lanes, ty)])
            }
        }
    }

    /// Part `number` of the vector that is written, as a value of type `ty`.
    fn written(&mut self, b: &mut Builder, vector: Value, number: usize, ty: Type) -> Value {
        let count = b.ctx.lanes(ty).unwrap_or(1) as usize;
        if b.ctx.lanes(ty) == b.ctx.lanes(b.ty(vector)) {
            return b.cast(SHAPE_CAST, vector, ty);
        }
        let lanes = (0..count).map(|lane| self.lane(b, vector, number * count + lane)).collect();
        self.pack(b, lanes, ty)
    }

    /// The indices of the element at `place`, and whether it is there to be read or written.
    fn locate(&mut self, b: &mut Builder, transfer: &Transfer, place: &[i64]) -> (Values, Value) {
        let (mut indices, mut is_there, mut in_mask) = (transfer.start.clone(), b.bool(true), Vec::new());
        for (&(extent, along, bound), &at) in transfer.dimensions.iter().zip(place) {
            let Some(along) = along else { continue };
            indices[along] = b.plus_fixed(indices[along], at);
            in_mask.push((along, extent, at));
            if let Some(bound) = bound {
                let is_inside = match [b.fixed(indices[along]), b.fixed(bound)] {
                    [DYNAMIC, _] | [_, DYNAMIC] => b.cmpi(IntPredicate::Ult, indices[along], bound),
                    [index, bound] => b.bool((0..bound).contains(&index)),
                };
                is_there = b.both(is_there, is_inside);
            }
        }
        if let Some(mask) = transfer.mask {
            // A mask has its dimensions in the order of memory's.
            in_mask.sort_unstable();
            let is_picked =
                self.lane(b, mask, in_mask.iter().fold(0, |lane, (_, extent, at)| lane * extent + at) as usize);
            is_there = b.both(is_there, is_picked);
        }
        (indices, is_there)
    }

    fn element(&mut self, b: &mut Builder, transfer: &Transfer, shape: &[i64], place: &[i64]) -> Values {
        let ((indices, is_there), ty) = (self.locate(b, transfer, place), b.ctx.element(b.ty(transfer.memory)));
        let value =
            if transfer.is_write { self.written(b, transfer.value, rank_of(shape, place), ty) } else { transfer.value };
        guarded(b, is_there, transfer.memory, &indices, value, transfer.is_write)
    }

    fn row(&mut self, b: &mut Builder, transfer: &Transfer, shape: &[i64], outer: Vec<i64>, ty: Type) -> Values {
        let (width, at) = (shape[outer.len()], |lane: i64| [&outer[..], &[lane]].concat());
        let ((indices, starts_inside), (_, ends_inside)) =
            (self.locate(b, transfer, &at(0)), self.locate(b, transfer, &at(width - 1)));
        let (is_whole, operands) = (b.both(starts_inside, ends_inside), [&[transfer.memory], &indices[..]].concat());
        let stored = transfer.is_write.then(|| self.written(b, transfer.value, rank_of(shape, &outer), ty));
        let mut whole = |b: &mut Builder| {
            let op = match stored {
                Some(row) => b.op(STORE, &[&[row], &operands[..]].concat(), &[], &[]),
                None => b.op(LOAD, &operands, &[ty], &[]),
            };
            b.results(op).collect()
        };
        b.choose(is_whole, &[ty][..usize::from(!transfer.is_write)], &mut whole, &mut |b| {
            let lanes = Vec::from_iter((0..width).flat_map(|lane| self.element(b, transfer, shape, &at(lane))));
            Values::from_iter((!transfer.is_write).then(|| self.pack(b, lanes, ty)))
        })
    }

    /// The masked, gathering and expanding ops.
    fn by_lanes(&mut self, b: &mut Builder, op: Op, outer_mask: Option<Value>) -> Lowered {
        let (ctx, opcode, operands) = (b.ctx, b.opcode(op), Values::from(b.operands(op)));
        let (mut next, is_write) = (b.slot(ctx, op, 1), b.results(op).len() == 0);
        let ([.., offsets, mask, values], last) = (&operands[..], next.len() - 1) else {
            unreachable!("the op is verified")
        };
        let (ty, mut lanes) = (b.ty(*values), Vec::new());
        for (lane, place) in places(ctx.shape(ty)).enumerate() {
            let (mut indices, value) = (next.clone(), self.lane(b, *values, lane));
            let is_picked = outer_mask.into_iter().fold(self.lane(b, *mask, lane), |is_picked, outer| {
                let also = self.lane(b, outer, lane);
                b.both(is_picked, also)
            });
            match opcode {
                GATHER | SCATTER => {
                    let offset = self.lane(b, *offsets, lane);
                    let offset = b.cast(arith::INDEX_CAST, offset, Type::INDEX);
                    indices[last] = b.plus(indices[last], offset);
                }
                EXPANDLOAD | COMPRESSSTORE => {
                    let step = b.cast(arith::INDEX_CASTUI, is_picked, Type::INDEX);
                    next[last] = b.plus(next[last], step);
                }
                _ => indices
                    .iter_mut()
                    .rev()
                    .zip(place.iter().rev())
                    .for_each(|(index, &at)| *index = b.plus_fixed(*index, at)),
            }
            lanes.extend(guarded(b, is_picked, operands[0], &indices, value, is_write));
        }
        if is_write { erased() } else { gives(self.pack(b, lanes, ty)) }
    }
}

/// Stores `value` if `condition` holds; or loads, and gives `value` where it does not.
fn guarded(
    b: &mut Builder,
    condition: Value,
    memory: Value,
    indices: &[Value],
    value: Value,
    is_write: bool,
) -> Values {
    let element = b.ctx.element(b.ty(memory));
    let mut access = |b: &mut Builder| {
        let op = match is_write {
            true => b.op(memref::STORE, &[&[value, memory], indices].concat(), &[], &[]),
            false => b.op(memref::LOAD, &[&[memory], indices].concat(), &[element], &[]),
        };
        b.results(op).collect()
    };
    let count = usize::from(!is_write);
    b.choose(condition, &[element][..count], &mut access, &mut |_| Values::from_iter(repeat_n(value, count)))
}
