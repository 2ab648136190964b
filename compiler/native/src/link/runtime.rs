//! Reads the runtime's ELF objects, taking only the sections that the program reaches.
//!
//! The runtime's references bind to the runtime, so a program may reuse any of its names. The exceptions are the
//! allocator, which a program may replace, and the `_terrace_` names below.

use crate::unit::{Atom, Export, Referent, Relocation, RelocationKind, Section, Unit};
use object::read::elf::{FileHeader, Rela, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{LittleEndian, SectionIndex, SymbolIndex, elf};
use rustc_hash::FxHashMap;
use terrace_ir::{Cpu, Os, Target};
use terrace_passes::machine::REPLACEABLE;
use terrace_source::{Diagnostic, Span};

type Header = elf::FileHeader64<LittleEndian>;
const ENDIAN: LittleEndian = LittleEndian;

struct Object<'a> {
    data: &'a [u8],
    sections: SectionTable<'a, Header>,
    symbols: SymbolTable<'a, Header>,
    relocations: Vec<&'a [elf::Rela64<LittleEndian>]>,
    /// The atom that each section has become.
    atoms: Vec<Option<usize>>,
}

struct Reader<'a> {
    target: Target,
    objects: Vec<Object<'a>>,
    /// The object and symbol of each name that the runtime defines.
    definitions: FxHashMap<&'a str, (usize, SymbolIndex)>,
    unit: Unit<'a>,
    /// Sections whose relocations are still to be read: object, section and atom.
    pending: Vec<(usize, SectionIndex, usize)>,
    /// The program's definitions that the runtime uses.
    from_program: FxHashMap<&'a str, Referent>,
}

/// Why the runtime could not be read, which means that the bytes are not this compiler's runtime.
struct Damaged(String);

impl From<object::Error> for Damaged {
    fn from(error: object::Error) -> Self {
        Damaged(error.to_string())
    }
}

impl From<Damaged> for Diagnostic {
    fn from(Damaged(reason): Damaged) -> Self {
        Diagnostic::error(Span::NONE, format!("cannot read the runtime library: {reason}"))
    }
}

/// Adds what `program` needs of the runtime, and gives the entry point. The only externals left are libSystem's.
pub fn add_runtime<'a>(
    mut program: Unit<'a>,
    objects: [&'a [u8]; 2],
    target: Target,
    undefined: impl Fn(&str) -> Diagnostic,
) -> Result<(Unit<'a>, Referent), Diagnostic> {
    let (externals, program_atoms) = (std::mem::take(&mut program.externals), program.atoms.len());
    let mut reader = Reader::new(program, &objects, target)?;
    for export in &reader.unit.exports {
        let name = if export.name == "main" { "_terrace_main" } else { export.name };
        if name.starts_with("_terrace_") || REPLACEABLE.contains(&name) {
            reader.from_program.insert(name, Referent::Atom(export.atom, export.offset));
        }
    }
    if !reader.from_program.contains_key("_terrace_main") {
        return Err(Diagnostic::error(Span::NONE, "the program has no main function"));
    }
    let mut resolved = Vec::with_capacity(externals.len());
    for name in externals {
        let is_offered = name != "__builtin_syscall6" || target.os() == Os::Linux;
        resolved.push(reader.definition(name)?.filter(|_| is_offered).ok_or_else(|| undefined(name))?);
    }
    for relocation in reader.unit.atoms[..program_atoms].iter_mut().flat_map(|atom| &mut atom.relocations) {
        if let Referent::External(index) = relocation.referent {
            relocation.referent = resolved[index];
        }
    }
    let entry = reader.undefined("_terrace_os_start")?;
    Ok((reader.finish()?, entry))
}

/// The whole language layer, with its uses of the C library as externals.
pub fn language_layer(object: &[u8], target: Target) -> Result<Unit<'_>, Diagnostic> {
    let mut reader = Reader::new(Unit::default(), &[object], target)?;
    let symbols = reader.objects[0].symbols;
    for (index, symbol) in symbols.enumerate() {
        if !symbol.is_local() && !symbol.is_undefined(ENDIAN) && symbol.st_visibility() == elf::STV_DEFAULT {
            let name = reader.objects[0].symbol_name(symbol)?;
            if let Referent::Atom(atom, offset) = reader.defined(0, index)? {
                reader.unit.exports.push(Export { name, atom, offset, weak: false });
            }
        }
    }
    Ok(reader.finish()?)
}

impl<'a> Object<'a> {
    fn parse(data: &'a [u8], cpu: Cpu) -> Result<Self, Damaged> {
        let header = Header::parse(data)?;
        if header.e_machine(ENDIAN) != if cpu == Cpu::X86_64 { elf::EM_X86_64 } else { elf::EM_AARCH64 } {
            return Err(Damaged("it is for another CPU".into()));
        }
        let sections = header.sections(ENDIAN, data)?;
        let symbols = sections.symbols(ENDIAN, data, elf::SHT_SYMTAB)?;
        let mut relocations = vec![&[][..]; sections.len()];
        for section in sections.iter() {
            if let Some((entries, _)) = section.rela(ENDIAN, data)? {
                relocations[section.info_link(ENDIAN).0] = entries;
            }
        }
        Ok(Object { data, sections, symbols, relocations, atoms: vec![None; sections.len()] })
    }

    fn symbol_name(&self, symbol: &elf::Sym64<LittleEndian>) -> Result<&'a str, Damaged> {
        text(self.symbols.symbol_name(ENDIAN, symbol)?)
    }

    /// A section as an atom, without its relocations.
    fn atom(&self, index: SectionIndex) -> Result<Atom<'a>, Damaged> {
        let header = self.sections.section(index)?;
        let flags = header.sh_flags(ENDIAN);
        let title = text(self.sections.section_name(ENDIAN, header)?)?;
        let section = match header.sh_type(ENDIAN) {
            elf::SHT_NOBITS => Section::Zero,
            _ if flags.contains(elf::SHF_EXECINSTR) => Section::Text,
            _ if title.starts_with(".data.rel.ro") => Section::Pointers,
            _ if flags.contains(elf::SHF_WRITE) => Section::Data,
            _ => Section::ReadOnly,
        };
        let function = title.strip_prefix(".text.").map(|name| name.trim_prefix("unlikely."));
        Ok(Atom {
            name: function.unwrap_or_default().into(),
            section,
            alignment: header.sh_addralign(ENDIAN).max(1),
            size: header.sh_size(ENDIAN),
            bytes: header.data(ENDIAN, self.data)?.into(),
            relocations: Vec::new(),
        })
    }
}

fn text(bytes: &[u8]) -> Result<&str, Damaged> {
    str::from_utf8(bytes).map_err(|error| Damaged(error.to_string()))
}

impl<'a> Reader<'a> {
    fn new(unit: Unit<'a>, objects: &[&'a [u8]], target: Target) -> Result<Self, Damaged> {
        let objects = objects.iter().map(|data| Object::parse(data, target.cpu())).collect::<Result<Vec<_>, _>>()?;
        let mut definitions = FxHashMap::default();
        for (number, object) in objects.iter().enumerate() {
            for (index, symbol) in object.symbols.enumerate() {
                if !symbol.is_local() && !symbol.is_undefined(ENDIAN) {
                    definitions.entry(object.symbol_name(symbol)?).or_insert((number, index));
                }
            }
        }
        Ok(Reader { target, objects, definitions, unit, pending: Vec::new(), from_program: FxHashMap::default() })
    }

    fn definition(&mut self, name: &str) -> Result<Option<Referent>, Damaged> {
        self.definitions.get(name).copied().map(|(object, symbol)| self.defined(object, symbol)).transpose()
    }

    fn defined(&mut self, number: usize, index: SymbolIndex) -> Result<Referent, Damaged> {
        let object = &mut self.objects[number];
        let symbol = object.symbols.symbol(index)?;
        let section = object.symbols.symbol_section(ENDIAN, symbol, index)?;
        let section = section.ok_or_else(|| Damaged("a symbol lies in no section".into()))?;
        let atom = match object.atoms.get(section.0) {
            Some(&Some(atom)) => atom,
            _ => {
                let atom = self.unit.add(object.atom(section)?);
                object.atoms[section.0] = Some(atom);
                self.pending.push((number, section, atom));
                atom
            }
        };
        Ok(Referent::Atom(atom, symbol.st_value(ENDIAN)))
    }

    /// What a name means to an object of the runtime that does not define it.
    fn undefined(&mut self, name: &'a str) -> Result<Referent, Damaged> {
        let system = if self.target.os() == Os::Macos { "macos" } else { "linux" };
        let found = match name.strip_prefix("_terrace_os_") {
            Some(call) => self.definition(&format!("_terrace_{system}_{call}"))?,
            None => self.definition(name)?,
        };
        if let Some(referent) = found {
            return Ok(referent);
        }
        let has_libc = self.objects.len() > 1;
        let name = match name.strip_prefix("_terrace_system_") {
            Some(import) => import,
            None if has_libc => return Err(Damaged(format!("nothing defines `{name}`"))),
            None => name,
        };
        let externals = &mut self.unit.externals;
        Ok(Referent::External(externals.iter().position(|&external| external == name).unwrap_or_else(|| {
            externals.push(name);
            externals.len() - 1
        })))
    }

    fn referent(&mut self, number: usize, index: SymbolIndex) -> Result<Referent, Damaged> {
        let symbol = self.objects[number].symbols.symbol(index)?;
        if symbol.is_local() {
            return self.defined(number, index);
        }
        let name = self.objects[number].symbol_name(symbol)?;
        match self.from_program.get(name) {
            Some(&referent) => Ok(referent),
            None => self.undefined(name),
        }
    }

    fn finish(mut self) -> Result<Unit<'a>, Damaged> {
        while let Some((number, section, atom)) = self.pending.pop() {
            for entry in self.objects[number].relocations[section.0] {
                let relocation = Relocation {
                    offset: entry.r_offset(ENDIAN),
                    kind: relocation_kind(self.target.cpu(), entry.r_type(ENDIAN, false))?,
                    referent: self.referent(number, SymbolIndex(entry.r_sym(ENDIAN, false) as usize))?,
                    addend: entry.r_addend(ENDIAN),
                };
                self.unit.atoms[atom].relocations.push(relocation);
            }
        }
        Ok(self.unit)
    }
}

/// ELF's numbers for each kind. The first for a kind is the one that objects are written with.
pub fn relocation_numbers(cpu: Cpu) -> &'static [(elf::RelocationType, RelocationKind)] {
    use RelocationKind::*;
    match cpu {
        Cpu::X86_64 => &[
            (elf::R_X86_64_PC32, Relative32),
            (elf::R_X86_64_PLT32, Call32),
            (elf::R_X86_64_64, Absolute64),
            (elf::R_X86_64_GOTPCREL, SlotRelative32),
            (elf::R_X86_64_GOTPCRELX, SlotRelative32),
            (elf::R_X86_64_REX_GOTPCRELX, SlotRelative32),
        ],
        Cpu::Aarch64 | Cpu::Wasm32 => &[
            (elf::R_AARCH64_CALL26, Branch26),
            (elf::R_AARCH64_JUMP26, Branch26),
            (elf::R_AARCH64_ADR_PREL_PG_HI21, Page21),
            (elf::R_AARCH64_ADD_ABS_LO12_NC, PageOffset12 { shift: 0 }),
            (elf::R_AARCH64_LDST8_ABS_LO12_NC, PageOffset12 { shift: 0 }),
            (elf::R_AARCH64_LDST16_ABS_LO12_NC, PageOffset12 { shift: 1 }),
            (elf::R_AARCH64_LDST32_ABS_LO12_NC, PageOffset12 { shift: 2 }),
            (elf::R_AARCH64_LDST64_ABS_LO12_NC, PageOffset12 { shift: 3 }),
            (elf::R_AARCH64_LDST128_ABS_LO12_NC, PageOffset12 { shift: 4 }),
            (elf::R_AARCH64_ABS64, Absolute64),
            (elf::R_AARCH64_PREL32, Relative32),
            (elf::R_AARCH64_ADR_GOT_PAGE, SlotPage21),
            (elf::R_AARCH64_LD64_GOT_LO12_NC, SlotPageOffset12),
        ],
    }
}

fn relocation_kind(cpu: Cpu, number: elf::RelocationType) -> Result<RelocationKind, Damaged> {
    let entry = relocation_numbers(cpu).iter().find(|entry| entry.0 == number);
    entry.map(|entry| entry.1).ok_or_else(|| Damaged(format!("it has a relocation of the unknown type {number}")))
}
