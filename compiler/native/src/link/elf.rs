//! Static ELF executables, as in the System V gABI: read-only, executable and writable segments, then symbols and
//! section headers for debuggers and profilers.

use super::bytes::Put;
use super::layout::{Layout, Placed};
use crate::unit::{Referent, Section};
use object::elf::*;
use terrace_ir::Cpu;
use terrace_source::Diagnostic;

const BASE_ADDRESS: u64 = 0x40_0000;
const FILE_HEADER_SIZE: u16 = 64;
const PROGRAM_HEADER_SIZE: u16 = 56;
const SECTION_HEADER_SIZE: u16 = 64;
const SYMBOL_SIZE: u64 = 24;
const PROGRAM_HEADERS: u16 = 4;
/// The null section, the five of [`Section`], the symbols and the strings.
const SECTION_HEADERS: u16 = 8;

/// Gives the file, and the bias of its code.
pub fn write(layout: &mut Layout, entry: Referent, cpu: Cpu) -> Result<(Vec<u8>, u64), Diagnostic> {
    // AArch64 kernels may use pages of up to 64 KiB.
    let (machine, page) = if cpu == Cpu::X86_64 { (EM_X86_64, 1 << 12) } else { (EM_AARCH64, 1 << 16) };
    let headers_end = BASE_ADDRESS + u64::from(FILE_HEADER_SIZE + PROGRAM_HEADERS * PROGRAM_HEADER_SIZE);
    // A segment starts one page further on in memory, so that the file needs no padding.
    let constants = layout.place(Section::ReadOnly, headers_end, BASE_ADDRESS);
    let pointers = layout.place(Section::Pointers, constants.end(), BASE_ADDRESS);
    let text = layout.place(Section::Text, pointers.end() + page, pointers.bias() + page);
    let data = layout.place(Section::Data, text.end() + page, text.bias() + page);
    let zero = layout.place(Section::Zero, data.end(), data.bias());
    let sections = [constants, pointers, text, data, zero];

    let mut file = layout.contents(&sections)?;
    let section_headers = append_tables(&mut file, layout, &sections);

    let mut headers = Vec::new();
    headers.bytes(&ELFMAG).bytes(&[ELFCLASS64.0, ELFDATA2LSB.0, EV_CURRENT.0]).align(16);
    headers.u16s(&[ET_EXEC.0, machine.0]).u32s(&[EV_CURRENT.0.into()]);
    headers.u64s(&[layout.address_of(entry), FILE_HEADER_SIZE.into(), section_headers]).u32s(&[0]);
    headers.u16s(&[FILE_HEADER_SIZE, PROGRAM_HEADER_SIZE, PROGRAM_HEADERS]);
    headers.u16s(&[SECTION_HEADER_SIZE, SECTION_HEADERS, SECTION_HEADERS - 1]);
    let mut load = |flags: ProgramFlags, offset, address, file_size, memory_size| {
        headers.u32s(&[PT_LOAD.0, flags.0]).u64s(&[offset, address, address, file_size, memory_size, page]);
    };
    load(PF_R, 0, BASE_ADDRESS, pointers.file_end(), pointers.file_end());
    load(PF_R | PF_X, text.file_offset, text.address, text.size, text.size);
    load(PF_R | PF_W, data.file_offset, data.address, data.size, zero.end() - data.address);
    headers.u32s(&[PT_GNU_STACK.0, (PF_R | PF_W).0]).u64s(&[0, 0, 0, 0, 0, 16]);
    file[..headers.len()].copy_from_slice(&headers);
    Ok((file, text.bias()))
}

/// Appends the symbols, the strings and the section headers. Returns the offset of the last.
fn append_tables(file: &mut Vec<u8>, layout: &Layout, sections: &[Placed]) -> u64 {
    let mut strings = vec![0];
    let mut name = |text: &str| {
        let offset = strings.len() as u32;
        strings.c_string(text);
        offset
    };
    let mut headers = vec![0; SECTION_HEADER_SIZE.into()];
    let symbols_offset = file.align(8).len() as u64;
    file.bytes(&[0; SYMBOL_SIZE as usize]);
    for (number, placed) in (1..).zip(sections) {
        let (title, kind, flags, symbol_kind) = match placed.section {
            Section::Text => (".text", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, STT_FUNC),
            Section::ReadOnly => (".rodata", SHT_PROGBITS, SHF_ALLOC, STT_OBJECT),
            Section::Pointers => (".data.rel.ro", SHT_PROGBITS, SHF_ALLOC, STT_OBJECT),
            Section::Data => (".data", SHT_PROGBITS, SHF_ALLOC | SHF_WRITE, STT_OBJECT),
            Section::Zero => (".bss", SHT_NOBITS, SHF_ALLOC | SHF_WRITE, STT_OBJECT),
        };
        headers.u32s(&[name(title), kind.0]);
        headers.u64s(&[flags.0, placed.address, placed.file_offset, placed.size]);
        headers.u32s(&[0, 0]).u64s(&[placed.alignment, 0]);
        for (atom, address) in layout.atoms(placed.section).filter(|(atom, _)| !atom.name.is_empty()) {
            file.u32s(&[name(&atom.name)]).bytes(&[SymbolInfo::new(STB_LOCAL, symbol_kind).0, STV_DEFAULT.0]);
            file.u16s(&[number]).u64s(&[address, atom.size]);
        }
    }
    let (strings_offset, strings_name) = (file.len() as u64, name(".strtab"));
    let symbols_size = strings_offset - symbols_offset;
    headers.u32s(&[name(".symtab"), SHT_SYMTAB.0]).u64s(&[0, 0, symbols_offset, symbols_size]);
    headers.u32s(&[(SECTION_HEADERS - 1).into(), (symbols_size / SYMBOL_SIZE) as u32]).u64s(&[8, SYMBOL_SIZE]);
    headers.u32s(&[strings_name, SHT_STRTAB.0]).u64s(&[0, 0, strings_offset, strings.len() as u64]);
    headers.u32s(&[0, 0]).u64s(&[1, 0]);
    let headers_offset = file.bytes(&strings).align(8).len() as u64;
    file.bytes(&headers);
    headers_offset
}
