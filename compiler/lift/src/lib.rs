//! The lifter: a WASI command, from any compiler, to `wasmstack`, to `wasmssa`, to ops that a native back end takes.
//!
//! It reads WebAssembly 2.0, and keeps its semantics. The runtime's side is `lifted/` in the C library.
//!
//! Unlike a module of the Wasm back end, a lifted one has nothing left to link: it declares its own `memory`, tables,
//! globals and segments. A reference is an `i64` from `wasmstack` on, and null is zero.

mod decode;
mod instructions;
mod lower;
mod ssa;
mod text;
mod wasi;

pub use decode::decode;
pub use lower::lower;
pub use ssa::to_wasmssa;
pub use text::{assemble, print};

use rustc_hash::FxHashMap;
use terrace_dialects::Inspect;
use terrace_ir::{Body, Builder, Context, Module, Op, Opcode, Symbol};
use terrace_source::{Diagnostic, Span};

type Lifted<T = ()> = Result<T, Diagnostic>;

/// A module in the binary format.
#[derive(Default)]
pub struct Binary {
    pub bytes: Vec<u8>,
    /// If it was text: for each function with a body, the place of its header and then of each instruction.
    pub spans: Vec<Vec<Span>>,
}

/// Takes the code out of a module, so that each function can be freed once it has been converted. Its op stays, empty.
fn take_code(ctx: &Context, module: &mut Module) -> Vec<Body> {
    let take = |item: &mut Body| {
        let root = item.root();
        let header = Builder::new(ctx, item.opcode(root), item.span(root), item.attrs(root)).finish();
        std::mem::replace(item, header)
    };
    module.items.iter_mut().filter(|item| !item.top_blocks().is_empty()).map(take).collect()
}

/// The top-level ops of a module, by name.
struct Items<'a> {
    ctx: &'a Context,
    by_name: FxHashMap<Symbol, &'a Body>,
}

impl<'a> Items<'a> {
    fn new(ctx: &'a Context, module: &'a Module) -> Items<'a> {
        Items { ctx, by_name: module.items.iter().filter_map(|item| Some((item.name(ctx)?, item))).collect() }
    }

    /// `kind` is an op that both dialects have.
    fn get(&self, name: Option<Symbol>, kind: Opcode, span: Span) -> Lifted<(Symbol, &'a Body)> {
        let found = name.and_then(|name| Some((name, *self.by_name.get(&name)?)));
        let found = found.filter(|(_, item)| item.opcode(item.root()).index() == kind.index());
        found.ok_or_else(|| Diagnostic::error(span, format!("this must name a '{}'", self.ctx.def(kind).name)))
    }

    /// The one that an attribute of `op` names.
    fn named(&self, body: &Body, op: Op, key: Symbol, kind: Opcode) -> Lifted<(Symbol, &'a Body)> {
        self.get(body.symbol_attr(self.ctx, op, key), kind, body.span(op))
    }
}

/// `work` on each item, in parallel where that pays. `size` is roughly the number of their ops.
fn each<Item: Send, Output: Send>(
    items: Vec<Item>,
    size: usize,
    work: impl Fn(Item) -> Lifted<Output> + Sync + Send,
) -> Lifted<Vec<Output>> {
    terrace_passes::parallel::map(items, size, || (), |(), item| work(item)).into_iter().collect()
}

fn fail<T>(span: Span, message: impl Into<String>) -> Lifted<T> {
    Err(Diagnostic::error(span, message))
}
