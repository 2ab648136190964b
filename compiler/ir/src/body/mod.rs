//! The arena that holds one top-level op and everything inside it.
//!
//! There are no use lists. [`Body::replace_uses`] leaves a forwarding pointer, in constant time, and
//! [`Body::resolve_all`] applies all of them in one sweep. Between passes, none is pending.

mod edit;
mod read;

use crate::{Attr, Opcode, Symbol, Type};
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
pub type Values = SmallVec<Value, 4>;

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
    pub results: SmallVec<Type, 2>,
    pub attrs: SmallVec<(Symbol, Attr), 3>,
    pub edges: Vec<(Block, Values)>,
    pub regions: SmallVec<Region, 2>,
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
        // A run is a few items, for which `extend` would call `memcpy`.
        items.into_iter().for_each(|item| pool.push(item));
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
    blocks: SmallVec<Block, 4>,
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
    region_lists: Vec<SmallVec<Region, 2>>,
    arg_pool: ListPool<Value>,
    has_forwarding: bool,
    /// Names to print for values, without the `%`.
    pub names: FxHashMap<Value, Symbol>,
}
