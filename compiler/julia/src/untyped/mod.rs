//! From the tree to the `jl` dialect. Names are resolved here, and all syntax becomes calls and branches.
//!
//! Syntax calls the library's functions with a `_` before their names, so that the program's own cannot hide them.

mod control;
mod expression;
pub mod scope;
pub mod signature;
mod variable;

use crate::syntax::{Head, Node};
use crate::{Checked, TOP_LEVEL};
use rustc_hash::{FxHashMap, FxHashSet};
use scope::{Declarations, targets};
use signature::{Signature, type_variable};
use terrace_dialects::{jl, key, llvm};
use terrace_ir::*;
use terrace_source::{Diagnostics, Span};
use variable::Scope;

/// A `const` whose value has more nodes than this is a variable like any other.
const MAX_INLINED_NODES: usize = 64;

/// `program` is a block of statements.
pub fn untyped(ctx: &Context, program: &Node, diagnostics: &mut Diagnostics) -> Module {
    let mut unit = Unit::new(ctx, diagnostics);
    unit.declare(program);
    let (functions, statements): (Vec<&Node>, Vec<&Node>) =
        program.args.iter().partition(|node| node.head == Head::Function);
    for function in functions {
        unit.method(function).unwrap_or_else(|error| unit.diagnostics.push(error));
    }
    unit.top_level(program, &statements);
    Module { items: unit.items, ..Module::default() }
}

/// The methods that one definition in the prelude makes, and their closures.
pub(crate) fn library_method(ctx: &Context, function: &Node) -> Checked<Vec<Body>> {
    let mut diagnostics = Diagnostics::default();
    let mut unit = Unit::new(ctx, &mut diagnostics);
    unit.method(function).map(|()| unit.items)
}

struct Unit<'a> {
    ctx: &'a Context,
    diagnostics: &'a mut Diagnostics,
    items: Vec<Body>,
    symbols: FxHashMap<String, u32>,
    /// The variables of the top level, and those of them that functions use.
    globals: FxHashSet<&'a str>,
    shared: FxHashSet<String>,
    /// The constants that are written out wherever they are used, with their sizes.
    constants: FxHashMap<&'a str, (&'a Node, usize)>,
}

impl<'a> Unit<'a> {
    fn new(ctx: &'a Context, diagnostics: &'a mut Diagnostics) -> Unit<'a> {
        let (items, symbols, globals, shared, constants) = Default::default();
        Unit { ctx, diagnostics, items, symbols, globals, shared, constants }
    }

    fn declare(&mut self, program: &'a Node) {
        let mut assignments = FxHashMap::<&str, usize>::default();
        let mut count = |names: Vec<&'a Node>| {
            names.into_iter().filter_map(Node::name).for_each(|name| *assignments.entry(name).or_default() += 1)
        };
        count(Declarations::of(program).assigned);
        program.walk(&mut |node| {
            if node.head == Head::Global {
                count(targets(&node.args[0]));
            }
            true
        });
        self.globals = assignments.keys().copied().collect();
        let functions = program.args.iter().filter(|node| node.head == Head::Function);
        let functions: FxHashSet<&str> =
            functions.filter_map(|node| Some(Signature::of(&node.args[0]).ok()?.name)).collect();
        for constant in program.args.iter().filter(|node| node.head == Head::Const).map(|node| &node.args[0]) {
            let (Head::Assign, [target, value]) = (&constant.head, constant.args.as_slice()) else { continue };
            let Some(name) = target.name() else { continue };
            if assignments[name] > 1 {
                self.diagnostics.error(target.span, format!("'{name}' is a constant, but is assigned again"));
            } else if let Some(size) = self.inlined_size(value, &functions).filter(|&size| size <= MAX_INLINED_NODES) {
                self.constants.insert(name, (value, size));
            }
        }
    }

    /// The size of an expression that always gives the same number or type, with earlier constants written out.
    fn inlined_size(&self, node: &Node, functions: &FxHashSet<&str>) -> Option<usize> {
        let is_pure =
            |name: &str| !name.starts_with(char::is_lowercase) || ["div", "rem", "sqrt", "exp", "log"].contains(&name);
        match &node.head {
            Head::Name(name) if let Some(constant) = self.constants.get(name.as_str()) => Some(constant.1),
            Head::Name(name) => {
                (!self.globals.contains(name.as_str()) && !functions.contains(name.as_str())).then_some(1)
            }
            Head::Call
                if !node.as_call().is_some_and(|(name, _)| is_pure(name) && !self.constants.contains_key(name)) =>
            {
                None
            }
            Head::Call
            | Head::Curly
            | Head::Int(_)
            | Head::Unsigned(..)
            | Head::Float(_)
            | Head::Float32(_)
            | Head::Bool(_) => {
                node.args.iter().try_fold(1, |size, arg| Some(size + self.inlined_size(arg, functions)?))
            }
            _ => None,
        }
    }

    fn fresh_symbol(&mut self, name: &str) -> Symbol {
        let count = self.symbols.entry(name.to_owned()).or_default();
        *count += 1;
        self.ctx.symbol(&if *count == 1 { name.to_owned() } else { format!("{name}.{count}") })
    }

    /// A method of `name`, or else the code of a closure.
    fn function(
        &mut self,
        name: Option<&str>,
        parameters: &[&Node],
        variables: &[&Node],
        result: Option<&Node>,
        body: &Node,
        span: Span,
    ) -> Checked<Symbol> {
        let (ctx, symbol) = (self.ctx, self.fresh_symbol(name.unwrap_or("closure")));
        let types = parameters
            .iter()
            .map(|parameter| self.parameter_type(parameter, variables))
            .collect::<Checked<Vec<_>>>()?;
        let mut function = Function::new(self, symbol, &types, span);
        function.result = result.cloned();
        function.type_variables = variables.iter().map(|variable| type_variable(variable).0.to_owned()).collect();
        if let Some(name) = name {
            let root = function.b.root();
            function.b.set_attr(root, key::NAME, ctx.str_attr(name));
        }
        function.enter_scope(parameters.iter().flat_map(|parameter| targets(parameter)).collect(), body)?;
        for (mut parameter, argument) in parameters.iter().copied().zip(function.b.args(function.b.block()).to_vec()) {
            while matches!(parameter.head, Head::Typed | Head::Splat) {
                parameter = &parameter.args[0];
            }
            function.name_value(argument, parameter.name());
            let is_plain = function.b.ty(argument) == function.any;
            let value = if is_plain { argument } else { function.op(jl::WIDEN, &[argument], &[]) };
            function.assign(parameter, value)?;
        }
        let value = function.value(body)?;
        function.b.span = Span::new(body.span.end.saturating_sub(1), body.span.end);
        function.leave(value)?;
        function.finish();
        Ok(symbol)
    }

    fn top_level(&mut self, program: &Node, statements: &[&Node]) {
        let (symbol, span) = (self.ctx.symbol(TOP_LEVEL), Span::new(program.span.start, program.span.start));
        // A closure captures the variables that stay here, so only named functions make one shared.
        let is_own = |name: &&&str| !self.shared.contains(**name) && !self.constants.contains_key(**name);
        let mut own: Vec<&str> = self.globals.iter().filter(is_own).copied().collect();
        own.sort_unstable();
        let mut function = Function::new(self, symbol, &[], span);
        function.is_top_level = true;
        function.scopes.push(Scope::default());
        own.into_iter().for_each(|name| function.declare(name));
        for statement in statements {
            if let Err(error) = function.value(statement) {
                function.unit.diagnostics.push(error);
                function.scopes.truncate(1);
                function.loops.clear();
            }
        }
        if !function.unit.diagnostics.has_errors() {
            let nothing = function.global("nothing");
            function.b.op(jl::RETURN, &[nothing], &[], &[]);
            function.finish();
        }
    }
}

/// One function being built. Its variables are stack slots until it is finished.
struct Function<'u, 'a> {
    unit: &'u mut Unit<'a>,
    b: Builder<'a>,
    any: Type,
    is_top_level: bool,
    result: Option<Node>,
    type_variables: Vec<String>,
    scopes: Vec<Scope>,
    /// Where `continue` and `break` go.
    loops: Vec<(Block, Block)>,
    /// For `end`: each array being indexed, and which dimension if it has several indices.
    indexed: Vec<(Value, Option<i64>)>,
}

impl<'u, 'a> Function<'u, 'a> {
    fn new(unit: &'u mut Unit<'a>, symbol: Symbol, parameters: &[Type], span: Span) -> Self {
        let (ctx, any) = (unit.ctx, jl::any(unit.ctx));
        let attrs = [
            (key::SYM_NAME, ctx.name_attr(symbol)),
            (key::FUNCTION_TYPE, ctx.type_attr(ctx.function_type(parameters, &[any]))),
        ];
        let mut b = Builder::new(ctx, jl::FUNC, span, &attrs);
        b.enter(b.regions(b.root())[0], parameters);
        let (type_variables, scopes, loops, indexed) = Default::default();
        Function { unit, b, any, is_top_level: false, result: None, type_variables, scopes, loops, indexed }
    }

    fn finish(mut self) {
        self.drop_unused_values();
        terrace_passes::build_ssa(&mut self.b, jl::UNDEF);
        self.drop_unused_values();
        self.unit.items.push(self.b.finish());
    }

    /// Every statement has a value, and most are never looked at. Left in, they would meet in needless unions.
    fn drop_unused_values(&mut self) {
        let (b, mut uses) = (&mut self.b, SecondaryMap::<Value, u32>::new());
        let (ops, idle_names) = (b.all_ops(), ["nothing", "_tuple"].map(|name| Some(b.ctx.str_attr(name))));
        let read = |b: &Builder, op: Op| {
            Values::from(&b.operands(op)[..if b.opcode(op) == llvm::STORE { 1 } else { b.operands(op).len() }])
        };
        ops.iter().flat_map(|&op| read(b, op)).for_each(|value| uses[value] += 1);
        for op in ops.into_iter().rev() {
            let made = match b.opcode(op) {
                llvm::STORE => b.operand(op, 1),
                llvm::LOAD | jl::CONSTANT | jl::UNDEF | jl::WIDEN => b.result(op),
                jl::GLOBAL | jl::CALL if idle_names.contains(&b.attr(op, key::NAME)) => b.result(op),
                _ => continue,
            };
            if uses[made] == 0 {
                read(b, op).into_iter().for_each(|value| uses[value] -= 1);
                b.erase(op);
            }
        }
    }

    fn op(&mut self, opcode: Opcode, operands: &[Value], attrs: &[(Symbol, Attr)]) -> Value {
        self.b.value(opcode, operands, self.any, attrs)
    }

    fn constant(&mut self, value: Attr) -> Value {
        self.op(jl::CONSTANT, &[], &[(key::VALUE, value)])
    }

    fn int(&mut self, value: i64) -> Value {
        self.constant(self.b.ctx.int_attr(Type::I64, value))
    }

    fn global(&mut self, name: &str) -> Value {
        self.op(jl::GLOBAL, &[], &[(key::NAME, self.b.ctx.str_attr(name))])
    }

    fn call(&mut self, name: &str, arguments: &[Value]) -> Value {
        self.op(jl::CALL, arguments, &[(key::NAME, self.b.ctx.str_attr(name))])
    }

    fn name_value(&mut self, value: Value, name: Option<&str>) {
        if let Some(name) = name.map(|name| self.b.ctx.symbol(name)) {
            self.b.names.entry(value).or_insert(name);
        }
    }
}
