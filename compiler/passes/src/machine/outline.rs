//! Moves a part of a function to a function of its own. A part is a set of blocks that is entered only at its header,
//! and holds no return. If it is a loop, the new function returns after a number of iterations that doubles each time.

use super::{binary, compare, expand, int};
use crate::analysis::loops::Loop;
use rustc_hash::{FxHashMap, FxHashSet};
use terrace_dialects::{Function, Global, IntPredicate, Linkage, cf, key, llvm};
use terrace_ir::*;

/// The most values that pass into and out of a part that moves.
const MOST_VALUES: usize = 200;

/// A part, and what crosses its boundary.
struct Part {
    found: Loop,
    /// The values from outside that it uses, constants included, and its own that are used outside.
    inputs: Vec<Value>,
    outputs: Vec<Value>,
}

impl Part {
    fn is_loop(&self, cfg: &Cfg) -> bool {
        cfg.preds(self.found.header).iter().any(|&(from, _)| self.found.contains(cfg, from))
    }
}

/// Moves disjoint `parts` to functions named after the original, `kind` and `count`. Gives those, and their data.
/// A part stays if its ways out would return more than `most_returned` values in all.
pub fn outline(
    b: &mut Builder,
    cfg: &Cfg,
    parts: Vec<Loop>,
    most_returned: usize,
    kind: &str,
    count: &mut usize,
) -> Vec<Body> {
    if parts.is_empty() {
        return Vec::new();
    }
    let part = |found| Part { found, inputs: Vec::new(), outputs: Vec::new() };
    let (ctx, mut parts) = (b.ctx, Vec::from_iter(parts.into_iter().map(part)));
    find_crossings(b, cfg, &mut parts);
    let is_mask = |&value: &Value| ctx.lanes(b.ty(value)).is_some() && ctx.element(b.ty(value)) == Type::I1;
    parts.retain(|part| {
        let crossing = || part.inputs.iter().chain(&part.outputs).chain(b.args(part.found.header));
        let edges = part.found.blocks.iter().flat_map(|&block| b.successors(block));
        let ways_out = edges.filter(|edge| !part.found.contains(cfg, edge.target)).count();
        ways_out * (1 + part.outputs.len()) <= most_returned
            && crossing().filter(|&&value| constant_op(b, value).is_none()).count() <= MOST_VALUES
            && !crossing().any(is_mask)
    });

    let owner = b.name(ctx).and_then(|name| ctx.name(name).split(&format!(".{kind}.")).next()).unwrap_or_default();
    let (mut made, mut budgets, mut exits) = (Vec::new(), Vec::new(), Vec::new());
    for part in &parts {
        let name = format!("{owner}.{kind}.{count}");
        let budget = part.is_loop(cfg).then(|| ctx.symbol(&format!("{name}.budget")));
        let (function, ways_out) = extract(b, cfg, part, ctx.symbol(&name), budget);
        let one = budget.map(|budget| Global { constant: false, ..Global::constant(budget, vec![1, 0, 0, 0], 4) });
        budgets.extend(one.map(|global| global.define(ctx, Type::I32, b.span(b.root()))));
        made.push(function);
        exits.push(ways_out);
        *count += 1;
    }
    for ((part, function), exits) in parts.iter().zip(&made).zip(exits) {
        call_in_place(b, part, function, exits, part.is_loop(cfg));
    }
    made.extend(budgets);
    let region = b.regions(b.root())[0];
    let order = Cfg::reverse_postorder(b, region);
    b.set_blocks(region, &order);
    expand(b);
    made
}

fn constant_op(body: &Body, value: Value) -> Option<Op> {
    body.defining_op(value).filter(|&op| matches!(body.opcode(op), llvm::CONSTANT | llvm::ZERO | llvm::ADDRESSOF))
}

fn find_crossings(b: &mut Builder, cfg: &Cfg, parts: &mut [Part]) {
    // Constants must stay constants on both sides, so they belong to no part.
    let (entry, mut part_of) = (cfg.order[0], SecondaryMap::<Block, Option<usize>>::new());
    for (number, part) in parts.iter().enumerate() {
        for &block in &part.found.blocks {
            part_of[block] = Some(number);
            let constants: Vec<Op> = b.ops(block).filter_map(|op| constant_op(b, b.results(op).next()?)).collect();
            constants.into_iter().for_each(|op| b.body.place(op, entry, b.body.first_op(entry)));
        }
    }
    let (mut is_input, mut is_output) = (FxHashSet::default(), EntitySet::new());
    let mut note = |values: &[Value], user: Option<usize>| {
        for &value in values {
            let home = b.defining_block(value).and_then(|block| part_of[block]);
            if let Some(home) = home.filter(|&home| Some(home) != user && is_output.insert(value)) {
                parts[home].outputs.push(value);
            }
            if let Some(user) = user.filter(|&user| Some(user) != home && is_input.insert((user, value))) {
                parts[user].inputs.push(value);
            }
        }
    };
    for &block in &cfg.order {
        for op in b.ops(block) {
            note(b.own_operands(op), part_of[block]);
            // The arguments of an edge that leaves a part are passed by the caller.
            let user = |edge: &Edge| part_of[block].filter(|_| part_of[edge.target] == part_of[block]);
            b.edges(op).iter().for_each(|edge| note(b.edge_args(op, *edge), user(edge)));
        }
    }
}

/// Copies a part to a new function. That takes the inputs and the header's arguments, and returns the number of its
/// way out (0 to be called again), the header's next arguments, and the outputs. Also gives the edges of the ways out.
fn extract(
    source: &Builder,
    cfg: &Cfg,
    part: &Part,
    name: Symbol,
    budget: Option<Symbol>,
) -> (Body, Vec<(Block, Values)>) {
    let (ctx, header) = (source.ctx, part.found.header);
    let carried = source.types(source.args(header));
    let passed: Vec<Value> =
        part.inputs.iter().copied().filter(|&input| constant_op(source, input).is_none()).collect();
    let results = [&[Type::I32], &carried[..], &source.types(&part.outputs)].concat();
    let ty = ctx.llvm_function_type(&[&source.types(&passed)[..], &carried].concat(), &results, false);
    let span = source.span(source.last_op(header).expect("a block has a terminator"));
    let mut b = Function::new(ctx, name, ty, span).define(Linkage::Private);
    let params = b.args(b.block()).to_vec();

    let mut values: FxHashMap<Value, Value> = passed.iter().copied().zip(params.iter().copied()).collect();
    let copy = |b: &mut Builder, values: &mut FxHashMap<Value, Value>, op: Op| {
        let operands: Values = source.own_operands(op).iter().map(|operand| values[operand]).collect();
        b.span = source.span(op);
        let made = b.op(source.opcode(op), &operands, &source.types(source.results(op)), source.attrs(op));
        values.extend(source.results(op).zip(b.results(made)));
        made
    };
    part.inputs.iter().filter_map(|&input| constant_op(source, input)).for_each(|op| _ = copy(&mut b, &mut values, op));
    let blocks: FxHashMap<Block, Block> =
        part.found.blocks.iter().map(|&block| (block, b.new_block(&source.types(source.args(block))))).collect();
    blocks.iter().for_each(|(&block, &made)| {
        values.extend(source.args(block).iter().copied().zip(b.args(made).iter().copied()))
    });
    let initial = &params[passed.len()..];
    let latch = budget.map(|budget| count_iterations(&mut b, budget, blocks[&header], initial, &results));
    if latch.is_none() {
        b.branch(llvm::BR, &[], &[(blocks[&header], initial)]);
    }

    let mut exits = Vec::new();
    for &block in &part.found.blocks {
        b.switch_to(blocks[&block]);
        let end = source.ops(block).map(|op| copy(&mut b, &mut values, op)).last().expect("a block has a terminator");
        let mut edges = source.edge_list(source.last_op(block).expect("a block has a terminator"));
        for (target, args) in &mut edges {
            if let Some(&inside) = blocks.get(target) {
                *target = latch.filter(|_| *target == header).unwrap_or(inside);
                args.iter_mut().for_each(|arg| *arg = values[&*arg]);
                continue;
            }
            let leave = b.new_block(&[]);
            exits.push((std::mem::replace(target, leave), std::mem::take(args)));
            b.switch_to(leave);
            let is_known =
                |output: &&Value| source.defining_block(**output).is_some_and(|home| cfg.dominates(home, block));
            let outputs = part.outputs.iter().map(|output| Some(output).filter(is_known).map(|output| values[output]));
            finish(&mut b, &results, exits.len(), carried.iter().map(|_| None).chain(outputs));
        }
        b.set_edges(end, &edges);
    }
    let region = b.regions(b.root())[0];
    let order = Cfg::reverse_postorder(&b, region);
    b.set_blocks(region, &order);
    (b.finish(), exits)
}

/// Ends the entry block with a jump to `header`, which also gets the iterations left. Gives the block that goes round.
fn count_iterations(b: &mut Builder, budget: Symbol, header: Block, initial: &[Value], results: &[Type]) -> Block {
    let (address, one) = (
        b.value(llvm::ADDRESSOF, &[], Type::PTR, &[(key::GLOBAL_NAME, b.ctx.symbol_attr(budget))]),
        int(b, Type::I32, 1),
    );
    let allowed = b.value(llvm::LOAD, &[address], Type::I32, &[]);
    let doubled = binary(b, llvm::SHL, allowed, one);
    let next_budget = binary(b, llvm::OR, doubled, one);
    b.op(llvm::STORE, &[next_budget, address], &[], &[]);
    b.branch(llvm::BR, &[], &[(header, [initial, &[allowed]].concat())]);

    let (latch, pause) = (b.body.new_block(&b.body.types(initial)), b.new_block(&[]));
    let (carried, left) = (b.args(latch).to_vec(), b.add_arg(header, Type::I32));
    b.switch_to(latch);
    let (left, zero) = (binary(b, llvm::SUB, left, one), int(b, Type::I32, 0));
    let goes_on = compare(b, IntPredicate::Ne, left, zero);
    b.branch(llvm::COND_BR, &[goes_on], &[(header, [&carried[..], &[left]].concat()), (pause, Vec::new())]);
    b.switch_to(pause);
    finish(b, results, 0, carried.into_iter().map(Some));
    latch
}

/// Returns `way` and `values`, with zero for each that is missing.
fn finish(b: &mut Builder, types: &[Type], way: usize, values: impl Iterator<Item = Option<Value>>) {
    let mut values = std::iter::once(Some(int(b, Type::I32, way as i128))).chain(values);
    let returned: Values =
        types.iter().map(|&ty| values.next().flatten().unwrap_or_else(|| b.value(llvm::ZERO, &[], ty, &[]))).collect();
    b.op(llvm::RETURN, &returned, &[], &[]);
}

/// Makes the part's header call `function` until it says how the part was left.
fn call_in_place(b: &mut Builder, part: &Part, function: &Body, exits: Vec<(Block, Values)>, is_loop: bool) {
    let (ctx, header) = (b.ctx, part.found.header);
    let carried = b.types(b.args(header));
    while let Some(op) = b.last_op(header) {
        b.erase(op);
    }
    b.set_args(header, &[]);
    b.switch_to(header);
    b.span = function.span(function.root());
    let mut args: Vec<Value> = part.inputs.iter().copied().filter(|&input| constant_op(b, input).is_none()).collect();
    args.extend(carried.iter().map(|&ty| b.add_arg(header, ty)));
    let callee = ctx.symbol_attr(function.name(ctx).expect("the function has a name"));
    let types = [&[Type::I32], &carried[..], &b.types(&part.outputs)].concat();
    let call = b.op(llvm::CALL, &args, &types, &[(key::CALLEE, callee)]);
    let results: Vec<Value> = b.results(call).collect();
    let (next, outputs) = results[1..].split_at(carried.len());
    part.outputs.iter().zip(outputs).for_each(|(&old, &new)| b.replace_uses(old, new));

    // Way 0 is never taken unless the part is a loop.
    let again = exits.last().filter(|_| !is_loop).cloned().unwrap_or((header, next.into()));
    let mut edges: Vec<(Block, Values)> = std::iter::once(again).chain(exits).collect();
    edges.rotate_right(1); // The last way is the default.
    let switch = b.branch(llvm::SWITCH, &results[..1], &edges);
    if edges.len() > 1 {
        b.set_attr(
            switch,
            key::CASE_VALUES,
            cf::case_values_attr(ctx, Type::I32, (0..edges.len() as u32 - 1).map(i128::from)),
        );
    }
}
