//! Assigns locals by a linear scan, so that values whose lives do not overlap share one.
//!
//! A value lives from its definition to its last use, or to the end of a loop that uses it and does not define it.
//! Where it can, a value that a branch passes is put straight into the parameter's local, and the copy disappears.

use super::{Item, Label};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use terrace_dialects::wasmstack::Shape;
use terrace_ir::{Body, Context, EntityRef, Value};

pub struct Locals {
    of_value: Vec<Option<u32>>,
    /// The type of each local, the function's parameters first.
    pub shapes: Vec<Shape>,
}

#[derive(Clone, Copy, Default)]
struct Life {
    start: u32,
    end: u32,
    /// A parameter that it is passed to, and that parameter's label.
    passed_to: Option<(Value, Label)>,
    /// For a parameter: where the last value that shares its local dies.
    shared_until: u32,
}

#[derive(Clone, Copy, Default)]
struct Extent {
    start: u32,
    end: u32,
    is_loop: bool,
}

impl Locals {
    pub fn of(&self, value: Value) -> Option<u32> {
        self.of_value[value.index()]
    }

    /// Every value of `body` must have a Wasm type.
    pub fn assign(ctx: &Context, body: &Body, items: &[Item], label_count: usize) -> Locals {
        let extents = extents(items, label_count);
        let mut lives = lives(body, items, &extents);
        let mut locals = Locals { of_value: vec![None; body.value_count()], shapes: Vec::new() };
        let mut free: [Vec<u32>; Shape::ALL.len()] = Default::default();
        let mut busy = BinaryHeap::new();
        let mut allocate = |locals: &mut Locals, value: Value, at: u32, until: u32| {
            if let Some(local) = locals.of(value) {
                return local;
            }
            while let Some(&Reverse((_, local))) = busy.peek().filter(|&&Reverse((end, _))| end < at) {
                busy.pop();
                free[locals.shapes[local as usize] as usize].push(local);
            }
            let shape = Shape::of(ctx, body.ty(value)).expect("types have been checked").storage();
            let local = free[shape as usize].pop().unwrap_or_else(|| {
                locals.shapes.push(shape);
                locals.shapes.len() as u32 - 1
            });
            busy.push(Reverse((until, local)));
            locals.of_value[value.index()] = Some(local);
            local
        };
        for &param in body.args(body.top_blocks()[0]) {
            allocate(&mut locals, param, 0, lives[param.index()].end);
        }
        let param_end =
            |lives: &[Life], param: Value, label: Label| lives[param.index()].end.max(extents[label.index()].end);
        for (at, item) in (1..).zip(items) {
            match *item {
                Item::Set(value) | Item::Tee(value, _) => {
                    let life = lives[value.index()];
                    match life
                        .passed_to
                        .filter(|&(param, label)| can_share(life, lives[param.index()], extents[label.index()]))
                    {
                        Some((param, label)) => {
                            let local = allocate(&mut locals, param, at, param_end(&lives, param, label));
                            locals.of_value[value.index()] = Some(local);
                            lives[param.index()].shared_until = life.end;
                        }
                        None => _ = allocate(&mut locals, value, at, life.end),
                    }
                }
                Item::Assign { param, label, .. } => {
                    _ = allocate(&mut locals, param, at, param_end(&lives, param, label))
                }
                // Only the parameter of a label that nothing branches to has no local yet.
                Item::Define(param) => _ = allocate(&mut locals, param, at, lives[param.index()].end),
                _ => {}
            }
        }
        locals
    }
}

/// Whether a value may live in the local of a parameter that it is passed to. Other branches to that label overwrite
/// the local, but they also leave the value's scope.
fn can_share(value: Life, param: Life, label: Extent) -> bool {
    let is_inside = value.start > label.start;
    let fits = match (label.is_loop, is_inside) {
        (true, true) => value.start > param.end,
        (true, false) => value.end < label.start,
        (false, is_inside) => is_inside,
    };
    fits && value.start > param.shared_until
}

/// Positions count from 1: the function's parameters are defined at 0.
fn extents(items: &[Item], label_count: usize) -> Vec<Extent> {
    let mut extents = vec![Extent::default(); label_count];
    for (at, item) in (1..).zip(items) {
        match *item {
            Item::Block(_, label) => extents[label.index()].start = at,
            Item::Loop(_, label) => extents[label.index()] = Extent { start: at, end: at, is_loop: true },
            Item::End(label) => extents[label.index()].end = at,
            _ => {}
        }
    }
    extents
}

fn lives(body: &Body, items: &[Item], extents: &[Extent]) -> Vec<Life> {
    let mut lives = vec![Life::default(); body.value_count()];
    let mut open_loops: Vec<Extent> = Vec::new();
    for (at, item) in (1..).zip(items) {
        match *item {
            Item::Loop(_, label) => open_loops.push(extents[label.index()]),
            Item::End(label) if extents[label.index()].is_loop => _ = open_loops.pop(),
            Item::Set(value) | Item::Tee(value, _) | Item::Define(value) => {
                lives[value.index()] = Life { start: at, end: at, ..Life::default() };
            }
            Item::Get(value, _) => {
                let life = &mut lives[value.index()];
                let entered_since = open_loops.get(open_loops.partition_point(|open| open.start < life.start));
                life.end = life.end.max(entered_since.map_or(at, |outermost| outermost.end));
            }
            Item::Assign { param, arg, label } => {
                // A copy that disappears still needs the argument's local to last until here.
                let life = &mut lives[arg.index()];
                life.end = life.end.max(at);
                life.passed_to = life.passed_to.or(Some((param, label)));
            }
            _ => {}
        }
    }
    lives
}
