//! Turns stack variables into SSA values, each field of a struct or element of an array on its own.
//!
//! A variable gets a block argument where its stores meet (their iterated dominance frontier) and it is live.

use crate::Env;
use crate::analysis::locals::{Locals, access};
use smallvec::SmallVec;
use terrace_dialects::{Build, arith, llvm};
use terrace_ir::*;

struct Variable {
    ty: Type,
    name: Option<Symbol>,
    /// Numbers of the blocks that store it, and of those that load it before any store of their own.
    stored_in: SmallVec<u32, 4>,
    needed_in: SmallVec<u32, 4>,
}

pub fn run(_: &Env, b: &mut Builder) {
    // Promoting a pointer can show that the variable it pointed to is promotable too.
    for _ in 0..4 {
        if !b.any_opcode(|opcode| opcode == llvm::ALLOCA) || !promote(b) {
            break;
        }
    }
}

/// Puts a function of a front end's own dialect into SSA form. It has an `alloca` for each variable, used only by
/// loads and stores, and no other op of `llvm` or `arith`. What is read before any store becomes an `undefined` op.
pub fn build_ssa(b: &mut Builder, undefined: Opcode) {
    promote(b);
    for op in b.all_ops() {
        match b.opcode(op) {
            llvm::CONSTANT => b.erase(op),
            llvm::ZERO | arith::CONSTANT => {
                b.set_opcode(op, undefined);
                b.clear_attrs(op);
            }
            _ => {}
        }
    }
}

/// Gives whether another round may find more.
fn promote(b: &mut Builder) -> bool {
    let (ctx, cfg) = (b.ctx, Cfg::of_function(b));
    if cfg.order.len() < b.top_blocks().len() {
        let (region, reachable) = (
            b.regions(b.root())[0],
            b.top_blocks().iter().copied().filter(|&block| cfg.is_reachable(block)).collect::<Vec<_>>(),
        );
        b.set_blocks(region, &reachable);
    }
    let locals = Locals::new(ctx, b, &cfg.order);
    let (mut variables, mut first_variable) = (Vec::new(), Vec::new());
    for local in &locals.list {
        first_variable.push(local.is_promotable().then_some(variables.len()));
        if local.is_promotable() {
            let name = b.names.get(&b.result(local.alloca)).copied();
            variables.extend(local.slots.iter().map(|slot| Variable {
                ty: slot.ty,
                name,
                stored_in: SmallVec::new(),
                needed_in: SmallVec::new(),
            }));
            b.erase(local.alloca);
        }
    }
    if first_variable.iter().all(Option::is_none) {
        return false;
    }
    // Each block's accesses, with their variables.
    let (mut accesses, mut starts, mut stores_address) = (Vec::new(), vec![0], false);
    for (number, &block) in (0..).zip(&cfg.order) {
        let mut cursor = b.first_op(block);
        while let Some(op) = cursor {
            cursor = b.next_op(op);
            let address =
                if b.opcode(op) == llvm::GEP { Some(b.result(op)) } else { access(b, op).map(|access| access.0) };
            let Some((local, offset)) = address.and_then(|address| locals.places[address]) else { continue };
            let Some(first) = first_variable[local as usize] else { continue };
            if b.opcode(op) == llvm::GEP {
                b.erase(op);
                continue;
            }
            let index = first + locals.list[local as usize].slots.partition_point(|slot| slot.offset < offset.into());
            let Variable { stored_in, needed_in, .. } = &mut variables[index];
            let is_store = b.opcode(op) == llvm::STORE;
            stores_address |= is_store && locals.places[b.operand(op, 0)].is_some();
            if stored_in.last() != Some(&number) && (is_store || needed_in.last() != Some(&number)) {
                if is_store { stored_in } else { needed_in }.push(number);
            }
            accesses.push((op, index));
        }
        starts.push(accesses.len());
    }
    let arguments = place_arguments(&cfg, &variables);
    rename(b, &cfg, &variables, &arguments, |number| &accesses[starts[number]..starts[number + 1]]);
    b.resolve_all();
    stores_address
}

/// The variables that each block, by number, gets an argument for.
fn place_arguments(cfg: &Cfg, variables: &[Variable]) -> Vec<SmallVec<u32, 4>> {
    let count = cfg.order.len();
    let mut frontiers: Vec<SmallVec<u32, 4>> = vec![SmallVec::new(); count];
    for (join, &block) in (0..).zip(&cfg.order).filter(|(_, block)| cfg.preds(**block).len() > 1) {
        for &(pred, _) in cfg.preds(block) {
            for runner in std::iter::successors(Some(pred), |&runner| cfg.idom(runner))
                .take_while(|&runner| Some(runner) != cfg.idom(block))
            {
                let frontier = &mut frontiers[cfg.number(runner)];
                if frontier.last() == Some(&join) {
                    break;
                }
                frontier.push(join);
            }
        }
    }
    let mut arguments = vec![SmallVec::new(); count];
    // Each holds the index of the last variable that it was true of, so that none needs clearing.
    let [mut joins, mut stores, mut live] = [(); 3].map(|()| vec![u32::MAX; count]);
    let (mut work, mut candidates) = (Vec::new(), Vec::new());
    for (index, variable) in (0..).zip(variables).filter(|(_, variable)| !variable.needed_in.is_empty()) {
        work.extend(&variable.stored_in);
        while let Some(block) = work.pop() {
            for &join in &frontiers[block as usize] {
                if std::mem::replace(&mut joins[join as usize], index) != index {
                    candidates.push(join);
                    work.push(join);
                }
            }
        }
        if candidates.is_empty() {
            continue;
        }
        variable.stored_in.iter().for_each(|&block| stores[block as usize] = index);
        work.extend(&variable.needed_in);
        while let Some(block) = work.pop() {
            if std::mem::replace(&mut live[block as usize], index) != index {
                let preds = cfg.preds(cfg.order[block as usize]).iter().map(|&(pred, _)| cfg.number(pred));
                work.extend(preds.filter(|&pred| stores[pred] != index).map(|pred| pred as u32));
            }
        }
        candidates
            .drain(..)
            .filter(|&join| live[join as usize] == index)
            .for_each(|join| arguments[join as usize].push(index));
    }
    arguments
}

fn rename<'a>(
    b: &mut Builder,
    cfg: &Cfg,
    variables: &[Variable],
    arguments: &[SmallVec<u32, 4>],
    accesses: impl Fn(usize) -> &'a [(Op, usize)],
) {
    let (mut current, mut unset): (Vec<Option<Value>>, Vec<Option<Value>>) =
        (vec![None; variables.len()], vec![None; variables.len()]);
    // What a variable holds before any store is up to us. Zero makes such programs behave the same everywhere.
    let mut read = |b: &mut Builder, current: &[Option<Value>], index: usize| {
        current[index].unwrap_or_else(|| {
            *unset[index].get_or_insert_with(|| {
                b.at_start(cfg.order[0]);
                b.zero(variables[index].ty)
            })
        })
    };
    let mut path: Vec<(Block, usize)> = Vec::new();
    let mut undo: Vec<(usize, Option<Value>)> = Vec::new();
    for block in cfg.dominator_preorder() {
        while let Some((_, length)) = path.pop_if(|(above, _)| !cfg.dominates(*above, block)) {
            undo.drain(length..).rev().for_each(|(index, value)| current[index] = value);
        }
        path.push((block, undo.len()));
        for index in arguments[cfg.number(block)].iter().map(|&index| index as usize) {
            let arg = b.add_arg(block, variables[index].ty);
            b.names.extend(variables[index].name.map(|name| (arg, name)));
            undo.push((index, current[index].replace(arg)));
        }
        for &(op, index) in accesses(cfg.number(block)) {
            if b.opcode(op) == llvm::STORE {
                b.before(op);
                let stored = reinterpret(b, b.operand(op, 0), variables[index].ty);
                undo.push((index, current[index].replace(stored)));
                b.erase(op);
            } else {
                let held = read(b, &current, index);
                b.before(op);
                let loaded = reinterpret(b, held, b.ty(b.result(op)));
                b.replace(op, &[loaded]);
            }
        }
        if b.successors(block).iter().any(|edge| !arguments[cfg.number(edge.target)].is_empty()) {
            let end = b.last_op(block).expect("the block has successors");
            let mut edges = b.edge_list(end);
            for (target, args) in &mut edges {
                args.extend(arguments[cfg.number(*target)].iter().map(|&index| read(b, &current, index as usize)));
            }
            b.set_edges(end, &edges);
        }
    }
}

/// The bits of a scalar as another type of the same size.
pub fn reinterpret(b: &mut Builder, value: Value, to: Type) -> Value {
    let (from, intptr) = (b.ty(value), b.ctx.intptr());
    if from == to {
        return value;
    }
    let number = if from == Type::PTR { b.cast(llvm::PTRTOINT, value, intptr) } else { value };
    let number = b.cast(arith::BITCAST, number, if to == Type::PTR { intptr } else { to });
    b.cast(llvm::INTTOPTR, number, to)
}
