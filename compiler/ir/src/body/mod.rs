//! The arena that holds one top-level op and everything inside it.
//!
//! There are no use lists. [`Body::replace_uses`] leaves a forwarding pointer, in constant time, and
//! [`Body::resolve_all`] applies all of them in one sweep. Between passes, none is pending.

use crate::{Attr, Context, Opcode, Symbol, Type};
use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityList, ListPool, PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::ops::Range;
use terrace_source::Span;

macro_rules! entities {
    ($($name:ident $prefix:literal),*) => {$(
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);
    )*};
}
entities!(Op "op", Value "v", Block "block", Region "region");

/// A short list of values, usually on the stack.
pub type Values = SmallVec<[Value; 4]>;

#[derive(Clone, Default)]
pub struct Module {
    pub attrs: Vec<(Symbol, Attr)>,
    pub items: Vec<Body>,
    /// Modules inside this one, each with the number of items before it. They read and print, but do not compile.
    pub nested: Vec<(usize, Module)>,
}

impl Module {
    /// A measure of size, which counts erased ops too.
    pub fn op_count(&self) -> usize {
        self.items.iter().map(Body::op_count).sum()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueDef {
    Result(Op),
    Argument(Block),
    /// Replaced by another value.
    Forwarded(Value),
    /// Made by [`Body::placeholder`], and not yet replaced.
    Pending,
}

/// A successor. Its arguments are a run of the op's operands, after the op's own.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub target: Block,
    start: u32,
    len: u32,
}

/// The parts of an op that is about to be made.
#[derive(Clone, Default)]
pub struct OpState {
    pub operands: Values,
    pub results: SmallVec<[Type; 2]>,
    pub attrs: SmallVec<[(Symbol, Attr); 3]>,
    pub edges: Vec<(Block, Values)>,
    pub regions: SmallVec<[Region; 2]>,
    /// While parsing: which op this is, and how many names stand before the `=`.
    pub opcode: Opcode,
    pub named_results: usize,
}

#[derive(Clone, Copy, Default)]
struct Run {
    start: u32,
    len: u32,
}

impl Run {
    fn append<T>(pool: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Run {
        let start = pool.len();
        pool.extend(items);
        Run { start: start as u32, len: (pool.len() - start) as u32 }
    }

    #[inline]
    fn range(self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }
}

const NO_REGIONS: u32 = u32::MAX;

#[derive(Clone)]
struct OpData {
    opcode: Opcode,
    /// An index into `region_lists`, or `NO_REGIONS`.
    regions: u32,
    operands: Run,
    results: Run,
    attrs: Run,
    edges: Run,
    span: Span,
    block: PackedOption<Block>,
    prev: PackedOption<Op>,
    next: PackedOption<Op>,
}

#[derive(Clone)]
struct ValueData {
    ty: Type,
    def: ValueDef,
}

#[derive(Clone, Default)]
struct BlockData {
    args: EntityList<Value>,
    first: PackedOption<Op>,
    last: PackedOption<Op>,
    region: PackedOption<Region>,
}

#[derive(Clone, Default)]
struct RegionData {
    blocks: SmallVec<[Block; 4]>,
    owner: PackedOption<Op>,
}

#[derive(Clone, Default)]
pub struct Body {
    root: PackedOption<Op>,
    ops: PrimaryMap<Op, OpData>,
    values: PrimaryMap<Value, ValueData>,
    blocks: PrimaryMap<Block, BlockData>,
    regions: PrimaryMap<Region, RegionData>,
    operand_pool: Vec<Value>,
    attr_pool: Vec<(Symbol, Attr)>,
    edge_pool: Vec<Edge>,
    region_lists: Vec<SmallVec<[Region; 2]>>,
    arg_pool: ListPool<Value>,
    has_forwarding: bool,
    /// Names to print for values, without the `%`.
    pub names: FxHashMap<Value, Symbol>,
}

/// Reading.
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

    pub fn types(&self, values: impl IntoIterator<Item = impl std::borrow::Borrow<Value>>) -> SmallVec<[Type; 4]> {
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

/// Making things.
impl Body {
    /// Makes room for a translation of `source`, so that the arenas need not grow step by step.
    pub fn reserve_like(&mut self, source: &Body) {
        self.ops.reserve(source.ops.len());
        self.values.reserve(source.values.len());
        self.blocks.reserve(2 * source.blocks.len());
        self.operand_pool.reserve(source.operand_pool.len());
        self.attr_pool.reserve(source.attr_pool.len());
        self.edge_pool.reserve(source.edge_pool.len());
    }

    /// An op that is in no block yet.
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
}

/// Editing.
impl Body {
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
