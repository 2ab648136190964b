//! Structured ops on memrefs to plain loops, in the order of their maps' dimensions:
//!
//! ```text
//! linalg.matvec ins(%a, %x) outs(%y)   =>   scf.for %i ... { scf.for %k ... {
//!                                             load %a[%i, %k], %x[%k], %y[%i]; the body; store %y[%i] } }
//! ```

use crate::dialects::linalg::*;
use crate::dialects::{affine, memref, scf};
use crate::rewrite::{Lowered, erased, rewrite_all};
use crate::shapes::Shapes;
use terrace_dialects::{Inspect, key};
use terrace_ir::*;
use terrace_passes::lower::affine::evaluate;
use terrace_passes::{Env, Outcome};

#[derive(Clone, Copy, PartialEq)]
enum Loops {
    Plain,
    Affine,
    /// An `scf.parallel` for the loops that the outputs move with, around plain ones.
    Parallel,
}

pub fn to_loops(env: &Env, module: &mut Module) -> Outcome {
    rewrite_all(env.ctx, module, is_structured, |b, op| lower(b, op, Loops::Plain))
}

pub fn to_affine_loops(env: &Env, module: &mut Module) -> Outcome {
    rewrite_all(env.ctx, module, is_structured, |b, op| lower(b, op, Loops::Affine))
}

pub fn to_parallel_loops(env: &Env, module: &mut Module) -> Outcome {
    rewrite_all(env.ctx, module, is_structured, |b, op| lower(b, op, Loops::Parallel))
}

pub fn generalize(env: &Env, module: &mut Module) -> Outcome {
    rewrite_all(
        env.ctx,
        module,
        |opcode| is_structured(opcode) && opcode != GENERIC,
        |b, op| {
            let (ctx, operands, inputs) = (b.ctx, Values::from(b.operands(op)), input_count(b.ctx, b, op));
            let (attrs, results) =
                (generic_attrs(ctx, &indexing_maps(ctx, b, op).expect("the op is verified")), b.types(b.results(op)));
            let (generic, body, region) = (
                b.grouped(GENERIC, &[&operands[..inputs], &operands[inputs..]], &results, &attrs),
                b.loop_body(op),
                b.regions(op)[0],
            );
            for &output in &operands[b.args(body).len()..] {
                let element = ctx.element(b.ty(output));
                b.add_arg(body, element);
            }
            b.set_regions(generic, &[region]);
            Ok(Some(b.results(generic).collect()))
        },
    )
}

/// Whether the body of `op` uses the element of operand `position`.
pub fn reads(body: &Body, op: Op, position: usize) -> bool {
    let (element, mut is_used) = (body.args(body.loop_body(op)).get(position), false);
    body.walk(op, &mut |inner| is_used |= element.is_some_and(|element| body.operands(inner).contains(element)));
    is_used
}

fn lower(b: &mut Builder, op: Op, loops: Loops) -> Lowered {
    let (ctx, operands, body) = (b.ctx, Values::from(b.operands(op)), b.loop_body(op));
    if operands.iter().any(|&operand| ctx.is_tensor(b.ty(operand))) {
        return Ok(None);
    }
    let maps = indexing_maps(ctx, b, op).expect("the op is verified");
    let extents = Values::from_iter((0..maps[0].dims).map(|dim| loop_extent(b, &operands, &maps, dim)));
    let outputs = input_count(ctx, b, op)..operands.len();
    let is_free = |dim: &u32| maps[outputs.clone()].iter().all(|map| map.results.contains(&AffineExpr::Dim(*dim)));
    let free = if loops == Loops::Parallel { (0..maps[0].dims).take_while(is_free).count() } else { 0 };
    let mut trip = |b: &mut Builder, counters: &[Value]| {
        let mut asked = Vec::new();
        b.walk(op, &mut |inner| {
            asked.extend((b.opcode(inner) == INDEX_OF && enclosing(b, inner) == Some(op)).then_some(inner))
        });
        for index in asked {
            let dim = b.int_attr(ctx, index, key::DIM).unwrap_or(0);
            b.replace(index, &[counters[dim as usize]]);
        }
        let item = |(position, &operand): (usize, &Value)| match ctx.is_memref(b.ty(operand)) && reads(b, op, position)
        {
            true => access(b, loops, &[operand], &maps[position], counters).expect("a load has a result"),
            false => operand,
        };
        let items = Values::from_iter(operands.iter().enumerate().map(item));
        for (position, value) in outputs.clone().zip(b.inline_values(body, &items)) {
            access(b, loops, &[value, operands[position]], &maps[position], counters);
        }
    };
    if loops == Loops::Affine {
        affine_nest(b, &extents, &mut Values::new(), &mut trip);
        return erased();
    }
    let ranges = b.ranges(&extents);
    let inner = |b: &mut Builder, outer: &[Value]| {
        b.nest(&ranges[free..], &[], &mut |b, counters, _| {
            trip(b, &[outer, counters].concat());
            Values::new()
        });
    };
    if free == 0 {
        inner(b, &[]);
        return erased();
    }
    let [lower, upper, steps] = [0, 1, 2].map(|part| Values::from_iter(ranges[..free].iter().map(|range| range[part])));
    let parallel = b.grouped(scf::PARALLEL, &[&lower, &upper, &steps, &[]], &[], &[]);
    let region = b.region(&vec![Type::INDEX; free], |b, counters| {
        inner(b, counters);
        b.op(scf::REDUCE, &[], &[], &[]);
    });
    b.set_regions(parallel, &[region]);
    erased()
}

/// From an operand that has this loop's counter as a subscript; one with a fixed extent there if there is any.
fn loop_extent(b: &mut Builder, operands: &[Value], maps: &[AffineMap], dim: u32) -> Value {
    let place = |(&operand, map): (&Value, &AffineMap)| {
        Some((operand, map.results.iter().position(|result| *result == AffineExpr::Dim(dim))?))
    };
    let best = operands
        .iter()
        .zip(maps)
        .filter_map(place)
        .min_by_key(|&(operand, at)| b.ctx.shape(b.ty(operand))[at] == DYNAMIC);
    let (operand, dimension) = best.expect("the op is verified");
    b.extent(operand, dimension)
}

/// Loads from the memref in `front`, or stores if a value comes before it.
fn access(b: &mut Builder, loops: Loops, front: &[Value], map: &AffineMap, counters: &[Value]) -> Option<Value> {
    let (ctx, is_store) = (b.ctx, front.len() > 1);
    let results = if is_store { vec![] } else { vec![ctx.element(b.ty(front[0]))] };
    let op = if loops == Loops::Affine {
        b.op(
            if is_store { affine::STORE } else { affine::LOAD },
            &[front, counters].concat(),
            &results,
            &[(key::MAP, ctx.map_attr(map.clone()))],
        )
    } else {
        let indices = Values::from_iter(map.results.iter().map(|result| evaluate(b, result, (counters, &[]))));
        b.op(if is_store { memref::STORE } else { memref::LOAD }, &[front, &indices].concat(), &results, &[])
    };
    b.results(op).next()
}

fn affine_nest<'c>(
    b: &mut Builder<'c>,
    extents: &[Value],
    counters: &mut Values,
    trip: &mut dyn FnMut(&mut Builder<'c>, &[Value]),
) {
    let Some((&extent, inner)) = extents.split_first() else { return trip(b, counters) };
    let upper = match b.fixed(extent) {
        DYNAMIC => affine::Bound {
            map: AffineMap { dims: 0, symbols: 1, results: vec![AffineExpr::Symbol(0)] },
            inputs: Values::from([extent]),
        },
        fixed => affine::Bound::fixed(fixed),
    };
    let op = b.op(affine::FOR, &[], &[], &[]);
    affine::set_range(b, op, &affine::Bound::fixed(0), &upper, 1, &[]);
    let region = b.region(&[Type::INDEX], |b, counter| {
        counters.push(counter[0]);
        affine_nest(b, inner, counters, trip);
        b.op(affine::YIELD, &[], &[], &[]);
    });
    b.set_regions(op, &[region]);
}
