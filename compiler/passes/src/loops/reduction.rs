//! Finds how the values that separate runs of a loop carry can be put together.

use super::induction::Carried;
use super::nest::Nest;
use crate::opt::duplicate::copy_op;
use rustc_hash::{FxHashMap, FxHashSet};
use terrace_dialects::{Build, FloatPredicate, IntPredicate, arith, scf};
use terrace_ir::*;

#[derive(Clone, PartialEq, Eq)]
pub enum Reduction {
    /// The loop never reads it, so the last trip's value is the result.
    Last,
    /// A sum, a product, an extreme or a bitwise total. Its terms may be taken in any order.
    Binary(Opcode),
    /// The largest or smallest float, by the `select` that is last in `ops`.
    Pick { ops: Vec<Op>, total: Value, term: Value },
}

impl Reduction {
    /// With all the values that hold a running total, which may pass through inner loops and branches. None if
    /// anything but the reduction itself sees one.
    pub fn of(b: &Builder, nest: &Nest, carried: &Carried) -> Option<(Reduction, FxHashSet<Value>)> {
        let end = b.last_op(nest.counted.block);
        let (mut totals, mut found) = (FxHashSet::from_iter([carried.arg]), None);
        let (mut work, mut merges) = (vec![carried.arg], Vec::new());
        while let Some(total) = work.pop() {
            let uses =
                nest.ops.iter().flat_map(|&(op, _)| (0..b.operands(op).len()).map(move |position| (op, position)));
            let uses: Vec<(Op, usize)> = uses.filter(|&(op, position)| b.operand(op, position) == total).collect();
            let pick = uses.iter().find_map(|&(op, _)| Reduction::pick(b, nest, op, total));
            for (op, position) in uses {
                let (step, derived) = match (b.opcode(op), &pick) {
                    _ if Some(op) == end => {
                        (b.args(nest.counted.block)[1 + position] == carried.arg).then_some((None, vec![]))?
                    }
                    (_, Some(Reduction::Pick { ops, .. })) if ops.contains(&op) => {
                        (pick.clone(), vec![b.result(*ops.last()?)])
                    }
                    (scf::FOR | scf::YIELD | arith::SELECT, _) => {
                        let (derived, sources) = merge(b, op, position)?;
                        merges.extend(sources);
                        (None, derived)
                    }
                    (opcode, _) => {
                        let other = b.operands(op).get(1 - position.min(1)).map(|&other| b.resolve(other))?;
                        (!totals.contains(&other))
                            .then_some((Some(Reduction::binary(opcode, position)?), vec![b.result(op)]))?
                    }
                };
                if step.is_some() && found.is_some() && step != found {
                    return None;
                }
                found = step.or(found);
                work.extend(derived.into_iter().filter(|&value| totals.insert(value)));
            }
        }
        let found = match found {
            None => (totals.len() == 1).then_some(Reduction::Last).filter(|_| carried.next != carried.arg),
            Some(_) => found.filter(|_| merges.iter().chain([&carried.next]).all(|source| totals.contains(source))),
        };
        Some((found?, totals))
    }

    fn binary(opcode: Opcode, position: usize) -> Option<Reduction> {
        use arith::*;
        Some(Reduction::Binary(match opcode {
            ADDI | MULI | ANDI | ORI | XORI | MINSI | MAXSI | MINUI | MAXUI => opcode,
            ADDF | MULF | MINIMUMF | MAXIMUMF | MINNUMF | MAXNUMF => opcode,
            SUBI if position == 0 => ADDI,
            SUBF if position == 0 => ADDF,
            _ => return None,
        }))
    }

    /// `term > total ? term : total`, perhaps also taking the term if the total is NaN. A term that is NaN never wins,
    /// so the grouping does not matter.
    fn pick(b: &Builder, nest: &Nest, select: Op, total: Value) -> Option<Reduction> {
        use FloatPredicate::*;
        let [condition, term, kept] = (b.opcode(select) == arith::SELECT).then(|| b.inputs(select))?;
        let either = b.defined_by(condition, arith::ORI);
        let tests = either.map_or(vec![condition], |either| b.inputs::<2>(either).into());
        let tests = tests.into_iter().map(|test| b.defined_by(test, arith::CMPF)).collect::<Option<Vec<Op>>>()?;
        let is_order = |&test: &Op| {
            matches!(FloatPredicate::of(b, test), Olt | Ole | Ogt | Oge)
                && [[term, total], [total, term]].contains(&b.inputs(test))
        };
        let is_nan = |&test: &Op| FloatPredicate::of(b, test) == Une && b.inputs(test) == [total, total];
        let is_extreme = tests.iter().filter(|test| !is_nan(test)).map(is_order).eq([true]);
        let ops: Vec<Op> = tests.into_iter().chain(either).chain([select]).collect();
        // The place of the extreme, which the same test would choose, is no reduction.
        let is_seen = nest.ops.iter().any(|&(user, _)| {
            !ops.contains(&user)
                && b.operands(user)
                    .iter()
                    .any(|&operand| ops[..ops.len() - 1].iter().any(|&op| b.result(op) == operand))
        });
        (kept == total && term != total && is_extreme && !is_seen).then_some(Reduction::Pick { ops, total, term })
    }

    /// What a run starts with, so that putting it together with the loop's own `initial` counts that once.
    pub fn neutral(&self, b: &mut Builder, initial: Value) -> Value {
        let ty = b.ty(initial);
        match *self {
            Reduction::Binary(arith::ADDI | arith::XORI) => b.int(ty, 0),
            Reduction::Binary(arith::MULI) => b.int(ty, 1),
            Reduction::Binary(arith::ADDF) => b.float(ty, -0.0),
            Reduction::Binary(arith::MULF) => b.float(ty, 1.0),
            _ => initial,
        }
    }

    /// `later` is the result of a run that started with the `neutral` of `initial`.
    pub fn combine(&self, b: &mut Builder, initial: Value, earlier: Value, later: Value) -> Value {
        match self {
            Reduction::Last => later,
            Reduction::Binary(opcode) => b.binary(*opcode, earlier, later),
            Reduction::Pick { ops, total, term } => {
                let mut map = FxHashMap::from_iter([(*total, earlier), (*term, later)]);
                let copies: Vec<Op> = ops.iter().map(|&op| copy_op(b, op, &mut map)).collect();
                // A run that met no term gives back `initial`, which must not replace a NaN that another run met.
                let bits = b.ctx.int_type(8 * b.ctx.size_of(b.ty(later)) as u32);
                let [before, after] = [initial, later].map(|value| b.cast(arith::BITCAST, value, bits));
                let (is_same, is_nan) =
                    (b.cmpi(IntPredicate::Eq, before, after), b.cmpf(FloatPredicate::Une, later, later));
                let (is_idle, picked) = (b.binary(arith::ANDI, is_same, is_nan), b.result(copies[copies.len() - 1]));
                b.select(is_idle, earlier, picked)
            }
        }
    }
}

/// Where operand `position` of `op` is only passed on: the values that it becomes, and all that flow into those.
fn merge(b: &Builder, op: Op, position: usize) -> Option<(Vec<Value>, Vec<Value>)> {
    let (owner, index) = match b.opcode(op) {
        arith::SELECT => return (position > 0).then(|| (vec![b.result(op)], b.inputs::<3>(op)[1..].into())),
        scf::FOR => (op, position.checked_sub(3)?),
        _ => (b.parent(op)?, position),
    };
    let result = b.results(owner).nth(index)?;
    if b.opcode(owner) == scf::FOR {
        let inner = Carried::new(b, owner, index);
        return Some((vec![inner.arg, result], vec![inner.initial, inner.next]));
    }
    let ends = b.regions(owner).iter().filter_map(|&region| b.last_op(*b.blocks(region).first()?));
    Some((vec![result], ends.map(|end| b.operand(end, index)).collect()))
}
