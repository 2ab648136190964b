//! How many trips apart two accesses to the same element are. As upstream does, this takes the memref arguments of a
//! function not to overlap.

use crate::dialects::{affine, memref};
use crate::transform::is_inside;
use std::collections::BTreeMap;
use terrace_dialects::{Inspect, key};
use terrace_ir::*;

/// The second access's counter less the first's; none if it may be anything.
pub type Distance = Option<i64>;

/// A subscript: a multiple of each of some values, plus a constant.
#[derive(Clone, Default)]
struct Sum {
    factors: BTreeMap<Value, i64>,
    constant: i64,
}

struct Access {
    buffer: Value,
    is_write: bool,
    /// None for one that is not linear.
    subscripts: Vec<Option<Sum>>,
}

/// For each pair of accesses, one in each loop, that may touch the same element, with a write among them: the distance
/// along each pair of `counters`. None if a loop does something other than access memrefs.
pub fn distances(b: &Builder, loops: [Op; 2], counters: &[[Value; 2]]) -> Option<Vec<Vec<Distance>>> {
    let (earlier, later) = (accesses(b, loops[0])?, accesses(b, loops[1])?);
    let pairs = earlier.iter().flat_map(|first| later.iter().map(move |second| (first, second)));
    let conflicts = pairs
        .filter(|(first, second)| (first.is_write || second.is_write) && may_overlap(b, first.buffer, second.buffer));
    Some(conflicts.filter_map(|(first, second)| compare(b, loops, first, second, counters)).collect())
}

pub fn share_memory(b: &Builder, loops: [Op; 2]) -> bool {
    let [earlier, later] = loops.map(|op| accesses(b, op).unwrap_or_default());
    earlier.iter().any(|first| later.iter().any(|second| first.buffer == second.buffer))
}

/// None if the two never meet.
fn compare(
    b: &Builder,
    loops: [Op; 2],
    first: &Access,
    second: &Access,
    counters: &[[Value; 2]],
) -> Option<Vec<Distance>> {
    let mut found = vec![None; counters.len()];
    let pairs = first.subscripts.iter().zip(&second.subscripts).filter(|_| first.buffer == second.buffer);
    for (left, right) in pairs.filter_map(|(left, right)| left.as_ref().zip(right.as_ref())) {
        let split = |sum: &Sum, side: usize| -> (Vec<_>, Vec<_>) {
            sum.factors
                .iter()
                .map(|(&value, &factor)| (value, factor))
                .partition(|term| is_inside(b, term.0, loops[side]))
        };
        let ((moving, fixed), (other_moving, other_fixed)) = (split(left, 0), split(right, 1));
        let Some(gap) = left.constant.checked_sub(right.constant).filter(|_| fixed == other_fixed) else { continue };
        match (&moving[..], &other_moving[..]) {
            ([], []) if gap != 0 => return None,
            (&[(counter, factor)], &[(other, same)])
                if factor == same
                    && let Some(level) = counters.iter().position(|&pair| pair == [counter, other]) =>
            {
                let distance = (gap.checked_rem(factor)? == 0).then(|| gap / factor)?;
                (*found[level].get_or_insert(distance) == distance).then_some(())?;
            }
            _ => {}
        }
    }
    Some(found)
}

fn accesses(b: &Builder, root: Op) -> Option<Vec<Access>> {
    let (mut found, mut is_known) = (Vec::new(), true);
    b.walk(root, &mut |op| {
        let is_write = matches!(b.opcode(op), affine::STORE | memref::STORE);
        let operands = b.operands(op).get(usize::from(is_write)..).unwrap_or_default();
        let subscripts = match b.opcode(op) {
            affine::LOAD | affine::STORE => {
                let map = b.map_attr(b.ctx, op, key::MAP);
                map.results.iter().map(|result| applied(b, map, result, &operands[1..], 0)).collect()
            }
            memref::LOAD | memref::STORE => operands[1..].iter().map(|&index| sum_of(b, index, 0)).collect(),
            _ => return is_known &= b.has(op, Traits::PURE | Traits::RECURSIVE),
        };
        found.push(Access { buffer: b.resolve(operands[0]), is_write, subscripts });
    });
    is_known.then_some(found)
}

fn sum_of(b: &Builder, value: Value, depth: u32) -> Option<Sum> {
    match (b.constant_int(b.ctx, value), b.defined_by(value, affine::APPLY).filter(|_| depth < 4)) {
        (Some(constant), _) => Some(Sum { constant: constant as i64, ..Sum::default() }),
        (_, Some(apply)) => {
            let map = b.map_attr(b.ctx, apply, key::MAP);
            applied(b, map, &map.results[0], b.operands(apply), depth + 1)
        }
        _ => Some(Sum { factors: BTreeMap::from([(b.resolve(value), 1)]), constant: 0 }),
    }
}

fn applied(b: &Builder, map: &AffineMap, expr: &AffineExpr, inputs: &[Value], depth: u32) -> Option<Sum> {
    let linear = map.linear(expr)?;
    let mut sum = Sum { constant: linear.constant, ..Sum::default() };
    for (&input, &scale) in inputs.iter().zip(&linear.factors).filter(|term| *term.1 != 0) {
        let term = sum_of(b, input, depth)?;
        sum.constant = sum.constant.checked_add(term.constant.checked_mul(scale)?)?;
        for (value, factor) in term.factors {
            let total = sum.factors.entry(value).or_default();
            *total = total.checked_add(factor.checked_mul(scale)?)?;
        }
    }
    sum.factors.retain(|_, factor| *factor != 0);
    Some(sum)
}

/// What a memref is a view of: an allocation or an argument, or the name of a global. None if that is not known.
fn origin(b: &Builder, buffer: Value) -> Option<Result<Value, Attr>> {
    let is_view = |&op: &Op| {
        b.ctx.dialect_name(b.opcode(op)) == "memref" && b.has(op, Traits::PURE) && b.opcode(op) != memref::GET_GLOBAL
    };
    let root =
        std::iter::successors(Some(buffer), |&view| b.defining_op(view).filter(is_view).map(|op| b.operand(op, 0)))
            .last()?;
    match b.defining_op(root) {
        Some(op) if b.opcode(op) == memref::GET_GLOBAL => b.attr(op, key::NAME).map(Err),
        Some(op) => matches!(b.opcode(op), memref::ALLOC | memref::ALLOCA).then_some(Ok(root)),
        None => (b.defining_block(root) == Some(b.top_blocks()[0])).then_some(Ok(root)),
    }
}

fn may_overlap(b: &Builder, first: Value, second: Value) -> bool {
    origin(b, first).zip(origin(b, second)).is_none_or(|(first, second)| first == second)
}
