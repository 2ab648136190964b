//! The op tables that only MLIR text needs. A module named after a dialect of `terrace-dialects` adds ops to it, and
//! passes on those that are there.

pub mod affine;
pub mod bufferization;
pub mod complex;
mod dma;
pub mod index;
pub mod linalg;
pub mod llvm;
pub mod math;
pub mod memref;
pub mod mg;
pub mod scf;
pub mod tensor;
pub mod ub;
pub mod vector;

use terrace_ir::parse::{Parsed, Parser};
use terrace_ir::*;

pub static ALL: [&Dialect; 13] = [
    &index::DIALECT,
    &complex::DIALECT,
    &tensor::DIALECT,
    &bufferization::DIALECT,
    &linalg::DIALECT,
    &mg::DIALECT,
    &memref::DIALECT,
    &vector::DIALECT,
    &scf::DIALECT,
    &affine::DIALECT,
    &llvm::DIALECT,
    &math::DIALECT,
    &ub::DIALECT,
];

type Checked<T = ()> = Result<T, String>;

const INDEX: Rule = Rule::Is(Type::INDEX);
const RESULTS: &[Slot] = &[many("results", ANY)];
const ENDING: Traits = Traits::TERMINATOR.union(Traits::PURE);
const TENSOR: Class = Class { name: "a tensor", test: Context::is_tensor };
pub const RANKED: Class =
    Class { name: "a tensor with a rank", test: |ctx, ty| ctx.is_tensor(ty) && !ctx.is_unranked(ty) };
const SHAPED: Class = Class {
    name: "a tensor or a memref with a rank",
    test: |ctx, ty| (RANKED.test)(ctx, ty) || (Class::MEMREF.test)(ctx, ty),
};

fn check(holds: bool, problem: &str) -> Checked {
    if holds { Ok(()) } else { Err(problem.into()) }
}

fn check_shape(what: &str, found: &[i64], needed: &[i64]) -> Checked {
    let text = |shape: &[i64]| {
        let extents = shape.iter().map(|&extent| if extent == DYNAMIC { "?".into() } else { extent.to_string() });
        format!("[{}]", extents.collect::<Vec<String>>().join(", "))
    };
    match memref::can_agree(found, needed) {
        true => Ok(()),
        false => Err(format!("has {what} of shape {}, but needs {}", text(found), text(needed))),
    }
}

/// Checks that the operands and results that have a shape all hold the same type.
fn check_elements(verifier: &Verifier, op: Op) -> Checked {
    let (ctx, body) = (verifier.ctx, verifier.body);
    let types = body.operands(op).iter().copied().chain(body.results(op)).map(|value| body.ty(value));
    let elements: Vec<Type> = types.filter(|&ty| ctx.element(ty) != ty).map(|ty| ctx.element(ty)).collect();
    check(elements.windows(2).all(|pair| pair[0] == pair[1]), "must keep the type of its elements")
}

/// Checks that the op that holds `op` is one of `parents`.
fn check_parent(verifier: &Verifier, op: Op, parents: &[Opcode]) -> Checked {
    let names: Vec<&str> = parents.iter().map(|&parent| verifier.ctx.def(parent).name).collect();
    let is_inside = verifier.body.parent(op).is_some_and(|parent| parents.contains(&verifier.body.opcode(parent)));
    check(is_inside, &format!("must be directly inside {}", names.join(" or ")))
}

/// The shapes of an op's first operand and of its first result.
fn shapes<'c>(ctx: &'c Context, body: &Body, op: Op) -> [&'c [i64]; 2] {
    [body.operand(op, 0), body.result(op)].map(|value| ctx.shape(body.ty(value)))
}

/// The number of elements, or [`DYNAMIC`].
pub fn volume(shape: &[i64]) -> i64 {
    if shape.contains(&DYNAMIC) { DYNAMIC } else { shape.iter().fold(1, |count, &extent| count.saturating_mul(extent)) }
}

/// A list of integers, in whichever of MLIR's three ways it is written; empty if it is absent or something else.
pub fn integers(ctx: &Context, list: Option<Attr>) -> Vec<i64> {
    let integer = |kind: &AttrKind| if let AttrKind::Int(value, _) = *kind { Some(value as i64) } else { None };
    match list.map(|list| (list, ctx.attr_kind(list))) {
        Some((_, AttrKind::IntArray { values, .. })) => values.to_vec(),
        Some((_, AttrKind::Array(items))) => items.iter().filter_map(|&item| integer(ctx.attr_kind(item))).collect(),
        Some((list, AttrKind::Dense { ty, .. })) => {
            let stored: Vec<i64> = ctx.dense_elements(list).filter_map(|number| integer(&number)).collect();
            stored.iter().copied().cycle().take(volume(ctx.shape(*ty)).min(1 << 16) as usize).collect()
        }
        _ => Vec::new(),
    }
}

/// A list of distinct dimensions below `rank`.
pub fn dimensions(ctx: &Context, list: Option<Attr>, rank: usize) -> Checked<Vec<usize>> {
    let chosen: Vec<usize> =
        integers(ctx, list).into_iter().map(|entry| entry.try_into().unwrap_or(usize::MAX)).collect();
    let is_valid = chosen.iter().enumerate().all(|(place, &entry)| entry < rank && !chosen[..place].contains(&entry));
    check(is_valid, &format!("needs distinct dimensions below {rank}")).map(|()| chosen)
}

/// Likewise, with every dimension in it.
pub fn permutation(ctx: &Context, list: Option<Attr>, rank: usize) -> Checked<Vec<usize>> {
    let order = dimensions(ctx, list, rank).ok().filter(|order| order.len() == rank);
    order.ok_or_else(|| format!("needs a permutation of its {rank} dimensions"))
}

/// The items at `places`.
pub fn picked<T: Copy>(items: &[T], places: &[usize]) -> Vec<T> {
    places.iter().map(|&place| items[place]).collect()
}

/// The dimensions below `rank` that are not in `dropped`.
pub fn others(rank: usize, dropped: &[usize]) -> Vec<usize> {
    (0..rank).filter(|dimension| !dropped.contains(dimension)).collect()
}

/// Records how many operands each slot has.
fn push_segments(ctx: &Context, state: &mut OpState, sizes: &[usize]) {
    let sizes: Vec<i64> = sizes.iter().map(|&size| size as i64).collect();
    state.attrs.push((Symbol::SEGMENTS, ctx.ints_attr(Type::I32, &sizes)));
}

fn state_attr(state: &OpState, key: Symbol) -> Option<Attr> {
    state.attrs.iter().find(|entry| entry.0 == key).map(|entry| entry.1)
}

/// The `{indexing_maps = ..., iterator_types = ["parallel"]}` of a contraction or a generic op, or an alias of it.
/// The strings become the `#kind<parallel>` that the generic syntax has.
fn parse_iteration(parser: &mut Parser, state: &mut OpState, kind: &str) -> Parsed<()> {
    let (ctx, start) = (parser.ctx, parser.span());
    let Some(entries) = ctx.as_dict(parser.attr()?) else {
        return parse::error(start, "expected a dictionary with indexing_maps and iterator_types");
    };
    let wrap = |&item: &Attr| match ctx.as_symbol(item) {
        Some(word) => {
            ctx.attr(AttrKind::Dialect { name: ctx.symbol(kind), params: [ctx.keyword_attr(ctx.name(word))].into() })
        }
        None => item,
    };
    state.attrs.extend(entries.iter().map(|&(key, value)| match ctx.as_array(value) {
        Some(items) if key == terrace_dialects::key::ITERATOR_TYPES => {
            (key, ctx.array_attr(&Vec::from_iter(items.iter().map(wrap))))
        }
        _ => (key, value),
    }));
    Ok(())
}

/// The reverse of [`parse_iteration`], for the attributes that `is_shown` picks.
fn print_iteration(printer: &mut print::Printer, op: Op, is_shown: impl Fn(Symbol) -> bool) {
    let (ctx, body) = (printer.ctx, printer.body);
    let unwrap = |&item: &Attr| match ctx.attr_kind(item) {
        AttrKind::Dialect { params, .. } if let [word] = **params => {
            ctx.as_symbol(word).map_or(item, |word| ctx.name_attr(word))
        }
        _ => item,
    };
    let entries =
        body.attrs(op).iter().filter(|entry| is_shown(entry.0)).map(|&(key, value)| match ctx.as_array(value) {
            Some(items) if key == terrace_dialects::key::ITERATOR_TYPES => {
                (key, ctx.array_attr(&Vec::from_iter(items.iter().map(unwrap))))
            }
            _ => (key, value),
        });
    printer.entries(" ", entries, Some(ctx.def(body.opcode(op))));
}

/// The extent of each loop of an op whose operands have these maps and shapes; [`DYNAMIC`] where none fixes it.
pub fn loop_extents(maps: &[AffineMap], shapes: &[&[i64]]) -> Checked<Vec<i64>> {
    check(maps.len() == shapes.len() && !maps.is_empty(), "needs an indexing map for each operand")?;
    let mut extents = vec![None; maps[0].dims as usize];
    for (number, (map, shape)) in maps.iter().zip(shapes).enumerate() {
        check(map.dims == maps[0].dims && map.symbols == 0, "needs maps with the same dimensions, and no symbols")?;
        if map.results.len() != shape.len() {
            return Err(format!("has operand #{number} of rank {}, but needs rank {}", shape.len(), map.results.len()));
        }
        for (dim, &extent) in
            map.results.iter().zip(*shape).filter_map(|(result, extent)| Some((result.as_dim()?, extent)))
        {
            match extents[dim] {
                None | Some(DYNAMIC) => extents[dim] = Some(extent),
                Some(known) if extent == known || extent == DYNAMIC => {}
                Some(known) => {
                    return Err(format!("has operand #{number} with an extent of {extent} where another has {known}"));
                }
            }
        }
    }
    extents.into_iter().collect::<Option<_>>().ok_or("has a loop whose extent no operand gives".into())
}

/// The op's `indexing_maps`.
pub fn listed_maps(ctx: &Context, body: &Body, op: Op) -> Vec<AffineMap> {
    let items = body.attr(op, terrace_dialects::key::INDEXING_MAPS).and_then(|list| ctx.as_array(list));
    items.unwrap_or_default().iter().filter_map(|&item| ctx.as_map(item).cloned()).collect()
}
