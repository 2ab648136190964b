//! The table behind types, attributes and names.

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use std::borrow::Borrow;
use std::hash::{BuildHasher, Hash};
use std::sync::{Mutex, PoisonError};

/// Gives equal values the same index. Entries never move, so interning needs only `&self`.
pub(crate) struct Interner<T> {
    values: boxcar::Vec<T>,
    table: Mutex<HashTable<(u32, u32)>>,
}

impl<T> Interner<T> {
    pub fn new() -> Self {
        Interner { values: boxcar::Vec::new(), table: Mutex::new(HashTable::with_capacity(256)) }
    }

    pub fn intern<K: Hash + Eq + ?Sized, Q: Borrow<K>>(&self, key: Q, own: impl FnOnce(Q) -> T) -> u32
    where
        T: Borrow<K>,
    {
        let spread = |hash: u32| u64::from(hash).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let hash = FxBuildHasher.hash_one(key.borrow()) as u32;
        let mut table = self.table.lock().unwrap_or_else(PoisonError::into_inner);
        let same = |&(other, index): &(u32, u32)| other == hash && self.get(index).borrow() == key.borrow();
        if let Some(&(_, index)) = table.find(spread(hash), same) {
            return index;
        }
        let index = self.values.push(own(key)) as u32;
        table.insert_unique(spread(hash), (hash, index), |&(hash, _)| spread(hash));
        index
    }

    #[inline]
    pub fn get(&self, index: u32) -> &T {
        &self.values[index as usize]
    }
}
