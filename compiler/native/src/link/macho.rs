//! Signed, position-independent Mach-O executables that dyld binds to libSystem.
//!
//! The structures are those of xnu's `mach-o/loader.h`; docs/executables.md lists the rules that the kernel and dyld
//! add. Addresses are fixed up by dyld's opcodes, which every macOS reads and which allow unaligned pointers.

use super::bytes::Put;
use super::layout::{Layout, Placed};
use super::signature;
use crate::unit::{Referent, RelocationKind, Section};
use object::macho::*;
use sha2::{Digest, Sha256};
use terrace_ir::Cpu;
use terrace_source::Diagnostic;

/// The size of `__PAGEZERO`, and so the address of the header.
const BASE_ADDRESS: u64 = 1 << 32;
/// Room for the header and the load commands, with some to spare for `codesign` and `install_name_tool`.
const HEADER_SPACE: u64 = 2048;
pub const MACOS_11: Version = Version(11 << 16);
const LIB_SYSTEM_ORDINAL: u8 = 1;

const REBASE_SET_POINTER_TYPE: u8 = 0x11;
const REBASE_SET_SEGMENT_AND_OFFSET: u8 = 0x20;
const REBASE_ONCE: u8 = 0x51;
const BIND_SET_LIBRARY: u8 = 0x10;
const BIND_SET_SYMBOL: u8 = 0x40;
const BIND_SET_POINTER_TYPE: u8 = 0x51;
const BIND_SET_SEGMENT_AND_OFFSET: u8 = 0x70;
const BIND_ONCE: u8 = 0x90;
const OPCODES_DONE: u8 = 0;

#[derive(Default)]
struct Segment {
    name: &'static str,
    address: u64,
    memory_size: u64,
    file_offset: u64,
    file_size: u64,
    protection: VmProt,
    flags: SegmentFlags,
    sections: Vec<Placed>,
}

/// The offsets and sizes of what `__LINKEDIT` holds, as the load commands list them.
struct Tables {
    rebases: [u32; 2],
    binds: [u32; 2],
    symbols_offset: u32,
    local_symbols: u32,
    imports: u32,
    strings: [u32; 2],
}

/// Gives the file, and the bias of its code.
pub fn write(layout: &mut Layout, entry: Referent, cpu: Cpu) -> Result<(Vec<u8>, u64), Diagnostic> {
    let page = if cpu == Cpu::X86_64 { 1 << 12 } else { 1 << 14 };
    let mut segments = vec![Segment { name: "__PAGEZERO", memory_size: BASE_ADDRESS, ..Segment::default() }];
    let (read_write, plain) = (VM_PROT_READ | VM_PROT_WRITE, SegmentFlags::default());
    for (name, protection, flags, reserved, members) in [
        ("__TEXT", VM_PROT_READ | VM_PROT_EXECUTE, plain, HEADER_SPACE, &[Section::Text, Section::ReadOnly][..]),
        ("__DATA_CONST", read_write, SG_READ_ONLY, 0, &[Section::Pointers]),
        ("__DATA", read_write, plain, 0, &[Section::Data, Section::Zero]),
        ("__LINKEDIT", VM_PROT_READ, plain, 0, &[]),
    ] {
        let last = &segments[segments.len() - 1];
        let (address, file_offset) = (last.address + last.memory_size, last.file_offset + last.file_size);
        let mut segment = Segment { name, address, file_offset, protection, flags, ..Segment::default() };
        let mut end = address + reserved;
        for &section in members {
            let placed = layout.place(section, end, address - file_offset);
            end = placed.end();
            segment.memory_size = (end - address).next_multiple_of(page);
            if section != Section::Zero {
                segment.file_size = segment.memory_size;
            }
            segment.sections.push(placed);
        }
        segments.push(segment);
    }

    let sections: Vec<Placed> = segments.iter().flat_map(|segment| segment.sections.clone()).collect();
    let mut file = layout.contents(&sections)?;
    let link_edit = segments.len() - 1;
    file.resize(segments[link_edit].file_offset as usize, 0);
    let tables = append_tables(&mut file, layout, &segments, &sections);
    let signed_size = file.align(16).len();
    let signature = [signed_size as u32, signature::size(signed_size) as u32];
    segments[link_edit].file_size = u64::from(signature[0] + signature[1]) - segments[link_edit].file_offset;
    segments[link_edit].memory_size = segments[link_edit].file_size.next_multiple_of(page);

    let entry_offset = layout.address_of(entry) - BASE_ADDRESS;
    let headers = headers(cpu, &segments, &tables, entry_offset, content_uuid(&file), signature);
    file[..headers.len()].copy_from_slice(&headers);
    signature::append(&mut file, segments[1].file_size);
    Ok((file, BASE_ADDRESS))
}

/// A hash of the contents, marked as a name-based UUID of RFC 4122.
fn content_uuid(contents: &[u8]) -> [u8; 16] {
    let hash = Sha256::digest(contents);
    let mut uuid: [u8; 16] = std::array::from_fn(|index| hash[index]);
    uuid[6] = uuid[6] & 0x0f | 0x30;
    uuid[8] = uuid[8] & 0x3f | 0x80;
    uuid
}

fn append_tables(file: &mut Vec<u8>, layout: &Layout, segments: &[Segment], sections: &[Placed]) -> Tables {
    let mut append = |bytes: &[u8]| {
        let offset = file.len();
        [offset as u32, (file.bytes(bytes).align(8).len() - offset) as u32]
    };
    let (rebases, binds) = fixups(layout, segments);
    let (rebases, binds) = (append(&rebases), append(&binds));

    let (mut symbols, mut strings) = (Vec::new(), b" \0".to_vec());
    let mut symbol = |name: &str, kind: SymbolFlags, section: u8, description: u16, address: u64| {
        symbols.u32s(&[strings.len() as u32]).bytes(&[kind.0, section]).u16s(&[description]).u64s(&[address]);
        strings.bytes(b"_").c_string(name);
    };
    let mut local_symbols = 0;
    for (number, placed) in (1..).zip(sections) {
        for (atom, address) in layout.atoms(placed.section).filter(|(atom, _)| !atom.name.is_empty()) {
            symbol(&atom.name, N_SECT.into(), number, 0, address);
            local_symbols += 1;
        }
    }
    symbol("_mh_execute_header", N_SECT | N_EXT, 1, REFERENCED_DYNAMICALLY.0, BASE_ADDRESS);
    let mut imports = layout.unit.externals.clone();
    imports.sort_unstable();
    imports.iter().for_each(|name| symbol(name, N_UNDF | N_EXT, NO_SECT, u16::from(LIB_SYSTEM_ORDINAL) << 8, 0));
    let (symbols_offset, imports) = (append(&symbols)[0], imports.len() as u32);
    Tables { rebases, binds, symbols_offset, local_symbols, imports, strings: append(&strings) }
}

/// The opcodes that slide each stored address, and those that fill the slots of imports.
fn fixups(layout: &Layout, segments: &[Segment]) -> (Vec<u8>, Vec<u8>) {
    let mut rebases = vec![REBASE_SET_POINTER_TYPE];
    let mut binds = vec![BIND_SET_LIBRARY | LIB_SYSTEM_ORDINAL, BIND_SET_POINTER_TYPE];
    for (number, segment) in (0..).zip(segments) {
        for (atom, address) in segment.sections.iter().flat_map(|placed| layout.atoms(placed.section)) {
            for pointer in atom.relocations.iter().filter(|relocation| relocation.kind == RelocationKind::Absolute64) {
                let offset = address + pointer.offset - segment.address;
                if let Referent::External(_) = pointer.referent {
                    binds.bytes(&[BIND_SET_SYMBOL, b'_']).c_string(layout.unit.name_of(pointer.referent));
                    binds.bytes(&[BIND_SET_SEGMENT_AND_OFFSET | number]).uleb128(offset).push(BIND_ONCE);
                } else {
                    rebases.bytes(&[REBASE_SET_SEGMENT_AND_OFFSET | number]).uleb128(offset).push(REBASE_ONCE);
                }
            }
        }
    }
    rebases.push(OPCODES_DONE);
    binds.push(OPCODES_DONE);
    (rebases, binds)
}

fn headers(
    cpu: Cpu,
    segments: &[Segment],
    tables: &Tables,
    entry: u64,
    uuid: [u8; 16],
    signature: [u32; 2],
) -> Vec<u8> {
    /// Where the path starts in `dylinker_command` and in `dylib_command`.
    const PATH_OFFSETS: [u32; 2] = [12, 24];
    const LIBRARY_VERSION: u32 = 1 << 16;
    let (mut commands, mut count) = (Vec::new(), 0);
    let mut command = |kind: LoadCommandType, fields: &[u8]| {
        commands.u32s(&[kind.0, 8 + fields.len().next_multiple_of(8) as u32]).bytes(fields).align(8);
        count += 1;
    };
    segments.iter().for_each(|segment| command(LC_SEGMENT_64, &segment_fields(segment)));
    let Tables { rebases, binds, symbols_offset, local_symbols: locals, imports, strings } = *tables;
    command(LC_DYLD_INFO_ONLY, Vec::new().u32s(&rebases).u32s(&binds).u32s(&[0; 6]));
    command(LC_SYMTAB, Vec::new().u32s(&[symbols_offset, locals + 1 + imports]).u32s(&strings));
    command(LC_DYSYMTAB, Vec::new().u32s(&[0, locals, locals, 1, locals + 1, imports]).u32s(&[0; 12]));
    command(LC_LOAD_DYLINKER, Vec::new().u32s(&[PATH_OFFSETS[0]]).c_string("/usr/lib/dyld"));
    command(LC_UUID, &uuid);
    command(LC_BUILD_VERSION, Vec::new().u32s(&[PLATFORM_MACOS.0, MACOS_11.0, MACOS_11.0, 0]));
    command(LC_MAIN, Vec::new().u64s(&[entry, 0]));
    let library = [PATH_OFFSETS[1], 0, LIBRARY_VERSION, LIBRARY_VERSION];
    command(LC_LOAD_DYLIB, Vec::new().u32s(&library).c_string("/usr/lib/libSystem.B.dylib"));
    command(LC_CODE_SIGNATURE, Vec::new().u32s(&signature));

    let (kind, subtype) = match cpu {
        Cpu::X86_64 => (CPU_TYPE_X86_64, CPU_SUBTYPE_X86_64_ALL),
        Cpu::Aarch64 | Cpu::Wasm32 => (CPU_TYPE_ARM64, CPU_SUBTYPE_ARM64_ALL),
    };
    let flags = MH_NOUNDEFS | MH_DYLDLINK | MH_TWOLEVEL | MH_PIE;
    let mut headers = Vec::new();
    headers.u32s(&[MH_MAGIC_64, kind.0, subtype.0, MH_EXECUTE.0]);
    headers.u32s(&[count, commands.len() as u32, flags.0, 0]).bytes(&commands);
    headers
}

fn segment_fields(segment: &Segment) -> Vec<u8> {
    let padded = |name: &str| format!("{name:\0<16}").into_bytes();
    let mut fields = padded(segment.name);
    fields.u64s(&[segment.address, segment.memory_size, segment.file_offset, segment.file_size]);
    fields.u32s(&[segment.protection.0, segment.protection.0, segment.sections.len() as u32, segment.flags.0]);
    for placed in &segment.sections {
        let (name, flags) = match placed.section {
            Section::Text => ("__text", S_ATTR_PURE_INSTRUCTIONS | S_ATTR_SOME_INSTRUCTIONS),
            Section::ReadOnly | Section::Pointers => ("__const", S_REGULAR.into()),
            Section::Data => ("__data", S_REGULAR.into()),
            Section::Zero => ("__bss", S_ZEROFILL.into()),
        };
        let file_offset = if placed.section == Section::Zero { 0 } else { placed.file_offset as u32 };
        fields.bytes(&padded(name)).bytes(&padded(segment.name)).u64s(&[placed.address, placed.size]);
        fields.u32s(&[file_offset, placed.alignment.trailing_zeros(), 0, 0, flags.0, 0, 0, 0]);
    }
    fields
}
