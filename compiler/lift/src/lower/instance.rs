//! The statics of a module, and the `main` that sets them up and calls its start functions.

use super::function::Code;
use super::memory::{MEMORY_START, fixed_start};
use super::{Declarations, Lowering};
use crate::{Lifted, fail};
use terrace_dialects::{Build, Global, Inspect, Linkage, Relocation, key, wasmssa as op};
use terrace_ir::{Attr, AttrKind, Body, Context, Module, Symbol, Type, Value};
use terrace_source::Span;

const FOLDERS: &str = "wasm_folders";
const MOST_PAGES: u32 = 1 << 16;

/// With no `start`, the module is no command, and has none.
pub fn main(module: &Lowering, source: &Module, folders: &[String]) -> Lifted<Option<(Body, Declarations)>> {
    let ctx = module.ctx;
    let all = |kind| source.items.iter().filter(move |item| item.opcode(item.root()) == kind);
    let Some(start) = all(op::START).next() else { return Ok(None) };
    let ty = ctx.function_type(&[Type::I32, Type::PTR], &[Type::I32]);
    let mut code = Code::new(module, ctx.symbol("main"), ty, Linkage::Public, Span::NONE);
    let mut args = code.b.args(code.b.block()).to_vec();
    args.extend([code.b.address_of(ctx.symbol(FOLDERS)), code.b.int(Type::I32, folders.len() as u32)]);
    code.call_out("_terrace_wasi_start", &args, &[]);
    for memory in all(op::MEMORY) {
        let [size, maximum] = limits(&mut code, memory, MOST_PAGES);
        let wanted = code.b.int(Type::I64, fixed_start(ctx).unwrap_or(0));
        let start = code.call_out("_terrace_wasm_memory_new", &[wanted, size, maximum], &[Type::PTR])[0];
        let holder = code.b.address_of(ctx.symbol(MEMORY_START));
        code.b.store(start, holder);
        code.memory = Some(start);
    }
    for table in all(op::TABLE) {
        let ([size, maximum], header) = (limits(&mut code, table, u32::MAX), code.b.address_of(module.symbol(table)));
        code.call_out("_terrace_wasm_table_new", &[header, size, maximum], &[]);
    }
    for global in all(op::GLOBAL).filter(|global| global.symbol_attr(ctx, global.root(), key::VALUE).is_some()) {
        let (value, address) = (code.initial_value(global)?, code.b.address_of(module.symbol(global)));
        code.b.store(value, address);
    }
    for segment in all(op::ELEMENTS).chain(all(op::SEGMENT)) {
        let root = segment.root();
        let Some(offset) = segment.int_attr(ctx, root, key::OFFSET) else { continue };
        let range = [offset, 0, length(ctx, segment) as i64].map(|number| code.b.int(Type::I32, number));
        let referents = [segment.symbol_attr(ctx, root, key::TABLE), segment.name(ctx)];
        let is_data = segment.opcode(root) == op::SEGMENT;
        code.b.span = segment.span(root);
        code.service(if is_data { op::MEMORY_INIT } else { op::TABLE_INIT }, &referents[is_data.into()..], &range)?;
        code.service(if is_data { op::DATA_DROP } else { op::ELEM_DROP }, &referents[1..], &[])?;
    }
    for &referent in referents(ctx, start) {
        let (name, function) = module.items.get(ctx.as_symbol(referent), op::FUNC, start.span(start.root()))?;
        if function.function_type(ctx) != ctx.function_type(&[], &[]) {
            let message = format!("'{}' starts the program, so it can have no parameters or results", ctx.name(name));
            return fail(function.span(function.root()), message);
        }
        code.b.call(module.symbol(function), function.function_type(ctx), &[]);
    }
    let status = code.b.int(Type::I32, 0);
    code.b.ret(&[status]);
    Ok(Some(code.finish()))
}

fn limits(code: &mut Code, item: &Body, most: u32) -> [Value; 2] {
    [(key::SIZE, 0), (key::MAXIMUM, most)].map(|(key, default)| {
        let limit = item.int_attr(code.b.ctx, item.root(), key).map_or(default, |limit| (limit as u32).min(most));
        code.b.int(Type::I32, limit)
    })
}

fn referents<'c>(ctx: &'c Context, item: &Body) -> &'c [Attr] {
    item.attr(item.root(), key::REFERENTS).and_then(|list| ctx.as_array(list)).unwrap_or_default()
}

fn bytes<'c>(ctx: &'c Context, segment: &Body) -> &'c [u8] {
    segment.attr(segment.root(), key::VALUE).and_then(|value| ctx.as_bytes(value)).unwrap_or_default()
}

/// Of either kind of segment.
fn length(ctx: &Context, segment: &Body) -> usize {
    if segment.opcode(segment.root()) == op::SEGMENT {
        bytes(ctx, segment).len()
    } else {
        referents(ctx, segment).len()
    }
}

/// The data that a top-level op needs.
pub fn statics(module: &Lowering, item: &Body, folders: &[String]) -> Lifted<Vec<Body>> {
    let (ctx, name, span) = (module.ctx, module.symbol(item), item.span(item.root()));
    let variable = |name: Symbol| Global { constant: false, ..Global::constant(name, vec![0; 16], 16) };
    let pointer = |offset, target, function| Relocation { offset, target, function, addend: 0 };
    let contents_name = || ctx.symbol(&format!("contents.{}", ctx.name(name)));
    let with_header = |contents: Global| {
        let bytes = [0, length(ctx, item) as u64].map(u64::to_le_bytes).concat();
        vec![Global { bytes, relocations: vec![pointer(0, contents.name, None)], ..variable(name) }, contents]
    };
    let globals = match item.opcode(item.root()) {
        op::TABLE => vec![variable(name)],
        op::GLOBAL => {
            let mut bytes = Vec::new();
            match ctx.attr_kind(item.attr(item.root(), key::VALUE).expect("a global has a value")) {
                AttrKind::Dense { data, .. } => bytes.extend(data.iter().cycle().take(16)),
                number => ctx.write_number(number, &mut bytes),
            }
            vec![Global { bytes, ..variable(name) }]
        }
        op::MEMORY => vec![variable(ctx.symbol(MEMORY_START))],
        op::SEGMENT => with_header(Global::constant(contents_name(), bytes(ctx, item).to_vec(), 1)),
        op::ELEMENTS => {
            // Each is an address and the number of a type, since no relocation can pack them.
            let (mut bytes, mut relocations) = (Vec::new(), Vec::new());
            for &referent in referents(ctx, item) {
                let function = ctx.as_symbol(referent).map(|name| module.items.get(Some(name), op::FUNC, span));
                let function = function.transpose()?.map(|(_, function)| function);
                let place = |it: &Body| pointer(bytes.len() as u64, module.symbol(it), Some(it.function_type(ctx)));
                relocations.extend(function.map(place));
                bytes.extend((u128::from(function.map_or(0, |it| module.type_number_of(it))) << 64).to_le_bytes());
            }
            with_header(Global { relocations, ..Global::constant(contents_name(), bytes, 8) })
        }
        op::START => {
            let names = folders.iter().map(|folder| folder.split_once("::").unwrap_or((folder, folder)));
            let list: String = names.map(|(host, guest)| format!("{host}\0{guest}\0")).collect();
            vec![Global::constant(ctx.symbol(FOLDERS), list.into_bytes(), 1)]
        }
        _ => Vec::new(),
    };
    Ok(globals.iter().map(|global| global.define(ctx, Type::I8, span)).collect())
}
