//! Chooses `wasmssa` instructions for `llvm` ops, and lays out each function's frame in memory.
//!
//! Pointers become `i32`, as do narrower integers, which are kept zero-extended. An `i128` becomes two `i64`, and a
//! vector of `i1` a mask. Constants and addresses are made afresh at each use. The result still has the source's
//! blocks and edges, until [`structure`] nests them.

mod calls;
mod frame;
mod memory;
mod numbers;
mod vectors;
mod wide;

use crate::structure::structure;
use frame::Frame;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::BTreeMap;
use terrace_dialects::{Inspect, Linkage, key, llvm, wasmssa};
use terrace_ir::print::op_name;
use terrace_ir::{Attr, AttrKind, Block, Body, Builder, Context, EntityRef, Op, Opcode, Symbol, Type, Value, Values};
use terrace_passes::{LlvmModule, machine, parallel};
use terrace_source::{Diagnostic, Span};

/// What a value has become.
#[derive(Clone, Copy)]
enum Lowered {
    Undefined,
    Constant(Op),
    Value(Value),
    /// The low and the high half.
    Pair(Value, Value),
    /// Addresses, each with an offset that a load or store may take over.
    Pointer(Value, i32),
    Global(Attr, i32),
}

struct Selector<'a> {
    ctx: &'a Context,
    source: &'a Body,
    items: &'a FxHashMap<Symbol, &'a Body>,
    b: Builder<'a>,
    values: Vec<Lowered>,
    blocks: Vec<Block>,
    frame: Frame,
    /// The functions of the runtime that are called, with their types.
    helpers: &'a mut BTreeMap<&'static str, Type>,
}

/// Gives each top-level op of the `wasmssa` module to `take` as soon as it is made.
pub fn module<T: Send>(
    ctx: &Context,
    module: &LlvmModule,
    take: impl Fn(Body) -> Result<T, Diagnostic> + Sync,
) -> Result<Vec<T>, Diagnostic> {
    let items = module.items.iter().filter_map(|body| Some((body.name(ctx)?, body))).collect();
    let convert = |_: &mut (), body: &Body| {
        let mut helpers = BTreeMap::new();
        let made =
            if body.is_function() { function(ctx, body, &items, &mut helpers)? } else { memory::data(ctx, body) };
        Ok::<_, Diagnostic>((take(made)?, helpers))
    };
    let (mut taken, mut helpers) = (Vec::with_capacity(module.items.len()), BTreeMap::new());
    for converted in parallel::map(module.items.iter().collect(), module.op_count(), || (), convert) {
        let (item, called) = converted?;
        taken.push(item);
        helpers.extend(called);
    }
    for (name, ty) in helpers {
        let attrs =
            [(key::SYM_NAME, ctx.name_attr(calls::helper_name(ctx, name))), (key::FUNCTION_TYPE, ctx.type_attr(ty))];
        taken.push(take(Builder::new(ctx, wasmssa::FUNC, Span::NONE, &attrs).finish())?);
    }
    Ok(taken)
}

fn function(
    ctx: &Context,
    source: &Body,
    items: &FxHashMap<Symbol, &Body>,
    helpers: &mut BTreeMap<&'static str, Type>,
) -> Result<Body, Diagnostic> {
    let (root, (params, results)) = (source.root(), LlvmModule::signature(ctx, source));
    let ty = ctx.function_type(&wasm_types(ctx, &params), &wasm_types(ctx, &results));
    let kept = source
        .attrs(root)
        .iter()
        .filter(|(key, _)| matches!(*key, key::SYM_NAME | key::IMPORT_MODULE | key::IMPORT_NAME));
    let mut attrs: SmallVec<_, 4> = kept.copied().chain([(key::FUNCTION_TYPE, ctx.type_attr(ty))]).collect();
    // Linkage matters only to whether the runtime's allocator is replaced.
    if source.linkage(ctx) == Linkage::Private
        && source.name(ctx).is_some_and(|name| machine::REPLACEABLE.contains(&ctx.name(name)))
    {
        attrs.push((key::SYM_VISIBILITY, ctx.str_attr("private")));
    }
    let mut b = Builder::new(ctx, wasmssa::FUNC, source.span(root), &attrs);
    if source.is_declaration() {
        return Ok(b.finish());
    }
    source.warm();
    b.reserve(source.op_count() * 3 / 2);
    let (values, blocks) = (vec![Lowered::Undefined; source.value_count()], vec![Block::new(0); source.block_count()]);
    let frame = Frame::new(&mut b);
    let mut selector = Selector { ctx, source, items, b, values, blocks, frame, helpers };
    selector.declare_blocks();
    for &block in source.top_blocks() {
        selector.b.switch_to(selector.blocks[block.index()]);
        for op in source.ops(block) {
            selector.b.span = source.span(op);
            if selector.op(op).is_none() {
                let message = format!("'{}' is not supported here on WebAssembly", op_name(ctx, source, op));
                return Err(Diagnostic::error(source.span(op), message));
            }
        }
    }
    selector.finish_frame()?;
    structure(&mut selector.b);
    Ok(selector.b.finish())
}

/// The type that holds `ty`, or each half of it.
fn wasm_type(ctx: &Context, ty: Type) -> Type {
    match ty {
        Type::I1 | Type::I8 | Type::I16 | Type::PTR => Type::I32,
        Type::I128 => Type::I64,
        _ => match ctx.lanes(ty) {
            Some(lanes) if ctx.element(ty) == Type::I1 => ctx.vector_type(lanes, ctx.int_type(128 / lanes as u32)),
            _ => ty,
        },
    }
}

fn wasm_types(ctx: &Context, types: &[Type]) -> SmallVec<Type, 4> {
    types.iter().flat_map(|&ty| std::iter::repeat_n(wasm_type(ctx, ty), if ty == Type::I128 { 2 } else { 1 })).collect()
}

pub fn zero(b: &mut Builder, ty: Type) -> Value {
    let attr = match ty {
        Type::I32 | Type::I64 => b.ctx.int_attr(ty, 0),
        Type::F32 | Type::F64 => b.ctx.float_attr(ty, 0.0),
        _ => b.ctx.dense_attr(ty, &[0; 16]),
    };
    b.value(wasmssa::CONST, &[], ty, &[(key::VALUE, attr)])
}

impl Selector<'_> {
    fn declare_blocks(&mut self) {
        let (source, region) = (self.source, self.b.regions(self.b.root())[0]);
        for &block in source.top_blocks() {
            let made = self.b.enter(region, &wasm_types(self.ctx, &source.types(source.args(block))));
            self.blocks[block.index()] = made;
            self.bind(source.args(block).iter().copied(), Values::from(self.b.args(made)));
        }
    }

    /// Records that `made` are the parts of `values`.
    fn bind(&mut self, values: impl Iterator<Item = Value>, made: impl IntoIterator<Item = Value>) {
        let mut made = made.into_iter();
        let mut part = || made.next().expect("every value has its parts");
        for value in values {
            let is_wide = self.source.ty(value) == Type::I128;
            self.values[value.index()] = if is_wide { Lowered::Pair(part(), part()) } else { Lowered::Value(part()) };
        }
    }

    fn type_of(&self, value: Value) -> Type {
        wasm_type(self.ctx, self.source.ty(value))
    }

    fn int(&mut self, ty: Type, value: impl Into<i128>) -> Value {
        let attr = self.ctx.int_attr(ty, value);
        self.b.value(wasmssa::CONST, &[], ty, &[(key::VALUE, attr)])
    }

    /// An op whose result has the type of its first operand.
    fn apply(&mut self, opcode: Opcode, operands: &[Value]) -> Value {
        self.b.value(opcode, operands, self.b.ty(operands[0]), &[])
    }

    fn apply_int(&mut self, opcode: Opcode, lhs: Value, rhs: impl Into<i128>) -> Value {
        let rhs = self.int(self.b.ty(lhs), rhs);
        self.apply(opcode, &[lhs, rhs])
    }

    fn convert(&mut self, opcode: Opcode, operands: &[Value], ty: Type) -> Value {
        self.b.value(opcode, operands, ty, &[])
    }

    fn constant(&mut self, op: Op) -> Value {
        let (ctx, result) = (self.ctx, self.source.result(op));
        let (from, ty) = (self.source.ty(result), self.type_of(result));
        let Some(attr) = self.source.attr(op, key::VALUE) else { return zero(&mut self.b, ty) };
        let attr = match *ctx.attr_kind(attr) {
            AttrKind::Int(_, written) | AttrKind::Float(_, written) if written == ty && from == ty => attr,
            AttrKind::Int(value, _) => ctx.int_attr(ty, value & ((1 << ctx.int_bits(from).unwrap_or(32)) - 1)),
            AttrKind::Float(bits, _) => ctx.attr(AttrKind::Float(bits, ty)),
            _ => ctx.dense_attr(ty, &machine::vector_bytes(ctx, self.source, op)),
        };
        self.b.value(wasmssa::CONST, &[], ty, &[(key::VALUE, attr)])
    }

    fn value(&mut self, value: Value) -> Value {
        match self.values[value.index()] {
            Lowered::Value(value) | Lowered::Pointer(value, 0) => value,
            Lowered::Constant(op) => self.constant(op),
            Lowered::Pointer(base, offset) => self.apply_int(wasmssa::ADD, base, offset),
            Lowered::Global(name, offset) => {
                let attrs = [(key::GLOBAL_NAME, name), (key::OFFSET, crate::number_attr(self.ctx, offset))];
                self.b.value(wasmssa::ADDRESS, &[], Type::I32, &attrs[..1 + usize::from(offset != 0)])
            }
            Lowered::Pair(..) | Lowered::Undefined => unreachable!("the value is defined, and has one part"),
        }
    }

    fn inputs<const N: usize>(&mut self, op: Op) -> [Value; N] {
        self.source.inputs::<N>(op).map(|value| self.value(value))
    }

    /// The parts of all of `values`.
    fn parts(&mut self, values: &[Value]) -> Values {
        let mut parts = Values::new();
        for &value in values {
            if self.source.ty(value) == Type::I128 {
                parts.extend(self.pair(value))
            } else {
                parts.push(self.value(value))
            }
        }
        parts
    }

    fn branch(&mut self, op: Op, opcode: Opcode) {
        let source = self.source;
        let operands = self.parts(source.own_operands(op));
        let edge =
            |&edge: &terrace_ir::Edge| (self.blocks[edge.target.index()], self.parts(source.edge_args(op, edge)));
        let mut edges: SmallVec<_, 2> = source.edges(op).iter().map(edge).collect();
        if opcode == wasmssa::BR_TABLE {
            edges.rotate_left(1); // Wasm has the default last.
        }
        self.b.branch(opcode, &operands, &edges);
    }

    /// Fails if the op is not supported.
    fn op(&mut self, op: Op) -> Option<()> {
        let source = self.source;
        let lowered = match source.opcode(op) {
            llvm::CONSTANT | llvm::ZERO => Lowered::Constant(op),
            llvm::ADDRESSOF => Lowered::Global(source.attr(op, key::GLOBAL_NAME)?, 0),
            llvm::ALLOCA => {
                let (size, alignment) = machine::alloca_layout(self.ctx, source, op);
                let (base, offset) = self.frame.reserve(size, alignment);
                Lowered::Pointer(base, offset)
            }
            llvm::GEP => self.element_address(op),
            llvm::LOAD => {
                let address = self.address(source.operand(op, 0));
                self.load(source.ty(source.result(op)), address)
            }
            opcode if opcode == llvm::CALL || source.results(op).len() == 0 => return self.statement(op),
            _ => match [source.ty(*source.operands(op).first()?), source.ty(source.result(op))] {
                types if types.contains(&Type::I128) => self.wide(op)?,
                [from, _] if from.is_built_in() => Lowered::Value(self.number(op)?),
                _ => Lowered::Value(self.vector(op)?),
            },
        };
        self.values[source.result(op).index()] = lowered;
        Some(())
    }

    /// A call, or an op that has no result.
    fn statement(&mut self, op: Op) -> Option<()> {
        match self.source.opcode(op) {
            llvm::CALL => self.call(op),
            llvm::STORE => self.store(op),
            llvm::BR => self.branch(op, wasmssa::BR),
            llvm::COND_BR => self.branch(op, wasmssa::BR_IF),
            llvm::SWITCH => self.branch(op, wasmssa::BR_TABLE),
            llvm::RETURN => {
                let values = self.parts(self.source.operands(op));
                self.frame.returns.push(self.b.op(wasmssa::RETURN, &values, &[], &[]));
            }
            llvm::UNREACHABLE => _ = self.b.op(wasmssa::UNREACHABLE, &[], &[], &[]),
            llvm::TRAP => {
                let always = self.int(Type::I32, 1);
                self.trap_if(always, |_| {});
            }
            opcode @ (llvm::MEMCPY | llvm::MEMMOVE | llvm::MEMSET) => {
                let ([target, source], length) =
                    (self.inputs(op), self.resized(self.source.operand(op, 2), Type::I32, false));
                self.helper(
                    if opcode == llvm::MEMSET { "memset" } else { "memmove" },
                    &[target, source, length],
                    &[Type::I32],
                );
            }
            _ => return None,
        }
        Some(())
    }

    fn trap_if(&mut self, condition: Value, report: impl FnOnce(&mut Self)) {
        let (op, region) = (self.b.op(wasmssa::IF, &[condition], &[], &[]), self.b.new_region());
        self.b.set_regions(op, &[region]);
        self.b.enter(region, &[]);
        report(self);
        self.b.op(wasmssa::UNREACHABLE, &[], &[], &[]);
        self.b.after(op);
    }
}
