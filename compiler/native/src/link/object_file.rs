//! Relocatable ELF and Mach-O objects, for the system's linker.

use super::macho::MACOS_11;
use super::runtime::relocation_numbers;
use crate::unit::{Atom, Referent, Relocation, RelocationKind, Section, Unit};
use object::write::{self, MachOBuildVersion, Object, SectionId, StandardSection, Symbol, SymbolId, SymbolSection};
use object::{Architecture, BinaryFormat, Endianness, RelocationFlags, SectionKind};
use object::{SymbolFlags, SymbolKind, SymbolScope, elf, macho};
use terrace_ir::{Cpu, Os, Target};
use terrace_source::{Diagnostic, Span};

/// Names of the C library that are macros for others on macOS.
const MACOS_NAMES: [(&str, &str); 4] =
    [("stdin", "__stdinp"), ("stdout", "__stdoutp"), ("stderr", "__stderrp"), ("__errno_location", "__error")];

/// An atom in the file.
#[derive(Clone, Copy)]
struct Placed {
    section: SectionId,
    offset: u64,
    symbol: SymbolId,
}

pub fn write_object(unit: &Unit, target: Target) -> Result<Vec<u8>, Diagnostic> {
    let mut object = empty_object(target);
    let mut placed: Vec<Placed> =
        (0..).zip(&unit.atoms).map(|(number, atom)| add_atom(&mut object, number, atom)).collect();
    for export in &unit.exports {
        let (atom, home) = (&unit.atoms[export.atom], &mut placed[export.atom]);
        if atom.name != export.name {
            let alias = Symbol { value: home.offset + export.offset, ..symbol(export.name, atom, home.section) };
            object.add_symbol(Symbol { scope: SymbolScope::Dynamic, weak: export.weak, ..alias });
        } else {
            let symbol = object.symbol_mut(home.symbol);
            (symbol.scope, symbol.weak) = (SymbolScope::Dynamic, export.weak);
        }
    }
    let externals: Vec<SymbolId> = unit.externals.iter().map(|name| add_external(&mut object, name)).collect();
    // Last first, which is the order that Apple's linker wants, and which the writer then leaves alone.
    for (atom, home) in unit.atoms.iter().zip(&placed).rev() {
        let mut relocations = atom.relocations.clone();
        relocations.sort_by_key(|relocation| std::cmp::Reverse(relocation.offset));
        for relocation in relocations {
            let (symbol, inside) = match relocation.referent {
                Referent::Atom(index, offset) => (placed[index].symbol, offset as i64),
                Referent::External(index) => (externals[index], 0),
            };
            let relocation = Relocation { addend: relocation.addend + inside, ..relocation };
            add_relocation(&mut object, target, atom, *home, relocation, symbol).map_err(unwritable)?;
        }
    }
    object.write().map_err(unwritable)
}

fn unwritable(error: write::Error) -> Diagnostic {
    Diagnostic::error(Span::NONE, format!("cannot write an object file: {error}"))
}

fn empty_object(target: Target) -> Object<'static> {
    let architecture = if target.cpu() == Cpu::X86_64 { Architecture::X86_64 } else { Architecture::Aarch64 };
    let format = if target.os() == Os::Macos { BinaryFormat::MachO } else { BinaryFormat::Elf };
    let mut object = Object::new(format, architecture, Endianness::Little);
    if format == BinaryFormat::MachO {
        let mut version = MachOBuildVersion::default();
        (version.platform, version.minos, version.sdk) = (macho::PLATFORM_MACOS, MACOS_11, MACOS_11);
        object.set_macho_build_version(version);
    } else {
        object.add_section(Vec::new(), b".note.GNU-stack".to_vec(), SectionKind::Other);
    }
    object
}

fn symbol(name: &str, atom: &Atom, section: SectionId) -> Symbol {
    Symbol {
        name: name.into(),
        value: 0,
        size: atom.size,
        kind: if atom.section == Section::Text { SymbolKind::Text } else { SymbolKind::Data },
        scope: SymbolScope::Compilation,
        weak: false,
        section: SymbolSection::Section(section),
        flags: SymbolFlags::None,
    }
}

fn add_atom(object: &mut Object, number: usize, atom: &Atom) -> Placed {
    let section = object.section_id(match atom.section {
        Section::Text => StandardSection::Text,
        Section::ReadOnly => StandardSection::ReadOnlyData,
        Section::Pointers => StandardSection::ReadOnlyDataWithRel,
        Section::Data => StandardSection::Data,
        Section::Zero => StandardSection::UninitializedData,
    });
    let offset = if atom.section == Section::Zero {
        object.append_section_bss(section, atom.size, atom.alignment)
    } else {
        let mut bytes = atom.bytes.to_vec();
        bytes.resize(atom.size as usize, 0);
        object.append_section_data(section, &bytes, atom.alignment)
    };
    let name = if atom.name.is_empty() { &format!("data.{number}") } else { &*atom.name };
    Placed { section, offset, symbol: object.add_symbol(Symbol { value: offset, ..symbol(name, atom, section) }) }
}

fn add_external(object: &mut Object, name: &str) -> SymbolId {
    let renamed = MACOS_NAMES.iter().find(|entry| entry.0 == name && object.format() == BinaryFormat::MachO);
    let name = renamed.map_or(name, |entry| entry.1).as_bytes();
    // A helper that generated code calls, such as `memcpy`, may be one of the program's own functions.
    if let Some(defined) = object.symbol_id(name).filter(|&id| !object.symbol(id).is_local()) {
        return defined;
    }
    let id = object.add_symbol(Symbol {
        name: name.to_vec(),
        value: 0,
        size: 0,
        kind: SymbolKind::Data, // Mach-O's leading underscore is added only to code and data.
        scope: SymbolScope::Dynamic,
        weak: false,
        section: SymbolSection::Undefined,
        flags: SymbolFlags::None,
    });
    object.symbol_mut(id).kind = SymbolKind::Unknown;
    id
}

fn add_relocation(
    object: &mut Object,
    target: Target,
    atom: &Atom,
    home: Placed,
    Relocation { offset, kind, addend, .. }: Relocation,
    symbol: SymbolId,
) -> write::Result<()> {
    let mut add = |symbol, addend, flags| {
        object.add_relocation(home.section, write::Relocation { offset: home.offset + offset, symbol, addend, flags })
    };
    let is_x86 = target.cpu() == Cpu::X86_64;
    if target.os() != Os::Macos {
        let is_add = |word: &[u8]| word[3] == 0x91;
        let r_type = match kind {
            RelocationKind::PageOffset12 { shift: 0 } if !is_add(&atom.bytes[offset as usize..]) => {
                elf::R_AARCH64_LDST8_ABS_LO12_NC
            }
            _ => relocation_numbers(target.cpu()).iter().find(|entry| entry.1 == kind).expect("the CPU has the kind").0,
        };
        return add(symbol, addend, RelocationFlags::Elf { r_type });
    }
    let flags = |r_type, r_pcrel, r_length| RelocationFlags::MachO { r_type, r_pcrel, r_length };
    let flags = match kind {
        RelocationKind::Absolute64 => flags(macho::X86_64_RELOC_UNSIGNED, false, 3),
        RelocationKind::Relative32 if atom.section == Section::Text => flags(macho::X86_64_RELOC_SIGNED, true, 2),
        RelocationKind::Relative32 => {
            // In data, a distance is written as a difference of two symbols.
            let subtractor = if is_x86 { macho::X86_64_RELOC_SUBTRACTOR } else { macho::ARM64_RELOC_SUBTRACTOR };
            add(home.symbol, 0, flags(subtractor, false, 2))?;
            return add(symbol, addend - offset as i64, flags(macho::X86_64_RELOC_UNSIGNED, false, 2));
        }
        RelocationKind::Call32 => flags(macho::X86_64_RELOC_BRANCH, true, 2),
        RelocationKind::SlotRelative32 => flags(macho::X86_64_RELOC_GOT, true, 2),
        RelocationKind::Branch26 => flags(macho::ARM64_RELOC_BRANCH26, true, 2),
        RelocationKind::Page21 => flags(macho::ARM64_RELOC_PAGE21, true, 2),
        RelocationKind::PageOffset12 { .. } => flags(macho::ARM64_RELOC_PAGEOFF12, false, 2),
        RelocationKind::SlotPage21 => flags(macho::ARM64_RELOC_GOT_LOAD_PAGE21, true, 2),
        RelocationKind::SlotPageOffset12 => flags(macho::ARM64_RELOC_GOT_LOAD_PAGEOFF12, false, 2),
    };
    add(symbol, addend, flags)
}
