//! Builds and rewrites one body. The ops of particular dialects have shorthands in `terrace_dialects::Build`.

use crate::{
    Attr, Block, Body, Context, Op, OpState, Opcode, Region, SecondaryMap, Symbol, Traits, Type, Value, Values,
};
use std::ops::{Deref, DerefMut};
use terrace_source::Span;

/// A body, a place in it where new ops go, and the source location that they get.
pub struct Builder<'c> {
    pub ctx: &'c Context,
    pub body: Body,
    pub span: Span,
    block: Option<Block>,
    next: Option<Op>,
}

impl Deref for Builder<'_> {
    type Target = Body;

    #[inline]
    fn deref(&self) -> &Body {
        &self.body
    }
}

impl DerefMut for Builder<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Body {
        &mut self.body
    }
}

impl<'c> Builder<'c> {
    /// Starts a top-level op, with as many empty regions as its table says.
    pub fn new(ctx: &'c Context, opcode: Opcode, span: Span, attrs: &[(Symbol, Attr)]) -> Self {
        let mut builder = Builder { ctx, body: Body::default(), span, block: None, next: None };
        let root = builder.new_op(opcode, span, &[], &[], attrs);
        let regions: Vec<Region> = (0..ctx.def(opcode).regions.unwrap_or(0)).map(|_| builder.new_region()).collect();
        builder.set_regions(root, &regions);
        builder.set_root(root);
        builder
    }

    /// Lends `body` to `edit`, and leaves it with no forwarding pending.
    pub fn edit<T>(ctx: &'c Context, body: &mut Body, edit: impl FnOnce(&mut Builder<'c>) -> T) -> T {
        let mut builder = Builder { ctx, body: std::mem::take(body), span: Span::NONE, block: None, next: None };
        let result = edit(&mut builder);
        *body = builder.finish();
        result
    }

    pub fn finish(mut self) -> Body {
        self.body.resolve_all();
        self.body
    }

    /// The block that new ops go into.
    pub fn block(&self) -> Block {
        self.block.expect("the builder is in a block")
    }

    /// Whether the current block already ends in a terminator.
    pub fn is_terminated(&self) -> bool {
        self.last_op(self.block()).is_some_and(|op| self.has(op, Traits::TERMINATOR))
    }

    #[inline]
    pub fn has(&self, op: Op, traits: Traits) -> bool {
        self.ctx.has(self.opcode(op), traits)
    }

    /// Goes to the end of `block`. One that is in no region yet joins that of the current block, so blocks print in
    /// the order in which they are filled.
    pub fn switch_to(&mut self, block: Block) {
        if self.region_of(block).is_none() {
            let region = self.region_of(self.block()).expect("the current block is in a region");
            self.append_block(region, block);
        }
        (self.block, self.next) = (Some(block), None);
    }

    /// Adds a block to `region`, and goes to it.
    pub fn enter(&mut self, region: Region, arg_types: &[Type]) -> Block {
        let block = self.new_block(arg_types);
        self.append_block(region, block);
        self.switch_to(block);
        block
    }

    /// Goes to just before `op`, and takes its location: the start of every rewrite.
    #[inline]
    pub fn before(&mut self, op: Op) {
        (self.block, self.next, self.span) = (self.block_of(op), Some(op), self.body.span(op));
    }

    pub fn after(&mut self, op: Op) {
        (self.block, self.next, self.span) = (self.block_of(op), self.next_op(op), self.body.span(op));
    }

    pub fn at_start(&mut self, block: Block) {
        (self.block, self.next) = (Some(block), self.first_op(block));
    }

    /// Runs `build`, then comes back to the present place and location.
    pub fn detour<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let saved = (self.block, self.next, self.span);
        let result = build(self);
        (self.block, self.next, self.span) = saved;
        result
    }

    /// A new region, whose first block `build` fills, given its arguments.
    pub fn region(&mut self, arg_types: &[Type], build: impl FnOnce(&mut Self, &[Value])) -> Region {
        let region = self.new_region();
        self.detour(|builder| {
            let block = builder.enter(region, arg_types);
            let args = Values::from(builder.args(block));
            build(builder, &args);
        });
        region
    }

    /// Puts an existing op here.
    #[inline]
    pub fn insert(&mut self, op: Op) -> Op {
        let block = self.block();
        self.body.place(op, block, self.next);
        op
    }

    #[inline]
    pub fn op(&mut self, opcode: Opcode, operands: &[Value], results: &[Type], attrs: &[(Symbol, Attr)]) -> Op {
        let op = self.body.new_op(opcode, self.span, operands, results, attrs);
        self.body.link(op, self.block(), self.next);
        op
    }

    /// An op with one result.
    #[inline]
    pub fn value(&mut self, opcode: Opcode, operands: &[Value], ty: Type, attrs: &[(Symbol, Attr)]) -> Value {
        let op = self.op(opcode, operands, &[ty], attrs);
        self.result(op)
    }

    /// An op whose operands are given slot by slot, as one with several slots of varying size needs.
    pub fn grouped(&mut self, opcode: Opcode, slots: &[&[Value]], results: &[Type], attrs: &[(Symbol, Attr)]) -> Op {
        let op = self.op(opcode, &slots.concat(), results, attrs);
        if self.ctx.def(opcode).has_segments() {
            let sizes: Vec<i64> = slots.iter().map(|slot| slot.len() as i64).collect();
            self.body.set_attr(op, Symbol::SEGMENTS, self.ctx.ints_attr(Type::I32, &sizes));
        }
        op
    }

    pub fn op_from(&mut self, opcode: Opcode, state: &OpState) -> Op {
        let op = self.body.new_op_from(opcode, self.span, state);
        self.insert(op)
    }

    /// A terminator with edges.
    pub fn branch(&mut self, opcode: Opcode, operands: &[Value], edges: &[(Block, impl AsRef<[Value]>)]) -> Op {
        let op = self.op(opcode, operands, &[], &[]);
        self.set_edges(op, edges);
        op
    }

    /// Copies `blocks` of `source`, which come after their dominators, as blocks that are in no region yet.
    /// `map` gives the values from outside them, and learns the new ones.
    pub fn copy_blocks(
        &mut self,
        source: &Body,
        blocks: &[Block],
        map: &mut SecondaryMap<Value, Option<Value>>,
    ) -> Vec<Block> {
        let mut copies = rustc_hash::FxHashMap::default();
        for &block in blocks {
            let copy = self.new_block(&[]);
            for &arg in source.args(block) {
                map[arg] = Some(self.add_arg(copy, source.ty(arg)));
            }
            copies.insert(block, copy);
        }
        for &block in blocks {
            for op in source.ops(block) {
                let mapped = |values: &[Value]| -> Values {
                    values.iter().map(|&value| map[source.resolve(value)].expect("definitions come first")).collect()
                };
                let results = source.types(source.results(op));
                let copy = self.new_op(
                    source.opcode(op),
                    source.span(op),
                    &mapped(source.own_operands(op)),
                    &results,
                    source.attrs(op),
                );
                if !source.edges(op).is_empty() {
                    let edge = |&edge: &crate::Edge| (copies[&edge.target], mapped(source.edge_args(op, edge)));
                    self.set_edges(copy, &source.edges(op).iter().map(edge).collect::<Vec<_>>());
                }
                let mut regions = Vec::new();
                for &inner in source.regions(op) {
                    let (region, blocks) =
                        (self.new_region(), self.copy_blocks(source, &crate::Cfg::new(source, inner).order, map));
                    self.set_blocks(region, &blocks);
                    regions.push(region);
                }
                self.set_regions(copy, &regions);
                self.place(copy, copies[&block], None);
                for (old, new) in source.results(op).zip(self.results(copy)) {
                    map[old] = Some(new);
                }
            }
        }
        blocks.iter().map(|block| copies[block]).collect()
    }
}
