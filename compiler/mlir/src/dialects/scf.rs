//! Loops whose trips do not depend on each other.

use super::{Checked, ENDING, INDEX, RANKED, RESULTS, check, check_parent, memref, push_segments, tensor};
pub use terrace_dialects::scf::*;
use terrace_dialects::{Inspect, key};
use terrace_ir::parse::{Parsed, Parser, Use};
use terrace_ir::print::Printer;
use terrace_ir::*;

const LOOP: OpDef =
    op(&[many("lower", INDEX), many("upper", INDEX), many("steps", INDEX), many("initial", ANY)], RESULTS)
        .regions(1)
        .with(Traits::RECURSIVE);
/// The fixed parts of an `scf.forall`'s first three slots.
pub const BOUNDS: [Symbol; 3] = [key::STATIC_LOWER_BOUND, key::STATIC_UPPER_BOUND, key::STATIC_STEP];
const BOUND_WORDS: [&str; 3] = ["=", "to", "step"];

dialect! { 24 "scf";
    PARALLEL "parallel" LOOP.custom(parse_parallel, print_parallel).verify(verify_parallel), "A nest of loops whose trips may run in any order, and may reduce values.";
    REDUCE "reduce" op(&[many("values", ANY)], &[]).any_regions().with(Traits::TERMINATOR).custom(parse_reduce, print_reduce).verify(verify_reduce),
        "Ends a trip of an scf.parallel. A region for each value combines two of them.";
    REDUCE_RETURN "reduce.return" op(&[one("value", Rule::T)], &[]).with(ENDING).syntax("%value attrs : T").verify(|verifier, op| check_parent(verifier, op, &[REDUCE])),
        "Gives the combined value.";
    FORALL "forall" LOOP.attrs(&[required(BOUNDS[0], AttrForm::Ints), required(BOUNDS[1], AttrForm::Ints), required(BOUNDS[2], AttrForm::Ints)])
        .custom(parse_forall, print_forall).verify(verify_forall), "A nest of loops whose trips may run in any order, and each write a part of some tensors.";
    IN_PARALLEL "forall.in_parallel" op(&[], &[]).regions(1).with(Traits::TERMINATOR.union(Traits::NO_TERMINATOR)).custom(parse_in_parallel, print_in_parallel)
        .verify(verify_in_parallel), "Ends a trip of an scf.forall, with the parts that it writes.";
}

/// `(%i, %j)`
pub(super) fn parse_counters<'a>(parser: &mut Parser<'a>) -> Parsed<Vec<(Use<'a>, Type)>> {
    parser.list("()", |parser| Ok((parser.operand()?, Type::INDEX)))
}

fn parse_parallel(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    let (counters, mut sizes) = (parse_counters(parser)?, Vec::new());
    for word in BOUND_WORDS {
        parser.expect(word)?;
        let bounds = parser.list("()", Parser::operand)?;
        state.operands.extend(parser.resolve_as(&bounds, Type::INDEX)?);
        sizes.push(bounds.len());
    }
    let initial = if parser.eat("init") { parser.list("()", Parser::operand)? } else { Vec::new() };
    state.results = parser.arrow_types()?.into();
    state.operands.extend(parser.resolve_all(&initial, &state.results)?);
    push_segments(parser.ctx, state, &[&sizes[..], &[initial.len()]].concat());
    state.regions.push(parser.region_ending_in(&counters, REDUCE)?);
    parser.dict().map(|attrs| state.attrs.extend(attrs))
}

fn print_parallel(printer: &mut Printer, op: Op) {
    let body = printer.body;
    printer.text(" (").values(body.args(body.loop_body(op))).text(")");
    printer.formatted(op, "= (%lower) to (%upper) step (%steps) {?init (%initial)?}");
    print_results(printer, op);
    printer.text(" ").region_body(body.regions(op)[0], false).dict(op, &[]);
}

fn parse_reduce(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    if parser.at("(") {
        state.operands = parser.within("()", Parser::typed_operands)?;
        state.regions = parser.separated(|parser| parser.region(&[]))?.into();
    }
    parser.dict().map(|attrs| state.attrs.extend(attrs))
}

fn print_reduce(printer: &mut Printer, op: Op) {
    let body = printer.body;
    if !body.operands(op).is_empty() {
        printer
            .text("(")
            .typed_values(body.operands(op))
            .text(") ")
            .list(body.regions(op).iter().copied(), Printer::region);
    }
    printer.dict(op, &[]);
}

fn parse_forall(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    let (ctx, mut args, mut sizes) = (parser.ctx, parse_counters(parser)?, Vec::new());
    let counts_from_zero = parser.eat("in");
    for (list, word) in BOUND_WORDS.into_iter().enumerate() {
        let (entries, open) = match (counts_from_zero, list) {
            (true, 1) => parser.within("()", Parser::mixed)?,
            (true, _) => (vec![(list / 2) as i64; args.len()], Vec::new()),
            (false, _) => parser.expect(word).and_then(|()| parser.within("()", Parser::mixed))?,
        };
        state.attrs.push((BOUNDS[list], ctx.ints_attr(Type::I64, &entries)));
        state.operands.extend(parser.resolve_as(&open, Type::INDEX)?);
        sizes.push(open.len());
    }
    let (names, shared) = if parser.eat("shared_outs") { parse_assignments(parser)? } else { Default::default() };
    state.results = parser.arrow_types()?.into();
    state.operands.extend(parser.resolve_all(&shared, &state.results)?);
    push_segments(ctx, state, &[&sizes[..], &[shared.len()]].concat());
    args.extend(names.into_iter().zip(state.results.clone()));
    let region = parser.region_ending_in(&args, IN_PARALLEL)?;
    let end = parser.body.blocks(region).last().and_then(|&block| parser.body.last_op(block));
    if let Some(end) = end.filter(|&end| parser.body.opcode(end) == IN_PARALLEL && parser.body.regions(end).is_empty())
    {
        let parts = parser.body.new_region();
        ensure_block(&mut parser.body, parts);
        parser.body.set_regions(end, &[parts]);
    }
    state.regions.push(region);
    parser.dict().map(|attrs| state.attrs.extend(attrs))
}

fn ensure_block(body: &mut Body, region: Region) {
    if body.blocks(region).is_empty() {
        let block = body.new_block(&[]);
        body.append_block(region, block);
    }
}

fn print_forall(printer: &mut Printer, op: Op) {
    let (ctx, body) = (printer.ctx, printer.body);
    let [lower, _, steps] = BOUNDS.map(|key| body.ints_attr(ctx, op, key));
    let (counters, shared) = body.args(body.loop_body(op)).split_at(lower.len());
    printer.text(" (").values(counters).text(")");
    match lower.iter().all(|&first| first == 0) && steps.iter().all(|&step| step == 1) {
        true => printer.formatted(op, "in (mixed(%upper,$staticUpperBound))"),
        false => printer.formatted(
            op,
            "= (mixed(%lower,$staticLowerBound)) to (mixed(%upper,$staticUpperBound)) step (mixed(%steps,$staticStep))",
        ),
    }
    if !shared.is_empty() {
        print_assignments(printer.text(" shared_outs"), shared, &body.slot(ctx, op, 3));
    }
    print_results(printer, op);
    printer.text(" ").region_body(body.regions(op)[0], !shared.is_empty()).dict(op, &BOUNDS);
}

fn parse_in_parallel(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    state.regions.push(parser.region(&[])?);
    ensure_block(&mut parser.body, state.regions[0]);
    parser.dict().map(|attrs| state.attrs.extend(attrs))
}

fn print_in_parallel(printer: &mut Printer, op: Op) {
    let region = printer.body.regions(op)[0];
    printer.text(" ").region_body(region, true).dict(op, &[]);
}

fn verify_parallel(verifier: &Verifier, op: Op) -> Checked {
    let (ctx, body) = (verifier.ctx, verifier.body);
    let ([lower, upper, steps, initial], results) =
        ([0, 1, 2, 3].map(|slot| body.slot(ctx, op, slot)), body.types(body.results(op)));
    check(
        !lower.is_empty() && lower.len() == upper.len() && lower.len() == steps.len(),
        "needs bounds and a step for each counter",
    )?;
    check(steps.iter().all(|&step| body.constant_int(ctx, step).is_none_or(|step| step > 0)), "needs positive steps")?;
    verifier.same_types("initial values", &body.types(initial), &results)?;
    verify_region(verifier, op, 0, &body.types(lower), REDUCE, &results)
}

fn verify_reduce(verifier: &Verifier, op: Op) -> Checked {
    let types = verifier.body.types(verifier.body.operands(op));
    check_parent(verifier, op, &[PARALLEL])?;
    check(types.len() == verifier.body.regions(op).len(), "needs a region for each value")?;
    types
        .iter()
        .enumerate()
        .try_for_each(|(index, &ty)| verify_region(verifier, op, index, &[ty, ty], REDUCE_RETURN, &[ty]))
}

fn verify_forall(verifier: &Verifier, op: Op) -> Checked {
    let (ctx, body) = (verifier.ctx, verifier.body);
    let (steps, results) = (body.ints_attr(ctx, op, key::STATIC_STEP), body.types(body.results(op)));
    (0..3).try_for_each(|slot| memref::verify_mixed(verifier, op, BOUNDS[slot], slot, steps.len()))?;
    check(steps.iter().all(|&step| step > 0 || step == DYNAMIC), "needs positive steps")?;
    check(results.iter().all(|&ty| (RANKED.test)(ctx, ty)), "can share only tensors")?;
    verifier.same_types("shared tensors", &body.types(body.slot(ctx, op, 3)), &results)?;
    verify_region(verifier, op, 0, &[&vec![Type::INDEX; steps.len()], &results[..]].concat(), IN_PARALLEL, &[])
}

fn verify_in_parallel(verifier: &Verifier, op: Op) -> Checked {
    let body = verifier.body;
    check_parent(verifier, op, &[FORALL])?;
    let shared = body.block_of(op).map_or(&[][..], |trip| body.args(trip));
    let writes_part =
        |part: Op| body.opcode(part) == tensor::PARALLEL_INSERT_SLICE && shared.contains(&body.operand(part, 1));
    let is_valid = matches!(*body.blocks(body.regions(op)[0]), [parts] if body.ops(parts).all(writes_part));
    check(is_valid, "can hold only tensor.parallel_insert_slice ops that write the loop's shared tensors")
}
