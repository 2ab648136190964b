//! Loops and accesses whose bounds and subscripts are affine maps.

use crate::{Inspect, key, memref, scf};
use terrace_ir::parse::{Parsed, Parser, TokenKind, error};
use terrace_ir::print::Printer;
use terrace_ir::*;

const INDEX: Rule = Rule::Is(Type::INDEX);
pub const MAP: &[AttrDef] = &[required(key::MAP, AttrForm::Map)];
const APPLICATION: OpDef = op(&[many("inputs", INDEX)], &[one("result", INDEX)])
    .attrs(MAP)
    .with(Traits::PURE)
    .custom(parse_apply, print_apply)
    .verify(verify_apply);

dialect! { 7 "affine";
    FOR "for" op(&[many("operands", ANY)], &[many("results", ANY)]).regions(1).with(Traits::RECURSIVE).custom(parse_for, print_for).verify(verify_for)
        .attrs(&[required(key::LOWER_BOUND_MAP, AttrForm::Map), required(key::UPPER_BOUND_MAP, AttrForm::Map), required(key::STEP, AttrForm::Int),
            allowed(Symbol::SEGMENTS, AttrForm::Ints)]),
        "Counts from the greatest lower bound up to the least upper bound, by a constant step.";
    IF "if" op(&[many("inputs", INDEX)], &[many("results", ANY)]).regions(2).with(Traits::RECURSIVE)
        .custom(parse_if, print_if).verify(verify_if), "Runs the first region if the inputs are in the set, else the second.";
    YIELD "yield" scf::YIELDING, "Ends a region, giving its values.";
    LOAD "load" memref::LOADING.attrs(MAP).custom(parse_load, print_access).verify(verify_access), "Reads an element at affine subscripts.";
    STORE "store" memref::STORING.attrs(MAP).custom(parse_store, print_access).verify(verify_access), "Writes an element at affine subscripts.";
    APPLY "apply" APPLICATION, "The value of an affine expression.";
    MIN "min" APPLICATION, "The least of several affine expressions.";
    MAX "max" APPLICATION, "The greatest of several affine expressions.";
}

/// The inputs of a loop's lower bound and of its upper bound, and the first values that it carries.
pub fn loop_operands<'a>(ctx: &Context, body: &'a Body, op: Op) -> Option<[&'a [Value]; 3]> {
    let (lower, rest) = body.operands(op).split_at_checked(body.map_attr(ctx, op, key::LOWER_BOUND_MAP).inputs())?;
    let (upper, initial) = rest.split_at_checked(body.map_attr(ctx, op, key::UPPER_BOUND_MAP).inputs())?;
    Some([lower, upper, initial])
}

/// `map(%dimensions)[%symbols]`
fn parse_application(parser: &mut Parser, state: &mut OpState, key: Symbol) -> Parsed<()> {
    let (start, attr) = (parser.span(), parser.attr()?);
    let dims = parser.list("()", Parser::operand)?;
    let symbols = if parser.at("[") { parser.list("[]", Parser::operand)? } else { Vec::new() };
    if parser
        .ctx
        .as_map(attr)
        .is_none_or(|map| (map.dims as usize, map.symbols as usize) != (dims.len(), symbols.len()))
    {
        return error(
            parser.span_from(start),
            "expected an affine map or set, with a value for each dimension and symbol",
        );
    }
    state.operands.extend(parser.resolve_as(&[dims, symbols].concat(), Type::INDEX)?);
    state.attrs.push((key, attr));
    Ok(())
}

fn print_application(printer: &mut Printer, op: Op, key: Symbol, inputs: &[Value]) {
    let (dims, symbols) = inputs.split_at(printer.body.map_attr(printer.ctx, op, key).dims as usize);
    let attr = printer.body.attr(op, key).expect("the map is required");
    printer.text(" ").attr(attr).text("(").values(dims).text(")");
    if !symbols.is_empty() {
        printer.text("[").values(symbols).text("]");
    }
}

fn parse_apply(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    parse_application(parser, state, key::MAP)?;
    state.attrs.extend(parser.dict()?);
    state.results.push(Type::INDEX);
    Ok(())
}

fn print_apply(printer: &mut Printer, op: Op) {
    print_application(printer, op, key::MAP, printer.body.operands(op));
    printer.dict(op, &[key::MAP]);
}

fn parse_if(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    parse_application(parser, state, key::CONDITION)?;
    scf::parse_branches(parser, state, YIELD)
}

fn print_if(printer: &mut Printer, op: Op) {
    print_application(printer, op, key::CONDITION, printer.body.operands(op));
    scf::print_branches(printer, op, &[key::CONDITION]);
}

/// A constant, a value, or a map, which `combiner` may precede.
fn parse_bound(parser: &mut Parser, state: &mut OpState, key: Symbol, combiner: &str) -> Parsed<()> {
    let (symbols, result) = if parser.at_kind(TokenKind::Value) {
        let value = parser.operand()?;
        state.operands.push(parser.resolve(value, Type::INDEX)?);
        (1, AffineExpr::Symbol(0))
    } else if parser.at_kind(TokenKind::Int) || parser.at("-") {
        (0, AffineExpr::Constant(parser.integer()?))
    } else {
        parser.eat(combiner);
        return parse_application(parser, state, key);
    };
    state
        .attrs
        .push((key, parser.ctx.attr(AttrKind::AffineMap(AffineMap { dims: 0, symbols, results: vec![result] }))));
    Ok(())
}

fn print_bound(printer: &mut Printer, op: Op, key: Symbol, combiner: &str, inputs: &[Value]) {
    match (&printer.body.map_attr(printer.ctx, op, key).results[..], inputs) {
        ([AffineExpr::Constant(value)], []) => _ = printer.text(" ").display(value),
        ([AffineExpr::Symbol(0)], [value]) => _ = printer.text(" ").value(*value),
        (results, _) => print_application(printer.text(if results.len() > 1 { combiner } else { "" }), op, key, inputs),
    }
}

fn parse_for(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    let counter = parser.operand()?;
    parser.expect("=")?;
    parse_bound(parser, state, key::LOWER_BOUND_MAP, "max")?;
    let lower = state.operands.len();
    parser.expect("to")?;
    parse_bound(parser, state, key::UPPER_BOUND_MAP, "min")?;
    let step = if parser.eat("step") { parser.integer()? } else { 1 };
    let (mut args, initial) = scf::parse_carried(parser, state)?;
    let segments = [lower, state.operands.len() - lower, initial.len()].map(|count| count as i64);
    state.attrs.extend([
        (key::STEP, parser.ctx.int_attr(Type::INDEX, step)),
        (Symbol::SEGMENTS, parser.ctx.ints_attr(Type::I32, &segments)),
    ]);
    state.operands.extend(initial);
    args.insert(0, (counter, Type::INDEX));
    state.regions.push(parser.region_ending_in(&args, YIELD)?);
    state.attrs.extend(parser.dict()?);
    Ok(())
}

fn print_for(printer: &mut Printer, op: Op) {
    let (ctx, body) = (printer.ctx, printer.body);
    let [lower, upper, _] = loop_operands(ctx, body, op).expect("the loop is verified");
    print_bound(
        printer.text(" ").value(body.args(body.loop_body(op))[0]).text(" ="),
        op,
        key::LOWER_BOUND_MAP,
        " max",
        lower,
    );
    print_bound(printer.text(" to"), op, key::UPPER_BOUND_MAP, " min", upper);
    if let Some(step) = body.int_attr(ctx, op, key::STEP).filter(|&step| step != 1) {
        printer.text(" step ").display(step);
    }
    scf::print_carried(printer, op);
    printer
        .text(" ")
        .region_body(body.regions(op)[0], false)
        .dict(op, &[key::LOWER_BOUND_MAP, key::UPPER_BOUND_MAP, key::STEP, Symbol::SEGMENTS]);
}

/// `%memref[subscripts] : type`. Gives the type of an element.
pub fn parse_access(parser: &mut Parser, state: &mut OpState) -> Parsed<Type> {
    let (memref, (map, inputs)) = (parser.operand()?, parser.affine_subscripts()?);
    state.attrs.push((key::MAP, parser.ctx.attr(AttrKind::AffineMap(map))));
    state.attrs.extend(parser.dict()?);
    let ty = parser.colon_type()?;
    state.operands.push(parser.resolve(memref, ty)?);
    state.operands.extend(parser.resolve_as(&inputs, Type::INDEX)?);
    Ok(parser.ctx.element(ty))
}

fn parse_load(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    parse_access(parser, state).map(|element| state.results.push(element))
}

fn parse_store(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    let value = parser.operand()?;
    parser.expect(",")?;
    let element = parse_access(parser, state)?;
    state.operands.insert(0, parser.resolve(value, element)?);
    Ok(())
}

/// The operands up to the memref, and those after it.
pub fn access_operands<'a>(ctx: &Context, body: &'a Body, op: Op) -> (&'a [Value], &'a [Value]) {
    body.operands(op).split_at(ctx.def(body.opcode(op)).operands.len() - 1)
}

/// `[%i + 1, symbol(%n)]`
pub fn print_subscripts(printer: &mut Printer, map: &AffineMap, inputs: &[Value]) {
    let inputs = Some(inputs.split_at(map.dims as usize));
    printer.text("[").list(&map.results, |printer, result| printer.affine_expr(result, inputs)).text("]");
}

pub fn print_access(printer: &mut Printer, op: Op) {
    let (ctx, body) = (printer.ctx, printer.body);
    let (front, inputs) = access_operands(ctx, body, op);
    print_subscripts(printer.text(" ").values(front), body.map_attr(ctx, op, key::MAP), inputs);
    printer.dict(op, &[key::MAP]).text(" : ").type_of(front[front.len() - 1]);
}

/// Checks the inputs of the map under `key`, and gives the number of its results.
pub fn verify_inputs(verifier: &Verifier, op: Op, key: Symbol, inputs: &[Value]) -> Result<usize, String> {
    let map = verifier.body.map_attr(verifier.ctx, op, key);
    verifier.same_types("map inputs", &verifier.body.types(inputs), &vec![Type::INDEX; map.inputs()])?;
    Ok(map.results.len())
}

pub fn verify_access(verifier: &Verifier, op: Op) -> Result<(), String> {
    let (front, inputs) = access_operands(verifier.ctx, verifier.body, op);
    memref::verify_rank(verifier, front[front.len() - 1], verify_inputs(verifier, op, key::MAP, inputs)?)
}

fn verify_apply(verifier: &Verifier, op: Op) -> Result<(), String> {
    let results = verify_inputs(verifier, op, key::MAP, verifier.body.operands(op))?;
    if results == 1 || results > 1 && verifier.body.opcode(op) != APPLY {
        Ok(())
    } else {
        Err(format!("cannot use a map with {results} results"))
    }
}

fn verify_if(verifier: &Verifier, op: Op) -> Result<(), String> {
    if !verifier
        .body
        .attr(op, key::CONDITION)
        .is_some_and(|set| matches!(verifier.ctx.attr_kind(set), AttrKind::AffineSet { .. }))
    {
        return Err("needs an affine set".into());
    }
    verify_inputs(verifier, op, key::CONDITION, verifier.body.operands(op))?;
    scf::verify_branches(verifier, op, YIELD)
}

fn verify_for(verifier: &Verifier, op: Op) -> Result<(), String> {
    let [lower, upper, initial] =
        loop_operands(verifier.ctx, verifier.body, op).ok_or("has too few operands for its bounds")?;
    let bounds = verify_inputs(verifier, op, key::LOWER_BOUND_MAP, lower)?.min(verify_inputs(
        verifier,
        op,
        key::UPPER_BOUND_MAP,
        upper,
    )?);
    if bounds == 0 || verifier.body.int_attr(verifier.ctx, op, key::STEP) <= Some(0) {
        return Err("needs both bounds and a positive step".into());
    }
    scf::verify_loop(verifier, op, Type::INDEX, initial, YIELD)
}
