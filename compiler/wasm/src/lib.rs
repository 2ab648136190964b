//! The WebAssembly back end: `llvm` to `wasmssa` to `wasmstack` to a WASI command, linked with the runtime.
//!
//! `runtime` is always the `[libc, language]` pair of Wasm objects.

mod encode;
mod link;
mod select;
mod stackify;
mod structure;

use terrace_dialects::{wasmssa, wasmstack};
use terrace_ir::print::{Listing, op_name};
use terrace_ir::{Attr, Body, Context, EntitySet, Module, Opcode, Traits, Type};
use terrace_passes::LlvmModule;
use terrace_source::{Diagnostic, Span};

/// No data and no stack lies below this address. It leaves room for the frames of the runtime, which does not check
/// the stack, and it means that an offset this small can be split from any valid address without wrapping around.
const LOWEST_ADDRESS: u32 = 1 << 16;

/// A declaration whose name has this prefix is the runtime's function, even if the program defines one of that name.
const RUNTIME_PREFIX: &str = "runtime.";

/// The `wasmssa` stage.
pub fn to_wasmssa(ctx: &Context, module: LlvmModule) -> Result<Module, Diagnostic> {
    Ok(Module { attrs: module.attrs.clone(), items: select::module(ctx, &module)? })
}

/// Removes the pure ops that nothing uses. That only makes `wasmssa` easier to read: the next stage drops them anyway.
pub fn tidy(ctx: &Context, module: &mut Module) {
    for body in &mut module.items {
        let mut used = EntitySet::new();
        for op in body.all_ops().into_iter().rev() {
            let traits = ctx.def(body.opcode(op)).traits;
            if traits & (Traits::PURE | Traits::MAY_TRAP) == Traits::PURE && !used.contains(body.result(op)) {
                body.erase(op);
            } else {
                used.extend(body.operands(op).iter().copied());
            }
        }
    }
}

/// The `wasmstack` stage, from a verified `wasmssa` module.
pub fn to_wasmstack(ctx: &Context, module: Module) -> Result<Module, Diagnostic> {
    let convert = |body: Body| {
        require_dialect(ctx, &body, [wasmssa::FUNC, wasmssa::DATA])?;
        stackify::stackify(ctx, &body)
    };
    Ok(Module { attrs: module.attrs, items: module.items.into_iter().map(convert).collect::<Result<_, _>>()? })
}

/// Encodes and links a verified `wasmstack` module.
pub fn build(ctx: &Context, module: &Module, runtime: [&[u8]; 2]) -> Result<Vec<u8>, Diagnostic> {
    Ok(link::link(ctx, module, runtime, link::Purpose::Command)?.bytes)
}

/// Checks the types in a `wasmstack` module, which is needed only if it did not come from [`to_wasmssa`].
pub fn validate(ctx: &Context, module: &Module, runtime: [&[u8]; 2]) -> Result<(), Diagnostic> {
    let linked = link::link(ctx, module, runtime, link::Purpose::Listing)?;
    wasmparser::validate(&linked.bytes).map(drop).map_err(|error| {
        Diagnostic::error(linked.span_at(error.offset()), format!("invalid WebAssembly: {}", error.message()))
    })
}

/// The `wat` stage: the linked module, with the program's functions before the runtime's. It needs no `main`.
pub fn wat(ctx: &Context, module: &Module, runtime: [&[u8]; 2]) -> Result<Listing, Diagnostic> {
    let linked = link::link(ctx, module, runtime, link::Purpose::Listing)?;
    let mut text = String::new();
    let unprintable = |error| Diagnostic::error(Span::NONE, format!("invalid WebAssembly: {error}"));
    let lines = wasmprinter::Config::new().offsets_and_lines(&linked.bytes, &mut text).map_err(unprintable)?;
    let lines = lines.map(|(offset, _)| offset.map_or(Span::NONE, |offset| linked.span_at(offset))).collect();
    Ok(Listing { text, lines })
}

/// An `i64` attribute; most are small enough to need no look-up.
fn number_attr(ctx: &Context, number: impl Into<i64>) -> Attr {
    match number.into() {
        small @ 0..128 => Attr::small(small as u8),
        number => ctx.int_attr(Type::I64, number),
    }
}

fn require_dialect(ctx: &Context, body: &Body, allowed: [Opcode; 2]) -> Result<(), Diagnostic> {
    let root = body.root();
    if allowed.contains(&body.opcode(root)) {
        return Ok(());
    }
    let dialect = if allowed[0] == wasmstack::FUNC { "wasmstack" } else { "wasmssa" };
    Err(Diagnostic::error(
        body.span(root),
        format!("'{}' cannot stand in a {dialect} module", op_name(ctx, body, root)),
    ))
}
