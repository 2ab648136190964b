//! The WebAssembly back end: `llvm` to `wasmssa` to `wasmstack` to a WASI command, linked with the runtime.
//!
//! `runtime` is always the `[libc, language]` pair of Wasm objects.

mod encode;
mod link;
mod select;
mod stackify;
mod structure;

use encode::{Encoded, Encoder};
use link::{Linked, Purpose, link};
use stackify::{Sink, stackify};
use terrace_dialects::{wasmssa, wasmstack};
use terrace_ir::print::{Listing, op_name};
use terrace_ir::{Attr, Body, Builder, Context, EntitySet, Module, Opcode, Traits, Type};
use terrace_passes::LlvmModule;
use terrace_source::{Diagnostic, Span};

/// No data and no stack lies below this address. It leaves room for the frames of the runtime, which does not check
/// the stack, and it means that an offset this small can be split from any valid address without wrapping around.
const LOWEST_ADDRESS: u32 = 1 << 16;

/// A declaration whose name has this prefix is the runtime's function, even if the program defines one of that name.
const RUNTIME_PREFIX: &str = "runtime.";

/// The executable. Each function goes through every stage before the next starts, and `wasmstack` ops go straight to
/// the encoder. The bytes are those that [`build`] gives.
pub fn compile(ctx: &Context, module: &LlvmModule, runtime: [&[u8]; 2]) -> Result<Vec<u8>, Diagnostic> {
    let items = select::module(ctx, module, |body| {
        let (header, listed) = stackify(ctx, &body)?;
        let code = listed.map(|listed| Encoder::function(ctx, &header, false, |encoder| listed.write(ctx, encoder)));
        Ok(Encoded { code: code.transpose()?, header })
    })?;
    Ok(link(ctx, module, &items, runtime, Purpose::Command)?.bytes)
}

/// The `wasmssa` stage.
pub fn to_wasmssa(ctx: &Context, module: &LlvmModule) -> Result<Module, Diagnostic> {
    Ok(Module {
        attrs: module.attrs.clone(),
        items: select::module(ctx, module, |body| Ok(tidy(ctx, body)))?,
        nested: Vec::new(),
    })
}

/// Removes the pure ops that nothing uses. That only makes it easier to read: the next stage drops them anyway.
fn tidy(ctx: &Context, mut body: Body) -> Body {
    let mut used = EntitySet::new();
    for op in body.all_ops().into_iter().rev() {
        let traits = ctx.def(body.opcode(op)).traits;
        if traits & (Traits::PURE | Traits::MAY_TRAP) == Traits::PURE && !used.contains(body.result(op)) {
            body.erase(op);
        } else {
            used.extend(body.operands(op).iter().copied());
        }
    }
    body
}

/// The `wasmstack` stage, from a verified `wasmssa` module.
pub fn to_wasmstack(ctx: &Context, module: Module) -> Result<Module, Diagnostic> {
    let convert = |body: Body| {
        require_dialect(ctx, &body, [wasmssa::FUNC, wasmssa::DATA])?;
        if let Some(op) =
            body.all_ops().into_iter().find(|&op| matches!(body.opcode(op), wasmssa::LOCAL_GET | wasmssa::LOCAL_SET))
        {
            return Err(Diagnostic::error(body.span(op), "only a lifted module has locals at this stage"));
        }
        let (mut flat, listed) = stackify(ctx, &body)?;
        if let Some(listed) = listed {
            Builder::edit(ctx, &mut flat, |b| {
                b.enter(b.regions(b.root())[0], &[]);
                listed.write(ctx, b);
            });
        }
        Ok::<_, Diagnostic>(flat)
    };
    Ok(Module { items: module.items.into_iter().map(convert).collect::<Result<_, _>>()?, ..module })
}

/// The executable for a verified `wasmstack` module.
pub fn build(ctx: &Context, module: &Module, runtime: [&[u8]; 2]) -> Result<Vec<u8>, Diagnostic> {
    Ok(link_checked(ctx, module, runtime, Purpose::Command)?.bytes)
}

/// The `wat` stage: the linked module, with the program's functions before the runtime's. It needs no `main`.
#[inline(never)]
pub fn wat(ctx: &Context, module: &Module, runtime: [&[u8]; 2]) -> Result<Listing, Diagnostic> {
    let linked = link_flat(ctx, module, runtime, Purpose::Listing)?;
    let mut text = String::new();
    let unprintable = |error| Diagnostic::error(Span::NONE, format!("invalid WebAssembly: {error}"));
    let lines = wasmprinter::Config::new().offsets_and_lines(&linked.bytes, &mut text).map_err(unprintable)?;
    let lines = lines.map(|(offset, _)| offset.map_or(Span::NONE, |offset| linked.span_at(offset as usize))).collect();
    Ok(Listing { text, lines })
}

/// Checks what [`build`] would, but for the presence of `main`.
pub fn check(ctx: &Context, module: &Module, runtime: [&[u8]; 2]) -> Result<(), Diagnostic> {
    link_checked(ctx, module, runtime, Purpose::Listing).map(drop)
}

fn link_flat(ctx: &Context, module: &Module, runtime: [&[u8]; 2], purpose: Purpose) -> Result<Linked, Diagnostic> {
    let encode = |body: &Body| {
        require_dialect(ctx, body, [wasmstack::FUNC, wasmstack::DATA])?;
        let header =
            Builder::new(ctx, body.opcode(body.root()), body.span(body.root()), body.attrs(body.root())).finish();
        let code = body.top_blocks().first().map(|&block| {
            Encoder::function(ctx, body, true, |encoder| {
                body.ops(block).for_each(|op| encoder.op(body.opcode(op), body.attrs(op), body.span(op)))
            })
        });
        Ok(Encoded { header, code: code.transpose()? })
    };
    let items = module.items.iter().map(encode).collect::<Result<Vec<_>, Diagnostic>>()?;
    link(ctx, module, &items, runtime, purpose)
}

/// Links a `wasmstack` module, which may have been written by hand, and checks the types on its stack.
#[inline(never)]
fn link_checked(ctx: &Context, module: &Module, runtime: [&[u8]; 2], purpose: Purpose) -> Result<Linked, Diagnostic> {
    let linked = link_flat(ctx, module, runtime, purpose)?;
    match wasmparser::validate(&linked.bytes) {
        Ok(_) => Ok(linked),
        Err(error) => Err(Diagnostic::error(
            linked.span_at(error.offset() as usize),
            format!("invalid WebAssembly: {}", error.message()),
        )),
    }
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
