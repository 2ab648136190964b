//! Reading a body.

use super::{Block, Body, Edge, NO_REGIONS, Op, Region, Value, ValueDef, Values};
use crate::{Attr, Context, Opcode, Symbol, Type};
use smallvec::SmallVec;
use terrace_source::Span;

impl Body {
    /// The top-level op.
    pub fn root(&self) -> Op {
        self.root.expect("a body has a root")
    }

    /// The root's `sym_name`.
    pub fn name(&self, ctx: &Context) -> Option<Symbol> {
        ctx.as_symbol(self.attr(self.root(), Symbol::SYM_NAME)?)
    }

    /// The blocks of the root's first region: a function's body. A declaration has none.
    pub fn top_blocks(&self) -> &[Block] {
        self.regions(self.root()).first().map_or(&[], |&region| self.blocks(region))
    }

    /// Upper bounds on the indices of ops, values and blocks, for side tables.
    pub fn op_count(&self) -> usize {
        self.ops.len()
    }

    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    #[inline]
    pub fn opcode(&self, op: Op) -> Opcode {
        self.ops[op].opcode
    }

    #[inline]
    pub fn span(&self, op: Op) -> Span {
        self.ops[op].span
    }

    /// All operands, the arguments of edges included. Inside a pass, some may be forwarded.
    #[inline]
    pub fn operands(&self, op: Op) -> &[Value] {
        &self.operand_pool[self.ops[op].operands.range()]
    }

    /// The operands that are not arguments of edges.
    pub fn own_operands(&self, op: Op) -> &[Value] {
        let all = self.operands(op);
        self.edges(op).first().map_or(all, |edge| &all[..edge.start as usize])
    }

    /// The operands of the slot `index` in the op's table entry, with forwarding applied.
    pub fn slot(&self, ctx: &Context, op: Op, index: usize) -> Values {
        let range = ctx.operand_ranges(self, op).expect("the operands fit the table").swap_remove(index);
        range.map(|position| self.operand(op, position)).collect()
    }

    /// One operand, with forwarding applied.
    #[inline]
    pub fn operand(&self, op: Op, index: usize) -> Value {
        self.resolve(self.operands(op)[index])
    }

    /// The first `N` operands, with forwarding applied: `let [lhs, rhs] = body.inputs(op)`.
    #[inline]
    pub fn inputs<const N: usize>(&self, op: Op) -> [Value; N] {
        std::array::from_fn(|index| self.operand(op, index))
    }

    #[inline]
    pub fn results(&self, op: Op) -> impl ExactSizeIterator<Item = Value> + DoubleEndedIterator + Clone + use<> {
        let run = self.ops[op].results;
        (run.start..run.start + run.len).map(Value)
    }

    /// The first result.
    #[inline]
    pub fn result(&self, op: Op) -> Value {
        debug_assert!(self.ops[op].results.len > 0, "the op has no result");
        Value(self.ops[op].results.start)
    }

    #[inline]
    pub fn attrs(&self, op: Op) -> &[(Symbol, Attr)] {
        &self.attr_pool[self.ops[op].attrs.range()]
    }

    #[inline]
    pub fn attr(&self, op: Op, key: Symbol) -> Option<Attr> {
        self.attrs(op).iter().find(|entry| entry.0 == key).map(|entry| entry.1)
    }

    /// The value of an enum or flags attribute; 0 if it is absent.
    #[inline]
    pub fn small_attr(&self, op: Op, key: Symbol) -> u8 {
        self.attr(op, key).and_then(Attr::as_small).unwrap_or(0)
    }

    #[inline]
    pub fn edges(&self, op: Op) -> &[Edge] {
        &self.edge_pool[self.ops[op].edges.range()]
    }

    #[inline]
    pub fn edge_args(&self, op: Op, edge: Edge) -> &[Value] {
        &self.operands(op)[edge.start as usize..][..edge.len as usize]
    }

    /// A copy of the edges, to edit and give to [`Body::set_edges`].
    pub fn edge_list(&self, op: Op) -> Vec<(Block, Values)> {
        self.edges(op).iter().map(|&edge| (edge.target, self.edge_args(op, edge).into())).collect()
    }

    #[inline]
    pub fn regions(&self, op: Op) -> &[Region] {
        self.region_lists.get(self.ops[op].regions as usize).map_or(&[], |regions| regions)
    }

    /// The first block of the op's region `index`, if that has any.
    pub fn entry(&self, op: Op, index: usize) -> Option<Block> {
        self.blocks(*self.regions(op).get(index)?).first().copied()
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    pub fn types(&self, values: impl IntoIterator<Item = impl std::borrow::Borrow<Value>>) -> SmallVec<Type, 4> {
        values.into_iter().map(|value| self.ty(*value.borrow())).collect()
    }

    #[inline]
    pub fn def(&self, value: Value) -> ValueDef {
        self.values[value].def
    }

    /// What stands for `value` now.
    #[inline]
    pub fn resolve(&self, mut value: Value) -> Value {
        while let ValueDef::Forwarded(to) = self.def(value) {
            value = to;
        }
        value
    }

    #[inline]
    pub fn defining_op(&self, value: Value) -> Option<Op> {
        if let ValueDef::Result(op) = self.def(self.resolve(value)) { Some(op) } else { None }
    }

    /// The op that defines `value`, if it has this opcode.
    #[inline]
    pub fn defined_by(&self, value: Value, opcode: Opcode) -> Option<Op> {
        self.defining_op(value).filter(|&op| self.opcode(op) == opcode)
    }

    pub fn defining_block(&self, value: Value) -> Option<Block> {
        match self.def(self.resolve(value)) {
            ValueDef::Result(op) => self.block_of(op),
            ValueDef::Argument(block) => Some(block),
            ValueDef::Forwarded(_) | ValueDef::Pending => None,
        }
    }

    #[inline]
    pub fn args(&self, block: Block) -> &[Value] {
        self.blocks[block].args.as_slice(&self.arg_pool)
    }

    /// The block that holds `op`; none once it is erased.
    #[inline]
    pub fn block_of(&self, op: Op) -> Option<Block> {
        self.ops[op].block.expand()
    }

    pub fn region_of(&self, block: Block) -> Option<Region> {
        self.blocks[block].region.expand()
    }

    pub fn owner(&self, region: Region) -> Option<Op> {
        self.regions[region].owner.expand()
    }

    /// The op in one of whose regions `op` lies.
    pub fn parent(&self, op: Op) -> Option<Op> {
        self.owner(self.region_of(self.block_of(op)?)?)
    }

    #[inline]
    pub fn blocks(&self, region: Region) -> &[Block] {
        &self.regions[region].blocks
    }

    #[inline]
    pub fn first_op(&self, block: Block) -> Option<Op> {
        self.blocks[block].first.expand()
    }

    /// The terminator, in a finished block.
    #[inline]
    pub fn last_op(&self, block: Block) -> Option<Op> {
        self.blocks[block].last.expand()
    }

    #[inline]
    pub fn next_op(&self, op: Op) -> Option<Op> {
        self.ops[op].next.expand()
    }

    #[inline]
    pub fn prev_op(&self, op: Op) -> Option<Op> {
        self.ops[op].prev.expand()
    }

    #[inline]
    pub fn ops(&self, block: Block) -> impl Iterator<Item = Op> {
        std::iter::successors(self.first_op(block), |&op| self.next_op(op))
    }

    /// The edges that leave a block.
    #[inline]
    pub fn successors(&self, block: Block) -> &[Edge] {
        self.last_op(block).map_or(&[], |op| self.edges(op))
    }

    /// Visits every op inside `op`, each before those in its own regions.
    pub fn walk(&self, op: Op, visit: &mut impl FnMut(Op)) {
        for &region in self.regions(op) {
            for &block in self.blocks(region) {
                for inner in self.ops(block) {
                    visit(inner);
                    if self.ops[inner].regions != NO_REGIONS {
                        self.walk(inner, visit);
                    }
                }
            }
        }
    }

    /// Every op inside the root, in the order of [`Body::walk`]: a list to go through while editing.
    pub fn all_ops(&self) -> Vec<Op> {
        let mut ops = Vec::with_capacity(self.op_count());
        self.walk(self.root(), &mut |op| ops.push(op));
        ops
    }

    /// Brings the arenas into the cache. Reading them in order overlaps the misses that following links would take one
    /// by one, which makes this quicker than leaving it to the pass that follows.
    pub fn warm(&self) {
        fn touch<T: Clone>(arena: &[T]) {
            arena.iter().step_by((64 / size_of::<T>()).max(1)).for_each(|item| _ = std::hint::black_box(item.clone()));
        }
        touch(self.ops.values().as_slice());
        touch(self.values.values().as_slice());
        touch(self.blocks.values().as_slice());
        touch(&self.operand_pool);
        touch(&self.attr_pool);
        touch(&self.edge_pool);
    }

    /// Whether any value, live or not, has such a type: a quick way for a pass to skip a body.
    pub fn any_type(&self, mut test: impl FnMut(Type) -> bool) -> bool {
        self.values.values().any(|value| test(value.ty))
    }

    /// Whether any op, erased or not, has such an attribute: likewise.
    pub fn any_attr(&self, mut test: impl FnMut(Symbol, Attr) -> bool) -> bool {
        self.attr_pool.iter().any(|&(key, value)| test(key, value))
    }

    /// Whether any op that is not erased has such an opcode: likewise.
    pub fn any_opcode(&self, mut test: impl FnMut(Opcode) -> bool) -> bool {
        self.ops.values().any(|op| test(op.opcode) && op.block.is_some())
    }
}
