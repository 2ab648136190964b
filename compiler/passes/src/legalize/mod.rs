//! Narrows the `llvm` dialect to what back ends implement, so that they share this work.

mod allocas;
mod data;
mod flatten;
mod vectors;

pub(crate) use allocas::{hoist_allocas, move_to_entry};
pub use data::global_data;
pub(crate) use data::read_global;
pub(crate) use flatten::flatten_locals;
pub(crate) use vectors::is_simd;

use crate::lower::{to_llvm, variadics};
use crate::{Outcome, Support};
use terrace_dialects::{Inspect, key, llvm};
use terrace_ir::print::{op_name, type_text};
use terrace_ir::*;
use terrace_source::{Diagnostic, Span};

/// The most bytes in one global or one stack frame: code reaches data with 32-bit offsets.
const MAX_STATIC_BYTES: u64 = (2 << 30) - (64 << 20);

/// How to call a variadic function that the module only declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variadics {
    /// It is in our runtime, and takes a pointer to its extra arguments.
    Runtime,
    /// It is foreign: the call keeps its `var_callee_type`, and the back end follows the platform's ABI.
    Platform,
}

/// The one thing that a back end accepts. It guarantees:
///
/// - Every item is an `llvm.func` or an `llvm.mlir.global`, and [`global_data`] can read each global.
/// - A function is a flat graph of `llvm` ops. Its blocks are all reachable, and in reverse postorder.
/// - A value is `i1`, `i8` to `i128`, `f32`, `f64`, a pointer or a 128-bit vector. Aggregates are spread over several
///   values, so calls and returns may have several, and [`LlvmModule::signature`] gives a function's real type.
/// - A vector of `i1` is made by a comparison, and used only to select among vectors with as many lanes.
/// - An `alloca` is in the entry block, with a constant count.
/// - There is no undef or poison, and no op that needs the C library.
/// - The ops that [`machine`](crate::machine) lists are in their simple forms.
pub struct LlvmModule(Module);

impl std::ops::Deref for LlvmModule {
    type Target = Module;

    fn deref(&self) -> &Module {
        &self.0
    }
}

impl LlvmModule {
    /// Takes a verified module at the `llvm-dialect` stage.
    pub fn new(ctx: &Context, mut module: Module, calls: Variadics) -> Result<LlvmModule, Diagnostic> {
        let expanded = match calls {
            Variadics::Runtime => Some(variadics::expand_signatures(ctx, &mut module, |_| true)),
            Variadics::Platform => refuse_exposed_variadics(ctx, &module).map(|()| None)?,
        };
        Support::edit(ctx, &mut module, |b, support| {
            b.warm();
            expanded.iter().try_for_each(|expanded| variadics::expand_uses(b, expanded))?;
            let region = b.regions(b.root())[0];
            let order = Cfg::reverse_postorder(b, region);
            b.set_blocks(region, &order);
            allocas::run(b, support)?;
            if b.any_type(|ty| !ty.is_built_in()) {
                vectors::scalarize(b);
                flatten::flatten_all(b)?;
            }
            b.resolve_all();
            finish(b)?;
            crate::machine::expand(b);
            Ok(())
        })?;
        data::check_globals(ctx, &module)?;
        Ok(LlvmModule(module))
    }

    /// Cuts up the functions that are too large to compile quickly.
    pub fn split_huge_functions(&mut self, ctx: &Context) {
        crate::machine::split_huge_functions(ctx, &mut self.0);
    }

    /// Parts the floats that loops carry from those that live across calls, for a register allocator's sake.
    pub fn fence_loops(&mut self, ctx: &Context) {
        crate::defined_functions(&mut self.0).for_each(|body| Builder::edit(ctx, body, crate::machine::fence_loops));
    }

    /// Moves long-running loops to where a Wasm engine can swap in optimised code for them.
    pub fn make_loops_resumable(&mut self, ctx: &Context) {
        crate::machine::make_loops_resumable(ctx, &mut self.0);
    }

    /// The parameters and results of a function or a declaration, with aggregates spread out.
    pub fn signature(ctx: &Context, function: &Body) -> (Vec<Type>, Vec<Type>) {
        let (params, results) = ctx.signature(function.function_type(ctx));
        (flatten::leaf_types(ctx, params), flatten::leaf_types(ctx, results))
    }
}

pub(crate) fn check_static_size(bytes: u64, span: Span) -> Outcome {
    if bytes <= MAX_STATIC_BYTES {
        return Ok(());
    }
    Err(Diagnostic::error(
        span,
        format!("this needs more than {} MiB of static or stack memory", MAX_STATIC_BYTES >> 20),
    )
    .help("allocate it at run time"))
}

/// Converts the few `arith` ops that the steps before made, and refuses what no back end has.
fn finish(b: &mut Builder) -> Outcome {
    let ctx = b.ctx;
    let is_legal = |ty: Type| match ty {
        Type::NONE | Type::INDEX | Type::VOID | Type::F128 => false,
        _ => ty.is_built_in() || vectors::is_register(ctx, ty) || ctx.element(ty) == Type::I1,
    };
    let has_odd_type = b.any_type(|ty| !is_legal(ty));
    if !has_odd_type
        && !b.any_opcode(|opcode| opcode.dialect() != llvm::ID || matches!(opcode, llvm::UNDEF | llvm::POISON))
    {
        return Ok(());
    }
    for op in b.all_ops() {
        if matches!(b.opcode(op), llvm::UNDEF | llvm::POISON) {
            b.set_opcode(op, llvm::ZERO);
        }
        if b.opcode(op).dialect() != llvm::ID && !to_llvm::convert_in_place(b, op) {
            return Err(Diagnostic::error(b.span(op), format!("'{}' is not in the llvm dialect", op_name(ctx, b, op))));
        }
    }
    for op in std::iter::once(b.root()).chain(b.all_ops()) {
        let args = b.regions(op).iter().flat_map(|&region| b.blocks(region)).flat_map(|&block| b.args(block));
        if let Some(ty) = args.copied().chain(b.results(op)).map(|value| b.ty(value)).find(|&ty| !is_legal(ty)) {
            return Err(Diagnostic::error(
                b.span(op),
                format!("values of type {} cannot be compiled yet", type_text(ctx, ty)),
            ));
        }
    }
    Ok(())
}

/// Foreign code must never meet our own convention for variadic arguments.
fn refuse_exposed_variadics(ctx: &Context, module: &Module) -> Outcome {
    let name_of = |body: &Body| body.name(ctx).map_or("", |name| ctx.name(name));
    let refuse =
        |span: Span, what: String| Err(Diagnostic::error(span, format!("{what} is not supported in an object file")));
    let mut foreign = rustc_hash::FxHashSet::default();
    for body in module.items.iter().filter(|body| body.is_function()) {
        let (name, span) = (name_of(body), body.span(body.root()));
        if body.flag(body.root(), key::VARIADIC) && body.linkage(ctx) != terrace_dialects::Linkage::Private {
            return refuse(span, format!("exporting the variadic function '{name}'"));
        }
        if body.is_declaration() && name.starts_with('v') && (name.ends_with("printf") || name.ends_with("scanf")) {
            return refuse(span, format!("passing a va_list to '{name}'"));
        }
        foreign.extend(body.name(ctx).filter(|_| ctx.is_variadic(body.function_type(ctx))));
    }
    for (body, op) in module.items.iter().flat_map(|body| body.all_ops().into_iter().map(move |op| (body, op))) {
        if let Some(name) = body.symbol_attr(ctx, op, key::GLOBAL_NAME).filter(|name| foreign.contains(name)) {
            return refuse(body.span(op), format!("taking the address of the variadic function '{}'", ctx.name(name)));
        }
    }
    Ok(())
}
