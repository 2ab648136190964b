//! Reads what `wasm-ld --emit-relocs` writes. See "Linking.md" in WebAssembly's tool conventions.

use crate::Outcome;
use std::collections::BTreeMap;
use std::ops::Range;
use wasmparser::{
    ConstExpr, DataKind, ElementItems, ElementKind, Export, ExternalKind, GlobalType, Import, KnownCustom, Linking,
    Operator, Parser, Payload, RelocationEntry, RelocationType, SymbolInfo, TypeRef,
};

#[derive(Clone, Copy)]
pub enum Node {
    Function(usize),
    Datum(usize),
}

#[derive(Default)]
pub struct Function<'a> {
    pub name: &'a str,
    pub signature: u32,
    /// Its place in the file. An import has none.
    pub code: Range<usize>,
    pub numbers: Vec<PaddedNumber>,
    pub uses: Vec<Node>,
}

/// A number in the code that the linker has padded to five bytes.
pub struct PaddedNumber {
    pub place: usize,
    pub is_signed: bool,
    /// If it is the operand of a call.
    pub callee: Option<usize>,
}

pub struct Datum {
    pub addresses: Range<usize>,
    pub uses: Vec<Node>,
}

pub struct Segment<'a> {
    pub address: usize,
    pub bytes: &'a [u8],
    /// Of its bytes, in the file.
    place: usize,
}

#[derive(Default)]
pub struct Linked<'a> {
    pub file: &'a [u8],
    /// The contents of each standard section, by id.
    pub sections: BTreeMap<u8, Range<usize>>,
    /// The custom sections that wasm-bindgen reads.
    pub custom: Vec<(&'a str, &'a [u8])>,
    /// They are all functions, and come first among `functions`.
    pub imports: Vec<Import<'a>>,
    pub exports: Vec<Export<'a>>,
    pub functions: Vec<Function<'a>>,
    pub globals: Vec<(GlobalType, i32)>,
    /// The function in each slot, from slot 1.
    pub table: Vec<usize>,
    pub segments: Vec<Segment<'a>>,
    /// In order of address.
    pub data: Vec<Datum>,
    pub roots: Vec<Node>,
}

impl<'a> Linked<'a> {
    pub fn read(file: &'a [u8]) -> Outcome<Linked<'a>> {
        let mut linked = Linked { file, ..Linked::default() };
        let (mut starts, mut symbols, mut relocations) = (Vec::new(), Vec::new(), Vec::new());
        let mut bodies = 0;
        for payload in Parser::new(0).parse_all(file) {
            let payload = payload?;
            if let Some((id, range)) = payload.as_section() {
                starts.push(range.start as usize);
                linked.sections.insert(id, in_file(range));
            }
            match payload {
                Payload::CodeSectionEntry(body) => {
                    linked.functions[linked.imports.len() + bodies].code = in_file(body.range());
                    bodies += 1;
                }
                Payload::CustomSection(section) => match section.as_known() {
                    KnownCustom::Linking(linking) => {
                        for subsection in linking {
                            if let Linking::SymbolTable(table) = subsection? {
                                symbols = table.into_iter().collect::<Result<_, _>>()?;
                            }
                        }
                    }
                    KnownCustom::Reloc(section) => {
                        for entry in section.entries() {
                            let entry = entry?;
                            relocations.push((starts[section.section_index() as usize] + entry.offset as usize, entry));
                        }
                    }
                    KnownCustom::Name(_) => {}
                    _ => linked.custom.push((section.name(), section.data())),
                },
                payload => linked.read_section(payload)?,
            }
        }
        let nodes = linked.read_symbols(&symbols);
        relocations.into_iter().for_each(|(place, entry)| linked.add_relocation(place, entry, &nodes));
        Ok(linked)
    }

    fn read_section(&mut self, payload: Payload<'a>) -> Outcome {
        match payload {
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    let import = import?;
                    let TypeRef::Func(signature) = import.ty else {
                        return Err("only functions may be imported".into());
                    };
                    self.roots.push(Node::Function(self.functions.len()));
                    self.functions.push(Function { signature, ..Function::default() });
                    self.imports.push(import);
                }
            }
            Payload::FunctionSection(signatures) => {
                for signature in signatures {
                    self.functions.push(Function { signature: signature?, ..Function::default() });
                }
            }
            Payload::GlobalSection(globals) => {
                for global in globals {
                    let global = global?;
                    self.globals.push((global.ty, constant(&global.init_expr)?));
                }
            }
            Payload::ExportSection(exports) => {
                self.exports = exports.into_iter().collect::<Result<_, _>>()?;
                let functions = self.exports.iter().filter(|export| export.kind == ExternalKind::Func);
                self.roots.extend(functions.map(|export| Node::Function(export.index as usize)));
            }
            Payload::ElementSection(elements) => {
                for element in elements {
                    let element = element?;
                    let (ElementKind::Active { offset_expr, .. }, ElementItems::Functions(functions)) =
                        (element.kind, element.items)
                    else {
                        return Err("the table must be a list of functions".into());
                    };
                    assert_eq!(constant(&offset_expr)? as usize, self.table.len() + 1);
                    for function in functions {
                        self.table.push(function? as usize);
                    }
                }
            }
            Payload::DataSection(segments) => {
                for segment in segments {
                    let segment = segment?;
                    let DataKind::Active { offset_expr, .. } = segment.kind else { return Err("passive data".into()) };
                    let (address, place) =
                        (constant(&offset_expr)? as usize, segment.range.end as usize - segment.data.len());
                    self.segments.push(Segment { address, bytes: segment.data, place });
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Gives the node of each symbol. Data that overlap, as aliases and merged strings do, are one node.
    fn read_symbols(&mut self, symbols: &[SymbolInfo<'a>]) -> Vec<Option<Node>> {
        let mut nodes = vec![None; symbols.len()];
        let mut data = Vec::new();
        for (number, symbol) in symbols.iter().enumerate() {
            match *symbol {
                SymbolInfo::Func { index, name, .. } => {
                    self.functions[index as usize].name = name.unwrap_or_default();
                    nodes[number] = Some(Node::Function(index as usize));
                }
                SymbolInfo::Data { symbol: Some(defined), .. } if defined.size > 0 => {
                    let start =
                        self.segments.get(defined.index as usize).map(|it| it.address + defined.offset as usize);
                    data.extend(start.map(|start| (start, start + defined.size as usize, number)));
                }
                _ => {}
            }
        }
        data.sort_unstable();
        for (start, end, number) in data {
            match self.data.last_mut() {
                Some(last) if start < last.addresses.end => last.addresses.end = last.addresses.end.max(end),
                _ => self.data.push(Datum { addresses: start..end, uses: Vec::new() }),
            }
            nodes[number] = Some(Node::Datum(self.data.len() - 1));
        }
        nodes
    }

    fn add_relocation(&mut self, place: usize, entry: RelocationEntry, nodes: &[Option<Node>]) {
        let used = if entry.ty == RelocationType::TypeIndexLeb { None } else { nodes[entry.index as usize] };
        if let Some(segment) = self.segments.iter().find(|it| (it.place..it.place + it.bytes.len()).contains(&place)) {
            let address = segment.address + place - segment.place;
            let index = self.data.partition_point(|datum| datum.addresses.end <= address);
            let holder = self.data.get_mut(index).filter(|datum| datum.addresses.contains(&address));
            return holder.map_or(&mut self.roots, |datum| &mut datum.uses).extend(used);
        }
        let index = self.functions.partition_point(|function| function.code.end <= place);
        let Some(function) = self.functions.get_mut(index) else { return };
        let callee = match (entry.ty, used) {
            (RelocationType::FunctionIndexLeb, Some(Node::Function(callee))) => Some(callee),
            _ => None,
        };
        let is_signed = matches!(entry.ty, RelocationType::MemoryAddrSleb | RelocationType::TableIndexSleb);
        function.numbers.push(PaddedNumber { place, is_signed, callee });
        function.uses.extend(used);
    }
}

fn in_file(range: Range<u64>) -> Range<usize> {
    range.start as usize..range.end as usize
}

fn constant(expression: &ConstExpr) -> Outcome<i32> {
    match expression.get_operators_reader().read()? {
        Operator::I32Const { value } => Ok(value),
        other => Err(format!("{other:?} is no 32-bit constant").into()),
    }
}
