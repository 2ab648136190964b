//! What the ops that only move lanes do. The verifier and the lowering both read it from here.

use super::*;
use crate::dialects::{Checked, check, integers, permutation, picked, volume};
use terrace_dialects::Inspect;

/// Every position in `shape`, row by row.
pub fn places(shape: &[i64]) -> impl Iterator<Item = Vec<i64>> + use<> {
    let (shape, strides) = (shape.to_vec(), row_major_strides(shape));
    (0..volume(&shape))
        .map(move |rank| strides.iter().zip(&shape).map(|(stride, extent)| rank / stride % extent).collect())
}

/// How many positions of `shape` come before `place`.
pub fn rank_of(shape: &[i64], place: &[i64]) -> usize {
    shape.iter().zip(place).fold(0, |before, (extent, at)| before * extent + at) as usize
}

/// For each lane of the op's results, one result after another, which lane of its operands it is, counted likewise.
/// A number counts as one lane. Positions of `extract` and `insert` must be fixed.
pub fn moved_lanes(ctx: &Context, body: &Body, op: Op) -> Checked<Vec<usize>> {
    let shape_of = |value: Option<Value>| value.map_or(&[][..], |value| ctx.shape(body.ty(value)));
    let [source, second] = [0, 1].map(|index| shape_of(body.operands(op).get(index).copied()));
    let (result, count) = (shape_of(body.results(op).next()), volume(source) as usize);
    let list = |key: Symbol| integers(ctx, body.attr(op, key));
    let expect = |needed: &[i64]| crate::dialects::check_shape("a result", result, needed);
    let from =
        |origin: &dyn Fn(Vec<i64>) -> Vec<i64>| places(result).map(|place| rank_of(source, &origin(place))).collect();
    let doubled = |shape: &[i64]| [&shape[..shape.len().saturating_sub(1)], &[2 * shape.last().unwrap_or(&1)]].concat();
    check(list(key::STRIDES).iter().all(|&stride| stride == 1), "needs strides of 1")?;
    Ok(match body.opcode(op) {
        SHAPE_CAST | FROM_ELEMENTS | TO_ELEMENTS => {
            let lanes = |value: Value| volume(shape_of(Some(value))) as usize;
            let total = body.results(op).map(lanes).sum();
            check(
                body.operands(op).iter().copied().map(lanes).sum::<usize>() == total,
                "must keep the number of lanes",
            )?;
            (0..total).collect()
        }
        BROADCAST | SPLAT => from(&|place| {
            place[result.len() - source.len()..].iter().zip(source).map(|(at, extent)| at % extent).collect()
        }),
        EXTRACT => from(&|place| [list(key::STATIC_POSITION), place].concat()),
        TRANSPOSE => {
            let order = permutation(ctx, body.attr(op, key::PERMUTATION), source.len())?;
            expect(&picked(source, &order))?;
            let strides = picked(&row_major_strides(source), &order);
            places(result)
                .map(|place| place.iter().zip(&strides).map(|(at, stride)| (at * stride) as usize).sum())
                .collect()
        }
        FLAT_TRANSPOSE => {
            let [rows, columns] = [key::ROWS, key::COLUMNS].map(|key| body.int_attr(ctx, op, key).unwrap_or(0));
            check(rows > 0 && source == [rows.saturating_mul(columns)], "needs a lane for each row and column")?;
            expect(source)?;
            places(&[rows, columns]).map(|place| (place[1] * rows + place[0]) as usize).collect()
        }
        EXTRACT_SLICE => {
            let (mut offsets, sizes) = (list(key::OFFSETS), list(key::SIZES));
            expect(&[&sizes, source.get(sizes.len()..).unwrap_or_default()].concat())?;
            offsets.resize(source.len(), 0);
            check_block(source, &offsets, result)?;
            from(&|place| shifted(place, &offsets))
        }
        INSERT | INSERT_SLICE => {
            let mut offsets = list(if body.opcode(op) == INSERT { key::STATIC_POSITION } else { key::OFFSETS });
            offsets.resize(second.len(), 0);
            let block = [&vec![1; second.len().saturating_sub(source.len())], source].concat();
            check_block(second, &offsets, &block)?;
            let mut lanes: Vec<usize> = (count..).take(volume(second) as usize).collect();
            places(&block)
                .enumerate()
                .for_each(|(lane, place)| lanes[rank_of(second, &shifted(place, &offsets))] = lane);
            lanes
        }
        SHUFFLE => {
            let (rows, row) = (list(key::MASK), source.get(1..).unwrap_or_default());
            check(source.len() == second.len() && second.ends_with(row), "needs operands whose rows have one shape")?;
            expect(&[&[rows.len() as i64], row].concat())?;
            let (width, known) = (volume(row) as usize, source.first().unwrap_or(&1) + second.first().unwrap_or(&1));
            check(rows.iter().all(|row| (-1..known).contains(row)), "picks a row that neither operand has")?;
            rows.iter().flat_map(|&row| (row.max(0) as usize * width..).take(width)).collect()
        }
        INTERLEAVE => {
            expect(&doubled(source)).map(|()| (0..2 * count).map(|lane| lane % 2 * count + lane / 2).collect())?
        }
        _ => {
            check(doubled(result) == source, "needs results with half the lanes of each row")?;
            (0..count).step_by(2).chain((1..count).step_by(2)).collect()
        }
    })
}

fn shifted(place: Vec<i64>, offsets: &[i64]) -> Vec<i64> {
    place.iter().zip(offsets).map(|(at, offset)| at + offset).collect()
}

fn check_block(whole: &[i64], offsets: &[i64], block: &[i64]) -> Checked {
    let fits = |at: usize| (0..=whole[at] - block[at]).contains(&offsets[at]);
    check(block.len() == whole.len() && (0..whole.len()).all(fits), "has a block that lies outside its vector")
}
