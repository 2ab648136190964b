//! Sparse conditional constant propagation, after Wegman and Zadeck: a value is taken to be constant until a path
//! that can be taken says otherwise.

use rustc_hash::FxHashMap;
use terrace_dialects::{Build, Inspect, arith, cf, key, llvm};
use terrace_ir::*;
use terrace_passes::opt::fold::fold;
use terrace_passes::{Env, Outcome, each_function};

#[derive(Clone, Copy, Default, PartialEq)]
enum Known {
    /// No path has reached its definition yet.
    #[default]
    Unseen,
    Constant(Attr),
    Varying,
}

#[derive(Default)]
struct Solver {
    known: SecondaryMap<Value, Known>,
    users: FxHashMap<Value, Vec<Op>>,
    reached: EntitySet<Block>,
    work: Vec<Op>,
}

pub fn run(env: &Env, module: &mut Module) -> Outcome {
    each_function(env.ctx, module, |b| {
        let (mut solver, ops) = (Solver::default(), b.all_ops());
        for &op in &ops {
            b.operands(op).iter().for_each(|&operand| solver.users.entry(operand).or_default().push(op));
        }
        solver.enter(b, b.root());
        while let Some(op) = solver.work.pop() {
            solver.visit(b, op);
        }
        let mut constants = FxHashMap::default();
        for op in ops {
            for position in 0..b.operands(op).len() {
                let value = b.operands(op)[position];
                if let (Known::Constant(constant), None) = (solver.known[value], b.constant(env.ctx, value)) {
                    let ty = b.ty(value);
                    b.before(op);
                    b.at_start(b.top_blocks()[0]);
                    b.operands_mut(op)[position] =
                        *constants.entry(constant).or_insert_with(|| b.constant_of(ty, constant));
                }
            }
        }
        let is_constant =
            |b: &Builder, op: Op| b.results(op).all(|result| matches!(solver.known[result], Known::Constant(_)));
        crate::rewrite::sweep_where(b, is_constant);
        Ok(())
    })
}

impl Solver {
    fn meet(&mut self, value: Value, fact: Known) {
        let merged = match (self.known[value], fact) {
            (Known::Unseen, only) | (only, Known::Unseen) => only,
            (old, new) if old == new => old,
            _ => Known::Varying,
        };
        if std::mem::replace(&mut self.known[value], merged) != merged {
            self.work.extend(self.users.get(&value).into_iter().flatten());
        }
    }

    fn reach(&mut self, body: &Body, block: Block) {
        if self.reached.insert(block) {
            self.work.extend(body.ops(block).collect::<Vec<Op>>().into_iter().rev());
        }
    }

    /// Any region of `op` may run, with any arguments.
    fn enter(&mut self, body: &Body, op: Op) {
        for entry in (0..body.regions(op).len()).filter_map(|region| body.entry(op, region)) {
            body.args(entry).iter().for_each(|&arg| self.meet(arg, Known::Varying));
            self.reach(body, entry);
        }
    }

    fn visit(&mut self, b: &mut Builder, op: Op) {
        let facts: Vec<Known> = b.own_operands(op).iter().map(|&operand| self.known[operand]).collect();
        if !b.block_of(op).is_some_and(|block| self.reached.contains(block)) || facts.contains(&Known::Unseen) {
            return;
        }
        self.enter(b, op);
        let fact = evaluate(b, op, &facts).map_or(Known::Varying, Known::Constant);
        b.results(op).for_each(|result| self.meet(result, fact));
        let flag = if let [Known::Constant(flag)] = facts[..] { b.ctx.as_int(flag) } else { None };
        let only = flag.and_then(|flag| match b.opcode(op) {
            cf::COND_BR | llvm::COND_BR => Some(usize::from(flag == 0)),
            cf::SWITCH | llvm::SWITCH => {
                Some(b.case_values(b.ctx, op).iter().position(|&case| case == flag).map_or(0, |case| case + 1))
            }
            _ => None,
        });
        for (_, &edge) in b.edges(op).iter().enumerate().filter(|&(index, _)| only.is_none_or(|only| only == index)) {
            let mut passed = b.edge_args(op, edge).iter();
            for &arg in b.args(edge.target) {
                self.meet(arg, passed.next().map_or(Known::Varying, |&value| self.known[value]));
            }
            self.reach(b, edge.target);
        }
    }
}

/// Folds a copy of `op` that is in no block, and has constants for its operands.
fn evaluate(b: &mut Builder, op: Op, facts: &[Known]) -> Option<Attr> {
    let (ctx, span, opcode) = (b.ctx, b.span, b.opcode(op));
    let result = b.results(op).next().filter(|_| b.results(op).len() == 1)?;
    let constant = |fact: Known| if let Known::Constant(constant) = fact { Some(constant) } else { None };
    match (opcode, facts) {
        (arith::CONSTANT, _) => return b.constant(ctx, result).map(|number| ctx.attr(number)),
        (arith::SELECT, &[Known::Constant(flag), then, otherwise]) => {
            return constant(if ctx.as_int(flag)? != 0 { then } else { otherwise });
        }
        _ => {}
    }
    let stand_in = |&fact: &Known| {
        let made =
            b.new_op(arith::CONSTANT, span, &[], &[ctx.attr_type(constant(fact)?)?], &[(key::VALUE, constant(fact)?)]);
        Some(b.result(made))
    };
    let (operands, attrs, ty) =
        (facts.iter().map(stand_in).collect::<Option<Values>>()?, b.attrs(op).to_vec(), b.ty(result));
    let copy = b.new_op(opcode, span, &operands, &[ty], &attrs);
    fold(ctx, b, copy)
}
