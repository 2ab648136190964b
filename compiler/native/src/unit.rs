//! Machine code and data before they have addresses: what code generation gives, and what the file writers take.

use std::borrow::Cow;

#[derive(Clone, Default)]
pub struct Unit<'a> {
    pub atoms: Vec<Atom<'a>>,
    /// The names that it uses and does not define.
    pub externals: Vec<&'a str>,
    pub exports: Vec<Export<'a>>,
}

/// A function or a piece of data: the least that can be placed or left out.
#[derive(Clone)]
pub struct Atom<'a> {
    pub name: Cow<'a, str>,
    pub section: Section,
    pub alignment: u64,
    /// Bytes past the end of `bytes` are zero.
    pub size: u64,
    pub bytes: Cow<'a, [u8]>,
    pub relocations: Vec<Relocation>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    Text,
    ReadOnly,
    /// Read-only data that holds addresses, which a loader may have to adjust.
    Pointers,
    Data,
    Zero,
}

/// A name that others may use.
#[derive(Clone)]
pub struct Export<'a> {
    pub name: &'a str,
    pub atom: usize,
    pub offset: u64,
    pub weak: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Referent {
    /// An index in [`Unit::atoms`], and an offset in that atom.
    Atom(usize, u64),
    /// An index in [`Unit::externals`].
    External(usize),
}

#[derive(Clone, Copy, Debug)]
pub struct Relocation {
    pub offset: u64,
    pub kind: RelocationKind,
    pub referent: Referent,
    pub addend: i64,
}

/// How an address is written, as in the ELF supplements for x86-64 and AArch64.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelocationKind {
    Absolute64,
    /// The distance from the field itself.
    Relative32,
    /// Likewise, in an x86 `call` or `jmp`.
    Call32,
    /// The distance to a slot that holds the address.
    SlotRelative32,
    /// In an AArch64 `b` or `bl`.
    Branch26,
    /// In an `adrp`: the distance in 4 KiB pages.
    Page21,
    /// The offset in that page, in units of `1 << shift` bytes.
    PageOffset12 {
        shift: u8,
    },
    SlotPage21,
    SlotPageOffset12,
}

impl<'a> Atom<'a> {
    pub fn new(name: impl Into<Cow<'a, str>>, section: Section, alignment: u64, bytes: Vec<u8>) -> Self {
        let size = bytes.len() as u64;
        Atom { name: name.into(), section, alignment, size, bytes: bytes.into(), relocations: Vec::new() }
    }
}

impl<'a> Unit<'a> {
    pub fn add(&mut self, atom: Atom<'a>) -> usize {
        self.atoms.push(atom);
        self.atoms.len() - 1
    }

    pub fn name_of(&self, referent: Referent) -> &str {
        match referent {
            Referent::Atom(index, _) => &self.atoms[index].name,
            Referent::External(index) => self.externals[index],
        }
    }
}
