//! What C holds in place of the IR's ids. Each is checked when it comes back.

use crate::{Outcome, TerraceModule, list};
use std::collections::HashMap;
use std::hash::Hash;
use terrace_ir::{Attr, Block, Body, EntityRef, Op, Type, Value};

/// An operation. As in every handle, an id of 0 stands for none.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct TerraceOp {
    pub id: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct TerraceBlock {
    pub id: u64,
}

/// An op's result or a block's argument.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct TerraceValue {
    pub id: u64,
}

/// Equal types have equal ids.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct TerraceType {
    pub id: u64,
}

/// Likewise.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct TerraceAttribute {
    pub id: u64,
}

/// The id of an op, a block or a value holds the module's edition, one more than the index of its top-level op, and
/// its own index there. These are the widths of the last two.
const ITEM_BITS: u32 = 24;
const INDEX_BITS: u32 = 28;

pub struct Interned<T> {
    all: Vec<T>,
    ids: HashMap<T, u64>,
}

impl<T> Default for Interned<T> {
    fn default() -> Self {
        Interned { all: Vec::new(), ids: HashMap::new() }
    }
}

impl<T: Copy + Eq + Hash> Interned<T> {
    fn id(&mut self, item: T) -> u64 {
        *self.ids.entry(item).or_insert_with(|| {
            self.all.push(item);
            self.all.len() as u64
        })
    }

    fn get(&self, id: u64) -> Option<T> {
        self.all.get(id.checked_sub(1)? as usize).copied()
    }
}

impl TerraceModule {
    pub(crate) fn id(&self, item: usize, entity: impl EntityRef) -> u64 {
        (u64::from(self.edition) << ITEM_BITS | (item as u64 + 1)) << INDEX_BITS | entity.index() as u64
    }

    fn entity<E: EntityRef>(&self, id: u64, kind: &str, count: fn(&Body) -> usize) -> Outcome<(usize, E)> {
        let [item, index] = [(id >> INDEX_BITS) % (1 << ITEM_BITS), id % (1 << INDEX_BITS)].map(|part| part as usize);
        let item = item
            .checked_sub(1)
            .filter(|&item| self.workspace.module.items.get(item).is_some_and(|it| index < count(it)));
        let found = item.map(|item| (item, E::new(index))).filter(|&(item, entity)| self.id(item, entity) == id);
        found.ok_or_else(|| format!("this is no {kind} of the module; parsing and passes end all earlier handles"))
    }

    pub(crate) fn body(&self, item: usize) -> &Body {
        &self.workspace.module.items[item]
    }

    pub(crate) fn op(&self, op: TerraceOp) -> Outcome<(usize, Op)> {
        self.entity(op.id, "op", Body::op_count)
    }

    pub(crate) fn block(&self, block: TerraceBlock) -> Outcome<(usize, Block)> {
        self.entity(block.id, "block", Body::block_count)
    }

    pub(crate) fn value(&self, value: TerraceValue) -> Outcome<(usize, Value)> {
        self.entity(value.id, "value", Body::value_count)
    }

    /// They must be of the top-level op `item`.
    pub(crate) unsafe fn values(&self, item: usize, values: *const TerraceValue, count: usize) -> Outcome<Vec<Value>> {
        let own = |&value| match self.value(value)? {
            (owner, value) if owner == item => Ok(value),
            _ => Err("a value of one function cannot be used in another".to_owned()),
        };
        list(values, count)?.iter().map(own).collect()
    }

    pub(crate) fn ty(&self, ty: TerraceType) -> Outcome<Type> {
        Ok(self.types.get(ty.id).ok_or("this is no type of the module")?)
    }

    pub(crate) unsafe fn type_list(&self, types: *const TerraceType, count: usize) -> Outcome<Vec<Type>> {
        list(types, count)?.iter().map(|&ty| self.ty(ty)).collect()
    }

    pub(crate) fn attribute(&self, attribute: TerraceAttribute) -> Outcome<Attr> {
        Ok(self.attributes.get(attribute.id).ok_or("this is no attribute of the module")?)
    }

    pub(crate) fn type_handle(&mut self, ty: Type) -> TerraceType {
        TerraceType { id: self.types.id(ty) }
    }

    pub(crate) fn attribute_handle(&mut self, attribute: Attr) -> TerraceAttribute {
        TerraceAttribute { id: self.attributes.id(attribute) }
    }
}

/// The one at `index` of a list that the caller has been told the length of.
pub fn nth<T>(items: impl IntoIterator<Item = T>, index: usize, kind: &str) -> Outcome<T> {
    items.into_iter().nth(index).ok_or_else(|| format!("there is no {kind} {index}"))
}
