//! Lowers the typed tree to the `mlir` stage.
//!
//! Every variable is an `llvm.alloca`, and control flow is `cf`. A scalar expression gives its value, and a structure
//! gives its address. Only what the unit's public definitions refer to is lowered.

mod abi;
mod builtin;
mod call;
mod check;
mod expression;
mod function;
mod place;
mod statement;

use crate::ast::{self, Definition, ExprKind, GlobalId, Unit};
use crate::constant::{Base, Data};
use crate::types::{self, Length, Qualifiers, Signature};
use abi::Abi;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use std::rc::Rc;
use terrace_dialects::{Function, Global, Linkage, Relocation, key};
use terrace_ir::{Attr, Body, Context, Module, Symbol, Type};
use terrace_source::{Diagnostics, SourceMap, Span};

/// With `checks`, the program tests for null pointers and division by zero as it runs.
pub fn lower(
    unit: &Unit,
    ctx: &Context,
    checks: bool,
    sources: &SourceMap,
    diagnostics: &mut Diagnostics,
) -> Option<Module> {
    let mut lowering = Lowering {
        unit,
        ctx,
        checks,
        sources,
        diagnostics,
        symbols: SecondaryMap::new(),
        abis: SecondaryMap::new(),
        worklist: Vec::new(),
        strings: FxHashMap::default(),
        runtime: FxHashMap::default(),
        widest_calls: None,
        support: Vec::new(),
    };
    for (id, global) in &unit.globals {
        if global.linkage == ast::Linkage::External && !matches!(global.definition, Definition::Elsewhere) {
            lowering.symbol(id);
        }
    }
    let mut bodies = Vec::new();
    while let Some(id) = lowering.worklist.pop() {
        bodies.push((unit.globals[id].span, lowering.global(id)));
    }
    bodies.sort_by_key(|(span, _)| *span);
    let items = bodies.into_iter().map(|(_, body)| body).chain(lowering.support).collect();
    (!diagnostics.has_errors()).then(|| Module { items, ..Module::default() })
}

struct Lowering<'a> {
    unit: &'a Unit,
    ctx: &'a Context,
    checks: bool,
    sources: &'a SourceMap,
    diagnostics: &'a mut Diagnostics,
    /// Set once a global is referred to, which also puts it on the worklist.
    symbols: SecondaryMap<GlobalId, Option<Symbol>>,
    abis: SecondaryMap<GlobalId, Option<Rc<Abi>>>,
    worklist: Vec<GlobalId>,
    strings: FxHashMap<Vec<u8>, Symbol>,
    runtime: FxHashMap<&'static str, (Symbol, Type)>,
    widest_calls: Option<FxHashMap<GlobalId, Vec<types::Type>>>,
    /// Strings, constant data and declarations of runtime functions.
    support: Vec<Body>,
}

impl<'a> Lowering<'a> {
    fn symbol(&mut self, id: GlobalId) -> Symbol {
        *self.symbols[id].get_or_insert_with(|| {
            self.worklist.push(id);
            self.ctx.symbol(&self.unit.names[self.unit.globals[id].symbol])
        })
    }

    fn global(&mut self, id: GlobalId) -> Body {
        let (global, types, name) = (&self.unit.globals[id], &self.unit.types, self.symbol(id));
        let linkage = match global.linkage {
            ast::Linkage::External if global.attributes.weak => Linkage::Weak,
            ast::Linkage::External => Linkage::Public,
            ast::Linkage::Internal | ast::Linkage::Inline => Linkage::Private,
        };
        let data = match &global.definition {
            Definition::Function(function) => return function::define(self, id, function, linkage),
            Definition::Elsewhere if types.is_function(global.ty) => return self.header(id).declare(),
            Definition::Elsewhere => return Global::declare(self.ctx, name, global.span),
            Definition::Tentative => &Data { size: types.size(global.ty), ..Data::default() },
            Definition::Object(_, data) => data,
        };
        let constant = global.ty.qualifiers() == Qualifiers::CONST && self.unit.enforces_const;
        let align = types.align(global.ty).max(global.attributes.align);
        let definition = Global { linkage, constant, ..self.constant_data(name, data, align) };
        definition.define(self.ctx, self.element_type(global.ty), global.span)
    }

    fn constant_data(&mut self, name: Symbol, data: &Data, align: u64) -> Global {
        let relocations = data.pointers.iter().map(|(&offset, address)| {
            let (target, function) = match address.base {
                Base::String(string) => (self.string(&self.unit.strings[string]), None),
                Base::Global(id) if self.unit.types.is_function(self.unit.globals[id].ty) => {
                    let ty = self.abi(id).ty;
                    (self.symbol(id), (!self.ctx.is_variadic(ty)).then_some(ty))
                }
                Base::Global(id) => (self.symbol(id), None),
            };
            Relocation { offset, target, function, addend: address.offset }
        });
        Global {
            size: data.size,
            relocations: relocations.collect(),
            ..Global::constant(name, data.bytes.clone(), align)
        }
    }

    fn new_constant_name(&self, kind: &str) -> Symbol {
        self.ctx.symbol(&format!(".{kind}.{}", self.support.len()))
    }

    fn string(&mut self, bytes: &[u8]) -> Symbol {
        if let Some(&known) = self.strings.get(bytes) {
            return known;
        }
        let name = self.new_constant_name("str");
        // A terminator of several bytes may belong to a wide string.
        let align = if bytes.ends_with(&[0, 0]) { 4 } else { 1 };
        self.support.push(Global::constant(name, bytes.to_vec(), align).define(self.ctx, Type::I8, Span::NONE));
        self.strings.insert(bytes.to_vec(), name);
        name
    }

    /// Declares a function of the language runtime.
    fn runtime(&mut self, name: &'static str, params: &[Type], results: &[Type]) -> (Symbol, Type) {
        *self.runtime.entry(name).or_insert_with(|| {
            let (symbol, ty) = (self.ctx.symbol(name), self.ctx.function_type(params, results));
            self.support.push(Function::new(self.ctx, symbol, ty, Span::NONE).declare());
            (symbol, ty)
        })
    }

    /// How every call of this function passes its arguments.
    fn abi(&mut self, id: GlobalId) -> Rc<Abi> {
        if let Some(known) = &self.abis[id] {
            return known.clone();
        }
        let global = &self.unit.globals[id];
        let mut signature = self.unit.types.signature(global.ty).expect("it is a function").clone();
        if !signature.has_prototype && matches!(global.definition, Definition::Elsewhere) {
            signature = Rc::new(Signature { parameters: self.widest_call(id), ..*signature });
        }
        let abi = Rc::new(Abi::new(self, signature));
        self.abis[id].insert(abi).clone()
    }

    /// The argument types of the call that passes the most: all that is known of a function with no prototype.
    fn widest_call(&mut self, id: GlobalId) -> Vec<types::Type> {
        let unit = self.unit;
        let calls = self.widest_calls.get_or_insert_with(|| {
            let mut calls = FxHashMap::<GlobalId, Vec<types::Type>>::default();
            for expr in unit.exprs.values() {
                let ExprKind::Call(callee, arguments) = expr.kind else { continue };
                let Some(widest) = unit.called_function(callee).map(|id| calls.entry(id).or_default()) else {
                    continue;
                };
                if unit.list(arguments).len() > widest.len() {
                    *widest = unit.list(arguments).iter().map(|&argument| unit.type_of(argument)).collect();
                }
            }
            calls
        });
        calls.remove(&id).unwrap_or_default()
    }

    /// A function with its attributes, ready to be declared or defined.
    fn header(&mut self, id: GlobalId) -> Function<'a> {
        let (global, names, abi) = (&self.unit.globals[id], &self.unit.names, self.abi(id));
        let (attributes, is_library) = (global.attributes, matches!(global.definition, Definition::Elsewhere));
        let flags = [
            (key::NO_RETURN, attributes.no_return),
            (key::NO_INLINE, attributes.no_inline),
            (key::MALLOC, is_library && matches!(&names[global.symbol], "malloc" | "calloc")),
        ];
        let import_name = attributes.import_name.or(attributes.import_module.map(|_| global.symbol));
        let import_module = attributes.import_module.map(|name| &names[name]).or(import_name.map(|_| "env"));
        let imports = [(key::IMPORT_MODULE, import_module), (key::IMPORT_NAME, import_name.map(|name| &names[name]))];
        let mut attrs: Vec<(Symbol, Attr)> =
            flags.iter().filter(|flag| flag.1).map(|flag| (flag.0, Attr::UNIT)).collect();
        attrs.extend(imports.iter().filter_map(|&(key, text)| Some((key, self.ctx.str_attr(text?)))));
        attrs.extend(abi.attributes(self.ctx, &self.restricted(global)));
        let function = Function::new(self.ctx, self.symbol(id), abi.ty, global.span);
        attrs.into_iter().fold(function, |function, (key, value)| function.attr(key, value))
    }

    /// Which parameters of a definition are `restrict` pointers.
    fn restricted(&self, global: &ast::Global) -> Vec<bool> {
        let Definition::Function(function) = &global.definition else { return Vec::new() };
        function
            .parameters
            .iter()
            .map(|&local| self.unit.locals[local].ty.qualifiers().contains(Qualifiers::RESTRICT))
            .collect()
    }

    /// The type of an expression's value: that of a scalar, or a pointer to anything else.
    fn value_type(&self, ty: types::Type) -> Type {
        match (ty.is_integer(), ty.is_float(), self.unit.types.size(ty)) {
            (true, _, 1) => Type::I8,
            (true, _, 2) => Type::I16,
            (true, _, 4) => Type::I32,
            (true, _, 8) => Type::I64,
            (true, _, _) => Type::I128,
            (_, true, 4) => Type::F32,
            (_, true, _) => Type::F64,
            _ => Type::PTR,
        }
    }

    /// The scalar that an object is, or is an array of; otherwise a byte.
    fn element_type(&self, ty: types::Type) -> Type {
        match self.unit.types.array(ty) {
            Some((element, _)) => self.element_type(element),
            None if self.unit.types.is_scalar(ty) => self.value_type(ty),
            None => Type::I8,
        }
    }

    /// A type of the same size as an object of fixed size.
    fn memory_type(&self, ty: types::Type) -> Type {
        match self.unit.types.array(ty) {
            Some((element, Length::Fixed(length))) => self.ctx.array_type(length, self.memory_type(element)),
            None if self.unit.types.is_scalar(ty) => self.value_type(ty),
            _ => self.ctx.array_type(self.unit.types.size(ty), Type::I8),
        }
    }
}
