//! Making ops, values, blocks and regions, and changing them.

use super::{
    Block, BlockData, Body, Edge, NO_REGIONS, Op, OpData, OpState, Region, RegionData, Run, Value, ValueData, ValueDef,
};
use crate::{Attr, Opcode, Symbol, Type};
use cranelift_entity::EntityList;
use std::ops::Range;
use terrace_source::Span;

impl Body {
    /// Makes room for about so many more ops, so that the arenas need not grow step by step.
    pub fn reserve(&mut self, ops: usize) {
        self.ops.reserve(ops);
        self.values.reserve(ops);
        self.blocks.reserve(ops / 8);
        self.operand_pool.reserve(ops + ops / 4);
        self.attr_pool.reserve(ops * 3 / 4);
        self.edge_pool.reserve(ops / 8);
    }

    /// An op that is in no block yet.
    #[inline]
    pub fn new_op(
        &mut self,
        opcode: Opcode,
        span: Span,
        operands: &[Value],
        results: &[Type],
        attrs: &[(Symbol, Attr)],
    ) -> Op {
        let op = self.ops.next_key();
        let first_result = self.values.len() as u32;
        for &ty in results {
            self.values.push(ValueData { ty, def: ValueDef::Result(op) });
        }
        self.ops.push(OpData {
            opcode,
            regions: NO_REGIONS,
            operands: Run::append(&mut self.operand_pool, operands.iter().copied()),
            results: Run { start: first_result, len: results.len() as u32 },
            attrs: Run::append(&mut self.attr_pool, attrs.iter().copied()),
            edges: Run::default(),
            span,
            block: None.into(),
            prev: None.into(),
            next: None.into(),
        })
    }

    pub fn new_op_from(&mut self, opcode: Opcode, span: Span, state: &OpState) -> Op {
        let op = self.new_op(opcode, span, &state.operands, &state.results, &state.attrs);
        if !state.edges.is_empty() {
            self.set_edges(op, &state.edges);
        }
        self.set_regions(op, &state.regions);
        op
    }

    /// A block that is in no region yet.
    pub fn new_block(&mut self, arg_types: &[Type]) -> Block {
        let block = self.blocks.push(BlockData::default());
        for &ty in arg_types {
            self.add_arg(block, ty);
        }
        block
    }

    /// An empty region that belongs to no op yet.
    pub fn new_region(&mut self) -> Region {
        self.regions.push(RegionData::default())
    }

    /// A value to use now, and to replace once its definition exists.
    pub fn placeholder(&mut self, ty: Type) -> Value {
        self.values.push(ValueData { ty, def: ValueDef::Pending })
    }

    pub fn add_arg(&mut self, block: Block, ty: Type) -> Value {
        let value = self.values.push(ValueData { ty, def: ValueDef::Argument(block) });
        self.blocks[block].args.push(value, &mut self.arg_pool);
        value
    }

    pub fn set_root(&mut self, op: Op) {
        self.root = op.into();
    }

    pub fn set_opcode(&mut self, op: Op, opcode: Opcode) {
        self.ops[op].opcode = opcode;
    }

    pub fn set_span(&mut self, op: Op, span: Span) {
        self.ops[op].span = span;
    }

    /// Changes the type of every value.
    pub fn map_types(&mut self, mut map: impl FnMut(Type) -> Type) {
        self.values.values_mut().for_each(|value| value.ty = map(value.ty));
    }

    #[inline]
    pub fn operands_mut(&mut self, op: Op) -> &mut [Value] {
        &mut self.operand_pool[self.ops[op].operands.range()]
    }

    /// Replaces the op's own operands, and keeps its edges.
    pub fn set_operands(&mut self, op: Op, operands: &[Value]) {
        if operands.len() == self.own_operands(op).len() {
            return self.operands_mut(op)[..operands.len()].copy_from_slice(operands);
        }
        let edges = self.edge_list(op);
        self.ops[op].operands = Run::append(&mut self.operand_pool, operands.iter().copied());
        self.ops[op].edges = Run::default();
        if !edges.is_empty() {
            self.set_edges(op, &edges);
        }
    }

    /// Replaces all edges and their arguments.
    pub fn set_edges(&mut self, op: Op, edges: &[(Block, impl AsRef<[Value]>)]) {
        let own =
            self.ops[op].operands.start as usize..self.ops[op].operands.start as usize + self.own_operands(op).len();
        let start = self.operand_pool.len();
        self.operand_pool.extend_from_within(own);
        let pool = &mut self.operand_pool;
        let edges = edges.iter().map(|(target, args)| {
            let run = Run::append(pool, args.as_ref().iter().copied());
            Edge { target: *target, start: run.start - start as u32, len: run.len }
        });
        self.ops[op].edges = Run::append(&mut self.edge_pool, edges);
        self.ops[op].operands = Run { start: start as u32, len: (self.operand_pool.len() - start) as u32 };
    }

    /// Points one edge elsewhere, with the same arguments.
    pub fn set_edge_target(&mut self, op: Op, index: usize, target: Block) {
        self.edge_pool[self.ops[op].edges.range()][index].target = target;
    }

    pub fn set_regions(&mut self, op: Op, regions: &[Region]) {
        self.ops[op].regions = if regions.is_empty() { NO_REGIONS } else { self.region_lists.len() as u32 };
        self.region_lists.extend((!regions.is_empty()).then(|| regions.into()));
        for &region in regions {
            self.regions[region].owner = op.into();
        }
    }

    pub fn set_attr(&mut self, op: Op, key: Symbol, value: Attr) {
        let range = self.ops[op].attrs.range();
        if let Some(entry) = self.attr_pool[range.clone()].iter_mut().find(|entry| entry.0 == key) {
            entry.1 = value;
            return;
        }
        if range.end != self.attr_pool.len() {
            self.ops[op].attrs.start = self.attr_pool.len() as u32;
            self.attr_pool.extend_from_within(range);
        }
        self.attr_pool.push((key, value));
        self.ops[op].attrs.len += 1;
    }

    pub fn remove_attr(&mut self, op: Op, key: Symbol) -> Option<Attr> {
        let attrs = &mut self.attr_pool[self.ops[op].attrs.range()];
        let index = attrs.iter().position(|entry| entry.0 == key)?;
        let value = attrs[index].1;
        attrs[index..].rotate_left(1);
        self.ops[op].attrs.len -= 1;
        Some(value)
    }

    pub fn clear_attrs(&mut self, op: Op) {
        self.ops[op].attrs.len = 0;
    }

    /// Changes the value of every attribute.
    pub fn map_attrs(&mut self, mut map: impl FnMut(Symbol, Attr) -> Attr) {
        self.attr_pool.iter_mut().for_each(|(key, value)| *value = map(*key, *value));
    }

    /// Makes `args` the block's arguments, whatever they were before.
    pub fn set_args(&mut self, block: Block, args: &[Value]) {
        self.blocks[block].args.clear(&mut self.arg_pool);
        self.blocks[block].args = EntityList::from_slice(args, &mut self.arg_pool);
        for &arg in args {
            self.values[arg].def = ValueDef::Argument(block);
        }
    }

    pub fn append_block(&mut self, region: Region, block: Block) {
        self.blocks[block].region = region.into();
        self.regions[region].blocks.push(block);
    }

    /// Makes `blocks` the region's blocks, in that order, and drops its others.
    pub fn set_blocks(&mut self, region: Region, blocks: &[Block]) {
        for old in std::mem::replace(&mut self.regions[region].blocks, blocks.into()) {
            if self.region_of(old) == Some(region) {
                self.blocks[old].region = None.into();
            }
        }
        for &block in blocks {
            self.blocks[block].region = region.into();
        }
    }

    /// Puts `op` into `block`, before `next` or at the end, taking it from wherever it was.
    #[inline]
    pub fn place(&mut self, op: Op, block: Block, next: Option<Op>) {
        self.erase(op);
        self.link(op, block, next);
    }

    /// Likewise, for an op that is in no block.
    #[inline]
    pub(crate) fn link(&mut self, op: Op, block: Block, next: Option<Op>) {
        let prev = next.map_or(self.blocks[block].last, |next| self.ops[next].prev);
        let data = &mut self.ops[op];
        (data.block, data.prev, data.next) = (block.into(), prev, next.into());
        match prev.expand() {
            Some(prev) => self.ops[prev].next = op.into(),
            None => self.blocks[block].first = op.into(),
        }
        match next {
            Some(next) => self.ops[next].prev = op.into(),
            None => self.blocks[block].last = op.into(),
        }
    }

    pub fn move_before(&mut self, op: Op, next: Op) {
        self.place(op, self.block_of(next).expect("the op is in a block"), Some(next));
    }

    /// Moves `first` and all ops after it to the end of `block`.
    pub fn move_tail(&mut self, first: Option<Op>, block: Block) {
        let mut cursor = first;
        while let Some(op) = cursor {
            cursor = self.next_op(op);
            self.place(op, block, None);
        }
    }

    /// Takes an op out of its block. It can still be read, and placed again.
    #[inline]
    pub fn erase(&mut self, op: Op) {
        let Some(block) = self.ops[op].block.take() else { return };
        let OpData { prev, next, .. } = self.ops[op];
        match prev.expand() {
            Some(prev) => self.ops[prev].next = next,
            None => self.blocks[block].first = next,
        }
        match next.expand() {
            Some(next) => self.ops[next].prev = prev,
            None => self.blocks[block].last = prev,
        }
    }

    /// Makes every use of `old` a use of `new`.
    pub fn replace_uses(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        if old != new {
            self.values[old].def = ValueDef::Forwarded(new);
            self.has_forwarding = true;
        }
    }

    /// Erases `op`, and uses `values` for its results.
    pub fn replace(&mut self, op: Op, values: &[Value]) {
        debug_assert_eq!(self.results(op).len(), values.len());
        for (old, &new) in self.results(op).zip(values) {
            self.replace_uses(old, new);
        }
        self.erase(op);
    }

    /// Applies forwarding to the operands of one op.
    #[inline]
    pub fn resolve_operands(&mut self, op: Op) {
        if self.has_forwarding {
            self.resolve_range(self.ops[op].operands.range());
        }
    }

    pub fn resolve_all(&mut self) {
        if std::mem::take(&mut self.has_forwarding) {
            self.resolve_range(0..self.operand_pool.len());
        }
    }

    fn resolve_range(&mut self, range: Range<usize>) {
        for index in range {
            let mut value = self.operand_pool[index];
            let end = self.resolve(value);
            self.operand_pool[index] = end;
            // Shortening the chain keeps repeated replacement linear.
            while let ValueDef::Forwarded(next) = self.def(value) {
                self.values[value].def = ValueDef::Forwarded(end);
                value = next;
            }
        }
    }
}
