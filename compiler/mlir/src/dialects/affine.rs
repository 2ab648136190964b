//! Parallel loops, vector accesses and index arithmetic of the `affine` dialect.

use super::{Checked, INDEX, RESULTS, check, integers, memref, scf};
pub use terrace_dialects::affine::*;
use terrace_dialects::{Inspect, key};
use terrace_ir::Rule::{In, T};
use terrace_ir::parse::{Parsed, Parser};
use terrace_ir::print::Printer;
use terrace_ir::*;

/// For each side of an `affine.parallel`: its map, how many results of that each counter has, and their combiner.
pub const SIDES: [(Symbol, Symbol, &str); 2] = [
    (key::LOWER_BOUNDS_MAP, key::LOWER_BOUNDS_GROUPS, "max"),
    (key::UPPER_BOUNDS_MAP, key::UPPER_BOUNDS_GROUPS, "min"),
];
const PARALLEL_ATTRS: &[AttrDef] = &[
    required(key::LOWER_BOUNDS_MAP, AttrForm::Map),
    required(key::LOWER_BOUNDS_GROUPS, AttrForm::Any),
    required(key::UPPER_BOUNDS_MAP, AttrForm::Map),
    required(key::UPPER_BOUNDS_GROUPS, AttrForm::Any),
    required(key::STEPS, AttrForm::Any),
    required(key::REDUCTIONS, AttrForm::Any),
];

dialect! { 25 "affine";
    PARALLEL "parallel" op(&[many("inputs", INDEX)], RESULTS).regions(1).with(Traits::RECURSIVE).attrs(PARALLEL_ATTRS).custom(parse_parallel, print_parallel)
        .verify(verify_parallel), "A nest of loops with affine bounds, whose trips may run in any order and may reduce values.";
    VECTOR_LOAD "vector_load" OpDef { results: &[one("vector", In(Class::VECTOR))], ..memref::LOADING }.attrs(MAP).custom(parse_vector_access, print_vector_access)
        .verify(verify_vector_access), "Reads consecutive elements at affine subscripts.";
    VECTOR_STORE "vector_store" OpDef { operands: &[one("vector", In(Class::VECTOR)), one("memref", T), many("indices", INDEX)], ..memref::STORING }.attrs(MAP)
        .custom(parse_vector_access, print_vector_access).verify(verify_vector_access), "Writes consecutive elements at affine subscripts.";
    PREFETCH "prefetch" OpDef { results: &[], traits: Traits::empty(), ..memref::LOADING }.attrs(MAP).custom(parse_prefetch, print_prefetch).verify(verify_access),
        "Hints that an element will soon be used.";
    DMA_START "dma_start" super::dma::DMA, "Starts a copy, at affine subscripts, that runs beside the program.";
    DMA_WAIT "dma_wait" super::dma::DMA, "Waits for such a copy.";
    DELINEARIZE "delinearize_index" op(&[one("index", INDEX), many("basis", INDEX)], &[many("digits", INDEX)]).with(Traits::PURE)
        .custom(parse_delinearize, print_delinearize).verify(verify_delinearize), "The digits of an index in a mixed basis.";
    LINEARIZE "linearize_index" op(&[many("digits", INDEX), many("basis", INDEX)], &[one("index", INDEX)]).with(Traits::PURE).attrs(&[required(key::STATIC_BASIS, AttrForm::Ints)])
        .syntax("{!disjoint!} [%digits] by (mixed(%basis,$static_basis)) attrs : type(results)").verify(verify_linearize), "The index that has these digits in a mixed basis.";
}

/// One side of an `affine.for`: the greatest or least of a map's results.
#[derive(Clone, PartialEq)]
pub struct Bound {
    pub map: AffineMap,
    pub inputs: Values,
}

impl Bound {
    pub fn fixed(value: i64) -> Bound {
        Bound {
            map: AffineMap { dims: 0, symbols: 0, results: vec![AffineExpr::Constant(value)] },
            inputs: Values::new(),
        }
    }

    /// The results of both, over the inputs of both.
    pub fn joined(&self, other: &Bound) -> Bound {
        fn shifted(expr: &AffineExpr, by: &AffineMap) -> AffineExpr {
            match expr {
                AffineExpr::Dim(index) => AffineExpr::Dim(index + by.dims),
                AffineExpr::Symbol(index) => AffineExpr::Symbol(index + by.symbols),
                AffineExpr::Constant(_) => expr.clone(),
                AffineExpr::Binary(op, operands) => {
                    AffineExpr::binary(*op, shifted(&operands[0], by), shifted(&operands[1], by))
                }
            }
        }
        let [own, others] = [self, other].map(|bound| bound.inputs.split_at(bound.map.dims as usize));
        let results = self
            .map
            .results
            .iter()
            .cloned()
            .chain(other.map.results.iter().map(|result| shifted(result, &self.map)))
            .collect();
        let map =
            AffineMap { dims: self.map.dims + other.map.dims, symbols: self.map.symbols + other.map.symbols, results };
        Bound { map, inputs: [own.0, others.0, own.1, others.1].concat().into() }
    }
}

/// Gives an `affine.for` its bounds, its step, and the first values that it carries.
pub fn set_range(b: &mut Builder, op: Op, lower: &Bound, upper: &Bound, step: i64, initial: &[Value]) {
    let (ctx, slots) = (b.ctx, [&lower.inputs, &upper.inputs, initial]);
    b.set_operands(op, &slots.concat());
    b.set_attr(op, key::LOWER_BOUND_MAP, ctx.map_attr(lower.map.clone()));
    b.set_attr(op, key::UPPER_BOUND_MAP, ctx.map_attr(upper.map.clone()));
    b.set_attr(op, key::STEP, ctx.int_attr(Type::INDEX, step));
    b.set_attr(op, Symbol::SEGMENTS, ctx.ints_attr(Type::I32, &slots.map(|slot| slot.len() as i64)));
}

fn integer_array(ctx: &Context, values: &[i64]) -> Attr {
    ctx.array_attr(&Vec::from_iter(values.iter().map(|&value| ctx.int_attr(Type::I64, value))))
}

fn parse_parallel(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    let (ctx, counters) = (parser.ctx, scf::parse_counters(parser)?);
    for (word, (map_key, groups_key, combiner)) in ["=", "to"].into_iter().zip(SIDES) {
        parser.expect(word)?;
        let (map, inputs, sizes) = parser.affine_bounds(combiner)?;
        let bytes: Vec<u8> = sizes.iter().flat_map(|&size| (size as i32).to_le_bytes()).collect();
        let groups = ctx.dense_attr(ctx.tensor_type(&[sizes.len() as i64], Type::I32), &bytes);
        state.attrs.extend([(map_key, ctx.map_attr(map)), (groups_key, groups)]);
        state.operands.extend(parser.resolve_as(&inputs, Type::INDEX)?);
    }
    let steps = if parser.eat("step") { parser.list("()", Parser::integer)? } else { vec![1; counters.len()] };
    let kind = required(key::KIND, AttrForm::QuotedEnum { words: memref::UPDATES });
    let kinds = if parser.eat("reduce") { parser.list("()", |parser| parser.attr_in_form(&kind))? } else { Vec::new() };
    state.attrs.extend([(key::STEPS, integer_array(ctx, &steps)), (key::REDUCTIONS, ctx.array_attr(&kinds))]);
    state.results = parser.arrow_types()?.into();
    state.regions.push(parser.region_ending_in(&counters, YIELD)?);
    parser.dict().map(|attrs| state.attrs.extend(attrs))
}

/// The dimensions and symbols of one side of an `affine.parallel`, and the expressions that bound each counter there.
pub fn parallel_bounds<'a>(ctx: &'a Context, body: &Body, op: Op, side: usize) -> ([Values; 2], Vec<&'a [AffineExpr]>) {
    let (map, skipped) = (body.map_attr(ctx, op, SIDES[side].0), side * body.map_attr(ctx, op, SIDES[0].0).inputs());
    let (dims, symbols) = body.operands(op)[skipped..][..map.inputs()].split_at(map.dims as usize);
    let mut rest = &map.results[..];
    let sizes = integers(ctx, body.attr(op, SIDES[side].1));
    ([dims.into(), symbols.into()], sizes.iter().filter_map(|&size| rest.split_off(..size as usize)).collect())
}

fn print_parallel(printer: &mut Printer, op: Op) {
    let (ctx, body) = (printer.ctx, printer.body);
    printer.text(" (").values(body.args(body.loop_body(op)));
    for (side, opening) in [") = (", ") to ("].into_iter().enumerate() {
        let ([dims, symbols], groups) = parallel_bounds(ctx, body, op, side);
        printer.text(opening).list(groups, |printer, group| {
            let [open, close] = if group.len() > 1 { [&format!("{}(", SIDES[side].2), ")"] } else { [""; 2] };
            printer
                .text(open)
                .list(group, |printer, bound| printer.affine_expr(bound, Some((&dims, &symbols))))
                .text(close)
        });
    }
    let [steps, kinds] = [key::STEPS, key::REDUCTIONS].map(|key| integers(ctx, body.attr(op, key)));
    if steps.iter().any(|&step| step != 1) {
        printer.text(") step (").list(steps, Printer::display);
    }
    if !kinds.is_empty() {
        printer
            .text(") reduce (")
            .list(kinds, |printer, kind| printer.string(memref::UPDATES[kind as usize].as_bytes()));
    }
    scf::print_results(printer.text(")"), op);
    printer
        .text(" ")
        .region_body(body.regions(op)[0], false)
        .dict(op, &Vec::from_iter(PARALLEL_ATTRS.iter().map(|attr| attr.key)));
}

fn verify_parallel(verifier: &Verifier, op: Op) -> Checked {
    let (ctx, body) = (verifier.ctx, verifier.body);
    let [steps, kinds] = [key::STEPS, key::REDUCTIONS].map(|key| integers(ctx, body.attr(op, key)));
    let inputs: usize = SIDES.iter().map(|side| body.map_attr(ctx, op, side.0).inputs()).sum();
    check(inputs == body.operands(op).len(), "needs an operand for each input of its bounds")?;
    let is_bounded = |side: usize| {
        parallel_bounds(ctx, body, op, side).1.iter().filter(|group| !group.is_empty()).count() == steps.len()
    };
    check(
        is_bounded(0) && is_bounded(1) && steps.iter().all(|&step| step > 0),
        "needs bounds and a positive step for each counter",
    )?;
    let results = body.types(body.results(op));
    check(kinds.len() == results.len(), "needs a reduction for each result")?;
    for (&kind, &ty) in kinds.iter().zip(&results) {
        check((0..memref::UPDATES.len() as i64).contains(&kind), "has an unknown reduction")?;
        memref::check_update(ctx, kind as usize, ty)?;
    }
    scf::verify_region(verifier, op, 0, &vec![Type::INDEX; steps.len()], YIELD, &results)
}

fn parse_vector_access(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    let stored = (state.opcode == VECTOR_STORE)
        .then(|| parser.operand().and_then(|value| parser.expect(",").map(|()| value)))
        .transpose()?;
    parse_access(parser, state)?;
    let ty = parser.expect(",").and_then(|()| parser.ty())?;
    match stored {
        Some(value) => state.operands.insert(0, parser.resolve(value, ty)?),
        None => state.results.push(ty),
    }
    Ok(())
}

fn print_vector_access(printer: &mut Printer, op: Op) {
    let vector = printer.body.results(op).next().unwrap_or(printer.body.operand(op, 0));
    print_access(printer, op);
    printer.text(", ").type_of(vector);
}

fn verify_vector_access(verifier: &Verifier, op: Op) -> Checked {
    verify_access(verifier, op).and_then(|()| super::check_elements(verifier, op))
}

fn parse_prefetch(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    let (buffer, (map, inputs), ty) =
        (parser.operand()?, parser.affine_subscripts()?, memref::parse_hints(parser, state)?);
    state.attrs.push((key::MAP, parser.ctx.map_attr(map)));
    state.operands.push(parser.resolve(buffer, ty)?);
    parser.resolve_as(&inputs, Type::INDEX).map(|inputs| state.operands.extend(inputs))
}

fn print_prefetch(printer: &mut Printer, op: Op) {
    let (body, map) = (printer.body, printer.body.map_attr(printer.ctx, op, key::MAP));
    print_subscripts(printer.text(" ").value(body.operand(op, 0)), map, &body.operands(op)[1..]);
    memref::print_hints(printer, op);
}

/// Later releases allow integers in the basis, and only then does the op have a `static_basis`.
fn parse_delinearize(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    let index = parser.operand()?;
    parser.expect("into")?;
    let (entries, open) = parser.within("()", Parser::mixed)?;
    state
        .attrs
        .extend((open.len() < entries.len()).then(|| (key::STATIC_BASIS, parser.ctx.ints_attr(Type::I64, &entries))));
    state.operands = parser.resolve_as(&[vec![index], open].concat(), Type::INDEX)?;
    state.attrs.extend(parser.dict()?);
    parser.expect(":")?;
    parser.types().map(|types| state.results = types.into())
}

/// The basis of a linearisation or its reverse, with [`DYNAMIC`] for each entry that is in slot 1.
pub fn basis(ctx: &Context, body: &Body, op: Op) -> Vec<i64> {
    match body.attr(op, key::STATIC_BASIS) {
        None => vec![DYNAMIC; body.slot(ctx, op, 1).len()],
        fixed => integers(ctx, fixed),
    }
}

fn print_delinearize(printer: &mut Printer, op: Op) {
    let (body, basis) = (printer.body, basis(printer.ctx, printer.body, op));
    printer.text(" ").value(body.operand(op, 0)).text(" into (").mixed(&basis, &body.operands(op)[1..]).text(")");
    printer.dict(op, &[key::STATIC_BASIS]).text(" : ").types(&body.types(body.results(op)));
}

fn verify_basis(verifier: &Verifier, op: Op, digits: usize) -> Checked {
    let basis = basis(verifier.ctx, verifier.body, op);
    let open = basis.iter().filter(|&&entry| entry == DYNAMIC).count();
    let fits =
        open == verifier.body.slot(verifier.ctx, op, 1).len() && (digits == basis.len() || digits == basis.len() + 1);
    check(digits > 0 && fits, "needs an entry of the basis for each digit, or for each but the first")
}

fn verify_delinearize(verifier: &Verifier, op: Op) -> Checked {
    verify_basis(verifier, op, verifier.body.results(op).len())
}

fn verify_linearize(verifier: &Verifier, op: Op) -> Checked {
    verify_basis(verifier, op, verifier.body.slot(verifier.ctx, op, 0).len())
}
