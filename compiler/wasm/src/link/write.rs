//! Numbers everything that the linker has found, and writes the module.
//!
//! Memory holds the stack first, so that it cannot run into anything, then static data. The heap is what
//! `memory.grow` adds.

use super::adapters::{adapter, dispatcher};
use super::{Code, Data, Entity, Linker, damaged};
use crate::LOWEST_ADDRESS;
use crate::encode::{self, Mark, STACK_POINTER_GLOBAL};
use rustc_hash::FxHashMap;
use std::ops::Range;
use terrace_dialects::{Inspect, key};
use terrace_ir::{Body, Symbol};
use terrace_source::{Diagnostic, Span};
use wasm_encoder::*;
use wasmparser::{RelocationEntry, RelocationType};

/// The stack is this large, plus all of the program's frames: so a large local array always fits.
const BASE_STACK_SIZE: u64 = 8 << 20;
/// The stack check compares addresses as signed numbers.
const LARGEST_STACK: u64 = (1 << 31) - PAGE_SIZE;
const PAGE_SIZE: u64 = 1 << 16;
/// Zeros between two runs of data cost less than a new segment, up to this many.
const SEGMENT_GAP: usize = 16;

/// A module that imports from here is for the page, which runs its kernels in more instances of it. So it imports a
/// shared memory, says in a custom section how large that must be, and exports its table and its stack pointer.
const PAGE_MODULE: &str = "terrace";

pub struct Linked {
    pub bytes: Vec<u8>,
    /// Offsets in `bytes`, rising, with the source of the code from there on.
    spans: Vec<(usize, Span)>,
}

impl Linked {
    pub fn span_at(&self, offset: usize) -> Span {
        self.spans[..self.spans.partition_point(|entry| entry.0 <= offset)].last().map_or(Span::NONE, |entry| entry.1)
    }
}

struct Writer<'a> {
    linker: Linker<'a>,
    /// The index in the module of each function, and the address of each piece of data.
    indices: Vec<u32>,
    addresses: Vec<u32>,
    /// The functions whose address is taken. Slot 0 stays empty, so that a call through a null pointer traps.
    table: Vec<u32>,
    slots: FxHashMap<usize, u32>,
}

pub(super) fn module(linker: Linker, start: Option<Entity>) -> Result<Linked, Diagnostic> {
    let mut order: Vec<usize> = (0..linker.functions.len()).collect();
    order.sort_by_key(|&function| !matches!(linker.functions[function].code, Code::Import(..)));
    let mut indices = vec![0; order.len()];
    (0..).zip(&order).for_each(|(index, &function)| indices[function] = index);
    let mut writer = Writer { linker, indices, addresses: Vec::new(), table: Vec::new(), slots: FxHashMap::default() };
    writer.linker.table.clone().into_iter().for_each(|function| _ = writer.address_of(Entity::Function(function)));
    let stack_size = writer.stack_size();
    let (data_order, memory_size) = writer.place_data(stack_size)?;

    let (mut imports, mut functions, mut code, mut names) =
        (ImportSection::new(), FunctionSection::new(), CodeSection::new(), NameMap::new());
    let (mut body, mut spans) = (Vec::new(), Vec::new());
    for &function in &order {
        let super::Function { name, ty, code: source } = writer.linker.functions[function];
        let first_span = spans.len();
        body.clear();
        match source {
            Code::Import(module, field) => _ = imports.import(module, field, EntityType::Function(ty)),
            Code::Program(_, code) => writer.complete(code, &mut body, &mut spans)?,
            Code::Runtime((number, index)) => {
                let object = &writer.linker.runtime.objects[number];
                writer.relocate(number, &object.code, &object.functions[index].body, &mut body)?;
            }
            Code::Adapter(target) => body = adapter(&writer.linker, ty, target, writer.indices[target]),
            Code::Dispatcher(callee) => body = dispatcher(&writer.linker, callee),
        }
        if !body.is_empty() {
            functions.function(ty);
            let body_start = code.raw(&body).byte_len() - body.len();
            spans[first_span..].iter_mut().for_each(|entry| entry.0 += body_start);
        }
        let adapter_name = matches!(source, Code::Adapter(_)).then(|| format!("{name}.adapter"));
        names.append(writer.indices[function], adapter_name.as_deref().unwrap_or(name));
    }
    let data = writer.data_section(&data_order)?;
    let pages = memory_size.div_ceil(PAGE_SIZE);
    let is_hosted =
        writer.linker.functions.iter().any(|function| matches!(function.code, Code::Import(PAGE_MODULE, _)));
    let memory = MemoryType { minimum: pages, maximum: None, memory64: false, shared: false, page_size_log2: None };
    if is_hosted {
        imports.import(PAGE_MODULE, "memory", MemoryType { maximum: Some(1 << 16), shared: true, ..memory });
    }

    let (mut module, mut types) = (Module::new(), TypeSection::new());
    writer.linker.types.list.iter().for_each(|ty| types.ty().func_type(ty));
    module.section(&types).section(&imports).section(&functions);
    writer.environment(&mut module, start, stack_size, (!is_hosted).then_some(memory));
    let code_start = module.section(&code).len() - code.byte_len();
    spans.iter_mut().for_each(|entry| entry.0 += code_start);
    let (mut name_section, mut globals) = (NameSection::new(), NameMap::new());
    globals.append(STACK_POINTER_GLOBAL, "__stack_pointer");
    name_section.functions(&names);
    name_section.globals(&globals);
    module.section(&data).section(&name_section);
    if is_hosted {
        module.section(&CustomSection { name: "terrace.pages".into(), data: (pages as u32).to_le_bytes()[..].into() });
    }
    Ok(Linked { bytes: module.finish(), spans })
}

impl Writer<'_> {
    /// Appends a function of the program, with the instructions that were left out.
    fn complete(
        &mut self,
        code: &encode::Code,
        out: &mut Vec<u8>,
        spans: &mut Vec<(usize, Span)>,
    ) -> Result<(), Diagnostic> {
        let (ctx, mut copied, mut span) = (self.linker.ctx, 0, Span::NONE);
        for &(offset, mark) in &code.marks {
            out.extend_from_slice(&code.bytes[std::mem::replace(&mut copied, offset)..offset]);
            let undeclared =
                |name, what| Diagnostic::error(span, format!("@{} is not a declared {what}", ctx.name(name)));
            match mark {
                Mark::Call(name) => match self.linker.names.get(&name) {
                    Some(&Entity::Function(function)) => _ = InstructionSink::new(out).call(self.indices[function]),
                    _ => return Err(undeclared(name, "function")),
                },
                Mark::CallIndirect(ty) => {
                    let (ty, mut sink) = (self.linker.types.index_of_ir(ctx, ty), InstructionSink::new(out));
                    match self.linker.dispatchers.get(&ty) {
                        Some(&dispatcher) => sink.call(self.indices[dispatcher]),
                        None => sink.call_indirect(0, ty),
                    };
                }
                Mark::Address(name, offset) => {
                    let address = self.address(name).ok_or_else(|| undeclared(name, "name"))?;
                    InstructionSink::new(out).i32_const(address.wrapping_add(offset) as i32);
                }
                Mark::Source(source) => {
                    span = source;
                    spans.push((out.len(), span));
                }
            }
        }
        Ok(())
    }

    fn address(&mut self, name: Symbol) -> Option<u32> {
        self.linker.names.get(&name).copied().map(|entity| self.address_of(entity))
    }

    fn address_of(&mut self, entity: Entity) -> u32 {
        match entity {
            Entity::Data(data, offset) => self.addresses[data] + offset,
            Entity::Function(function) => *self.slots.entry(function).or_insert_with(|| {
                self.table.push(self.indices[function]);
                self.table.len() as u32
            }),
        }
    }

    fn attribute(&self, body: &Body, key: Symbol) -> u64 {
        body.int_attr(self.linker.ctx, body.root(), key).unwrap_or(0).clamp(0, 1 << 40) as u64
    }

    fn stack_size(&self) -> u64 {
        let frames = self.linker.functions.iter().map(|function| match function.code {
            Code::Program(header, _) => self.attribute(header, key::FRAME_SIZE),
            _ => 0,
        });
        (u64::from(LOWEST_ADDRESS) + BASE_STACK_SIZE + frames.sum::<u64>())
            .next_multiple_of(PAGE_SIZE)
            .min(LARGEST_STACK)
    }

    /// Gives the data its addresses, with what is all zeros last. Returns that order, and the end.
    fn place_data(&mut self, start: u64) -> Result<(Vec<usize>, u64), Diagnostic> {
        let describe = |(index, &data): (usize, &Data)| match data {
            Data::Program(body) => {
                let is_zero = !body.flag(body.root(), key::VALUE) && !body.flag(body.root(), key::REFERENTS);
                (is_zero, index, self.attribute(body, key::SIZE), self.attribute(body, key::ALIGNMENT))
            }
            Data::Runtime((number, segment)) => {
                let object = &self.linker.runtime.objects[number];
                let segment = &object.segments[segment];
                let is_zero = object.data.bytes[segment.contents.clone()].iter().all(|&byte| byte == 0);
                (is_zero, index, segment.contents.len() as u64, segment.alignment)
            }
        };
        let mut pieces: Vec<_> = self.linker.data.iter().enumerate().map(describe).collect();
        pieces.sort_unstable();
        self.addresses = vec![0; pieces.len()];
        let mut end = start;
        for &(_, index, size, alignment) in &pieces {
            let address = end.next_multiple_of(alignment.max(1));
            (self.addresses[index], end) = (address as u32, address + size.max(1));
            if end >= u32::MAX.into() {
                let error =
                    Diagnostic::error(Span::NONE, "the program's stack and static data exceed WebAssembly's 4 GiB");
                return Err(error.help("use smaller arrays, or a native target"));
            }
        }
        Ok((pieces.iter().map(|piece| piece.1).collect(), end))
    }

    fn data_section(&mut self, order: &[usize]) -> Result<DataSection, Diagnostic> {
        let (mut segments, mut bytes): (Vec<(u32, Vec<u8>)>, _) = (Vec::new(), Vec::new());
        for &index in order {
            bytes.clear();
            match self.linker.data[index] {
                Data::Program(body) => self.program_data(body, &mut bytes)?,
                Data::Runtime((number, segment)) => {
                    let object = &self.linker.runtime.objects[number];
                    self.relocate(number, &object.data, &object.segments[segment].contents, &mut bytes)?;
                }
            }
            let Some(last) = bytes.iter().rposition(|&byte| byte != 0) else { continue };
            let address = self.addresses[index];
            match segments.last_mut() {
                Some((start, run)) if (address - *start) as usize <= run.len() + SEGMENT_GAP => {
                    run.resize((address - *start) as usize, 0);
                    run.extend_from_slice(&bytes[..=last]);
                }
                _ => segments.push((address, bytes[..=last].to_vec())),
            }
        }
        let mut section = DataSection::new();
        for (address, run) in segments {
            section.active(0, &ConstExpr::i32_const(address as i32), run);
        }
        Ok(section)
    }

    fn program_data(&mut self, body: &Body, bytes: &mut Vec<u8>) -> Result<(), Diagnostic> {
        let (ctx, root) = (self.linker.ctx, body.root());
        bytes.extend_from_slice(body.attr(root, key::VALUE).and_then(|value| ctx.as_bytes(value)).unwrap_or_default());
        let referents = body.attr(root, key::REFERENTS).and_then(|list| ctx.as_array(list)).unwrap_or_default();
        let places = body.ints_attr(ctx, root, key::OFFSETS).iter().zip(body.ints_attr(ctx, root, key::ADDENDS));
        for (&referent, (&offset, &addend)) in referents.iter().zip(places) {
            let address = ctx.as_symbol(referent).and_then(|name| self.address(name));
            let address = address
                .ok_or_else(|| Diagnostic::error(body.span(root), "this data refers to a name that is not declared"))?;
            bytes.resize(bytes.len().max(offset as usize + 4), 0);
            bytes[offset as usize..][..4].copy_from_slice(&address.wrapping_add(addend as u32).to_le_bytes());
        }
        Ok(())
    }

    /// Appends a part of one of the runtime's sections, with its relocations applied and their padding left out.
    fn relocate(
        &mut self,
        object: usize,
        section: &super::object::Section,
        range: &Range<usize>,
        out: &mut Vec<u8>,
    ) -> Result<(), Diagnostic> {
        let mut copied = range.start;
        for relocation in section.relocations(range) {
            out.extend_from_slice(&section.bytes[copied..relocation.offset as usize]);
            copied = relocation.offset as usize + relocation.ty.extent();
            self.write_relocated(object, relocation, out)
                .ok_or_else(|| damaged(format!("it has a {:?} relocation", relocation.ty)))?;
        }
        out.extend_from_slice(&section.bytes[copied..range.end]);
        Ok(())
    }

    fn write_relocated(&mut self, object: usize, relocation: &RelocationEntry, out: &mut Vec<u8>) -> Option<()> {
        use RelocationType::*;
        let (index, objects) = (relocation.index as usize, self.linker.runtime.objects);
        let entity = self.linker.runtime.symbols.get(&(object, index)).copied();
        let mut address = || Some(self.address_of(entity?).wrapping_add(relocation.addend as u32));
        match (relocation.ty, entity) {
            (MemoryAddrLeb, _) => address()?.encode(out),
            (MemoryAddrSleb | TableIndexSleb, _) => (address()? as i32).encode(out),
            (MemoryAddrI32 | TableIndexI32, _) => out.extend(address()?.to_le_bytes()),
            (FunctionIndexLeb, Some(Entity::Function(function))) => self.indices[function].encode(out),
            (TypeIndexLeb, _) => self.linker.types.index(objects[object].types.get(index)?).encode(out),
            (GlobalIndexLeb, _) => STACK_POINTER_GLOBAL.encode(out),
            (TableNumberLeb, _) => 0u32.encode(out),
            _ => return None,
        }
        Some(())
    }

    /// The sections between the functions' types and their code. There is no `memory` if it is imported.
    fn environment(&self, module: &mut Module, start: Option<Entity>, stack_size: u64, memory: Option<MemoryType>) {
        let slots = self.table.len() as u64 + 1;
        let table = TableType {
            element_type: RefType::FUNCREF,
            table64: false,
            minimum: slots,
            maximum: Some(slots),
            shared: false,
        };
        let stack_pointer = GlobalType { val_type: ValType::I32, mutable: true, shared: false };
        module.section(TableSection::new().table(table));
        memory.inspect(|&own| _ = module.section(MemorySection::new().memory(own)));
        module.section(GlobalSection::new().global(stack_pointer, &ConstExpr::i32_const(stack_size as i32)));
        let mut exports = ExportSection::new();
        exports.export("memory", ExportKind::Memory, 0);
        if memory.is_none() {
            exports.export("table", ExportKind::Table, 0).export("stack", ExportKind::Global, STACK_POINTER_GLOBAL);
        }
        if let Some(Entity::Function(start)) = start {
            exports.export("_start", ExportKind::Func, self.indices[start]);
        }
        let elements = Elements::Functions(self.table.as_slice().into());
        module.section(&exports).section(ElementSection::new().active(None, &ConstExpr::i32_const(1), elements));
    }
}
