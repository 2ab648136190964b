//! A `switch` becomes a binary search whose leaves are jump tables, or a few tests for equality.

use super::{binary, compare, int};
use terrace_dialects::{Inspect, IntPredicate, cf, key, llvm};
use terrace_ir::{Block, Builder, Op, Type, Value, Values};

const FEWEST_FOR_A_TABLE: usize = 4;
const ENTRIES_PER_CASE: u128 = 8;
/// Below what Wasm engines accept.
const LARGEST_TABLE: u128 = 60_000;

type Destination = (Block, Values);

pub fn expand(b: &mut Builder, op: Op) {
    let (flag, mut edges) = (b.operand(op, 0), b.edge_list(op).into_iter());
    let default = edges.next().expect("a switch has a default");
    let mut cases: Vec<(i128, Destination)> = b.case_values(b.ctx, op).into_iter().zip(edges).collect();
    cases.sort_by_key(|case| case.0);
    b.before(op);
    let block = b.block();
    b.erase(op);
    b.switch_to(block);
    search(b, flag, &cases, &default);
}

/// Ends the builder's block.
fn search(b: &mut Builder, flag: Value, cases: &[(i128, Destination)], default: &Destination) {
    let (Some(first), Some(last)) = (cases.first(), cases.last()) else {
        b.branch(llvm::BR, &[], std::slice::from_ref(default));
        return;
    };
    let ty = b.ty(flag);
    if cases.len() < FEWEST_FOR_A_TABLE {
        let (value, rest) = (int(b, ty, first.0), &cases[1..]);
        let is_equal = compare(b, IntPredicate::Eq, flag, value);
        let otherwise = if rest.is_empty() { default.clone() } else { (b.new_block(&[]), Values::new()) };
        b.branch(llvm::COND_BR, &[is_equal], &[first.1.clone(), otherwise.clone()]);
        if !rest.is_empty() {
            b.switch_to(otherwise.0);
            search(b, flag, rest, default);
        }
    } else if last.0.abs_diff(first.0) < LARGEST_TABLE.min(ENTRIES_PER_CASE * cases.len() as u128) {
        table(b, flag, cases, default);
    } else {
        // Splitting at a wide gap keeps dense runs together, and staying near the middle keeps the search short.
        let candidates = cases.len().div_ceil(4)..=cases.len() * 3 / 4;
        let split =
            candidates.max_by_key(|&at| cases[at].0.abs_diff(cases[at - 1].0)).expect("there are several cases");
        let (pivot, halves) = (int(b, ty, cases[split].0), [b.new_block(&[]), b.new_block(&[])]);
        let is_below = compare(b, IntPredicate::Slt, flag, pivot);
        b.branch(llvm::COND_BR, &[is_below], &halves.map(|half| (half, [])));
        for (half, cases) in halves.into_iter().zip([&cases[..split], &cases[split..]]) {
            b.switch_to(half);
            search(b, flag, cases, default);
        }
    }
}

fn table(b: &mut Builder, flag: Value, cases: &[(i128, Destination)], default: &Destination) {
    let ty = b.ty(flag);
    // A few unused entries cost less than a subtraction.
    let base = if (0..4).contains(&cases[0].0) { 0 } else { cases[0].0 };
    let size = cases[cases.len() - 1].0 - base + 1;
    let mut index = flag;
    if base != 0 {
        let base = int(b, ty, base);
        index = binary(b, llvm::SUB, flag, base);
    }
    if matches!(ty, Type::I64 | Type::I128) {
        let (limit, inside) = (int(b, ty, size), b.new_block(&[]));
        let is_inside = compare(b, IntPredicate::Ult, index, limit);
        b.branch(llvm::COND_BR, &[is_inside], &[(inside, Values::new()), default.clone()]);
        b.switch_to(inside);
        index = b.value(llvm::TRUNC, &[index], Type::I32, &[]);
    } else if ty != Type::I32 {
        index = b.value(llvm::ZEXT, &[index], Type::I32, &[]);
    }
    let mut edges = vec![default.clone(); size as usize + 1];
    for (value, destination) in cases {
        edges[(value - base) as usize + 1] = destination.clone();
    }
    let op = b.branch(llvm::SWITCH, &[index], &edges);
    let values = cf::case_values_attr(b.ctx, Type::I32, (0..size as u32).map(i128::from));
    b.set_attr(op, key::CASE_VALUES, values);
}
