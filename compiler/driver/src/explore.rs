//! Views of a compilation other than the text of its stages.

use crate::{Input, Listing, Stage};
use terrace_ir::{Context, Module, SecondaryMap};

/// What a host is shown during a tour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sight {
    /// With several files, an early stage comes once for each.
    Stage(Stage),
    /// The module after the pass of this name, or before a run of passes. Its text suits a diff.
    Pass(Option<&'static str>),
}

/// The name and help of every op, those of the dialect files among `inputs` too.
pub fn op_help(inputs: &[Input]) -> Vec<(&'static str, &'static str)> {
    let target = crate::Target::Wasm32Wasi;
    let ctx = if crate::mlir::is_among(inputs) {
        crate::mlir::context(target, inputs)
    } else {
        terrace_dialects::context(target)
    };
    ctx.opcodes().map(|opcode| (ctx.def(opcode).name, ctx.def(opcode).help)).collect()
}

/// The control-flow graph of one function. Its entry block is first.
pub struct Graph {
    pub function: String,
    pub blocks: Vec<GraphBlock>,
}

pub struct GraphBlock {
    pub text: Listing,
    /// Indices of blocks, in the order in which its last op names them.
    pub successors: Vec<usize>,
}

pub(crate) fn graphs(ctx: &Context, module: &Module) -> Vec<Graph> {
    use terrace_dialects::Inspect;
    let functions = module.items.iter().filter(|body| body.is_function() && !body.is_declaration());
    let graph = |body: &terrace_ir::Body| {
        let mut places = SecondaryMap::new();
        body.top_blocks().iter().zip(0..).for_each(|(&block, place)| places[block] = place);
        let blocks = body.top_blocks().iter().zip(terrace_ir::print::print_blocks(ctx, body));
        let blocks = blocks.map(|(&block, text)| GraphBlock {
            text,
            successors: body.successors(block).iter().map(|edge| places[edge.target]).collect(),
        });
        Graph { function: body.name(ctx).map_or("", |name| ctx.name(name)).to_owned(), blocks: blocks.collect() }
    };
    functions.map(graph).collect()
}

/// What an executable is made of.
#[derive(Default)]
pub struct Layout {
    /// A Wasm module has none.
    pub segments: Vec<Part>,
    pub sections: Vec<Part>,
    pub functions: Vec<Part>,
}

pub struct Part {
    pub name: String,
    /// Its address; in a Wasm module, its offset in the file.
    pub start: u64,
    pub size: u64,
}

/// Reads back an executable that Terrace has written.
pub fn layout(executable: &[u8]) -> Option<Layout> {
    match executable {
        [0, b'a', b's', b'm', ..] => wasm_layout(executable).ok(),
        [0x7f, ..] => {
            Some(native_layout(&object::read::elf::ElfFile64::<object::LittleEndian>::parse(executable).ok()?))
        }
        [0xcf, ..] => {
            Some(native_layout(&object::read::macho::MachOFile64::<object::LittleEndian>::parse(executable).ok()?))
        }
        _ => None,
    }
}

fn wasm_layout(module: &[u8]) -> wasmparser::Result<Layout> {
    use wasmparser::{KnownCustom, Name, Payload};
    const SECTIONS: [&str; 13] = [
        "custom",
        "type",
        "import",
        "function",
        "table",
        "memory",
        "global",
        "export",
        "start",
        "element",
        "code",
        "data",
        "data count",
    ];
    let part = |name: &str, range: std::ops::Range<u64>| Part {
        name: name.to_owned(),
        start: range.start,
        size: range.end - range.start,
    };
    let (mut layout, mut imported) = (Layout::default(), 0);
    for payload in wasmparser::Parser::new(0).parse_all(module) {
        let payload = payload?;
        let name = if let Payload::CustomSection(section) = &payload { Some(section.name()) } else { None };
        layout.sections.extend(
            payload
                .as_section()
                .map(|(id, range)| part(name.or(SECTIONS.get(usize::from(id)).copied()).unwrap_or_default(), range)),
        );
        match payload {
            Payload::ImportSection(imports) => imported = imports.count(),
            Payload::CodeSectionEntry(code) => layout.functions.push(part("", code.range())),
            Payload::CustomSection(section) if let KnownCustom::Name(names) = section.as_known() => {
                for named in names
                    .into_iter()
                    .filter_map(|names| if let Ok(Name::Function(map)) = names { Some(map) } else { None })
                    .flatten()
                {
                    let named = named?;
                    if let Some(function) =
                        named.index.checked_sub(imported).and_then(|index| layout.functions.get_mut(index as usize))
                    {
                        function.name = named.name.to_owned();
                    }
                }
            }
            _ => {}
        }
    }
    Ok(layout)
}

fn native_layout<'a>(file: &impl object::Object<'a>) -> Layout {
    use object::{ObjectSection, ObjectSegment, ObjectSymbol, SectionKind, SegmentFlags, SymbolKind};
    let part = |name: &str, start: u64, size: u64| Part { name: name.to_owned(), start, size };
    let segments = file.segments().map(|segment| {
        let name = match segment.flags() {
            SegmentFlags::Elf { p_flags, .. } => {
                ["---", "--x", "-w-", "-wx", "r--", "r-x", "rw-", "rwx"][p_flags.0 as usize & 7]
            }
            _ => segment.name().ok().flatten().unwrap_or_default(),
        };
        part(name, segment.address(), segment.size())
    });
    let sections =
        file.sections().map(|section| part(section.name().unwrap_or_default(), section.address(), section.size()));
    let symbols = file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.is_definition());
    let mut functions: Vec<Part> =
        symbols.map(|symbol| part(symbol.name().unwrap_or_default(), symbol.address(), 0)).collect();
    functions.sort_by_key(|function| function.start);
    // Mach-O symbols have no sizes, so each function reaches to the next.
    let mut end = file
        .sections()
        .find(|section| section.kind() == SectionKind::Text)
        .map_or(0, |text| text.address() + text.size());
    for function in functions.iter_mut().rev() {
        function.size = std::mem::replace(&mut end, function.start).saturating_sub(function.start);
    }
    Layout { segments: segments.collect(), sections: sections.collect(), functions }
}
