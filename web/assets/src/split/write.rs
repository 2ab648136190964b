//! Writes the core and the parts.

use super::read::{Function, Linked, Node};
use super::{Home, Homes};
use crate::parts::Part;
use std::collections::{BTreeMap, BTreeSet};
use wasm_encoder::{
    CodeSection, ConstExpr, CustomSection, DataSection, ElementSection, Elements, Encode, EntityType, ExportKind,
    ExportSection, FunctionSection, GlobalSection, GlobalType, ImportSection, InstructionSink, MemoryType, Module,
    NameMap, NameSection, RawSection, RefType, SectionId, TableSection, TableType, ValType,
};
use wasmparser::{BinaryReader, ExternalKind};

const PADDED_BYTES: usize = 5;
const CALL: u8 = 0x10;
/// A data segment's header takes about this much, so shorter gaps in the core's data are not worth leaving out.
const SEGMENT_HEADER_BYTES: usize = 8;

struct Writer<'a> {
    linked: &'a Linked<'a>,
    homes: &'a Homes,
    /// The linker's table, and then the functions that are now called through it. The key is the function.
    slots: BTreeMap<usize, u32>,
    /// The core's functions that parts call.
    shared: BTreeSet<usize>,
    /// The functions of parts that something outside that part uses.
    entered: BTreeSet<usize>,
}

pub fn modules(linked: &Linked, homes: &Homes, parts: &[Part]) -> (Vec<u8>, Vec<Vec<u8>>) {
    let slots = linked.table.iter().copied().zip(1..).collect();
    let mut writer = Writer { linked, homes, slots, shared: BTreeSet::new(), entered: BTreeSet::new() };
    let functions = linked.functions.iter().map(|function| &function.uses).zip(&homes.functions);
    let data = linked.data.iter().map(|datum| &datum.uses).zip(&homes.data);
    for (uses, &home) in functions.chain(data).chain([(&linked.roots, &Some(Home::Core))]) {
        for &used in uses.iter().filter(|_| home.is_some()) {
            if let Node::Function(used) = used
                && ![home, Some(Home::Core)].contains(&homes.functions[used])
            {
                let next = writer.slots.len() as u32 + 1;
                writer.slots.entry(used).or_insert(next);
                writer.entered.insert(used);
            }
        }
    }
    let others = (0..parts.len()).map(|part| writer.part(Home::Part(part))).collect();
    (writer.core(parts), others)
}

impl Writer<'_> {
    fn functions_of(&self, home: Home) -> Vec<usize> {
        (0..self.linked.functions.len()).filter(|&index| self.homes.functions[index] == Some(home)).collect()
    }

    fn copy_section(&self, module: &mut Module, id: SectionId) {
        module
            .section(&RawSection { id: id as u8, data: &self.linked.file[self.linked.sections[&(id as u8)].clone()] });
    }

    fn part(&mut self, home: Home) -> Vec<u8> {
        let (linked, own) = (self.linked, self.functions_of(home));
        let callees = own.iter().flat_map(|&index| &linked.functions[index].numbers).filter_map(|it| it.callee);
        let imported: BTreeSet<usize> = callees.filter(|&it| self.homes.functions[it] == Some(Home::Core)).collect();
        let indices: BTreeMap<usize, u32> = imported.iter().chain(&own).copied().zip(0..).collect();

        let mut imports = ImportSection::new();
        let memory = MemoryType { minimum: 0, maximum: None, memory64: false, shared: false, page_size_log2: None };
        imports.import("", "memory", memory).import("", "table", table_type(0));
        for (index, (ty, _)) in linked.globals.iter().enumerate() {
            imports.import("", &format!("global {index}"), global_type(ty.mutable));
        }
        for &index in &imported {
            imports.import("", &index.to_string(), EntityType::Function(linked.functions[index].signature));
        }
        let (signatures, code) = self.definitions(&own, &indices);
        let slots = own.iter().filter_map(|index| Some((*self.slots.get(index)?, indices[index])));

        let mut module = Module::new();
        self.copy_section(&mut module, SectionId::Type);
        module
            .section(&imports)
            .section(&signatures)
            .section(&elements(slots))
            .section(&code)
            .section(&self.data(home));
        self.shared.extend(imported);
        module.finish()
    }

    fn core(&self, parts: &[Part]) -> Vec<u8> {
        let (linked, own) = (self.linked, self.functions_of(Home::Core));
        let indices: BTreeMap<usize, u32> = own.iter().copied().zip(0..).collect();
        let (mut signatures, mut code) = self.definitions(&own[linked.imports.len()..], &indices);
        let flag = |part: usize| (linked.globals.len() + part) as u32;

        let mut slots: Vec<_> =
            own.iter().filter_map(|index| Some((*self.slots.get(index)?, indices[index]))).collect();
        let mut stubs = BTreeMap::new();
        for &index in &self.entered {
            let Some(Home::Part(part)) = self.homes.functions[index] else { unreachable!("only parts are entered") };
            let signature = linked.functions[index].signature;
            let stub = stubs.entry((part, signature)).or_insert_with(|| {
                let mut stub = wasm_encoder::Function::new([]);
                stub.instructions().i32_const(1).global_set(flag(part)).unreachable().end();
                signatures.function(signature);
                linked.imports.len() as u32 + code.function(&stub).len() - 1
            });
            slots.push((self.slots[&index], *stub));
        }

        let (mut globals, mut exports) = (GlobalSection::new(), ExportSection::new());
        for export in &linked.exports {
            match export.kind {
                ExternalKind::Func => exports.export(export.name, ExportKind::Func, indices[&(export.index as usize)]),
                ExternalKind::Memory => exports.export(export.name, ExportKind::Memory, export.index),
                _ => exports.export(export.name, ExportKind::Global, export.index),
            };
        }
        exports.export("table", ExportKind::Table, 0);
        for (index, (ty, value)) in linked.globals.iter().enumerate() {
            globals.global(global_type(ty.mutable), &ConstExpr::i32_const(*value));
            exports.export(&format!("global {index}"), ExportKind::Global, index as u32);
        }
        for (index, part) in parts.iter().enumerate() {
            globals.global(global_type(true), &ConstExpr::i32_const(0));
            exports.export(&format!("lacks {}", part.name), ExportKind::Global, flag(index));
        }
        for index in &self.shared {
            exports.export(&index.to_string(), ExportKind::Func, indices[index]);
        }

        let mut module = Module::new();
        self.copy_section(&mut module, SectionId::Type);
        self.copy_section(&mut module, SectionId::Import);
        module.section(&signatures).section(TableSection::new().table(table_type(self.slots.len() as u64 + 1)));
        self.copy_section(&mut module, SectionId::Memory);
        module.section(&globals).section(&exports).section(&elements(slots.into_iter()));
        module.section(&code).section(&self.data(Home::Core)).section(&self.names(&own));
        for &(name, data) in &linked.custom {
            module.section(&CustomSection { name: name.into(), data: data.into() });
        }
        module.finish()
    }

    /// wasm-bindgen finds some functions, and the stack pointer, by name.
    fn names(&self, functions: &[usize]) -> NameSection {
        let (mut section, mut names, mut globals) = (NameSection::new(), NameMap::new(), NameMap::new());
        (0..).zip(functions).for_each(|(place, &index)| names.append(place, self.linked.functions[index].name));
        globals.append(0, "__stack_pointer");
        section.functions(&names);
        section.globals(&globals);
        section
    }

    fn definitions(&self, functions: &[usize], indices: &BTreeMap<usize, u32>) -> (FunctionSection, CodeSection) {
        let (mut signatures, mut code) = (FunctionSection::new(), CodeSection::new());
        for function in functions.iter().map(|&index| &self.linked.functions[index]) {
            signatures.function(function.signature);
            code.raw(&self.body(function, indices));
        }
        (signatures, code)
    }

    /// The function's code without padding, and with its calls renumbered or sent through the table.
    fn body(&self, function: &Function, indices: &BTreeMap<usize, u32>) -> Vec<u8> {
        let (file, mut copied, mut body) = (self.linked.file, function.code.start, Vec::new());
        for number in &function.numbers {
            body.extend(&file[copied..number.place]);
            copied = number.place + PADDED_BYTES;
            let mut reader = BinaryReader::new(&file[number.place..copied], number.place as u64);
            match number.callee {
                Some(callee) if let Some(index) = indices.get(&callee) => index.encode(&mut body),
                Some(callee) => {
                    assert_eq!(body.pop(), Some(CALL));
                    let signature = self.linked.functions[callee].signature;
                    InstructionSink::new(&mut body).i32_const(self.slots[&callee] as i32).call_indirect(0, signature);
                }
                None if number.is_signed => reader.read_var_i32().expect("a padded number").encode(&mut body),
                None => reader.read_var_u32().expect("a padded number").encode(&mut body),
            }
        }
        body.extend(&file[copied..function.code.end]);
        body
    }

    /// Each run of bytes that lives at `home`. Bytes that no symbol covers are the core's, unless they are padding.
    fn data(&self, home: Home) -> DataSection {
        let mut section = DataSection::new();
        for segment in &self.linked.segments {
            let mut owners: Vec<_> = segment.bytes.iter().map(|&byte| (byte != 0).then_some(Home::Core)).collect();
            for (datum, &owner) in self.linked.data.iter().zip(&self.homes.data) {
                let offset = |address: usize| address.saturating_sub(segment.address).min(owners.len());
                let range = offset(datum.addresses.start)..offset(datum.addresses.end);
                owners[range].fill(owner);
            }
            let mut runs: Vec<std::ops::Range<usize>> = Vec::new();
            for offset in (0..owners.len()).filter(|&offset| owners[offset] == Some(home) && segment.bytes[offset] != 0)
            {
                // A part must not write over a neighbour's variable, which may have changed by then.
                let may_bridge = |gap: &[Option<Home>]| {
                    gap.len() <= SEGMENT_HEADER_BYTES
                        && (home == Home::Core || gap.iter().all(|owner| owner.is_none_or(|owner| owner == home)))
                };
                match runs.last_mut() {
                    Some(run) if may_bridge(&owners[run.end..offset]) => run.end = offset + 1,
                    _ => runs.push(offset..offset + 1),
                }
            }
            for run in runs {
                let address = ConstExpr::i32_const((segment.address + run.start) as i32);
                section.active(0, &address, segment.bytes[run].iter().copied());
            }
        }
        section
    }
}

/// One segment for each run of consecutive slots.
fn elements(slots: impl Iterator<Item = (u32, u32)>) -> ElementSection {
    let (slots, mut section) = (Vec::from_iter(BTreeMap::from_iter(slots)), ElementSection::new());
    for run in slots.chunk_by(|left, right| left.0 + 1 == right.0) {
        let functions = Elements::Functions(run.iter().map(|&(_, function)| function).collect());
        section.active(None, &ConstExpr::i32_const(run[0].0 as i32), functions);
    }
    section
}

fn table_type(minimum: u64) -> TableType {
    TableType { element_type: RefType::FUNCREF, table64: false, minimum, maximum: None, shared: false }
}

fn global_type(mutable: bool) -> GlobalType {
    GlobalType { val_type: ValType::I32, mutable, shared: false }
}
