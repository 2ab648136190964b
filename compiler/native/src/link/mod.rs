//! The static linker: joins a program with the parts of the runtime that it reaches, and writes the file.

mod bytes;
mod elf;
mod layout;
mod macho;
mod object_file;
mod runtime;
mod signature;

pub use object_file::write_object;
pub use runtime::language_layer;

use crate::unit::{Atom, Referent, Relocation, RelocationKind, Section, Unit};
use layout::Layout;
use rustc_hash::FxHashMap;
use terrace_ir::{Context, Cpu, Module, Os};
use terrace_passes::machine::undefined_symbol;
use terrace_source::{Diagnostic, Span};

/// An executable file, and where its atoms went.
pub struct Linked<'a> {
    /// The program's atoms, then the runtime's.
    pub unit: Unit<'a>,
    pub bytes: Vec<u8>,
    pub addresses: Vec<u64>,
    /// An address in the code, less its offset in the file.
    pub text_bias: u64,
}

/// Links `program`, which was compiled from `source` and exports `main`,
/// with the `[libc, language]` objects of the target's CPU.
pub fn link<'a>(
    ctx: &Context,
    source: &Module,
    program: Unit<'a>,
    objects: [&'a [u8]; 2],
) -> Result<Linked<'a>, Diagnostic> {
    let target = ctx.target;
    let lacking = |name: &str| Diagnostic::error(Span::NONE, format!("the runtime library lacks '{name}'"));
    let undefined = |name: &str| undefined_symbol(ctx, source, name).unwrap_or_else(|| lacking(name));
    let (mut unit, entry) = runtime::add_runtime(program, objects, target, undefined)?;
    add_slots_and_stubs(&mut unit, target.cpu());
    let mut layout = Layout::new(&unit);
    let (bytes, text_bias) = match target.os() {
        Os::Macos => macho::write(&mut layout, entry, target.cpu())?,
        Os::Linux | Os::Wasi => elf::write(&mut layout, entry, target.cpu())?,
    };
    let addresses = layout.addresses;
    Ok(Linked { unit, bytes, addresses, text_bias })
}

/// Turns references through a slot into plain references to a new atom that holds the address, and calls of imported
/// functions into calls of a stub that jumps through such a slot.
fn add_slots_and_stubs(unit: &mut Unit, cpu: Cpu) {
    let (mut slots, mut stubs) = (FxHashMap::default(), FxHashMap::default());
    // Stubs join the list as it is walked, and get their own slots in turn.
    let mut index = 0;
    while index < unit.atoms.len() {
        let mut relocations = std::mem::take(&mut unit.atoms[index].relocations);
        for relocation in &mut relocations {
            let referent = relocation.referent;
            let mut slot = || *slots.entry(referent).or_insert_with(|| unit.add(slot_atom(referent)));
            let (kind, atom) = match relocation.kind {
                RelocationKind::SlotRelative32 => (RelocationKind::Relative32, slot()),
                RelocationKind::SlotPage21 => (RelocationKind::Page21, slot()),
                RelocationKind::SlotPageOffset12 => (RelocationKind::PageOffset12 { shift: 3 }, slot()),
                kind @ (RelocationKind::Call32 | RelocationKind::Branch26)
                    if matches!(referent, Referent::External(_)) =>
                {
                    (kind, *stubs.entry(referent).or_insert_with(|| unit.add(stub_atom(unit, referent, cpu))))
                }
                _ => continue,
            };
            (relocation.kind, relocation.referent) = (kind, Referent::Atom(atom, 0));
        }
        unit.atoms[index].relocations = relocations;
        index += 1;
    }
}

fn slot_atom<'a>(referent: Referent) -> Atom<'a> {
    let relocations = vec![Relocation { offset: 0, kind: RelocationKind::Absolute64, referent, addend: 0 }];
    Atom { relocations, ..Atom::new("", Section::Pointers, 8, vec![0; 8]) }
}

fn stub_atom<'a>(unit: &Unit, referent: Referent, cpu: Cpu) -> Atom<'a> {
    const JMP_THROUGH_RIP: [u8; 6] = [0xff, 0x25, 0, 0, 0, 0];
    const ADRP_LDR_BR_X16: [u32; 3] = [0x9000_0010, 0xf940_0210, 0xd61f_0200];
    let at = |offset, kind, addend| Relocation { offset, kind, referent, addend };
    let (code, relocations) = if cpu == Cpu::X86_64 {
        (JMP_THROUGH_RIP.to_vec(), vec![at(2, RelocationKind::SlotRelative32, -4)])
    } else {
        let relocations = vec![at(0, RelocationKind::SlotPage21, 0), at(4, RelocationKind::SlotPageOffset12, 0)];
        (ADRP_LDR_BR_X16.map(u32::to_le_bytes).concat(), relocations)
    };
    Atom { relocations, ..Atom::new(format!("{}$stub", unit.name_of(referent)), Section::Text, 4, code) }
}
