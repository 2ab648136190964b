//! Turns a function's control-flow graph into nested `block`, `loop` and `if` ops.
//!
//! It takes blocks that end in `br`, `br_if` or `br_table` with edges, and follows the dominator tree, much as in
//! Ramsey's "Beyond Relooper". No shape is special:
//!
//! - a block with one way in is placed where the branch to it was;
//! - a block with several is a label of a `block` that ends its immediate dominator;
//! - the target of a backward edge opens a `loop`, and the exits of that loop are labels of a `block` around it.
//!
//! ```text
//!   br ^head(%0)                           %r = wasmssa.block {
//! ^head(%i):                                 wasmssa.loop label 1(%i: i32 = %0) {
//!   %next = ...                                %next = ...
//!   br_if %more, ^head(%next), ^done           wasmssa.if %more { wasmssa.br 1(%next : i32) }
//! ^done:                                       wasmssa.br 0(%next : i32)
//!   return %next                             }
//!                                          } label 0 -> i32
//!                                          wasmssa.return %r : i32
//! ```
//!
//! Nothing here recurses, and no code is duplicated.

mod escape;
mod loops;
mod reducible;

use escape::Escapes;
use loops::Loops;
use rustc_hash::FxHashMap;
use terrace_dialects::{key, wasmssa};
use terrace_ir::{Attr, Block, Builder, Cfg, Op, Opcode, Region, Type, Value, Values};

pub fn structure(b: &mut Builder) {
    if b.top_blocks().len() <= 1 {
        return;
    }
    let mut cfg = Cfg::of_function(b);
    if reducible::make_reducible(b, &cfg) {
        cfg = Cfg::of_function(b);
    }
    let loops = Loops::new(b, &cfg);
    let nodes = plan(b, &cfg, &loops);
    let escapes = Escapes::find(b, &cfg, &loops);
    let entry = cfg.order[0];
    let body = b.regions(b.root())[0];
    let mut nester = Nester { b, cfg: &cfg, loops: &loops, nodes, escapes, label_count: 0, pending: Vec::new() };
    nester.b.switch_to(entry);
    nester.finish_block(entry);
    while let Some((block, into, args)) = nester.pending.pop() {
        nester.b.switch_to(into);
        nester.place(block, &args);
    }
    b.set_blocks(body, &[entry]);
}

/// What is decided about a block.
#[derive(Clone, Default)]
struct Node {
    /// The blocks that follow as labels, in order: around its loop, and around its terminator.
    exits: Vec<Block>,
    joins: Vec<Block>,
    /// How many blocks it dominates.
    weight: u32,
    /// The labels of forward and of backward branches to it, once they are in scope.
    label: Option<i64>,
    loop_label: Option<i64>,
}

fn plan(b: &Builder, cfg: &Cfg, loops: &Loops) -> Vec<Node> {
    let mut nodes = vec![Node::default(); cfg.order.len()];
    for (number, &block) in cfg.order.iter().enumerate() {
        let Some(dominator) = cfg.idom(block).map(|dominator| cfg.number(dominator)) else { continue };
        let forward_edges = cfg.preds(block).iter().filter(|(from, _)| cfg.number(*from) < number).count();
        let from_table = b.last_op(cfg.order[dominator]).is_some_and(|op| b.opcode(op) == wasmssa::BR_TABLE);
        if let Some(outermost) = loops.left_between(dominator, number).last() {
            nodes[outermost].exits.push(block);
        } else if forward_edges > 1 || from_table {
            nodes[dominator].joins.push(block);
        }
    }
    for (number, &block) in cfg.order.iter().enumerate().rev() {
        nodes[number].weight += 1;
        if let Some(dominator) = cfg.idom(block) {
            nodes[cfg.number(dominator)].weight += nodes[number].weight;
        }
    }
    nodes
}

struct Nester<'a, 'c> {
    b: &'a mut Builder<'c>,
    cfg: &'a Cfg,
    loops: &'a Loops,
    nodes: Vec<Node>,
    escapes: Escapes,
    label_count: i64,
    /// A block of the graph, the nested block at whose end it goes, and its arguments.
    pending: Vec<(Block, Block, Values)>,
}

/// An edge, as it is going to be taken.
struct Jump {
    target: Block,
    args: Values,
    /// None if the target goes here.
    label: Option<i64>,
}

impl Nester<'_, '_> {
    fn new_label(&mut self) -> i64 {
        self.label_count += 1;
        self.label_count - 1
    }

    fn label_attr(&self, label: i64) -> [(terrace_ir::Symbol, Attr); 1] {
        [(key::LABEL, crate::number_attr(self.b.ctx, label))]
    }

    fn new_region(&mut self, types: &[Type]) -> (Region, Block) {
        let (region, block) = (self.b.new_region(), self.b.new_block(types));
        self.b.append_block(region, block);
        (region, block)
    }

    /// Appends `block`, and all that it dominates, at the builder's place.
    fn place(&mut self, block: Block, args: &[Value]) {
        let number = self.cfg.number(block);
        let params = Values::from(self.b.args(block));
        let (mut args, escaped) = (Values::from(&args[..params.len()]), &args[params.len()..]);
        for (&param, &arg) in self.escapes.params(block).iter().zip(escaped) {
            self.b.replace_uses(param, arg);
        }
        if self.loops.is_header(number) {
            self.b.span = self.b.span(self.b.last_op(block).expect("a block has a terminator"));
            let exits = std::mem::take(&mut self.nodes[number].exits);
            self.open_labels(&exits);
            let label = self.new_label();
            self.nodes[number].loop_label = Some(label);
            let (region, inside) = self.new_region(&self.b.types(&params));
            let op = self.b.op(wasmssa::LOOP, &args, &[], &self.label_attr(label));
            self.b.set_regions(op, &[region]);
            self.b.switch_to(inside);
            args = self.b.args(inside).into();
        }
        params.iter().zip(args).for_each(|(&param, arg)| self.b.replace_uses(param, arg));
        let (first, into) = (self.b.first_op(block), self.b.block());
        self.b.move_tail(first, into);
        self.finish_block(block);
    }

    /// Adds a `block` op with a label for each of `targets`, and goes inside it.
    fn open_labels(&mut self, targets: &[Block]) {
        let types_of =
            |nester: &Self, target| nester.b.types(nester.b.args(target).iter().chain(nester.escapes.params(target)));
        let Some((&last, others)) = targets.split_last() else { return };
        let types: Vec<_> = others.iter().map(|&target| types_of(self, target)).collect();
        let outside = self.b.block();
        let (op, first_label) = self.open_block(&types, &types_of(self, last));
        for (index, &target) in targets.iter().enumerate() {
            self.nodes[self.cfg.number(target)].label = Some(first_label + index as i64);
            self.pending.push(match self.b.entry(op, index + 1) {
                Some(inside) => (target, inside, self.b.args(inside).into()),
                None => (target, outside, self.b.results(op).collect()),
            });
        }
    }

    /// Adds a `block` op and goes into its first region. Its other regions, and then its end, take consecutive labels.
    fn open_block(&mut self, region_args: &[impl AsRef<[Type]>], results: &[Type]) -> (Op, i64) {
        let first_label = self.label_count;
        self.label_count += region_args.len() as i64 + 1;
        let (first, inside) = self.new_region(&[]);
        let mut regions = vec![first];
        regions.extend(region_args.iter().map(|types| self.new_region(types.as_ref()).0));
        let op = self.b.op(wasmssa::BLOCK, &[], results, &self.label_attr(first_label));
        self.b.set_regions(op, &regions);
        self.b.switch_to(inside);
        (op, first_label)
    }

    /// Replaces the terminator of `block`, which now ends the builder's block.
    fn finish_block(&mut self, block: Block) {
        let terminator = self.b.last_op(self.b.block()).expect("a block has a terminator");
        if self.b.edges(terminator).is_empty() {
            return;
        }
        self.b.erase(terminator);
        self.b.span = self.b.span(terminator);
        let joins = std::mem::take(&mut self.nodes[self.cfg.number(block)].joins);
        self.open_labels(&joins);
        let jump = |index| self.jump(block, terminator, index);
        match self.b.opcode(terminator) {
            wasmssa::BR_IF => self.two_ways(self.b.operand(terminator, 0), jump(0), jump(1)),
            wasmssa::BR_TABLE => {
                let jumps = (0..self.b.edges(terminator).len()).map(jump).collect();
                self.table(self.b.operand(terminator, 0), jumps);
            }
            _ => self.take(jump(0)),
        }
    }

    fn jump(&self, from: Block, terminator: Op, index: usize) -> Jump {
        let edge = self.b.edges(terminator)[index];
        let (target, mut args) = (edge.target, Values::from(self.b.edge_args(terminator, edge)));
        let node = &self.nodes[self.cfg.number(target)];
        if self.cfg.number(target) <= self.cfg.number(from) {
            return Jump { target, args, label: node.loop_label };
        }
        args.extend(self.escapes.args(from, target));
        Jump { target, args, label: node.label }
    }

    fn take(&mut self, jump: Jump) {
        match jump.label {
            Some(label) => _ = self.b.op(wasmssa::BR, &jump.args, &[], &self.label_attr(label)),
            None => self.pending.push((jump.target, self.b.block(), jump.args)),
        }
    }

    /// The way that has less code goes under the condition, which keeps the nesting shallow.
    fn two_ways(&mut self, condition: Value, if_true: Jump, if_false: Jump) {
        let weight = |jump: &Jump| {
            let node = &self.nodes[self.cfg.number(jump.target)];
            match jump.label {
                None => 2 + node.weight,
                label => u32::from(label != node.loop_label),
            }
        };
        let (condition, nested, following) = if weight(&if_true) <= weight(&if_false) {
            (condition, if_true, if_false)
        } else {
            (self.negate(condition), if_false, if_true)
        };
        if let (Some(label), []) = (nested.label, &nested.args[..]) {
            self.b.op(wasmssa::BR_IF, &[condition], &[], &self.label_attr(label));
        } else {
            let (outside, (region, inside)) = (self.b.block(), self.new_region(&[]));
            let op = self.b.op(wasmssa::IF, &[condition], &[], &[]);
            self.b.set_regions(op, &[region]);
            self.b.switch_to(inside);
            self.take(nested);
            self.b.switch_to(outside);
        }
        self.take(following);
    }

    fn negate(&mut self, condition: Value) -> Value {
        if let Some(op) = self.b.defining_op(condition) {
            if let Some(opposite) = opposite_comparison(self.b.opcode(op)) {
                return self.b.value(opposite, &self.b.inputs::<2>(op), Type::I32, &[]);
            }
            if self.b.opcode(op) == wasmssa::EQZ && self.b.ty(self.b.operand(op, 0)) == Type::I32 {
                return self.b.operand(op, 0);
            }
        }
        self.b.value(wasmssa::EQZ, &[condition], Type::I32, &[])
    }

    /// A table passes no arguments, so each jump that has some goes through a label of its own.
    fn table(&mut self, index: Value, jumps: Vec<Jump>) {
        let mut detours: Vec<Jump> = Vec::new();
        let mut known = FxHashMap::default();
        let mut labels = Vec::with_capacity(jumps.len());
        for jump in jumps {
            labels.push(match jump.label {
                Some(label) if jump.args.is_empty() => label,
                _ => *known.entry((jump.target, jump.args.clone())).or_insert_with(|| {
                    detours.push(jump);
                    self.label_count + detours.len() as i64 - 1
                }),
            });
        }
        let attrs = [(key::LABELS, self.b.ctx.ints_attr(Type::I64, &labels))];
        if detours.is_empty() {
            self.b.op(wasmssa::BR_TABLE, &[index], &[], &attrs);
            return;
        }
        let outside = self.b.block();
        let (op, _) = self.open_block(&vec![[]; detours.len() - 1], &[]);
        self.b.op(wasmssa::BR_TABLE, &[index], &[], &attrs);
        for (position, jump) in detours.into_iter().enumerate() {
            self.b.switch_to(self.b.entry(op, position + 1).unwrap_or(outside));
            self.take(jump);
        }
    }
}

fn opposite_comparison(opcode: Opcode) -> Option<Opcode> {
    use wasmssa::*;
    let pairs = [(EQ, NE), (LT_S, GE_S), (LT_U, GE_U), (GT_S, LE_S), (GT_U, LE_U)];
    pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]).find(|pair| pair.0 == opcode).map(|pair| pair.1)
}
