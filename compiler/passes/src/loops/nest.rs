//! A counted loop with everything inside it, and where each of its accesses goes on each trip of each loop.

use super::induction::{Counted, Linear};
use super::polynomial::Polynomial;
use super::{Obstacle, enclosing_loop, ops_in};
use crate::analysis::alias::{Aliases, Effect, Place};
use terrace_dialects::{Inspect, key, llvm};
use terrace_ir::*;

pub const CALLS: Obstacle = "it does I/O, allocates, or calls a procedure that was not inlined";

const MAX_OPS: usize = 600;
const MAX_ACCESSES: usize = 64;

#[derive(Clone)]
pub struct Nest {
    pub counted: Counted,
    /// At any depth and in order, each with the number of inner loops that it is in.
    pub ops: Vec<(Op, u32)>,
    pub accesses: Vec<Access>,
}

#[derive(Clone)]
pub struct Access {
    pub op: Op,
    pub place: Place,
    pub is_store: bool,
    pub depth: u32,
    /// None if it does not move in even steps, as when a subscript is read from memory.
    pub address: Option<Address>,
}

#[derive(Clone)]
pub struct Address {
    /// For the first trip of every inner loop.
    pub outer: Linear,
    /// The inner loops that it moves in, each with its stride.
    pub inner: Vec<(Op, Polynomial)>,
}

impl Nest {
    /// Fails if the loop has any effect but plain loads and stores.
    pub fn new(b: &Builder, aliases: &Aliases, root: Op) -> Result<Nest, Obstacle> {
        let (counted, ops) = (Counted::new(b, root), ops_in(b, root));
        let mut nest = Nest { counted, ops: Vec::with_capacity(ops.len()), accesses: Vec::new() };
        for op in ops {
            let loops: Vec<Op> = std::iter::successors(enclosing_loop(b, op), |&inner| enclosing_loop(b, inner))
                .take_while(|&inner| inner != root)
                .collect();
            let depth = loops.len() as u32;
            nest.ops.push((op, depth));
            if nest.ops.len() > MAX_OPS || nest.accesses.len() > MAX_ACCESSES {
                return Err("it is too long");
            }
            match aliases.effect(b.ctx, b, op) {
                _ if !b.regions(op).is_empty() => {}
                Effect::None if b.has(op, Traits::PURE | Traits::TERMINATOR) || b.flag(op, key::PURE) => {}
                Effect::Load(place, _) | Effect::Store(place, _) => {
                    let pointer = b.operand(op, b.operands(op).len() - 1);
                    let address = nest.counted.linear(b, pointer).and_then(|linear| Address::new(b, linear, &loops));
                    nest.accesses.push(Access { op, place, is_store: b.opcode(op) == llvm::STORE, depth, address });
                }
                Effect::None | Effect::Call => return Err(CALLS),
                Effect::Transfer(..) => return Err("it copies or fills a block of memory"),
                Effect::Barrier => return Err("it has a volatile access"),
            }
        }
        Ok(nest)
    }

    /// How many levels of loops the outer one holds.
    pub fn depth(&self) -> u32 {
        self.ops.iter().map(|op| op.1).max().unwrap_or(0)
    }

    /// How many accesses come before that of `op`.
    pub fn position(&self, op: Op) -> usize {
        self.accesses.iter().take_while(|access| access.op != op).count()
    }

    pub fn access(&self, op: Op) -> Option<&Access> {
        self.accesses.iter().find(|access| access.op == op)
    }
}

impl Access {
    /// In the outer loop.
    pub fn stride(&self) -> Option<&Polynomial> {
        Some(&self.address.as_ref()?.outer.stride)
    }

    pub fn has_stride(&self, bytes: i64) -> bool {
        self.stride().and_then(Polynomial::as_constant) == Some(bytes)
    }
}

impl Address {
    /// Fails if the counter of one loop multiplies that of another.
    fn new(b: &Builder, mut outer: Linear, loops: &[Op]) -> Option<Address> {
        let counter = |inner: Op| b.args(b.loop_body(inner))[0];
        let mut inner: Vec<(Op, Polynomial)> =
            loops.iter().map(|&inner| (inner, outer.start.take_multiples_of(counter(inner)))).collect();
        inner.retain(|step| step.1.as_constant() != Some(0));
        let is_even = |stride: &Polynomial| loops.iter().all(|&inner| !stride.has(counter(inner)));
        (outer.base.is_some() && is_even(&outer.stride) && inner.iter().all(|step| is_even(&step.1)))
            .then_some(Address { outer, inner })
    }
}
