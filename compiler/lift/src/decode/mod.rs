//! From the binary format to `wasmstack`, validating on the way.

mod code;

use crate::instructions::Numerics;
use crate::{Binary, Lifted, each, fail, wasi};
use rustc_hash::{FxHashMap, FxHashSet};
use terrace_dialects::key;
use terrace_dialects::wasmstack::{self as op, Shape};
use terrace_ir::print::type_text;
use terrace_ir::{Attr, AttrKind, Body, Builder, Context, Module, Opcode, Symbol, Type};
use terrace_source::{Diagnostic, Span};
use wasmparser::{
    BinaryReaderError, ConstExpr, DataKind, ElementItems, ElementKind, ExternalKind, FuncType, Import, KnownCustom,
    Name, Operator, Parser, Payload, TypeRef, ValType, ValidPayload, Validator, WasmFeatures,
};

type Attrs = Vec<(Symbol, Attr)>;

/// Why a module is refused.
enum Refusal {
    Invalid(BinaryReaderError),
    Other(Diagnostic),
}

impl From<BinaryReaderError> for Refusal {
    fn from(error: BinaryReaderError) -> Refusal {
        Refusal::Invalid(error)
    }
}

impl From<Diagnostic> for Refusal {
    fn from(diagnostic: Diagnostic) -> Refusal {
        Refusal::Other(diagnostic)
    }
}

impl Refusal {
    fn at(self, span: Span) -> Diagnostic {
        let error = match self {
            Refusal::Other(diagnostic) => return diagnostic,
            Refusal::Invalid(error) => error,
        };
        let place = if span == Span::NONE { format!(" (at byte {:#x})", error.offset()) } else { String::new() };
        Diagnostic::error(span, format!("this is not valid WebAssembly 2.0: {}{place}", error.message()))
    }
}

/// What the code of a function may refer to.
struct Decoder<'c> {
    ctx: &'c Context,
    numerics: Numerics,
    /// For each type, the attributes that give it.
    types: Vec<Attrs>,
    /// The name and the type's index of each function.
    functions: Vec<(Symbol, u32)>,
    given_names: FxHashMap<u32, &'c str>,
    taken_names: FxHashSet<Symbol>,
    items: Vec<Body>,
    start: Option<Attr>,
    command: Option<Attr>,
}

pub fn decode(ctx: &Context, binary: &Binary) -> Lifted<Module> {
    if binary.bytes.get(..4) != Some(b"\0asm") {
        return fail(Span::NONE, "this is not a WebAssembly module: it does not start with the bytes \\0asm");
    }
    let mut decoder = Decoder {
        ctx,
        numerics: Numerics::new(ctx),
        types: Vec::new(),
        functions: Vec::new(),
        given_names: function_names(&binary.bytes),
        taken_names: FxHashSet::default(),
        items: Vec::new(),
        start: None,
        command: None,
    };
    let bodies = decoder.sections(&binary.bytes).map_err(|refusal| refusal.at(Span::NONE))?;
    let mut items = std::mem::take(&mut decoder.items);
    if items.iter().all(|item| item.opcode(item.root()) != op::MEMORY) {
        items.push(decoder.item(op::MEMORY, decoder.name("memory", 0), decoder.limits(0, Some(0))));
    }
    if let Some(command) = decoder.command {
        let calls = ctx.array_attr(&Vec::from_iter(decoder.start.into_iter().chain([command])));
        items.push(decoder.item(op::START, decoder.name("start", 0), vec![(key::REFERENTS, calls)]));
    }
    let function = |(index, (validator, body)): (usize, code::Source)| {
        code::function(&decoder, validator, &body, binary.spans.get(index).map_or(&[], Vec::as_slice))
    };
    items.extend(each(bodies.into_iter().enumerate().collect(), binary.bytes.len() / 2, function)?);
    Ok(Module { items, ..Module::default() })
}

/// From the name section, which is only a hint and so may be malformed.
fn function_names(module: &[u8]) -> FxHashMap<u32, &str> {
    let sections = Parser::new(0).parse_all(module).map_while(Result::ok).filter_map(|payload| {
        let Payload::CustomSection(section) = payload else { return None };
        if let KnownCustom::Name(names) = section.as_known() { Some(names) } else { None }
    });
    let maps = sections.flatten().map_while(Result::ok);
    let maps = maps.filter_map(|names| if let Name::Function(map) = names { Some(map) } else { None });
    maps.flatten().map_while(Result::ok).map(|named| (named.index, named.name)).collect()
}

impl Decoder<'_> {
    /// Reads everything but the code, which it gives.
    fn sections<'a>(&mut self, module: &'a [u8]) -> Result<Vec<code::Source<'a>>, Refusal> {
        let (mut validator, mut bodies) = (Validator::new_with_features(WasmFeatures::WASM2), Vec::new());
        let mut parser = Parser::new(0);
        parser.set_features(WasmFeatures::WASM2);
        for payload in parser.parse_all(module) {
            let payload = payload?;
            match validator.payload(&payload)? {
                ValidPayload::Func(validator, body) => bodies.push((validator, body)),
                _ => self.section(payload)?,
            }
        }
        Ok(bodies)
    }

    fn section(&mut self, payload: Payload) -> Result<(), Refusal> {
        let ctx = self.ctx;
        match payload {
            Payload::TypeSection(types) => {
                for ty in types.into_iter_err_on_gc_types() {
                    self.types.push(self.signature(&ty?));
                }
            }
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    self.import(import?)?;
                }
            }
            Payload::FunctionSection(types) => {
                for ty in types {
                    self.add_function(ty?, None);
                }
            }
            Payload::TableSection(tables) => {
                for (index, table) in (0..).zip(tables) {
                    let ty = table?.ty;
                    self.add(op::TABLE, "table", index, self.limits(ty.initial, ty.maximum));
                }
            }
            Payload::MemorySection(memories) => {
                for memory in memories {
                    let ty = memory?;
                    self.add(op::MEMORY, "memory", 0, self.limits(ty.initial, ty.maximum));
                }
            }
            Payload::GlobalSection(globals) => {
                for (index, global) in (0..).zip(globals) {
                    let global = global?;
                    let mut attrs = vec![(key::VALUE, self.constant(&global.init_expr)?)];
                    attrs.extend((!global.ty.mutable).then_some((key::CONSTANT, Attr::UNIT)));
                    self.add(op::GLOBAL, "global", index, attrs);
                }
            }
            Payload::ExportSection(exports) => {
                for export in exports {
                    let export = export?;
                    if (export.name, export.kind) == ("_start", ExternalKind::Func) {
                        self.command = Some(self.function(export.index));
                    }
                }
            }
            Payload::StartSection { func, .. } => self.start = Some(self.function(func)),
            Payload::ElementSection(segments) => {
                for (index, segment) in (0..).zip(segments) {
                    let attrs = self.elements(segment?)?;
                    self.add(op::ELEMENTS, "elements", index, attrs);
                }
            }
            Payload::DataSection(segments) => {
                for (index, segment) in (0..).zip(segments) {
                    let segment = segment?;
                    let mut attrs = vec![(key::VALUE, ctx.bytes_attr(segment.data))];
                    if let DataKind::Active { offset_expr, .. } = segment.kind {
                        attrs.push(self.offset(&offset_expr)?);
                    }
                    self.add(op::SEGMENT, "segment", index, attrs);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn import(&mut self, Import { module, name, ty }: Import) -> Lifted {
        let ctx = self.ctx;
        let (TypeRef::Func(ty), Some(expected)) = (ty, wasi::function_type(ctx, module, name)) else {
            return Err(Diagnostic::error(Span::NONE, format!("the module imports '{name}' from '{module}'"))
                .help("only the functions of wasi_snapshot_preview1 can be imported"));
        };
        let mut attrs = self.types[ty as usize].clone();
        if attrs != [(key::FUNCTION_TYPE, ctx.type_attr(expected))] {
            return fail(Span::NONE, format!("the import '{name}' must have the type {}", type_text(ctx, expected)));
        }
        attrs.push((key::IMPORT_NAME, ctx.str_attr(name)));
        let symbol = self.add_function(ty, Some(name));
        self.items.push(self.item(op::FUNC, symbol, attrs));
        Ok(())
    }

    /// Only the names of functions have no `$`, and they are made unique with their indices.
    fn add_function(&mut self, ty: u32, import: Option<&str>) -> Symbol {
        let index = self.functions.len() as u32;
        let given = self.given_names.get(&index).copied().or(import);
        let mut name =
            given.map_or_else(|| format!("function.{index}"), |name| name.trim_start_matches('$').to_owned());
        while name.is_empty() || !self.taken_names.insert(self.ctx.symbol(&name)) {
            name = format!("{name}_{index}");
        }
        self.functions.push((self.ctx.symbol(&name), ty));
        self.functions[index as usize].0
    }

    fn elements(&self, segment: wasmparser::Element) -> Result<Attrs, Refusal> {
        let referents: Vec<Attr> = match segment.items {
            _ if matches!(segment.kind, ElementKind::Declared) => Vec::new(),
            ElementItems::Functions(list) => {
                list.into_iter().map(|index| index.map(|index| self.function(index))).collect::<Result<_, _>>()?
            }
            ElementItems::Expressions(_, list) => {
                list.into_iter().map(|item| self.constant(&item?)).collect::<Result<_, _>>()?
            }
        };
        let mut attrs = vec![(key::REFERENTS, self.ctx.array_attr(&referents))];
        if let ElementKind::Active { table_index, offset_expr } = segment.kind {
            attrs.extend([(key::TABLE, self.referent("table", table_index.unwrap_or(0))), self.offset(&offset_expr)?]);
        }
        Ok(attrs)
    }

    fn add(&mut self, opcode: Opcode, kind: &str, index: u32, attrs: Attrs) {
        self.items.push(self.item(opcode, self.name(kind, index), attrs));
    }

    fn item(&self, opcode: Opcode, name: Symbol, mut attrs: Attrs) -> Body {
        attrs.push((key::SYM_NAME, self.ctx.name_attr(name)));
        Builder::new(self.ctx, opcode, Span::NONE, &attrs).finish()
    }

    fn name(&self, kind: &str, index: u32) -> Symbol {
        self.ctx.symbol(&format!("${kind}{index}"))
    }

    fn referent(&self, kind: &str, index: u32) -> Attr {
        self.ctx.symbol_attr(self.name(kind, index))
    }

    fn function(&self, index: u32) -> Attr {
        self.ctx.symbol_attr(self.functions[index as usize].0)
    }

    fn number(&self, number: impl Into<i128>) -> Attr {
        match number.into() {
            small @ 0..128 => Attr::small(small as u8),
            number => self.ctx.int_attr(Type::I64, number),
        }
    }

    fn limits(&self, size: u64, maximum: Option<u64>) -> Attrs {
        let limits = [(key::SIZE, Some(size)), (key::MAXIMUM, maximum)];
        limits.into_iter().filter_map(|(key, limit)| Some((key, self.number(limit?)))).collect()
    }

    fn value_type(&self, ty: ValType) -> Type {
        match ty {
            ValType::I32 => Type::I32,
            ValType::I64 | ValType::Ref(_) => Type::I64,
            ValType::F32 => Type::F32,
            ValType::F64 => Type::F64,
            ValType::V128 => Shape::I8x16.storage_type(self.ctx),
        }
    }

    /// An indirect call tells references from `i64`, so a type that has any says where.
    fn signature(&self, ty: &FuncType) -> Attrs {
        let [params, results] =
            [ty.params(), ty.results()].map(|types| types.iter().map(|&ty| self.value_type(ty)).collect::<Vec<Type>>());
        let mut attrs = vec![(key::FUNCTION_TYPE, self.ctx.type_attr(self.ctx.function_type(&params, &results)))];
        if ty.params().iter().chain(ty.results()).any(ValType::is_reference_type) {
            attrs.push((key::SIGNATURE, self.ctx.str_attr(&ty.to_string())));
        }
        attrs
    }

    /// The value of an instruction that pushes a constant.
    fn literal(&self, operator: &Operator) -> Option<Attr> {
        let ctx = self.ctx;
        Some(match *operator {
            Operator::I32Const { value } => ctx.int_attr(Type::I32, value),
            Operator::I64Const { value } => ctx.int_attr(Type::I64, value),
            Operator::F32Const { value } => ctx.attr(AttrKind::Float(value.bits().into(), Type::F32)),
            Operator::F64Const { value } => ctx.attr(AttrKind::Float(value.bits().into(), Type::F64)),
            Operator::V128Const { value } => ctx.dense_attr(self.value_type(ValType::V128), value.bytes()),
            Operator::RefNull { .. } => ctx.int_attr(Type::I64, 0),
            _ => return None,
        })
    }

    /// With no imported globals, a valid constant expression is one instruction.
    fn constant(&self, expression: &ConstExpr) -> Result<Attr, Refusal> {
        Ok(match expression.get_operators_reader().read()? {
            Operator::RefFunc { function_index } => self.function(function_index),
            operator => self.literal(&operator).expect("the expression has been validated"),
        })
    }

    fn offset(&self, expression: &ConstExpr) -> Result<(Symbol, Attr), Refusal> {
        Ok((key::OFFSET, self.number(self.ctx.as_int(self.constant(expression)?).unwrap_or(0) as u32)))
    }
}
