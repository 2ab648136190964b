//! From the `jl` dialect to the `mlir` stage: a copy of each method for the types of each call.
//!
//! Types are inferred by writing the code. Where a type is needed before it is known (at the head of a loop, for the
//! result of a recursive call, or for a global variable), the type found so far is assumed; if that proves too
//! narrow, it is widened and the code is written again. A value that can have several types is a tagged union, and
//! a call on one branches on its tag.
//!
//! Arrays count their references. Each place that makes or merges an array has a slot in the frame, which owns that
//! array until the place runs again or the function returns. Parameters are borrowed, so kernels count nothing.

mod arrays;
mod calls;
mod flow;
mod methods;
mod numbers;
mod output;
mod pattern;
mod types;
mod values;

use crate::{Checked, TOP_LEVEL};
use flow::Emitter;
use methods::{Code, Methods};
use rustc_hash::FxHashMap;
use terrace_dialects::{Global, Inspect, jl, key};
use terrace_ir::{Block, Body, Context, Module, Symbol};
use terrace_passes::Support;
use terrace_source::{Diagnostic, SourceMap, Span};
use types::Type;

/// Limits that stop types, or calls with ever new types, from growing without end.
const MAX_TYPE_SIZE: usize = 256;
const MAX_CALL_DEPTH: usize = 100;
const MAX_INSTANCES: usize = 50_000;

pub fn specialize(ctx: &Context, module: Module, checks: bool, sources: &SourceMap) -> Checked<Module> {
    let methods = Methods::new(ctx, module.items)?;
    let missing = || Diagnostic::error(Span::NONE, format!("a module of the jl dialect needs a function @{TOP_LEVEL}"));
    let top_level = methods.by_symbol(None, ctx.symbol(TOP_LEVEL)).ok_or_else(missing)?;
    let (support, instances, numbers, globals) =
        (Support::default(), Vec::new(), FxHashMap::default(), variables(ctx, methods.program()));
    let mut program = Program {
        ctx,
        checks,
        sources,
        support,
        methods,
        instances,
        numbers,
        globals,
        depth: 0,
        stored: Vec::new(),
        is_stale: true,
        is_fatal: false,
    };
    while std::mem::take(&mut program.is_stale) {
        program.support = Support::default();
        program.instances.iter_mut().for_each(|instance| (instance.body, instance.was_assumed) = (None, false));
        program.globals.values_mut().for_each(|variable| variable.was_used = false);
        match program.instance(Key { code: top_level, arguments: Vec::new(), site: None }, Span::NONE) {
            Err(error) if program.is_fatal || !program.is_stale => return Err(error),
            _ => {}
        }
    }
    Ok(program.finish())
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    code: Code,
    arguments: Vec<Type>,
    /// The prelude has no lines to show, so its code is copied for each call, and takes that call's location.
    site: Option<Span>,
}

struct Instance {
    symbol: Symbol,
    result: Type,
    /// The types of the arguments of each block that a loop returns to.
    loop_types: FxHashMap<Block, Vec<Type>>,
    body: Option<Body>,
    is_active: bool,
    /// Whether a call has relied on `result` before the body was finished.
    was_assumed: bool,
}

/// A global variable that a function uses.
#[derive(Default)]
struct Variable {
    ty: Type,
    /// Whether it is assigned only once, so that what it holds is never freed.
    is_constant: bool,
    was_used: bool,
}

fn variables(ctx: &Context, program: &[Body]) -> FxHashMap<Symbol, Variable> {
    let mut found = FxHashMap::<Symbol, Variable>::default();
    for body in program {
        for op in body.all_ops().into_iter().filter(|&op| body.opcode(op) == jl::SET_GLOBAL) {
            let name = body.symbol_attr(ctx, op, key::NAME).expect("it is required");
            let is_constant = body.flag(op, key::CONSTANT) && !found.contains_key(&name);
            found.insert(name, Variable { is_constant, ..Variable::default() });
        }
    }
    found
}

struct Program<'c> {
    ctx: &'c Context,
    checks: bool,
    sources: &'c SourceMap,
    support: Support,
    methods: Methods<'c>,
    instances: Vec<Instance>,
    numbers: FxHashMap<Key, usize>,
    globals: FxHashMap<Symbol, Variable>,
    depth: usize,
    /// The types of what the function being made assigns to globals.
    stored: Vec<Type>,
    /// Whether code has been written for a type that has since grown.
    is_stale: bool,
    /// Whether the last error must be reported even if it is on a path that may never run.
    is_fatal: bool,
}

impl Program<'_> {
    fn fatal<T>(&mut self, error: Checked<T>) -> Checked<T> {
        self.is_fatal = true;
        error
    }

    fn check_size(&mut self, ty: &Type, span: Span) -> Checked {
        let message = format!("the type of this value keeps growing, or has more than {MAX_TYPE_SIZE} parts");
        if ty.size() > MAX_TYPE_SIZE { self.fatal(Err(Diagnostic::error(span, message))) } else { Ok(()) }
    }

    /// Writes the function if it is new. Gives its symbol and the type of its result.
    fn instance(&mut self, key: Key, span: Span) -> Checked<(Symbol, Type)> {
        if self.depth == MAX_CALL_DEPTH || self.instances.len() == MAX_INSTANCES {
            let message = format!(
                "calls may nest {MAX_CALL_DEPTH} functions deep, and need {MAX_INSTANCES} copies of functions, at most"
            );
            return self.fatal(Err(Diagnostic::error(span, message)));
        }
        let (unit, index) = self.methods.body(key.code);
        let number = *self.numbers.entry(key.clone()).or_insert_with(|| {
            let (number, name) =
                (self.instances.len(), self.ctx.name(unit[index].name(self.ctx).expect("it has a name")));
            let symbol = self.ctx.symbol(&if number == 0 { "main".to_owned() } else { format!("{name}.{number}") });
            let (result, loop_types, body) = Default::default();
            self.instances.push(Instance { symbol, result, loop_types, body, is_active: false, was_assumed: false });
            number
        });
        let instance = &mut self.instances[number];
        instance.was_assumed |= instance.is_active;
        if instance.body.is_none() && !instance.is_active {
            instance.is_active = true;
            self.depth += 1;
            let stored_outside = std::mem::take(&mut self.stored);
            let body = Emitter::function(self, number, &key, &unit[index]);
            let stored = std::mem::replace(&mut self.stored, stored_outside);
            self.depth -= 1;
            self.instances[number].is_active = false;
            self.instances[number].body = Some(body?);
            // The caller could then change a variable of which the closure has only a copy.
            let kept = || stored.iter().chain([&self.instances[number].result]);
            let is_kept = |given: &Type| {
                given.has(&|part| {
                    matches!(part, Type::Closure(_, captured) if !captured.is_empty())
                        && kept().any(|kept| kept.has(&|own| own == part))
                })
            };
            if key.site.is_none() && key.arguments.iter().any(is_kept) {
                let message =
                    "functions that store or return a closure of their caller's local variables are not supported";
                return self.fatal(Err(Diagnostic::error(span, message)));
            }
        }
        Ok((self.instances[number].symbol, self.instances[number].result.clone()))
    }

    /// The symbol of one machine value of a global variable.
    fn global_part(&self, name: Symbol, position: usize) -> Symbol {
        self.ctx.symbol(&format!("global.{}.{position}", self.ctx.name(name)))
    }

    fn finish(mut self) -> Module {
        let ctx = self.ctx;
        let mut module = Module::default();
        module.items.extend(self.instances.iter_mut().filter_map(|instance| instance.body.take()));
        let mut variables: Vec<(&Symbol, &Variable)> = self.globals.iter().collect();
        variables.sort_by_key(|entry| ctx.name(*entry.0));
        for (&name, variable) in variables {
            for (position, ty) in variable.ty.machine(ctx).into_iter().enumerate() {
                let zeros = Global::constant(
                    self.global_part(name, position),
                    vec![0; ctx.size_of(ty) as usize],
                    ctx.align_of(ty),
                );
                module.items.push(Global { constant: false, ..zeros }.define(ctx, ty, Span::NONE));
            }
        }
        self.support.finish(&mut module);
        module
    }
}
