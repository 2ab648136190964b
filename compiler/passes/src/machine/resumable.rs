//! Lets a Wasm engine optimise a loop that is already running.
//!
//! Engines start with quickly made code, and switch to better code only at a call. A program that spends its time in
//! one call of one function never gets it, and runs several times slower. So the outer loops of functions that are
//! called only a few times move to functions of their own, which return now and then and are called again:
//!
//! ```text
//! ^loop(%i):                              ^loop(%i):
//!   ...                                     %way, %next = call @f.loop.0(%n, %i)
//!   cond_br %more, ^loop(%next), ^done      switch %way [0: ^loop(%next), default: ^done]
//! ```
//!
//! Each call runs twice as many iterations as the one before, so the calls themselves cost next to nothing.

use super::{binary, compare, expand, int, loop_depths};
use crate::analysis::loops::{Loop, find_loops};
use crate::opt::symbols::references;
use rustc_hash::{FxHashMap, FxHashSet};
use terrace_dialects::{Function, Global, Inspect, IntPredicate, Linkage, cf, key, llvm};
use terrace_ir::*;

/// The most values that pass into and out of a loop that moves.
const MOST_VALUES: usize = 200;
/// A function that is called inside this many loops is called often enough as it is.
const OFTEN: u32 = 2;

pub fn make_loops_resumable(ctx: &Context, module: &mut Module) {
    let mut work: Vec<(usize, u32, u32)> =
        call_depths(ctx, module).into_iter().map(|(item, depth)| (item, depth, 1)).collect();
    let mut count = 0;
    while let Some((item, call_depth, nesting)) = work.pop() {
        let made = Builder::edit(ctx, &mut module.items[item], |b| {
            move_loops(b, nesting, call_depth + nesting == 1, &mut count)
        });
        for [function, budget] in made {
            // The outermost loop of all may go round only a few times, so the nests inside it move too.
            work.extend((call_depth + nesting < OFTEN).then_some((module.items.len(), call_depth, nesting + 1)));
            module.items.extend([function, budget]);
        }
    }
}

/// The functions that are not called often, each with the most loops that are around a call of it.
fn call_depths(ctx: &Context, module: &Module) -> Vec<(usize, u32)> {
    let is_defined = |(_, body): &(usize, &Body)| body.is_function() && !body.is_declaration();
    let functions = module.items.iter().enumerate().filter(is_defined);
    let places: FxHashMap<Symbol, usize> = functions.filter_map(|(item, body)| Some((body.name(ctx)?, item))).collect();
    let (mut callees, mut callers) = (vec![Vec::new(); module.items.len()], vec![0; module.items.len()]);
    for (item, body) in module.items.iter().enumerate().filter(|(_, body)| !body.top_blocks().is_empty()) {
        let depths = loop_depths(body);
        references(ctx, body, |op, name| {
            let Some(&callee) = places.get(&name) else { return };
            let block = body.block_of(op).filter(|_| body.opcode(op) == llvm::CALL);
            callees[item].push((callee, block.map_or(OFTEN, |block| depths[block])));
            callers[callee] += 1;
        });
    }
    // Callers come first. A recursive function always waits for one, and is left alone with all that it calls.
    let mut ready: Vec<usize> = (0..callers.len()).filter(|&item| callers[item] == 0).collect();
    let (mut depths, mut found) = (vec![0; callers.len()], Vec::new());
    while let Some(item) = ready.pop() {
        found
            .extend((depths[item] < OFTEN && is_defined(&(item, &module.items[item]))).then_some((item, depths[item])));
        for &(callee, depth) in &callees[item] {
            depths[callee] = depths[callee].max(depths[item] + depth);
            callers[callee] -= 1;
            ready.extend((callers[callee] == 0).then_some(callee));
        }
    }
    found
}

/// A loop, and what crosses its boundary.
struct Part {
    found: Loop,
    /// The values from outside that it uses, constants included, and its own that are used outside.
    inputs: Vec<Value>,
    outputs: Vec<Value>,
}

/// Moves the loops that are `nesting` deep. Gives the function and the budget of each.
fn move_loops(b: &mut Builder, nesting: u32, also_innermost: bool, count: &mut usize) -> Vec<[Body; 2]> {
    let (ctx, cfg, depths) = (b.ctx, Cfg::of_function(b), loop_depths(b));
    let is_chosen = |found: &Loop| {
        depths[found.header] == nesting && (also_innermost || found.blocks.iter().any(|&block| depths[block] > nesting))
    };
    let parts = find_loops(&cfg).into_iter().filter(is_chosen).map(|found| Part {
        found,
        inputs: Vec::new(),
        outputs: Vec::new(),
    });
    let mut parts: Vec<Part> = parts.collect();
    if parts.is_empty() {
        return Vec::new();
    }
    find_crossings(b, &cfg, &mut parts);
    let is_mask = |&value: &Value| ctx.lanes(b.ty(value)).is_some() && ctx.element(b.ty(value)) == Type::I1;
    parts.retain(|part| {
        let crossing = || part.inputs.iter().chain(&part.outputs).chain(b.args(part.found.header));
        crossing().filter(|&&value| constant_op(b, value).is_none()).count() <= MOST_VALUES && !crossing().any(is_mask)
    });

    let owner = b.name(ctx).map_or("", |name| ctx.name(name).split(".loop.").next().unwrap_or_default());
    let mut made = Vec::new();
    let mut exits = Vec::new();
    for part in &parts {
        let name = format!("{owner}.loop.{count}");
        let budget =
            Global { constant: false, ..Global::constant(ctx.symbol(&format!("{name}.budget")), vec![1, 0, 0, 0], 4) };
        let (function, ways_out) = extract(b, &cfg, part, ctx.symbol(&name), budget.name);
        made.push([function, budget.define(ctx, Type::I32, b.span(b.root()))]);
        exits.push(ways_out);
        *count += 1;
    }
    for ((part, [function, _]), exits) in parts.iter().zip(&made).zip(exits) {
        call_in_place(b, part, function, exits);
    }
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
    // Constants must stay constants on both sides, so they belong to no loop.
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
            // The arguments of an edge that leaves a loop are passed by the caller.
            let user = |edge: &Edge| part_of[block].filter(|_| part_of[edge.target] == part_of[block]);
            b.edges(op).iter().for_each(|edge| note(b.edge_args(op, *edge), user(edge)));
        }
    }
}

/// Copies a loop to a new function. That takes the inputs and the header's arguments, and returns the number of its
/// way out (0 to be called again), the header's next arguments, and the outputs. Also gives the edges of the ways out.
fn extract(source: &Builder, cfg: &Cfg, part: &Part, name: Symbol, budget: Symbol) -> (Body, Vec<(Block, Values)>) {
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
    let latch = count_iterations(&mut b, budget, blocks[&header], &params[passed.len()..], &results);

    let mut exits = Vec::new();
    for &block in &part.found.blocks {
        b.switch_to(blocks[&block]);
        let end = source.ops(block).map(|op| copy(&mut b, &mut values, op)).last().expect("a block has a terminator");
        let mut edges = source.edge_list(source.last_op(block).expect("a block has a terminator"));
        for (target, args) in &mut edges {
            if let Some(&inside) = blocks.get(target) {
                *target = if *target == header { latch } else { inside };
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

/// Makes the loop's header call `function` until it says how the loop was left.
fn call_in_place(b: &mut Builder, part: &Part, function: &Body, exits: Vec<(Block, Values)>) {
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

    let mut edges: Vec<(Block, Values)> = std::iter::once((header, next.into())).chain(exits).collect();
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
