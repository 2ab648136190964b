//! From a verified `wasmssa` module to flat functions of `arith`, `cf` and `llvm` ops, with a `main` that instantiates it.
//!
//! - Linear memory is the start of 8 GiB of address space, of which the rest faults. No address and offset reach
//!   further, so an access needs no check. Accesses are volatile, since even an unused one may trap.
//! - A function reference is its code's address shifted left by 16 bits, plus the number of its type. Null has none.
//! - A table or a segment is a pointer and a size, in a static that the runtime's functions take.

mod function;
mod instance;
mod memory;
mod numbers;
mod vectors;

use crate::instructions::Numerics;
use crate::{Items, Lifted, each, fail, take_code};
use rustc_hash::{FxHashMap, FxHashSet};
use terrace_dialects::{Function, Inspect, key, wasmssa as op};
use terrace_ir::print::op_name;
use terrace_ir::{Attr, Body, Context, Module, Symbol, Type};
use terrace_source::Span;

const TYPE_BITS: u32 = 16;

/// The runtime's functions that some code calls, each with its type.
type Declarations = Vec<(Symbol, Type)>;

struct Lowering<'c> {
    ctx: &'c Context,
    items: Items<'c>,
    numerics: Numerics,
    /// What each top-level op is called from here on.
    symbols: FxHashMap<Symbol, Symbol>,
    /// From 1, for each type that a function has.
    type_numbers: FxHashMap<(Type, Option<Attr>), u16>,
}

/// `folders` are those that the program may use, each `HOST` or `HOST::GUEST`.
pub fn lower(ctx: &Context, mut module: Module, folders: &[String]) -> Lifted<Module> {
    let (size, code) = (module.op_count(), take_code(ctx, &mut module));
    let module = &module;
    let mut lowering = Lowering {
        ctx,
        items: Items::new(ctx, module),
        numerics: Numerics::new(ctx),
        symbols: FxHashMap::default(),
        type_numbers: FxHashMap::default(),
    };
    module.items.iter().try_for_each(|item| lowering.declare(item))?;
    let (mut items, mut declarations) = (Vec::new(), Declarations::new());
    let functions = each(code, size, |source| function::lower(&lowering, &source))?;
    for (body, used) in functions.into_iter().chain(instance::main(&lowering, module, folders)?) {
        items.push(body);
        declarations.extend(used);
    }
    for item in &module.items {
        match item.opcode(item.root()) {
            op::FUNC => declarations.push((lowering.symbol(item), item.function_type(ctx))),
            _ => items.extend(instance::statics(&lowering, item, folders)?),
        }
    }
    let mut seen: FxHashSet<Symbol> = items.iter().filter_map(|item| item.name(ctx)).collect();
    declarations.retain(|&(name, _)| seen.insert(name));
    items.extend(declarations.into_iter().map(|(name, ty)| Function::new(ctx, name, ty, Span::NONE).declare()));
    Ok(Module { items, ..Module::default() })
}

impl Lowering<'_> {
    fn declare(&mut self, item: &Body) -> Lifted {
        let (ctx, root) = (self.ctx, item.root());
        let kinds = [op::FUNC, op::MEMORY, op::TABLE, op::GLOBAL, op::SEGMENT, op::ELEMENTS, op::START];
        let Some(name) = item.name(ctx).filter(|_| kinds.contains(&item.opcode(root))) else {
            return fail(item.span(root), format!("'{}' cannot stand in a lifted module", op_name(ctx, item, root)));
        };
        let symbol = match item.symbol_attr(ctx, root, key::IMPORT_NAME) {
            Some(import) => format!("_terrace_wasi_{}", ctx.name(import)),
            None => format!("wasm.{}", ctx.name(name)),
        };
        self.symbols.insert(name, ctx.symbol(&symbol));
        if item.opcode(root) == op::FUNC {
            // The greatest number is for the types that no function has.
            let Some(next) = u16::try_from(self.type_numbers.len() + 1).ok().filter(|&next| next < u16::MAX) else {
                return fail(item.span(root), "a module may have functions of at most 65,534 different types");
            };
            self.type_numbers.entry((item.function_type(ctx), item.attr(root, key::SIGNATURE))).or_insert(next);
        }
        Ok(())
    }

    fn symbol(&self, item: &Body) -> Symbol {
        self.symbols[&item.name(self.ctx).expect("the item has been declared")]
    }

    fn type_number(&self, ty: Type, signature: Option<Attr>) -> u16 {
        self.type_numbers.get(&(ty, signature)).copied().unwrap_or(u16::MAX)
    }

    fn type_number_of(&self, function: &Body) -> u16 {
        self.type_number(function.function_type(self.ctx), function.attr(function.root(), key::SIGNATURE))
    }
}
