//! The methods of the program and of the prelude, and the choice of one for a call.

use super::pattern::{Bindings, Pattern};
use super::types::Type;
use crate::untyped::library_method;
use crate::{Checked, parse};
use rustc_hash::FxHashMap;
use std::rc::Rc;
use terrace_dialects::{Inspect, jl, key};
use terrace_ir::{Body, Context, Symbol};
use terrace_source::{Diagnostic, Diagnostics, SourceMap};

const PRELUDE: &str = include_str!("prelude.jl");

/// A `jl.func`: its unit, and its place there. Unit 0 is the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Code(usize, usize);

impl Code {
    pub fn is_library(self) -> bool {
        self.0 > 0
    }
}

#[derive(Clone)]
pub struct Method {
    pub code: Code,
    pub parameters: Rc<[Pattern]>,
}

pub struct Methods<'c> {
    ctx: &'c Context,
    /// After the program, each is one definition of the prelude, which is read on first need.
    units: Vec<Rc<[Body]>>,
    symbols: FxHashMap<(usize, Symbol), Code>,
    /// By name: the program's, and the prelude's.
    tables: [FxHashMap<String, Vec<Method>>; 2],
    unread: FxHashMap<&'static str, Vec<&'static str>>,
}

impl<'c> Methods<'c> {
    pub fn new(ctx: &'c Context, program: Vec<Body>) -> Checked<Methods<'c>> {
        let (units, symbols, tables, unread) = Default::default();
        let mut methods = Methods { ctx, units, symbols, tables, unread };
        for (name, text) in definitions() {
            methods.unread.entry(name).or_default().push(text);
        }
        methods.add(program).map(|()| methods)
    }

    fn add(&mut self, bodies: Vec<Body>) -> Checked {
        let (ctx, unit) = (self.ctx, self.units.len());
        self.units.push(bodies.into());
        for (index, body) in self.units[unit].clone().iter().enumerate() {
            let (code, span) = (Code(unit, index), body.span(body.root()));
            let Some(symbol) = body.name(ctx).filter(|_| body.opcode(body.root()) == jl::FUNC) else {
                return Err(Diagnostic::error(span, "a module of the jl dialect can hold only jl.func"));
            };
            self.symbols.insert((unit, symbol), code);
            let Some(name) = body.symbol_attr(ctx, body.root(), key::NAME).map(|name| ctx.name(name)) else { continue };
            let method = self.method(code)?;
            let known = self.tables[unit.min(1)].entry(name.to_owned()).or_default();
            if known.iter().any(|other| other.parameters == method.parameters) {
                return Err(Diagnostic::error(span, format!("'{name}' already has a method with these parameters")));
            }
            known.push(method);
        }
        Ok(())
    }

    pub fn method(&self, code: Code) -> Checked<Method> {
        let body = &self.units[code.0][code.1];
        let parameters =
            self.ctx.signature(body.function_type(self.ctx)).0.iter().map(|&ty| Pattern::from_ir(self.ctx, ty));
        match parameters.collect() {
            Ok(parameters) => Ok(Method { code, parameters }),
            Err(name) => crate::unsupported(body.span(body.root()), format_args!("types such as '{name}'")),
        }
    }

    /// Lends the body without borrowing the tables.
    pub fn body(&self, code: Code) -> (Rc<[Body]>, usize) {
        (self.units[code.0].clone(), code.1)
    }

    pub fn program(&self) -> &[Body] {
        &self.units[0]
    }

    /// The function with this symbol in the unit of `beside`, or in the program.
    pub fn by_symbol(&self, beside: Option<Code>, symbol: Symbol) -> Option<Code> {
        self.symbols.get(&(beside.map_or(0, |code| code.0), symbol)).copied()
    }

    pub fn named(&mut self, name: &str, is_library: bool) -> &[Method] {
        let base = name.split(';').next().filter(|_| is_library);
        for text in base.and_then(|base| self.unread.remove(base)).unwrap_or_default() {
            let tree = parse(&SourceMap::default().add("prelude.jl", text), &mut Diagnostics::default());
            let added = library_method(self.ctx, &tree.args[0]).and_then(|bodies| self.add(bodies));
            added.unwrap_or_else(|error| panic!("in the prelude: {}: {text}", error.message));
        }
        self.tables[usize::from(is_library)].get(name).map_or(&[], Vec::as_slice)
    }
}

/// The prelude's definitions, with their names. Each is one line, or runs from `function` to an unindented `end`.
fn definitions() -> impl Iterator<Item = (&'static str, &'static str)> {
    let mut rest = PRELUDE;
    let pieces = std::iter::from_fn(move || {
        let end = if rest.starts_with("function ") { "\nend\n" } else { "\n" };
        let piece;
        (piece, rest) = rest.split_at(rest.find(end)? + end.len());
        Some(piece)
    });
    pieces.filter(|piece| !piece.starts_with(['#', '\n'])).filter_map(|piece| {
        Some((piece.trim_start_matches("function ").trim_start_matches('(').split(['(', ')']).next()?, piece))
    })
}

impl Method {
    /// How many parameters take one argument each, and whether a last one takes the rest.
    pub fn arity(&self) -> (usize, bool) {
        let is_variadic = matches!(self.parameters.last(), Some(Pattern::Vararg(_)));
        (self.parameters.len() - usize::from(is_variadic), is_variadic)
    }

    fn pattern(&self, position: usize) -> &Pattern {
        &self.parameters[position.min(self.parameters.len() - 1)]
    }

    pub fn bind(&self, arguments: &[Type]) -> Option<Bindings> {
        let ((fixed, is_variadic), mut bindings) = (self.arity(), Bindings::new());
        let fits = arguments.len() == fixed || (is_variadic && arguments.len() > fixed);
        (fits && arguments.iter().enumerate().all(|(at, ty)| self.pattern(at).matches(ty, &mut bindings)))
            .then_some(bindings)
    }
}

/// The method that is at least as narrow as every other that applies. It is an error if several apply and none is.
pub fn choose(methods: &[Method], arguments: &[Type]) -> Result<Option<Method>, ()> {
    let applicable = methods.iter().filter(|method| method.bind(arguments).is_some());
    let scored: Vec<(Vec<u32>, &Method)> = applicable
        .map(|method| ((0..arguments.len()).map(|at| method.pattern(at).score()).collect(), method))
        .collect();
    let beats_all = |entry: &&(Vec<u32>, &Method)| {
        scored.iter().all(|other| entry.0.iter().zip(&other.0).all(|(own, theirs)| own >= theirs))
    };
    match scored.iter().filter(beats_all).min_by_key(|entry| entry.1.arity().1) {
        None if !scored.is_empty() => Err(()),
        best => Ok(best.map(|entry| entry.1.clone())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_definition_of_the_prelude_is_valid() {
        let ctx = terrace_dialects::context(terrace_ir::Target::X86_64Linux);
        let mut methods = Methods::new(&ctx, Vec::new()).unwrap();
        for (name, text) in definitions() {
            assert!(!methods.named(name, true).is_empty() || text.contains(';'), "{text}");
        }
    }
}
