//! Tensors to memrefs that are laid out row by row, with every buffer freed after its last use.
//!
//! A block either *owns* a tensor's buffer or *borrows* it. A borrowed buffer outlasts the block and is never
//! written in it. An op that needs a buffer of its own (to write it, return it or carry it round a loop) *takes* one:
//! it gets the buffer itself if the block owns it and has no other use for it, and a copy if not. So:
//!
//! - Constants, and values from outside a loop, are borrowed. The results of all other ops are owned.
//! - The branches of a conditional own what is last used in them.
//! - A function borrows its arguments, unless it is private and would take one: then its callers do that for it.

use super::linalg::reads;
use crate::dialects::{affine, bufferization, linalg, memref, scf, tensor, vector};
use crate::rewrite::{Original, refuse, replace, retype, sweep};
use crate::shapes::Shapes;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use terrace_dialects::{Build, Inspect, Linkage, arith, func, key};
use terrace_ir::print::type_text;
use terrace_ir::*;
use terrace_passes::opt::symbols::references;
use terrace_passes::{Env, Outcome};

/// In the order of their ids, so that buffers are always freed in the same order.
type Tensors = BTreeSet<Value>;

pub fn run(env: &Env, module: &mut Module) -> Outcome {
    let ctx = env.ctx;
    let names = module.items.iter().filter_map(|body| body.name(ctx)).collect();
    let mut shared =
        Shared { taken: taken_parameters(ctx, module), names, constants: FxHashMap::default(), globals: Vec::new() };
    let convert = |ty: Type| match *ctx.kind(ty) {
        TypeKind::Tensor { ref shape, element } => Some(ctx.memref_type(shape, element)),
        TypeKind::UnrankedTensor(element) => Some(ctx.ty(TypeKind::UnrankedMemRef(element))),
        _ => None,
    };
    retype(ctx, module, convert, |b, original| {
        let (first_new, region) = (b.op_count(), b.regions(b.root())[0]);
        let mut bufferizer = Bufferizer {
            original,
            shared: &mut shared,
            owned: Tensors::new(),
            replaced: Vec::new(),
            handed_over: Vec::new(),
        };
        bufferizer.region(b, region, &Tensors::new())?;
        let Bufferizer { replaced, handed_over, .. } = bufferizer;
        replaced.into_iter().for_each(|(op, values)| replace(b, op, &values));
        free_handed_over(b, &handed_over);
        sweep(b, first_new);
        Ok(())
    })?;
    module.items.splice(..0, shared.globals);
    Ok(())
}

struct Shared {
    /// The positions of the parameters that each function owns.
    taken: FxHashMap<Symbol, Vec<usize>>,
    names: FxHashSet<Symbol>,
    constants: FxHashMap<Attr, Symbol>,
    globals: Vec<Body>,
}

/// The positions of the operands that `op` needs buffers of its own for, if they are tensors.
fn destinations(ctx: &Context, body: &Body, op: Op) -> std::ops::Range<usize> {
    match body.opcode(op) {
        tensor::INSERT | tensor::INSERT_SLICE | vector::TRANSFER_WRITE => 1..2,
        opcode if linalg::is_structured(opcode) => linalg::input_count(ctx, body, op)..body.operands(op).len(),
        opcode if ctx.has(opcode, Traits::TERMINATOR) || matches!(opcode, scf::FOR | scf::WHILE | affine::FOR) => {
            0..body.own_operands(op).len()
        }
        _ => 0..0,
    }
}

fn taken_parameters(ctx: &Context, module: &Module) -> FxHashMap<Symbol, Vec<usize>> {
    let mut taken = FxHashMap::default();
    for body in module
        .items
        .iter()
        .filter(|body| body.opcode(body.root()) == func::FUNC && body.linkage(ctx) == Linkage::Private)
    {
        let params = body.args(body.top_blocks()[0]);
        if params.iter().any(|&param| ctx.is_tensor(body.ty(param))) {
            let wanted: Tensors = body
                .all_ops()
                .into_iter()
                .flat_map(|op| &body.operands(op)[destinations(ctx, body, op)])
                .copied()
                .collect();
            taken.extend(
                body.name(ctx)
                    .map(|name| (name, (0..params.len()).filter(|&at| wanted.contains(&params[at])).collect())),
            );
        }
    }
    for body in module.items.iter().take(if taken.is_empty() { 0 } else { usize::MAX }) {
        references(ctx, body, |op, name| _ = (body.opcode(op) != func::CALL).then(|| taken.remove(&name)));
    }
    taken
}

struct Bufferizer<'a> {
    original: &'a Original,
    shared: &'a mut Shared,
    /// Each tensor that the block that defines it owns.
    owned: Tensors,
    /// Applied at the end, so that until then a value stands for one tensor only.
    replaced: Vec<(Op, Values)>,
    /// The buffers that `to_memref` gave to the program.
    handed_over: Vec<(Value, Block)>,
}

/// What one op may do with the tensors that it uses.
struct Uses {
    /// With a tensor once for each use, in the op's regions too.
    all: Vec<Value>,
    /// The owned tensors that are not used after the op. Those that it does not take are freed.
    ending: Tensors,
    /// All that the block owns of them.
    owned: Tensors,
}

impl Uses {
    fn can_take(&self, tensor: Value) -> bool {
        self.ending.contains(&tensor) && self.all.iter().filter(|&&used| used == tensor).count() == 1
    }

    fn take(&mut self, b: &mut Builder, tensor: Value) -> Value {
        if self.can_take(tensor) && self.ending.remove(&tensor) { tensor } else { duplicate(b, tensor) }
    }
}

fn duplicate(b: &mut Builder, buffer: Value) -> Value {
    match b.ctx.is_unranked(b.ty(buffer)) {
        true => b.unary(bufferization::CLONE, buffer),
        false if b.defined_by(buffer, tensor::EMPTY).is_some() => b.blank_like(buffer),
        false => b.copy_of(buffer),
    }
}

fn free(b: &mut Builder, buffers: impl IntoIterator<Item = Value>) {
    buffers.into_iter().for_each(|buffer| _ = b.op(memref::DEALLOC, &[buffer], &[], &[]));
}

impl Bufferizer<'_> {
    fn is_tensor(&self, b: &Builder, value: Value) -> bool {
        b.ctx.is_tensor(self.original.of(value))
    }

    fn uses(&self, b: &Builder, op: Op) -> Vec<Value> {
        let mut used = b.operands(op).to_vec();
        b.walk(op, &mut |inner| used.extend(b.operands(inner)));
        used.retain(|&value| self.is_tensor(b, value));
        used
    }

    /// The region owns `given`, as well as the arguments of its blocks.
    fn region(&mut self, b: &mut Builder, region: Region, given: &Tensors) -> Outcome {
        let blocks = Cfg::reverse_postorder(b, region);
        b.set_blocks(region, &blocks);
        let live = self.live_tensors(b, region, &blocks);
        for &block in &blocks {
            let mut owned = if block == blocks[0] {
                given.clone()
            } else {
                live[&block].intersection(&self.owned).copied().collect()
            };
            let taken = b.name(b.ctx).and_then(|name| self.shared.taken.get(&name));
            let is_owned = |&at: &usize| block != b.top_blocks()[0] || taken.is_some_and(|taken| taken.contains(&at));
            owned.extend(
                (0..b.args(block).len())
                    .filter(is_owned)
                    .map(|at| b.args(block)[at])
                    .filter(|&arg| self.is_tensor(b, arg)),
            );
            self.owned.extend(&owned);
            self.block(b, block, owned, &live)?;
        }
        Ok(())
    }

    /// For each block, the tensors from other blocks of its region that it or a later one uses.
    fn live_tensors(&self, b: &Builder, region: Region, blocks: &[Block]) -> FxHashMap<Block, Tensors> {
        let mut live: FxHashMap<Block, Tensors> = blocks.iter().map(|&block| (block, Tensors::new())).collect();
        if blocks.len() > 1 {
            let cfg = Cfg::new(b, region);
            let uses = |&block: &Block| b.ops(block).flat_map(|op| self.uses(b, op)).map(move |tensor| (block, tensor));
            let mut work: Vec<(Block, Value)> = blocks.iter().flat_map(uses).collect();
            while let Some((block, tensor)) = work.pop() {
                let is_from_sibling =
                    b.defining_block(tensor).is_some_and(|home| home != block && b.region_of(home) == Some(region));
                if is_from_sibling && live.entry(block).or_default().insert(tensor) {
                    work.extend(cfg.preds(block).iter().map(|&(pred, _)| (pred, tensor)));
                }
            }
        }
        live
    }

    fn block(
        &mut self,
        b: &mut Builder,
        block: Block,
        mut owned: Tensors,
        live: &FxHashMap<Block, Tensors>,
    ) -> Outcome {
        let ops: Vec<(Op, Vec<Value>)> = b.ops(block).map(|op| (op, self.uses(b, op))).collect();
        let Some(&(end, _)) = ops.last() else { return Ok(()) };
        let mut last_use: FxHashMap<Value, Op> =
            ops.iter().flat_map(|(op, used)| used.iter().map(|&tensor| (tensor, *op))).collect();
        last_use.extend(b.edges(end).iter().flat_map(|edge| &live[&edge.target]).map(|&tensor| (tensor, end)));
        b.before(ops[0].0);
        free(b, owned.extract_if(.., |tensor| !last_use.contains_key(tensor)));
        for (op, all) in ops {
            b.before(op);
            if !b.edges(op).is_empty() {
                self.branch(b, op, &owned, live);
                break;
            }
            let held: Tensors = all.iter().copied().filter(|tensor| owned.contains(tensor)).collect();
            let ending = held.iter().copied().filter(|tensor| last_use[tensor] == op && owned.remove(tensor)).collect();
            let mut uses = Uses { all, ending, owned: held };
            let results = Values::from_iter(b.results(op).filter(|&result| self.is_tensor(b, result)));
            if results.is_empty() && uses.all.is_empty() && b.regions(op).is_empty() {
                continue;
            }
            if self.op(b, op, &mut uses)? {
                self.owned.extend(&results);
                for result in results {
                    if last_use.contains_key(&result) { &mut owned } else { &mut uses.ending }.insert(result);
                }
            }
            if b.has(op, Traits::TERMINATOR) {
                b.before(op)
            } else {
                b.after(op)
            }
            free(b, uses.ending);
        }
        Ok(())
    }

    /// Gives each edge the buffers that it passes, and frees those that its target has no use for.
    fn branch(&mut self, b: &mut Builder, op: Op, owned: &Tensors, live: &FxHashMap<Block, Tensors>) {
        let mut edges = b.edge_list(op);
        for (target, args) in &mut edges {
            let all: Vec<Value> = args.iter().copied().filter(|&arg| self.is_tensor(b, arg)).collect();
            let mut uses =
                Uses { ending: owned.difference(&live[target]).copied().collect(), all, owned: Tensors::new() };
            if uses.all.iter().all(|&arg| uses.can_take(arg)) && uses.all.len() == uses.ending.len() {
                continue;
            }
            let between = b.new_block(&[]);
            b.switch_to(between);
            let passed = Values::from_iter(
                args.drain(..).map(|arg| if self.is_tensor(b, arg) { uses.take(b, arg) } else { arg }),
            );
            free(b, uses.ending);
            b.br(std::mem::replace(target, between), &passed);
        }
        b.set_edges(op, &edges);
    }

    /// Rewrites `op`, and gives whether the block owns its results.
    fn op(&mut self, b: &mut Builder, op: Op, uses: &mut Uses) -> Result<bool, terrace_source::Diagnostic> {
        let (ctx, opcode) = (b.ctx, b.opcode(op));
        let taken = match b.callee(ctx, op) {
            Some(callee) => self.shared.taken.get(&callee).cloned().unwrap_or_default(),
            None => destinations(ctx, b, op).collect(),
        };
        for position in taken {
            let tensor = b.operands(op)[position];
            if self.is_tensor(b, tensor) {
                let is_overwritten =
                    !uses.can_take(tensor) && linalg::is_structured(opcode) && overwrites(b, op, position);
                b.operands_mut(op)[position] = if is_overwritten { b.blank_like(tensor) } else { uses.take(b, tensor) };
            }
        }
        self.regions(b, op, uses)?;
        b.before(op);
        let (operands, result) = (Values::from(b.operands(op)), b.results(op).next());
        let ty = result.map_or(Type::NONE, |result| b.ty(result));
        let mut owns = true;
        let values: Values = match opcode {
            tensor::DIM
            | tensor::RANK
            | tensor::EXTRACT
            | tensor::CAST
            | tensor::COLLAPSE_SHAPE
            | tensor::EXPAND_SHAPE
            | tensor::RESHAPE => {
                // A view may borrow only a buffer that is borrowed already: any other could be written or freed.
                owns = result.is_some_and(|result| self.is_tensor(b, result)) && uses.owned.contains(&operands[0]);
                if owns {
                    b.operands_mut(op)[0] = uses.take(b, operands[0]);
                }
                b.set_opcode(op, memref_twin(opcode));
                return Ok(owns);
            }
            arith::CONSTANT => {
                owns = false;
                Values::from([self.constant(b, op, ty)])
            }
            tensor::EMPTY => {
                let extents = b.mixed(ctx.shape(ty), operands);
                Values::from([b.blank(ty, &extents)])
            }
            tensor::INSERT => {
                b.store_at(operands[0], operands[1], &operands[2..]);
                operands[1..2].into()
            }
            tensor::EXTRACT_SLICE => {
                let part = subview(b, op, operands[0], ty);
                Values::from([b.copy_of(part)])
            }
            tensor::INSERT_SLICE => {
                let like = b.ty(operands[0]);
                let part = subview(b, op, operands[1], like);
                b.op(memref::COPY, &[operands[0], part], &[], &[]);
                operands[1..2].into()
            }
            bufferization::TO_TENSOR => Values::from([duplicate(b, operands[0])]),
            bufferization::TO_MEMREF => {
                let buffer = uses.take(b, operands[0]);
                let buffer = b.cast(memref::CAST, buffer, ty);
                self.handed_over.push((b.result(op), b.block()));
                Values::from([buffer])
            }
            bufferization::MATERIALIZE if result.is_some() => {
                let buffer = uses.take(b, operands[0]);
                Values::from([b.cast(memref::CAST, buffer, ty)])
            }
            bufferization::MATERIALIZE => {
                b.op(memref::COPY, &operands, &[], &[]);
                Values::new()
            }
            _ if opcode == vector::TRANSFER_WRITE || linalg::is_structured(opcode) => {
                let written =
                    operands[destinations(ctx, b, op)].iter().zip(b.results(op)).map(|(&buffer, _)| buffer).collect();
                let (attrs, regions) = (b.attrs(op).to_vec(), b.regions(op).to_vec());
                let on_buffers = b.op(opcode, &operands, &[], &attrs);
                b.set_regions(on_buffers, &regions);
                written
            }
            func::CALL | func::CALL_INDIRECT | vector::TRANSFER_READ | vector::GATHER => return Ok(true),
            _ if b.has(op, Traits::TERMINATOR) || opcode != Opcode::UNKNOWN && !b.regions(op).is_empty() => {
                return Ok(true);
            }
            _ if operands.iter().copied().chain(b.results(op)).all(|value| !self.is_tensor(b, value)) => {
                return Ok(true);
            }
            _ => return refuse(b, op, "cannot be compiled on tensors"),
        };
        self.replaced.push((op, values));
        Ok(owns)
    }

    fn regions(&mut self, b: &mut Builder, op: Op, uses: &mut Uses) -> Outcome {
        let is_conditional = matches!(b.opcode(op), scf::IF | affine::IF | scf::INDEX_SWITCH);
        let given = if is_conditional { std::mem::take(&mut uses.ending) } else { Tensors::new() };
        for region in b.regions(op).to_vec() {
            if b.blocks(region).is_empty() && !given.is_empty() {
                b.enter(region, &[]);
                b.op(if b.opcode(op) == affine::IF { affine::YIELD } else { scf::YIELD }, &[], &[], &[]);
            }
            self.region(b, region, &given)?;
        }
        Ok(())
    }

    fn constant(&mut self, b: &mut Builder, op: Op, ty: Type) -> Value {
        let (ctx, Shared { names, constants, globals, .. }) = (b.ctx, &mut *self.shared);
        let Some(AttrKind::Dense { data, .. }) = b.attr(op, key::VALUE).map(|value| ctx.attr_kind(value)) else {
            unreachable!("the op is verified")
        };
        let value = ctx.dense_attr(ctx.tensor_type(ctx.shape(ty), ctx.element(ty)), data);
        let name = *constants.entry(value).or_insert_with(|| {
            let stem = type_text(ctx, ty)["memref".len()..].replace(['<', '>'], "");
            let candidates = [String::new()].into_iter().chain((globals.len()..).map(|number| format!("_{number}")));
            let name = candidates
                .map(|suffix| ctx.symbol(&format!("__constant_{stem}{suffix}")))
                .find(|&name| names.insert(name));
            let name = name.expect("some number is free");
            let attrs = [
                (key::SYM_NAME, ctx.name_attr(name)),
                (key::SYM_VISIBILITY, ctx.str_attr("private")),
                (key::CONSTANT, Attr::UNIT),
                (key::TYPE, ctx.type_attr(ty)),
                (key::INITIAL_VALUE, value),
            ];
            globals.push(Builder::new(ctx, memref::GLOBAL, b.span, &attrs).finish());
            name
        });
        b.value(memref::GET_GLOBAL, &[], ty, &[(key::NAME, ctx.symbol_attr(name))])
    }
}

fn memref_twin(opcode: Opcode) -> Opcode {
    match opcode {
        tensor::DIM => memref::DIM,
        tensor::RANK => memref::RANK,
        tensor::EXTRACT => memref::LOAD,
        tensor::CAST => memref::CAST,
        tensor::COLLAPSE_SHAPE => memref::COLLAPSE_SHAPE,
        tensor::EXPAND_SHAPE => memref::EXPAND_SHAPE,
        _ => memref::RESHAPE,
    }
}

/// Whether a structured op writes every element of an output, and reads none.
fn overwrites(b: &Builder, op: Op, position: usize) -> bool {
    let map = &linalg::indexing_maps(b.ctx, b, op).expect("the op is verified")[position];
    let dims: BTreeSet<usize> = map.results.iter().filter_map(AffineExpr::as_dim).collect();
    dims.len() == map.results.len() && dims.len() == map.dims as usize && !reads(b, op, position)
}

/// The part of `whole` that the slice `op` names, in the shape of `like`.
fn subview(b: &mut Builder, op: Op, whole: Value, like: Type) -> Value {
    let (ctx, lists) = (b.ctx, b.slice_lists(op));
    let (strides, offset) =
        memref::sliced_layout(ctx, b, op, b.ty(whole), ctx.shape(like)).expect("the op is verified");
    let layout = Some(ctx.attr(AttrKind::Strided { strides: strides.into(), offset }));
    let ty = ctx.ty(TypeKind::MemRef { shape: ctx.shape(like).into(), element: ctx.element(like), layout });
    let entries = [0, 1, 2].map(|list| b.ints_attr(ctx, op, memref::SLICE[list].key));
    b.slice(memref::SUBVIEW, &[whole], entries, lists.each_ref().map(|list| &list[..]), ty)
}

/// Frees each buffer of `to_memref` at the end of its block, unless the program frees it or lets it outlive that.
fn free_handed_over(b: &mut Builder, buffers: &[(Value, Block)]) {
    b.resolve_all();
    for &(given, block) in buffers {
        let buffer = b.resolve(given);
        let (mut views, mut is_kept) = (Tensors::from([buffer]), false);
        for op in b.all_ops() {
            let Some(position) = b.operands(op).iter().position(|operand| views.contains(operand)) else { continue };
            let is_inside =
                std::iter::successors(Some(op), |&inner| b.parent(inner)).any(|outer| b.block_of(outer) == Some(block));
            let is_given_away = matches!(b.opcode(op), memref::DEALLOC | memref::REALLOC | memref::POINTER)
                || b.opcode(op) == memref::STORE && position == 0;
            is_kept |= !is_inside || is_given_away || b.has(op, Traits::TERMINATOR);
            views.extend(b.results(op).filter(|&result| b.ctx.is_memref(b.ty(result))));
        }
        if let Some(end) = b.last_op(block).filter(|_| !is_kept) {
            b.before(end);
            free(b, [buffer]);
        }
    }
}
