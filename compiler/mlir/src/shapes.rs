//! Shorthands for building with indices, tensors, memrefs and loop nests. Arithmetic on constants is done at once.

use crate::dialects::{linalg, memref, tensor};
use std::iter::repeat_n;
use terrace_dialects::{Build, Inspect, arith, builtin};
use terrace_ir::*;

/// A lower bound, an upper bound and a step.
pub type Range = [Value; 3];

/// Builds one trip of a nest from its counters and the values that it carries, and gives those for the next.
pub type Trip<'t, 'c> = &'t mut dyn FnMut(&mut Builder<'c>, &[Value], &[Value]) -> Values;

pub trait Shapes<'c>: Build<'c> {
    fn idx(&mut self, value: i64) -> Value {
        self.int(Type::INDEX, value)
    }

    fn indices(&mut self, values: &[i64]) -> Values {
        values.iter().map(|&value| self.idx(value)).collect()
    }

    /// The value of an integer constant, else [`DYNAMIC`].
    fn fixed(&mut self, value: Value) -> i64 {
        let b = self.builder();
        b.constant_int(b.ctx, value).map_or(DYNAMIC, |value| value as i64)
    }

    fn plus(&mut self, lhs: Value, rhs: Value) -> Value {
        match [self.fixed(lhs), self.fixed(rhs)] {
            [_, 0] => lhs,
            [0, _] => rhs,
            [DYNAMIC, _] | [_, DYNAMIC] => self.binary_nsw(arith::ADDI, lhs, rhs),
            [lhs, rhs] => self.idx(lhs.wrapping_add(rhs)),
        }
    }

    fn plus_fixed(&mut self, lhs: Value, rhs: i64) -> Value {
        let rhs = self.idx(rhs);
        self.plus(lhs, rhs)
    }

    fn times(&mut self, lhs: Value, rhs: Value) -> Value {
        match [self.fixed(lhs), self.fixed(rhs)] {
            [_, 1] | [0, _] => lhs,
            [1, _] | [_, 0] => rhs,
            [DYNAMIC, _] | [_, DYNAMIC] => self.binary_nsw(arith::MULI, lhs, rhs),
            [lhs, rhs] => self.idx(lhs.wrapping_mul(rhs)),
        }
    }

    fn product(&mut self, factors: &[Value]) -> Value {
        factors.iter().fold(self.idx(1), |product, &factor| self.times(product, factor))
    }

    /// `start` plus each of `counts` times its stride.
    fn linear(&mut self, start: Value, counts: &[Value], strides: &[Value]) -> Value {
        counts.iter().zip(strides).fold(start, |sum, (&count, &stride)| {
            let term = self.times(count, stride);
            self.plus(sum, term)
        })
    }

    /// The strides of `extents` that are laid out row by row, where the last has the stride `unit`.
    fn row_major(&mut self, extents: &[Value], unit: Value) -> Values {
        let mut strides = Values::from_iter(repeat_n(unit, extents.len()));
        for dimension in (1..extents.len()).rev() {
            strides[dimension - 1] = self.times(strides[dimension], extents[dimension]);
        }
        strides
    }

    /// Of a tensor or a memref.
    fn extent(&mut self, shaped: Value, dimension: usize) -> Value {
        let b = self.builder();
        match b.ctx.shape(b.ty(shaped))[dimension] {
            DYNAMIC => {
                let (opcode, which) =
                    (if b.ctx.is_tensor(b.ty(shaped)) { tensor::DIM } else { memref::DIM }, b.idx(dimension as i64));
                b.value(opcode, &[shaped, which], Type::INDEX, &[])
            }
            fixed => b.idx(fixed),
        }
    }

    fn extents(&mut self, shaped: Value) -> Values {
        let b = self.builder();
        (0..b.ctx.shape(b.ty(shaped)).len()).map(|dimension| b.extent(shaped, dimension)).collect()
    }

    /// Each entry as a constant, or as the next of `open` if it is dynamic.
    fn mixed(&mut self, entries: &[i64], open: Values) -> Values {
        terrace_passes::lower::memref::mixed_values(self.builder(), Type::INDEX, entries, open)
    }

    /// The list of `op` whose fixed entries are under `key`, and whose others are in `slot`.
    fn list(&mut self, op: Op, key: Symbol, slot: usize) -> Values {
        let b = self.builder();
        let (entries, open) = (b.ints_attr(b.ctx, op, key), b.slot(b.ctx, op, slot));
        b.mixed(entries, open)
    }

    /// The offsets, sizes and strides of a slice.
    fn slice_lists(&mut self, op: Op) -> [Values; 3] {
        let b = self.builder();
        let first = b.ctx.def(b.opcode(op)).operands.len() - 3;
        [0, 1, 2].map(|list| b.list(op, memref::SLICE[list].key, first + list))
    }

    /// An op that takes `front`, then offsets, sizes and strides: `entries`, with `values` where those are dynamic.
    fn slice(
        &mut self,
        opcode: Opcode,
        front: &[Value],
        entries: [&[i64]; 3],
        values: [&[Value]; 3],
        ty: Type,
    ) -> Value {
        let b = self.builder();
        let open = [0, 1, 2].map(|list| where_dynamic(entries[list], values[list]));
        let slots: Vec<&[Value]> = front.chunks(1).chain(open.iter().map(|list| &list[..])).collect();
        let attrs = [0, 1, 2].map(|list| (memref::SLICE[list].key, b.ctx.ints_attr(Type::I64, entries[list])));
        let op = b.grouped(opcode, &slots, &[ty], &attrs);
        b.result(op)
    }

    /// `whole` with the tensor `part` put at `offsets`.
    fn place_slice(&mut self, part: Value, whole: Value, offsets: &[Value]) -> Value {
        let b = self.builder();
        let (sizes, starts) = (b.extents(part), Vec::from_iter(offsets.iter().map(|&offset| b.fixed(offset))));
        let (shape, ty) = (b.ctx.shape(b.ty(part)), b.ty(whole));
        b.slice(
            tensor::INSERT_SLICE,
            &[part, whole],
            [&starts, shape, &vec![1; shape.len()]],
            [offsets, &sizes, &[]],
            ty,
        )
    }

    /// A new tensor or heap buffer of type `ty`, with no particular contents.
    fn blank(&mut self, ty: Type, extents: &[Value]) -> Value {
        let b = self.builder();
        let open = where_dynamic(b.ctx.shape(ty), extents);
        let op = b.grouped(if b.ctx.is_tensor(ty) { tensor::EMPTY } else { memref::ALLOC }, &[&open, &[]], &[ty], &[]);
        b.result(op)
    }

    /// A new heap buffer, laid out row by row, with the shape and element type of `like`.
    fn blank_like(&mut self, like: Value) -> Value {
        let b = self.builder();
        let (ctx, ty, extents) = (b.ctx, b.ty(like), b.extents(like));
        b.blank(ctx.memref_type(ctx.shape(ty), ctx.element(ty)), &extents)
    }

    /// Likewise, with its contents too.
    fn copy_of(&mut self, source: Value) -> Value {
        let copy = self.blank_like(source);
        self.builder().op(memref::COPY, &[source, copy], &[], &[]);
        copy
    }

    /// An element of a tensor or a memref.
    fn element_at(&mut self, shaped: Value, indices: &[Value]) -> Value {
        let b = self.builder();
        let opcode = if b.ctx.is_tensor(b.ty(shaped)) { tensor::EXTRACT } else { memref::LOAD };
        b.value(opcode, &[&[shaped], indices].concat(), b.ctx.element(b.ty(shaped)), &[])
    }

    fn store_at(&mut self, value: Value, buffer: Value, indices: &[Value]) {
        self.builder().op(memref::STORE, &[&[value, buffer], indices].concat(), &[], &[]);
    }

    /// The allocation behind a memref, and its layout.
    fn layout(&mut self, buffer: Value) -> Layout {
        let b = self.builder();
        let (ctx, ty) = (b.ctx, b.ty(buffer));
        let rank = ctx.shape(ty).len();
        let op = b.op(
            memref::METADATA,
            &[buffer],
            &[vec![ctx.memref_type(&[], ctx.element(ty))], vec![Type::INDEX; 1 + 2 * rank]].concat(),
            &[],
        );
        let (strides, offset) = ctx.strides(ty).unwrap_or((vec![DYNAMIC; rank], DYNAMIC));
        let entries = [&[offset], ctx.shape(ty), &strides].concat();
        let values = b.mixed(&entries, where_dynamic(&entries, &Values::from_iter(b.results(op).skip(1))));
        Layout {
            base: b.result(op),
            offset: values[0],
            extents: values[1..=rank].into(),
            strides: values[1 + rank..].into(),
        }
    }

    /// A memref of type `ty`, which has strides, with what that type leaves open taken from `layout`.
    fn view(&mut self, ty: Type, layout: &Layout) -> Value {
        let b = self.builder();
        let (strides, offset) = b.ctx.strides(ty).expect("the type has strides");
        let values = [&[layout.offset][..], &layout.extents, &layout.strides];
        b.slice(memref::REINTERPRET_CAST, &[layout.base], [&[offset], b.ctx.shape(ty), &strides], values, ty)
    }

    /// The address of the base of a [`Layout`].
    fn address(&mut self, base: Value) -> Value {
        self.cast(builtin::CAST, base, Type::PTR)
    }

    /// The reverse, for elements of type `element`.
    fn base_at(&mut self, address: Value, element: Type) -> Value {
        let ty = self.builder().ctx.memref_type(&[], element);
        self.cast(builtin::CAST, address, ty)
    }

    /// From 0 to each extent.
    fn ranges(&mut self, extents: &[Value]) -> Vec<Range> {
        let (zero, one) = (self.idx(0), self.idx(1));
        extents.iter().map(|&extent| [zero, extent, one]).collect()
    }

    /// An `scf.for` for each range, one inside another. Gives the values that the last trip carries out.
    fn nest(&mut self, ranges: &[Range], initial: &[Value], trip: Trip<'_, 'c>) -> Values {
        let b = self.builder();
        let (mut loops, mut counters, mut carried) = (Vec::new(), Values::new(), Values::from(initial));
        for &[lower, upper, step] in ranges {
            loops.push(b.begin_for(lower, upper, step, &carried));
            counters.push(b.args(b.block())[0]);
            carried = b.args(b.block())[1..].into();
        }
        loops.into_iter().rev().fold(trip(b, &counters, &carried), |carried, op| {
            b.leave(op, &carried);
            b.results(op).collect()
        })
    }

    /// What `then` builds if `condition` holds, else what `otherwise` does. Both give values of `types`.
    fn choose(
        &mut self,
        condition: Value,
        types: &[Type],
        then: &mut dyn FnMut(&mut Builder<'c>) -> Values,
        otherwise: &mut dyn FnMut(&mut Builder<'c>) -> Values,
    ) -> Values {
        let b = self.builder();
        if let Some(known) = b.constant_int(b.ctx, condition) {
            return if known != 0 { then(b) } else { otherwise(b) };
        }
        let op = b.begin_if(condition, types);
        let first = then(b);
        b.begin_else(op, &first);
        let second = otherwise(b);
        b.leave(op, &second);
        b.results(op).collect()
    }

    /// Whether two `i1` values both hold.
    fn both(&mut self, first: Value, second: Value) -> Value {
        match [self.fixed(first), self.fixed(second)] {
            [_, -1] | [0, _] => first,
            [-1, _] | [_, 0] => second,
            _ => self.binary(arith::ANDI, first, second),
        }
    }

    /// Moves the ops of `block` here, with `args` for its arguments. Gives its terminator, which stays behind.
    fn inline(&mut self, block: Block, args: &[Value]) -> Op {
        let b = self.builder();
        Values::from(b.args(block)).into_iter().zip(args).for_each(|(old, &new)| b.replace_uses(old, new));
        let end = b.last_op(block).expect("a block has a terminator");
        while let Some(op) = b.first_op(block).filter(|&op| op != end) {
            b.insert(op);
        }
        end
    }

    /// Likewise, giving the terminator's operands.
    fn inline_values(&mut self, block: Block, args: &[Value]) -> Values {
        let end = self.inline(block, args);
        self.builder().operands(end).into()
    }

    /// A `linalg.generic` whose last operand is its one output, and whose `body` is given an element of each operand.
    /// Gives the new tensor, or the output if that is a memref.
    fn generic(
        &mut self,
        maps: &[AffineMap],
        operands: &[Value],
        body: &mut dyn FnMut(&mut Builder<'c>, &[Value]) -> Value,
    ) -> Value {
        let b = self.builder();
        let (ctx, (inputs, output)) = (b.ctx, operands.split_at(operands.len() - 1));
        let results = Vec::from_iter(b.types(output).into_iter().filter(|&ty| ctx.is_tensor(ty)));
        let op = b.grouped(linalg::GENERIC, &[inputs, output], &results, &linalg::generic_attrs(ctx, maps));
        let items = Vec::from_iter(operands.iter().map(|&operand| linalg::item_type(ctx, b.ty(operand))));
        let region = b.region(&items, |b, args| {
            let value = body(b, args);
            b.op(linalg::YIELD, &[value], &[], &[]);
        });
        b.set_regions(op, &[region]);
        b.results(op).next().unwrap_or(output[0])
    }

    /// Likewise, where every operand with a shape is read at the position that is written.
    fn elementwise(&mut self, operands: &[Value], body: &mut dyn FnMut(&mut Builder<'c>, &[Value]) -> Value) -> Value {
        let b = self.builder();
        let ranks = Vec::from_iter(operands.iter().map(|&operand| linalg::item_shape(b.ctx, b.ty(operand)).len()));
        b.generic(
            &Vec::from_iter(ranks.iter().map(|&rank| AffineMap::choosing(ranks[ranks.len() - 1], 0..rank))),
            operands,
            body,
        )
    }

    /// `output` with each element as `element` builds it from its indices.
    fn tabulate(&mut self, output: Value, element: &mut dyn FnMut(&mut Builder<'c>, &[Value]) -> Value) -> Value {
        let b = self.builder();
        let rank = b.ctx.shape(b.ty(output)).len();
        b.elementwise(&[output], &mut |b, _| {
            let counter = |dim| {
                b.value(
                    linalg::INDEX_OF,
                    &[],
                    Type::INDEX,
                    &[(terrace_dialects::key::DIM, b.ctx.int_attr(Type::I64, dim as u64))],
                )
            };
            let indices = Values::from_iter((0..rank).map(counter));
            element(b, &indices)
        })
    }

    /// A new tensor or buffer with `value` everywhere.
    fn filled(&mut self, ty: Type, extents: &[Value], value: Value) -> Value {
        let blank = self.blank(ty, extents);
        self.elementwise(&[blank], &mut |_, _| value)
    }
}

impl<'c> Shapes<'c> for Builder<'c> {}

/// Where the elements of a memref are.
pub struct Layout {
    /// A memref of rank 0, at the start of the allocation.
    pub base: Value,
    pub offset: Value,
    pub extents: Values,
    pub strides: Values,
}

/// The `values` whose entries are dynamic.
fn where_dynamic(entries: &[i64], values: &[Value]) -> Values {
    entries.iter().zip(values).filter(|(entry, _)| **entry == DYNAMIC).map(|(_, &value)| value).collect()
}
