//! Interned spellings, so that identifiers compare as integers and index plain tables.

use crate::token::KEYWORDS;
use cranelift_entity::{EntityRef, entity_impl};
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

/// The spelling of an identifier or literal. The first names are the keywords, in the order of [`KEYWORDS`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Name(u32);
entity_impl!(Name);

pub struct Names {
    text: String,
    /// Name `n` is `text[bounds[n]..bounds[n + 1]]`.
    bounds: Vec<u32>,
    table: HashTable<(Name, u32)>,
}

impl Names {
    pub fn new() -> Names {
        let mut names = Names { text: String::new(), bounds: vec![0], table: HashTable::with_capacity(1024) };
        for (spelling, _) in KEYWORDS {
            names.intern(spelling);
        }
        names
    }

    pub fn intern(&mut self, spelling: &str) -> Name {
        let hash = FxBuildHasher.hash_one(spelling.as_bytes()) as u32;
        let same = |&(name, known): &(Name, u32)| known == hash && &self[name] == spelling;
        if let Some(&(name, _)) = self.table.find(widen(hash), same) {
            return name;
        }
        let name = Name::new(self.bounds.len() - 1);
        self.text.push_str(spelling);
        self.bounds.push(self.text.len() as u32);
        self.table.insert_unique(widen(hash), (name, hash), |&(_, hash)| widen(hash));
        name
    }
}

/// The table reads both ends of a hash.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl std::ops::Index<Name> for Names {
    type Output = str;

    fn index(&self, name: Name) -> &str {
        &self.text[self.bounds[name.index()] as usize..self.bounds[name.index() + 1] as usize]
    }
}
