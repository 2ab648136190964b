//! Reads one of the runtime's relocatable objects, in the format of WebAssembly's tool conventions ("Linking.md").

use std::ops::Range;
use wasm_encoder::{FuncType, ValType};
use wasmparser::{KnownCustom, Linking, Parser, Payload, RelocationEntry, SymbolFlags, SymbolInfo, TypeRef};

#[derive(Default)]
pub struct Object<'a> {
    pub types: Vec<FuncType>,
    /// Imported functions first, as their indices have it.
    pub functions: Vec<Function<'a>>,
    pub segments: Vec<Segment>,
    pub symbols: Vec<Symbol<'a>>,
    pub code: Section<'a>,
    pub data: Section<'a>,
}

#[derive(Default)]
pub struct Section<'a> {
    pub bytes: &'a [u8],
    /// In the order of their offsets.
    relocations: Vec<RelocationEntry>,
}

pub struct Function<'a> {
    pub name: &'a str,
    pub ty: usize,
    /// The module and the name that it is imported by.
    pub import: Option<(&'a str, &'a str)>,
    /// In the code section.
    pub body: Range<usize>,
}

pub struct Segment {
    /// In the data section.
    pub contents: Range<usize>,
    pub alignment: u64,
}

#[derive(Clone, Copy)]
pub struct Symbol<'a> {
    pub name: &'a str,
    pub kind: SymbolKind,
    pub is_local: bool,
    pub is_defined: bool,
}

#[derive(Clone, Copy)]
pub enum SymbolKind {
    Function(usize),
    /// A segment and an offset in it.
    Data(usize, u32),
    /// The stack pointer or the table, of which there is one each.
    Other,
}

impl Section<'_> {
    pub fn relocations(&self, range: &Range<usize>) -> &[RelocationEntry] {
        let first_at = |offset: usize| self.relocations.partition_point(|entry| (entry.offset as usize) < offset);
        &self.relocations[first_at(range.start)..first_at(range.end)]
    }
}

impl<'a> Object<'a> {
    pub fn parse(bytes: &'a [u8]) -> wasmparser::Result<Object<'a>> {
        let mut object = Object::default();
        let (mut next_body, mut code_start) = (0, 0);
        for payload in Parser::new(0).parse_all(bytes) {
            match payload? {
                Payload::TypeSection(types) => {
                    for ty in types.into_iter_err_on_gc_types() {
                        let ty = ty?;
                        object.types.push(FuncType::new(
                            ty.params().iter().map(value_type),
                            ty.results().iter().map(value_type),
                        ));
                    }
                }
                Payload::ImportSection(imports) => {
                    for import in imports.into_imports() {
                        let import = import?;
                        if let TypeRef::Func(ty) = import.ty {
                            let (name, import) = (import.name, Some((import.module, import.name)));
                            object.functions.push(Function { name, ty: ty as usize, import, body: 0..0 });
                        }
                    }
                    next_body = object.functions.len();
                }
                Payload::FunctionSection(types) => {
                    for ty in types {
                        object.functions.push(Function { name: "", ty: ty? as usize, import: None, body: 0..0 });
                    }
                }
                Payload::CodeSectionStart { unchecked_range, .. } => {
                    code_start = unchecked_range.start;
                    object.code.bytes = bytes.get(offsets(unchecked_range, 0)).unwrap_or_default();
                }
                Payload::CodeSectionEntry(body) => {
                    object.functions[next_body].body = offsets(body.range(), code_start);
                    next_body += 1;
                }
                Payload::DataSection(segments) => {
                    let section = segments.range();
                    object.data.bytes = &bytes[offsets(section.clone(), 0)];
                    for segment in segments {
                        let segment = segment?;
                        let end = offsets(segment.range, section.start).end;
                        object.segments.push(Segment { contents: end - segment.data.len()..end, alignment: 1 });
                    }
                }
                Payload::CustomSection(section) => match section.as_known() {
                    KnownCustom::Linking(linking) => object.read_linking(linking)?,
                    KnownCustom::Reloc(relocations) => {
                        let owner = if section.name() == "reloc.CODE" { &mut object.code } else { &mut object.data };
                        owner.relocations = relocations.entries().into_iter().collect::<Result<_, _>>()?;
                    }
                    _ => {}
                },
                _ => {}
            }
        }
        Ok(object)
    }

    fn read_linking(&mut self, linking: wasmparser::LinkingSectionReader<'a>) -> wasmparser::Result<()> {
        for part in linking {
            match part? {
                Linking::SegmentInfo(infos) => {
                    for (segment, info) in self.segments.iter_mut().zip(infos) {
                        segment.alignment = 1 << info?.alignment;
                    }
                }
                Linking::SymbolTable(symbols) => {
                    for info in symbols {
                        let symbol = self.symbol(info?);
                        self.symbols.push(symbol);
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn symbol(&mut self, info: SymbolInfo<'a>) -> Symbol<'a> {
        let (flags, name, kind) = match info {
            SymbolInfo::Func { flags, index, name } => {
                let function = &mut self.functions[index as usize];
                if function.name.is_empty() {
                    function.name = name.unwrap_or_default();
                }
                (flags, name.unwrap_or(function.name), SymbolKind::Function(index as usize))
            }
            SymbolInfo::Data { flags, name, symbol } => (
                flags,
                name,
                symbol.map_or(SymbolKind::Data(0, 0), |data| SymbolKind::Data(data.index as usize, data.offset)),
            ),
            _ => (SymbolFlags::BINDING_LOCAL, "", SymbolKind::Other),
        };
        let (is_local, is_defined) =
            (flags.contains(SymbolFlags::BINDING_LOCAL), !flags.contains(SymbolFlags::UNDEFINED));
        Symbol { name, kind, is_local, is_defined }
    }
}

fn value_type(ty: &wasmparser::ValType) -> ValType {
    match ty {
        wasmparser::ValType::I64 => ValType::I64,
        wasmparser::ValType::F32 => ValType::F32,
        wasmparser::ValType::F64 => ValType::F64,
        wasmparser::ValType::V128 => ValType::V128,
        wasmparser::ValType::I32 | wasmparser::ValType::Ref(_) => ValType::I32,
    }
}

/// A range of the file, counted from `origin`.
fn offsets(range: Range<u64>, origin: u64) -> Range<usize> {
    (range.start - origin) as usize..(range.end - origin) as usize
}
