//! Machine code as text, with names for its symbols and labels for its branches.

use crate::compile::CodeSource;
use crate::unit::{Relocation, RelocationKind, Unit};
use iced_x86::{Formatter, IntelFormatter, OpKind};
use std::collections::BTreeSet;
use terrace_ir::Cpu;
use terrace_ir::print::Listing;
use terrace_source::Span;
use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64;

/// Stands in an instruction's text for the address that it refers to.
const PLACE: &str = "\u{1}";

#[derive(Default)]
struct Instruction {
    text: String,
    length: usize,
    /// The offset in the function of what it refers to, and whether that is data.
    target: Option<(i64, bool)>,
    jumps_through_register: bool,
}

/// Appends the function that `source` describes, whose bytes are `code` and start at `address`.
pub fn function(listing: &mut Listing, cpu: Cpu, unit: &Unit, source: &CodeSource, code: &[u8], address: u64) {
    let atom = &unit.atoms[source.atom];
    let mut relocations = atom.relocations.iter().peekable();
    let (mut lines, mut labels, mut data) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
    let (mut formatter, mut offset) = (x86_formatter(), 0);
    // Cranelift puts a jump table right after its jump, and constants after the code.
    let (mut table, mut in_data) = (None, false);
    while offset < code.len() {
        in_data = data.contains(&offset) || in_data && !labels.contains(&offset);
        table = table.filter(|&start| start == offset || !labels.contains(&offset));
        let entry = table.and_then(|start| table_entry(code, offset, start));
        let mut instruction = match entry {
            Some(entry) => entry,
            None if in_data => {
                raw_bytes(&code[offset..], data.range(offset + 1..).next().map_or(16, |next| next - offset))
            }
            None if cpu == Cpu::X86_64 => x86(&mut formatter, code, offset),
            None => aarch64(code, offset),
        };
        let end = offset + instruction.length;
        if instruction.jumps_through_register {
            table = Some(end);
        }
        if let Some(relocation) = relocations.next_if(|relocation| relocation.offset < end as u64) {
            instruction.text = with_symbol(&instruction.text, unit, relocation);
        } else if let Some((target, is_data)) = instruction.target {
            if is_data { &mut data } else { &mut labels }.insert(target as usize);
            instruction.text = instruction.text.replace(PLACE, &format!(".L{target:x}"));
        }
        lines.push((offset, instruction.text));
        offset = end;
    }

    listing.push_line(source.span, &format!("{}:", atom.name));
    let mut ranges = source.ranges.iter().peekable();
    for (offset, text) in lines {
        while ranges.next_if(|(range, _)| range.end as usize <= offset).is_some() {}
        let span =
            ranges.peek().filter(|(range, _)| range.start as usize <= offset).map_or(source.span, |range| range.1);
        if labels.contains(&offset) || data.contains(&offset) {
            listing.push_line(span, &format!(".L{offset:x}:"));
        }
        let (mnemonic, operands) = text.split_once(' ').unwrap_or((&text, ""));
        listing.push_line(span, format!("  {:6x}:  {mnemonic:<9} {operands}", address + offset as u64).trim_end());
    }
    listing.push_line(Span::NONE, "");
}

fn with_symbol(text: &str, unit: &Unit, relocation: &Relocation) -> String {
    let name = unit.name_of(relocation.referent);
    match relocation.kind {
        RelocationKind::SlotRelative32 | RelocationKind::SlotPage21 => text.replace(PLACE, &format!("{name}@got")),
        RelocationKind::PageOffset12 { .. } | RelocationKind::SlotPageOffset12 => format!("{text}  ; {name}"),
        _ => text.replace(PLACE, name),
    }
}

fn table_entry(code: &[u8], offset: usize, table: usize) -> Option<Instruction> {
    let target = table as i64 + i64::from(i32::from_le_bytes(*code[offset..].first_chunk()?));
    let (text, is_inside) = (format!(".long {PLACE} - .L{table:x}"), (0..code.len() as i64).contains(&target));
    is_inside.then_some(Instruction { text, length: 4, target: Some((target, false)), ..Instruction::default() })
}

fn raw_bytes(bytes: &[u8], limit: usize) -> Instruction {
    let shown: Vec<String> = bytes.iter().take(limit.min(16)).map(|byte| format!("{byte:#04x}")).collect();
    Instruction { text: format!(".byte {}", shown.join(", ")), length: shown.len(), ..Instruction::default() }
}

fn x86_formatter() -> IntelFormatter {
    struct Places;
    impl iced_x86::SymbolResolver for Places {
        fn symbol(
            &mut self,
            instruction: &iced_x86::Instruction,
            _: u32,
            _: Option<u32>,
            address: u64,
            _: u32,
        ) -> Option<iced_x86::SymbolResult<'_>> {
            (x86_target(instruction)?.0 as u64 == address).then(|| iced_x86::SymbolResult::with_str(address, PLACE))
        }
    }
    let mut formatter = IntelFormatter::with_options(Some(Box::new(Places)), None);
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_space_after_operand_separator(true);
    options.set_show_branch_size(false);
    formatter
}

fn x86_target(instruction: &iced_x86::Instruction) -> Option<(i64, bool)> {
    if instruction.op0_kind() == OpKind::NearBranch64 {
        return Some((instruction.near_branch64() as i64, false));
    }
    let is_read = instruction.mnemonic() != iced_x86::Mnemonic::Lea;
    instruction.is_ip_rel_memory_operand().then(|| (instruction.ip_rel_memory_address() as i64, is_read))
}

fn x86(formatter: &mut IntelFormatter, code: &[u8], offset: usize) -> Instruction {
    let decoded =
        iced_x86::Decoder::with_ip(64, &code[offset..], offset as u64, iced_x86::DecoderOptions::NONE).decode();
    // Zeros pad the code up to its constants.
    if decoded.is_invalid()
        || code[offset] == 0 && code.get(offset + 1).is_none_or(|&next| next == 0 || offset % 2 == 1)
    {
        return raw_bytes(
            &code[offset..],
            code[offset..].iter().take(4 - offset % 4).take_while(|&&byte| byte == 0).count().max(1),
        );
    }
    let mut text = String::new();
    formatter.format(&decoded, &mut text);
    let jumps_through_register = decoded.code() == iced_x86::Code::Jmp_rm64;
    Instruction { text, length: decoded.len(), target: x86_target(&decoded), jumps_through_register }
}

fn aarch64(code: &[u8], offset: usize) -> Instruction {
    let Ok(decoded) = a64::InstDecoder::default().decode(&mut U8Reader::new(&code[offset..])) else {
        return raw_bytes(&code[offset..], 4);
    };
    let mut instruction = Instruction { text: decoded.to_string(), length: 4, ..Instruction::default() };
    for operand in decoded.operands {
        if let a64::Operand::PCOffset(distance) = operand {
            instruction.text = instruction.text.replace(&operand.to_string(), PLACE);
            instruction.target = Some((offset as i64 + distance, decoded.opcode == a64::Opcode::LDR));
        }
    }
    instruction.jumps_through_register = decoded.opcode == a64::Opcode::BR;
    instruction
}
