//! The loops of a reducible graph. Blocks go by their numbers in [`Cfg::order`], and a loop by that of its header.

use terrace_dialects::wasmssa;
use terrace_ir::{Body, Cfg};

pub struct Loops {
    is_header: Vec<bool>,
    /// The innermost loop that holds each block, not counting the one that it heads.
    enclosing: Vec<Option<u32>>,
    pub any: bool,
}

impl Loops {
    pub fn new(body: &Body, cfg: &Cfg) -> Loops {
        let count = cfg.order.len();
        let mut loops = Loops { is_header: vec![false; count], enclosing: vec![None; count], any: false };
        // A union-find that leads from each block to the outermost loop found so far that holds it.
        let mut leader: Vec<usize> = (0..count).collect();
        let preds = |number: usize| cfg.preds(cfg.order[number]).iter().map(|&(pred, _)| cfg.number(pred));
        let mut stack = Vec::new();
        for header in (0..count).rev() {
            stack.extend(preds(header).filter(|&pred| pred >= header));
            loops.is_header[header] = !stack.is_empty();
            loops.any |= !stack.is_empty();
            while let Some(mut member) = stack.pop() {
                while leader[member] != member {
                    leader[member] = leader[leader[member]];
                    member = leader[member];
                }
                if member != header {
                    (leader[member], loops.enclosing[member]) = (header, Some(header as u32));
                    stack.extend(preds(member));
                }
            }
        }
        // A failed check is better left where it is tested than made an exit.
        for (number, &block) in cfg.order.iter().enumerate() {
            if let [(pred, _)] = *cfg.preds(block)
                && body.last_op(block).is_some_and(|op| body.opcode(op) == wasmssa::UNREACHABLE)
            {
                loops.enclosing[number] = loops.innermost(cfg.number(pred)).map(|header| header as u32);
            }
        }
        loops
    }

    pub fn is_header(&self, block: usize) -> bool {
        self.is_header[block]
    }

    pub fn enclosing(&self, block: usize) -> Option<usize> {
        self.enclosing[block].map(|header| header as usize)
    }

    pub fn innermost(&self, block: usize) -> Option<usize> {
        if self.is_header[block] { Some(block) } else { self.enclosing(block) }
    }

    /// The loops that hold `block`, from the inside out, which is in falling order.
    fn around(&self, block: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.innermost(block), |&header| self.enclosing(header))
    }

    pub fn contains(&self, header: usize, block: usize) -> bool {
        self.around(block).find(|&outer| outer <= header) == Some(header)
    }

    /// The loops that hold `dominator` and not `block`, from the inside out.
    pub fn left_between(&self, dominator: usize, block: usize) -> impl Iterator<Item = usize> {
        let kept = self.enclosing(block);
        self.around(dominator).take_while(move |&header| Some(header) != kept)
    }
}
