//! Semantic analysis: resolves names, checks types, and builds the [`Program`].
//!
//! Fortran lets a name be used before all that is said about it has been read, so each scope is first *gathered*
//! into entities that point at their declarations, and an entity is *resolved* when something first needs it.
//! Modules are analysed on first use in the same way, so files may come in any order.

mod allocation;
mod assignment;
mod calls;
mod concurrent;
mod constructors;
mod constructs;
mod data;
mod designators;
mod expansion;
mod expressions;
mod externals;
mod formulas;
mod gather;
mod intrinsics;
mod io;
mod parameters;
mod scope;
mod statements;
mod storage;
mod types;
mod units;
mod variables;
mod warnings;

use crate::asr::{Name, ProcId, Program, TypeId, VarId};
use crate::syntax::{self, ast};
use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;
use scope::{Entity, EntityId, Scope, ScopeId};
use std::collections::VecDeque;
use terrace_source::{Diagnostics, Span};

/// The error has been reported; analysis resumes at the next statement or declaration.
#[derive(Clone, Copy)]
struct Reported;
type Checked<T> = Result<T, Reported>;

/// How deeply declarations, modules and statement functions may depend on ones not yet analysed.
const MAX_DEPTH: usize = 200;

struct Analyzer<'a> {
    program: Program,
    diagnostics: &'a mut Diagnostics,
    /// Trees of the intrinsic modules and formulas in use.
    builtins: &'a boxcar::Vec<ast::Ast>,
    scopes: PrimaryMap<ScopeId, Scope<'a>>,
    entities: PrimaryMap<EntityId, Entity<'a>>,
    scope: ScopeId,
    depth: usize,
    /// How many statement functions the outermost one being expanded has called, and how deep that goes now.
    expansions: (usize, usize),
    /// By name; a submodule is `ancestor:name`.
    modules: FxHashMap<Name, units::Module<'a>>,
    /// The external procedures that have a definition.
    externals: FxHashMap<Name, externals::External<'a>>,
    procedure_scopes: FxHashMap<ProcId, ScopeId>,
    types: FxHashMap<TypeId, types::TypeInfo<'a>>,
    /// Types whose components or bindings nothing has needed yet.
    unfinished_types: VecDeque<TypeId>,
    commons: FxHashMap<Name, VarId>,
    usage: SecondaryMap<VarId, warnings::Usage>,
    body: statements::Body,
}

/// The program is complete only if no error was reported.
pub fn analyze(files: &[ast::Ast], pointer_bytes: u8, diagnostics: &mut Diagnostics) -> Program {
    let builtins = boxcar::Vec::new();
    let mut scopes = PrimaryMap::new();
    let mut analyzer = Analyzer {
        program: Program { pointer_bytes, ..Program::default() },
        diagnostics,
        builtins: &builtins,
        scope: scopes.push(Scope::global()),
        scopes,
        entities: PrimaryMap::new(),
        depth: 0,
        expansions: (0, 0),
        modules: FxHashMap::default(),
        externals: FxHashMap::default(),
        procedure_scopes: FxHashMap::default(),
        types: FxHashMap::default(),
        unfinished_types: VecDeque::new(),
        commons: FxHashMap::default(),
        usage: SecondaryMap::new(),
        body: statements::Body::default(),
    };
    // These tables are large, and growing them would copy them.
    let names = files.iter().flat_map(|file| &file.units).map(ast::Unit::name_count).sum();
    analyzer.entities.reserve(names);
    analyzer.program.variables.reserve(names);
    analyzer.program_units(files.iter().flat_map(|file| &file.units));
    analyzer.program
}

impl<'a> Analyzer<'a> {
    fn error(&mut self, span: Span, message: impl Into<String>) -> Reported {
        self.diagnostics.error(span, message);
        Reported
    }

    fn fail<T>(&mut self, span: Span, message: impl Into<String>) -> Checked<T> {
        Err(self.error(span, message))
    }

    /// Runs a step that may lead back to itself.
    fn deeper<T>(&mut self, span: Span, step: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        if self.depth == MAX_DEPTH {
            return self.fail(span, format!("this depends on a chain of more than {MAX_DEPTH} other definitions"));
        }
        self.depth += 1;
        let result = step(self);
        self.depth -= 1;
        result
    }

    /// The first unit of Fortran text that is part of the compiler.
    fn builtin(&mut self, text: &str, span: Span) -> &'a ast::Unit {
        let builtins = self.builtins;
        &builtins[builtins.push(syntax::parse_builtin(text, span.start, self.diagnostics))].units[0]
    }
}
