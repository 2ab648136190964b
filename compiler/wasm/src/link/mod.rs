//! The linker: finds the functions and data of the runtime that a program reaches, then writes one module.
//!
//! The runtime's references bind to the runtime, so a program may reuse any of its names; only the allocator can be
//! replaced.

mod adapters;
mod object;
mod write;

pub use write::Linked;

use crate::RUNTIME_PREFIX;
use crate::encode::{self, Encoded, value_type};
use object::{Object, SymbolKind};
use rustc_hash::FxHashMap;
use terrace_dialects::{Inspect, key, wasmstack};
use terrace_ir::{Body, Context, Module, Symbol, Type};
use terrace_passes::machine::{REPLACEABLE, undefined_symbol};
use terrace_source::{Diagnostic, Span};
use wasm_encoder::FuncType;
use wasmparser::{RelocationEntry, RelocationType};

/// The module that objects import each other's functions from.
const SAME_PROGRAM: &str = "env";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Command,
    /// `main` may be missing.
    Listing,
}

#[derive(Clone, Copy)]
enum Entity {
    /// An index in [`Linker::functions`].
    Function(usize),
    /// An index in [`Linker::data`], and an offset.
    Data(usize, u32),
}

/// An object of the runtime, and an index among its functions, segments or symbols.
type InObject = (usize, usize);

struct Function<'a> {
    name: &'a str,
    ty: u32,
    code: Code<'a>,
}

#[derive(Clone, Copy)]
enum Code<'a> {
    Import(&'a str, &'a str),
    Program(&'a Body, &'a encode::Code),
    Runtime(InObject),
    /// Calls the function with this index, whose type is another.
    Adapter(usize),
    /// Makes an indirect call of this type, whatever the type of the callee.
    Dispatcher(u32),
}

#[derive(Clone, Copy)]
enum Data<'a> {
    Program(&'a Body),
    Runtime(InObject),
}

struct Linker<'a> {
    ctx: &'a Context,
    runtime: Runtime<'a>,
    types: Types,
    functions: Vec<Function<'a>>,
    data: Vec<Data<'a>>,
    /// What the program's names have become.
    names: FxHashMap<Symbol, Entity>,
    /// The program's functions that the runtime calls.
    from_program: FxHashMap<&'a str, usize>,
    /// The functions whose address the program takes, sorted by type. They get the first slots of the table.
    table: Vec<usize>,
    /// The function that stands in for the program's indirect calls of each type, where one is needed.
    dispatchers: FxHashMap<u32, usize>,
}

#[derive(Default)]
struct Runtime<'a> {
    objects: &'a [Object<'a>],
    /// The symbol of each name that it defines.
    definitions: FxHashMap<&'a str, InObject>,
    /// What its symbols, functions and segments have become.
    symbols: FxHashMap<InObject, Entity>,
    functions: FxHashMap<InObject, usize>,
    segments: FxHashMap<InObject, usize>,
    /// Relocations that are still to be followed, with their object.
    pending: Vec<(usize, &'a [RelocationEntry])>,
}

/// The function types of the output.
#[derive(Default)]
struct Types {
    list: Vec<FuncType>,
    indices: FxHashMap<FuncType, u32>,
    of_ir: FxHashMap<Type, u32>,
}

impl Types {
    fn index(&mut self, ty: &FuncType) -> u32 {
        self.indices.get(ty).copied().unwrap_or_else(|| {
            self.indices.insert(ty.clone(), self.list.len() as u32);
            self.list.push(ty.clone());
            self.list.len() as u32 - 1
        })
    }

    fn index_of_ir(&mut self, ctx: &Context, ty: Type) -> u32 {
        self.of_ir.get(&ty).copied().unwrap_or_else(|| {
            let ((params, results), convert) = (ctx.signature(ty), |&ty: &Type| value_type(ctx, ty));
            let index = self.index(&FuncType::new(params.iter().map(convert), results.iter().map(convert)));
            self.of_ir.insert(ty, index);
            index
        })
    }
}

fn damaged(reason: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(Span::NONE, format!("cannot read the runtime library: {reason}"))
}

/// Links `items`, which were compiled from `source`.
pub fn link(
    ctx: &Context,
    source: &Module,
    items: &[Encoded],
    runtime: [&[u8]; 2],
    purpose: Purpose,
) -> Result<Linked, Diagnostic> {
    let objects = runtime.into_iter().map(Object::parse).collect::<Result<Vec<_>, _>>().map_err(damaged)?;
    let mut linker = Linker::new(ctx, &objects);
    let is_defined = |item: &&Encoded| {
        item.code.is_some()
            || item.header.flag(item.header.root(), key::SIZE)
                && item.header.opcode(item.header.root()) == wasmstack::DATA
    };
    items.iter().filter(is_defined).for_each(|item| linker.define(item));
    items.iter().filter(|item| !is_defined(item)).try_for_each(|item| linker.declare(&item.header, source))?;
    let start = match (linker.from_program.contains_key("_terrace_main"), purpose) {
        (true, _) => linker.definition("_start"),
        (false, Purpose::Listing) => None,
        (false, Purpose::Command) => return Err(Diagnostic::error(Span::NONE, "the program has no main function")),
    };
    while let Some((object, relocations)) = linker.runtime.pending.pop() {
        for relocation in relocations.iter().filter(|relocation| relocation.ty != RelocationType::TypeIndexLeb) {
            linker.follow((object, relocation.index as usize))?;
        }
    }
    adapters::plan_indirect_calls(&mut linker, items);
    write::module(linker, start)
}

impl<'a> Linker<'a> {
    fn new(ctx: &'a Context, objects: &'a [Object<'a>]) -> Self {
        let mut runtime = Runtime { objects, ..Runtime::default() };
        for (number, object) in objects.iter().enumerate() {
            for (index, symbol) in
                object.symbols.iter().enumerate().filter(|(_, symbol)| symbol.is_defined && !symbol.is_local)
            {
                runtime.definitions.entry(symbol.name).or_insert((number, index));
            }
        }
        let (types, functions, data, names, from_program, table, dispatchers) = Default::default();
        Linker { ctx, runtime, types, functions, data, names, from_program, table, dispatchers }
    }

    fn add_function(&mut self, name: &'a str, ty: u32, code: Code<'a>) -> usize {
        self.functions.push(Function { name, ty, code });
        self.functions.len() - 1
    }

    fn name_of(&self, body: &Body) -> (Symbol, &'a str) {
        let name = body.name(self.ctx).expect("functions and data have names");
        (name, self.ctx.name(name))
    }

    fn type_of(&mut self, body: &Body) -> Option<u32> {
        (body.opcode(body.root()) == wasmstack::FUNC)
            .then(|| self.types.index_of_ir(self.ctx, body.function_type(self.ctx)))
    }

    fn define(&mut self, Encoded { header: body, code }: &'a Encoded) {
        let (symbol, name) = self.name_of(body);
        let Some((ty, code)) = self.type_of(body).zip(code.as_ref()) else {
            self.names.insert(symbol, Entity::Data(self.data.len(), 0));
            return self.data.push(Data::Program(body));
        };
        let function = self.add_function(name, ty, Code::Program(body, code));
        self.names.insert(symbol, Entity::Function(function));
        if name == "main" || REPLACEABLE.contains(&name) && !body.flag(body.root(), key::SYM_VISIBILITY) {
            self.from_program.insert(if name == "main" { "_terrace_main" } else { name }, function);
        }
    }

    fn declare(&mut self, body: &'a Body, program: &Module) -> Result<(), Diagnostic> {
        let (ctx, (symbol, name), ty) = (self.ctx, self.name_of(body), self.type_of(body));
        let [module, field] = [key::IMPORT_MODULE, key::IMPORT_NAME]
            .map(|key| Some(ctx.name(body.symbol_attr(ctx, body.root(), key)?)));
        let entity = match ty {
            Some(ty) if module.or(field).is_some() => Entity::Function(self.add_function(
                name,
                ty,
                Code::Import(module.unwrap_or(SAME_PROGRAM), field.unwrap_or(name)),
            )),
            _ => match (self.definition(name.trim_prefix(RUNTIME_PREFIX)), ty) {
                (Some(Entity::Function(function)), Some(ty)) => Entity::Function(self.adapted(function, ty)),
                (Some(data @ Entity::Data(..)), None) => data,
                _ => return undefined_symbol(ctx, program, name).map_or(Ok(()), Err),
            },
        };
        self.names.insert(symbol, entity);
        Ok(())
    }

    /// `function`, or an adapter for it if its type is not `ty`.
    fn adapted(&mut self, function: usize, ty: u32) -> usize {
        let Function { name, ty: own, .. } = self.functions[function];
        if own == ty { function } else { self.add_function(name, ty, Code::Adapter(function)) }
    }

    fn definition(&mut self, name: &str) -> Option<Entity> {
        self.runtime.definitions.get(name).copied().and_then(|symbol| self.take(symbol))
    }

    /// Adds the function or the segment of a symbol, as its own object has it.
    fn take(&mut self, (number, symbol): InObject) -> Option<Entity> {
        let object = &self.runtime.objects[number];
        match object.symbols[symbol].kind {
            SymbolKind::Function(index) => {
                if let Some(&known) = self.runtime.functions.get(&(number, index)) {
                    return Some(Entity::Function(known));
                }
                let function = &object.functions[index];
                let code = function
                    .import
                    .map_or(Code::Runtime((number, index)), |(module, field)| Code::Import(module, field));
                let ty = self.types.index(&object.types[function.ty]);
                self.runtime.pending.push((number, object.code.relocations(&function.body)));
                self.runtime.functions.insert((number, index), self.functions.len());
                Some(Entity::Function(self.add_function(function.name, ty, code)))
            }
            SymbolKind::Data(index, offset) => {
                let data = self.runtime.segments.entry((number, index)).or_insert_with(|| {
                    self.runtime.pending.push((number, object.data.relocations(&object.segments[index].contents)));
                    self.data.push(Data::Runtime((number, index)));
                    self.data.len() - 1
                });
                Some(Entity::Data(*data, offset))
            }
            SymbolKind::Other => None,
        }
    }

    /// Resolves a symbol that the runtime refers to.
    fn follow(&mut self, place: InObject) -> Result<(), Diagnostic> {
        let object = &self.runtime.objects[place.0];
        let symbol = object.symbols.get(place.1).ok_or_else(|| damaged("a relocation names no symbol"))?;
        let function = match symbol.kind {
            SymbolKind::Other => return Ok(()),
            _ if self.runtime.symbols.contains_key(&place) => return Ok(()),
            SymbolKind::Function(index) => Some(&object.functions[index]),
            SymbolKind::Data(..) => None,
        };
        let is_system_call =
            function.and_then(|function| function.import).is_some_and(|(module, _)| module != SAME_PROGRAM);
        let found = match self.from_program.get(symbol.name) {
            Some(&replacement) if !symbol.is_local => Some(Entity::Function(replacement)),
            _ if symbol.is_defined || is_system_call => self.take(place),
            _ => self.definition(symbol.name),
        };
        let entity = match (found.ok_or_else(|| damaged(format!("nothing defines `{}`", symbol.name)))?, function) {
            (Entity::Function(found), Some(function)) => {
                let ty = self.types.index(&object.types[function.ty]);
                Entity::Function(self.adapted(found, ty))
            }
            (entity, _) => entity,
        };
        self.runtime.symbols.insert(place, entity);
        Ok(())
    }
}
