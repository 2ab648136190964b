//! Gives atoms their addresses, and writes their bytes with the relocations applied.

use crate::unit::{Atom, Referent, Relocation, RelocationKind, Section, Unit};
use terrace_source::{Diagnostic, Span};

pub struct Layout<'u> {
    pub unit: &'u Unit<'u>,
    pub addresses: Vec<u64>,
}

/// Where a section lies.
#[derive(Clone, Copy)]
pub struct Placed {
    pub section: Section,
    pub address: u64,
    pub file_offset: u64,
    pub size: u64,
    pub alignment: u64,
}

impl Placed {
    pub fn end(&self) -> u64 {
        self.address + self.size
    }

    pub fn file_end(&self) -> u64 {
        self.file_offset + if self.section == Section::Zero { 0 } else { self.size }
    }

    pub fn bias(&self) -> u64 {
        self.address - self.file_offset
    }
}

/// More than any address space holds. Sizes stop here, so that sums of them cannot overflow.
const SIZE_LIMIT: u64 = 1 << 46;

impl<'u> Layout<'u> {
    pub fn new(unit: &'u Unit<'u>) -> Self {
        Layout { unit, addresses: vec![0; unit.atoms.len()] }
    }

    /// The atoms of a section, with their addresses.
    pub fn atoms(&self, section: Section) -> impl Iterator<Item = (&'u Atom<'u>, u64)> {
        self.unit.atoms.iter().zip(self.addresses.iter().copied()).filter(move |(atom, _)| atom.section == section)
    }

    /// Places a section at or after `start`. Its offset in the file is its address less `bias`.
    pub fn place(&mut self, section: Section, start: u64, bias: u64) -> Placed {
        let atoms = &self.unit.atoms;
        let mut members: Vec<usize> = (0..atoms.len()).filter(|&index| atoms[index].section == section).collect();
        if section == Section::Zero {
            // Code reaches 2 GiB, and only the start of an array has to lie within that.
            members.sort_by_key(|&index| atoms[index].size);
        }
        let alignment = members.iter().map(|&index| atoms[index].alignment).max().unwrap_or(1);
        let address = start.next_multiple_of(alignment);
        let mut end = address;
        for index in members {
            self.addresses[index] = end.next_multiple_of(atoms[index].alignment);
            end = self.addresses[index] + atoms[index].size.min(SIZE_LIMIT);
        }
        Placed { section, address, file_offset: address - bias, size: end - address, alignment }
    }

    /// The address of a referent. That of an import is left for the loader to add.
    pub fn address_of(&self, referent: Referent) -> u64 {
        match referent {
            Referent::Atom(index, offset) => self.addresses[index] + offset,
            Referent::External(_) => 0,
        }
    }

    /// The start of the file, up to the end of the last section. The headers are still zero.
    pub fn contents(&self, sections: &[Placed]) -> Result<Vec<u8>, Diagnostic> {
        let stored = || sections.iter().filter(|placed| placed.section != Section::Zero);
        let size = stored().map(Placed::file_end).max().unwrap_or(0);
        if size > i32::MAX as u64 || sections.iter().any(|placed| placed.size >= SIZE_LIMIT) {
            return Err(too_large());
        }
        let mut file = vec![0; size as usize];
        for placed in stored() {
            for (atom, address) in self.atoms(placed.section) {
                let bytes = &mut file[(address - placed.bias()) as usize..][..atom.size as usize];
                bytes[..atom.bytes.len()].copy_from_slice(&atom.bytes);
                for relocation in &atom.relocations {
                    self.apply(relocation, address, bytes).ok_or_else(too_large)?;
                }
            }
        }
        Ok(file)
    }

    /// Fails if the referent is out of the instruction's reach.
    fn apply(&self, relocation: &Relocation, atom_address: u64, bytes: &mut [u8]) -> Option<()> {
        let place = atom_address + relocation.offset;
        let value = self.address_of(relocation.referent).wrapping_add_signed(relocation.addend);
        let distance = value.wrapping_sub(place) as i64;
        let field = &mut bytes[relocation.offset as usize..];
        let signed = |value: i64, bits: u32| {
            (value >> (bits - 1) == value >> 63).then_some(value as u32 & (u32::MAX >> (32 - bits)))
        };
        let (mask, bits) = match relocation.kind {
            RelocationKind::Absolute64 => {
                field[..8].copy_from_slice(&value.to_le_bytes());
                return Some(());
            }
            RelocationKind::Relative32 | RelocationKind::Call32 => (u32::MAX, signed(distance, 32)?),
            RelocationKind::Branch26 => (0x03ff_ffff, signed(distance >> 2, 26)?),
            RelocationKind::Page21 => {
                let pages = signed((value >> 12) as i64 - (place >> 12) as i64, 21)?;
                (0x60ff_ffe0, (pages & 3) << 29 | pages >> 2 << 5)
            }
            RelocationKind::PageOffset12 { shift } => (0x003f_fc00, (value as u32 & 0xfff) >> shift << 10),
            RelocationKind::SlotRelative32 | RelocationKind::SlotPage21 | RelocationKind::SlotPageOffset12 => {
                unreachable!("slots are atoms by now")
            }
        };
        let word = field.first_chunk_mut().expect("a relocation lies inside its atom");
        *word = (u32::from_le_bytes(*word) & !mask | bits).to_le_bytes();
        Some(())
    }
}

fn too_large() -> Diagnostic {
    Diagnostic::error(Span::NONE, "the program's code and static data exceed 2 GiB")
        .help("allocate the largest arrays at run time")
}
