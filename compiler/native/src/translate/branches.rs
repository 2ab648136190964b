//! Edges and conditional branches.

use super::{Lowered, Translator, is_cold};
use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::{self as clif, BlockArg, InstBuilder};
use smallvec::SmallVec;
use terrace_ir::{Edge, EntityRef, Op, Value};

impl Translator<'_> {
    pub(super) fn edge_args(&mut self, op: Op, edge: Edge) -> SmallVec<BlockArg, 4> {
        self.body.edge_args(op, edge).iter().map(|&arg| BlockArg::Value(self.value(arg))).collect()
    }

    /// One of several ways on. Arguments that must first be made get a block of their own, off the other ways.
    pub(super) fn edge(&mut self, op: Op, edge: Edge) -> (clif::Block, SmallVec<BlockArg, 4>) {
        let target = self.blocks[edge.target.index()];
        let is_ready = |arg: &Value| matches!(self.values[arg.index()], Lowered::Value(_) | Lowered::Pointer(_, 0));
        if !self.symbols.options.optimize || self.body.edge_args(op, edge).iter().all(is_ready) {
            return (target, self.edge_args(op, edge));
        }
        let (position, preheader, own) = (self.at.position(), self.preheader.take(), self.at.func.dfg.make_block());
        let current = self.at.current_block().expect("the branch goes in a block");
        self.at.func.layout.insert_block_after(own, current);
        self.at.goto_bottom(own);
        let args = self.edge_args(op, edge);
        self.at.ins().jump(target, &args);
        self.at.set_position(position);
        self.preheader = preheader;
        (own, SmallVec::new())
    }

    /// Cranelift puts the second target of a branch right after it, and the first after all that the second leads to.
    /// We want there the one that stays in the deepest loop, or else the one that comes first in the source.
    pub(super) fn fork(&mut self, op: Op) {
        let (body, mut edges) = (self.body, [0, 1].map(|index| self.body.edges(op)[index]));
        let [first, second] = edges.map(|edge| (self.loop_depths[edge.target], !is_cold(body, edge.target)));
        let is_swapped = first >= second && second.1;
        if is_swapped {
            edges.reverse();
        }
        let [(then, then_args), (otherwise, else_args)] = edges.map(|edge| self.edge(op, edge));
        let condition = self.condition(body.operand(op, 0), is_swapped);
        self.at.ins().brif(condition, then, &then_args, otherwise, &else_args);
    }
}
