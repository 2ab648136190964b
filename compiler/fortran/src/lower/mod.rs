//! From `asr` to the `mlir` stage.
//!
//! Only what the main program or another file can reach is lowered. Variables are memory, which the shared
//! `mem2reg` promotes. A construct with no jump in it becomes `scf`, and any other becomes `cf`. An array
//! expression becomes a function from positions to an element ([`arrays::Array`]), so that a whole assignment is
//! one loop nest. Temporaries and local allocations register a [`lifetime::Cleanup`], which every way out runs.

mod allocation;
mod arrays;
mod assignment;
mod calls;
mod cells;
mod constructors;
mod control;
mod designators;
mod elementals;
mod inquiries;
mod io;
mod lifetime;
mod operators;
mod overlap;
mod place;
mod procedures;
mod quads;
mod reductions;
mod scalars;
mod signature;
mod size;
mod statics;
mod strings;
mod transforms;
mod variables;

use crate::abi::{self, Entry, Scalar};
use crate::asr::{Action, Expr, Flags, Intrinsic, Op, Owner, ProcId, Program, Stmt, TypeId, VarId};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;
use terrace_dialects::{Build, Function, InitialData, Linkage, key};
use terrace_ir::{Block, Body, Builder, Context, Module, Symbol, Type, Value, Values};
use terrace_source::{Diagnostic, SourceMap, Span};

/// Something that is referred to and still has to be made.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Job {
    Procedure(ProcId),
    Helper(TypeId, lifetime::Helper),
    Table(TypeId),
    Static(VarId),
}

struct Lowerer<'a> {
    ctx: &'a Context,
    program: &'a Program,
    sources: &'a SourceMap,
    checks: bool,
    items: Vec<Body>,
    jobs: VecDeque<Job>,
    symbols: FxHashMap<Job, Symbol>,
    /// The type of each function that has been declared or defined.
    functions: FxHashMap<Symbol, Type>,
    definitions: FxHashMap<&'a str, ProcId>,
    constants: FxHashMap<Vec<u8>, Symbol>,
    /// Whether any procedure value can have a context.
    has_contexts: bool,
    /// Whether `C_F_POINTER` may give any bytes a second type.
    puns_types: bool,
    /// Static variables whose initial value holds an address, and so is stored when the program starts.
    late_statics: Vec<VarId>,
    initial_data: InitialData,
    unsupported: Option<Diagnostic>,
    /// The function being built, and what is known inside it.
    b: Builder<'a>,
    frame: Frame<'a>,
}

#[derive(Default)]
struct Frame<'a> {
    bindings: FxHashMap<VarId, variables::Binding<'a>>,
    /// What each associate name stands for.
    selectors: FxHashMap<VarId, &'a Expr>,
    cleanups: Vec<lifetime::Cleanup<'a>>,
    /// For each open construct that has cleanups: how many there were before it, and the labels inside it.
    regions: Vec<(usize, FxHashSet<u32>)>,
    labels: FxHashMap<u32, Block>,
    exit: Option<Block>,
    /// The addresses of the host's variables that internal procedures use.
    context: Option<Value>,
    /// The statement being lowered, for run-time errors.
    statement: Span,
    /// Whether only the length of an elemental result is wanted, so that no impure function may run.
    is_measuring: bool,
}

/// `checks` adds the run-time checks of bounds, shapes, allocation and division.
pub fn lower(ctx: &Context, program: &Program, checks: bool, sources: &SourceMap) -> Result<Module, Diagnostic> {
    let defined = || program.procedures.iter().filter(|(_, procedure)| procedure.is(Flags::DEFINED));
    let (items, jobs, symbols, functions, constants, late_statics, unsupported, frame) = Default::default();
    let mut definitions = FxHashMap::default();
    for (id, procedure) in defined() {
        if definitions.insert(&*procedure.link_name, id).is_some() {
            return Err(Diagnostic::error(procedure.span, format!("'{}' is defined twice", procedure.name)));
        }
    }
    let has_contexts = defined().any(|(id, _)| program.host_with_frame(id).is_some());
    let mut points_anywhere =
        |stmt: &Stmt| stmt.action == Action::Evaluate && stmt.args[0].op == Op::Intrinsic(Intrinsic::PointAt);
    let puns_types = defined().flat_map(|(_, procedure)| &procedure.body).any(|stmt| stmt.any(&mut points_anywhere));
    check_link_names(program)?;
    let b = Builder::new(ctx, terrace_dialects::func::FUNC, Span::NONE, &[]);
    let mut lowerer = Lowerer {
        ctx,
        program,
        sources,
        checks,
        items,
        jobs,
        symbols,
        functions,
        definitions,
        constants,
        has_contexts,
        puns_types,
        late_statics,
        initial_data: InitialData::default(),
        unsupported,
        b,
        frame,
    };
    let main = defined().find(|(_, procedure)| procedure.is(Flags::MAIN)).map(|(id, _)| id);
    for (id, procedure) in defined() {
        let is_in_library = main.is_none() && matches!(procedure.owner, Owner::Module(_));
        if procedure.owner == Owner::Global || procedure.is(Flags::BIND_C) || is_in_library {
            lowerer.procedure_symbol(id);
        }
    }
    for (id, _) in program.variables.iter().filter(|(_, variable)| variable.link_name.is_some()) {
        lowerer.symbol(Job::Static(id));
    }
    lowerer.finish_jobs();
    lowerer.start_up(main);
    lowerer.unsupported.map_or(Ok(Module { items: lowerer.items, ..Module::default() }), Err)
}

/// No two variables, nor a variable and a procedure, may be linked under one name. Only the program is `main`.
fn check_link_names(program: &Program) -> Result<(), Diagnostic> {
    let has_main = program.procedures.values().any(|procedure| procedure.is(Flags::MAIN));
    let procedures = program
        .procedures
        .values()
        .filter(|procedure| procedure.is(Flags::DEFINED) && &*procedure.link_name == "main" && has_main);
    let mut taken: FxHashSet<&str> =
        program.procedures.values().map(|procedure| &*procedure.link_name).chain(["main"]).collect();
    let variables = program
        .variables
        .values()
        .filter(|variable| variable.link_name.as_ref().is_some_and(|name| !taken.insert(name)));
    match variables
        .map(|variable| (&variable.name, variable.span))
        .chain(procedures.map(|procedure| (&procedure.name, procedure.span)))
        .next()
    {
        Some((name, span)) => {
            Err(Diagnostic::error(span, format!("the global name of '{name}' is also that of something else")))
        }
        None => Ok(()),
    }
}

impl<'a> Lowerer<'a> {
    /// The name of something, which is queued to be made if this is its first use.
    fn symbol(&mut self, job: Job) -> Symbol {
        if let Some(&symbol) = self.symbols.get(&job) {
            return symbol;
        }
        let program = self.program;
        let symbol = match job {
            Job::Procedure(id) => self.ctx.symbol(&program[id].link_name),
            Job::Helper(id, helper) => {
                self.ctx.symbol(&format!("{}.{}.{}", program[id].name, id.as_u32(), helper.name()))
            }
            Job::Table(id) => self.ctx.symbol(&format!("{}.{}.table", program[id].name, id.as_u32())),
            Job::Static(id) => match &program[id].link_name {
                Some(name) => self.ctx.symbol(name),
                None => self.ctx.symbol(&format!("{}.{}", program[id].name, id.as_u32())),
            },
        };
        self.symbols.insert(job, symbol);
        self.jobs.push_back(job);
        symbol
    }

    fn finish_jobs(&mut self) {
        while let Some(job) = self.jobs.pop_front() {
            match job {
                Job::Procedure(id) => self.procedure(id),
                Job::Helper(id, helper) => self.helper(id, helper),
                Job::Table(id) => self.type_table(id),
                Job::Static(id) => self.static_variable(id),
            }
        }
    }

    /// Builds a function, given its parameters. `build` must end its last block.
    fn define(&mut self, function: Function<'a>, linkage: Linkage, build: impl FnOnce(&mut Self, &[Value])) {
        self.b = function.define(linkage);
        self.frame = Frame { statement: self.b.span, ..Frame::default() };
        let parameters = Values::from(self.b.args(self.b.block()));
        build(self, &parameters);
        self.expand_quads();
        self.b.resolve_all();
        self.items.push(std::mem::take(&mut self.b.body));
    }

    /// Makes `main`, which first gives static pointers their targets.
    fn start_up(&mut self, main: Option<ProcId>) {
        let Some(main) = main else {
            if let Some(&id) = self.late_statics.first() {
                self.refuse(
                    self.program[id].span,
                    "an initial target is supported only when the main program is in Fortran",
                );
            }
            return;
        };
        // Targets may themselves have targets.
        let mut initializers = Vec::new();
        while let Some(id) = self.late_statics.pop() {
            let (symbol, ty) =
                (self.ctx.symbol(&format!("initialize.{}", id.as_u32())), self.ctx.function_type(&[], &[]));
            self.define(Function::new(self.ctx, symbol, ty, self.program[id].span), Linkage::Private, |this, _| {
                this.initialize_static(id);
                this.b.ret(&[]);
            });
            initializers.push((symbol, ty));
            self.finish_jobs();
        }
        initializers.push(self.procedure_symbol(main));
        let ty = self.ctx.function_type(&[Type::I32, Type::PTR], &[Type::I32]);
        self.define(
            Function::new(self.ctx, self.ctx.symbol("main"), ty, self.program[main].span),
            Linkage::Public,
            |this, arguments| {
                this.runtime(&abi::START, arguments);
                for (symbol, ty) in initializers {
                    this.b.call(symbol, ty, &[]);
                }
                this.runtime(&abi::FINISH, &[]);
                let success = this.b.int(Type::I32, 0);
                this.b.ret(&[success]);
            },
        );
    }

    /// Records valid code that cannot be lowered. What is built after it is thrown away.
    fn refuse(&mut self, span: Span, message: &str) {
        self.unsupported.get_or_insert_with(|| Diagnostic::error(span, message));
    }

    /// The type of a function from elsewhere, which is declared with `ty` and `flag` unless it is already known.
    fn declare(&mut self, symbol: Symbol, ty: Type, flag: Option<Symbol>) -> Type {
        if let Some(&known) = self.functions.get(&symbol) {
            return known;
        }
        if let Some(&id) = self.definitions.get(self.ctx.name(symbol)) {
            return self.procedure_symbol(id).1;
        }
        let function = Function::new(self.ctx, symbol, ty, self.b.span);
        self.items.push(flag.into_iter().fold(function, Function::flag).declare());
        self.functions.insert(symbol, ty);
        ty
    }

    /// Calls a function of the C library.
    fn call_c(&mut self, name: &str, arguments: &[Value], results: &[Type], flag: Option<Symbol>) -> Values {
        let symbol = self.ctx.symbol(name);
        let ty = self.declare(symbol, self.ctx.function_type(&self.b.types(arguments), results), flag);
        self.call_adapted(symbol, ty, arguments, results)
    }

    fn scalar_type(&self, scalar: Scalar) -> Option<Type> {
        match scalar {
            Scalar::I32 => Some(Type::I32),
            Scalar::I64 => Some(Type::I64),
            Scalar::F32 => Some(Type::F32),
            Scalar::F64 => Some(Type::F64),
            Scalar::Size => Some(self.ctx.intptr()),
            Scalar::Ptr => Some(Type::PTR),
            Scalar::Void | Scalar::Never => None,
        }
    }

    /// Calls a function of the run-time library, converting integers to the widths that it takes.
    fn runtime(&mut self, entry: &Entry, arguments: &[Value]) -> Values {
        let symbol = self.ctx.symbol(entry.symbol);
        let result = self.scalar_type(entry.result);
        let ty = self.functions.get(&symbol).copied().unwrap_or_else(|| {
            let parameters: Vec<Type> =
                entry.parameters.iter().filter_map(|&scalar| self.scalar_type(scalar)).collect();
            let flag = match entry.result {
                Scalar::Never => Some(key::NO_RETURN),
                _ => (*entry == abi::ALLOCATE).then_some(key::MALLOC),
            };
            self.declare(symbol, self.ctx.function_type(&parameters, result.as_slice()), flag)
        });
        let results = self.call_adapted(symbol, ty, arguments, result.as_slice());
        if let (Scalar::Never, Some(call)) = (entry.result, self.b.last_op(self.b.block())) {
            self.b.set_attr(call, key::NO_RETURN, terrace_ir::Attr::UNIT);
        }
        results
    }

    /// Where the current statement is.
    fn file_and_line(&self) -> (&'a str, u32) {
        let span = if self.b.span.start >= self.frame.statement.start { self.b.span } else { self.frame.statement };
        self.sources.file(span.start).map_or(("<unknown>", 0), |file| (&file.name, file.line(span.start)))
    }

    /// The same for the run-time library, with the file as a C string.
    fn location(&mut self) -> [Value; 2] {
        let (file, line) = self.file_and_line();
        [self.c_string(file), self.b.int(Type::I32, line)]
    }

    /// Ends the program with a message.
    fn fail(&mut self, message: &str) {
        let [file, line] = self.location();
        let arguments = [file, line, self.c_string(message)];
        self.runtime(&abi::FAIL, &arguments);
    }

    fn fail_if(&mut self, failed: Value, message: &str) {
        self.when(failed, |this| this.fail(message));
    }
}
