//! Structured loops and conditionals. The pieces here also serve `affine`.

use crate::{Inspect, key};
use terrace_ir::Rule::{Is, T};
use terrace_ir::parse::{Parsed, Parser, Use};
use terrace_ir::print::Printer;
use terrace_ir::*;

const RESULTS: &[Slot] = &[many("results", ANY)];
pub const YIELDING: OpDef = op(&[many("values", ANY)], &[])
    .with(Traits::TERMINATOR.union(Traits::PURE))
    .syntax("attrs {?%values : type(%values)?}")
    .verify(verify_placement);

dialect! { 5 "scf";
    FOR "for" op(&[one("lower", T), one("upper", T), one("step", T), many("initial", ANY)], RESULTS).classes(Class::INT, Class::ANY)
        .regions(1).with(Traits::RECURSIVE).custom(parse_for, print_for).verify(verify_for),
        "Counts up from the lower bound, while below the upper, carrying values from one trip to the next.";
    IF "if" op(&[one("condition", Is(Type::I1))], RESULTS).regions(2).with(Traits::RECURSIVE).custom(parse_if, print_if).verify(verify_if),
        "Runs the first region if the condition is true, else the second.";
    WHILE "while" op(&[many("initial", ANY)], RESULTS).regions(2).custom(parse_while, print_while).verify(verify_while),
        "Runs the first region, and then the second and again, until the condition fails.";
    CONDITION "condition" op(&[one("condition", Is(Type::I1)), many("values", ANY)], &[]).with(Traits::TERMINATOR.union(Traits::PURE))
        .syntax("(%condition) attrs {?%values : type(%values)?}").verify(verify_placement),
        "Passes values to the body of an scf.while, or out of it if the condition is false.";
    YIELD "yield" YIELDING, "Ends a region, giving its values.";
    INDEX_SWITCH "index_switch" op(&[one("flag", Is(Type::INDEX))], RESULTS).any_regions().with(Traits::RECURSIVE)
        .attrs(&[required(key::CASES, AttrForm::Ints)]).custom(parse_switch, print_switch).verify(verify_switch),
        "Runs the region whose case matches, else the default.";
    EXECUTE_REGION "execute_region" op(&[], RESULTS).regions(1).custom(parse_execute, print_execute).verify(verify_execute),
        "Runs a region, which may have several blocks, once.";
}

/// `(%name = %value, ...)`
pub fn parse_assignments<'a>(parser: &mut Parser<'a>) -> Parsed<(Vec<Use<'a>>, Vec<Use<'a>>)> {
    let pairs =
        parser.list("()", |parser| Ok((parser.operand()?, parser.expect("=").and_then(|()| parser.operand())?)))?;
    Ok(pairs.into_iter().unzip())
}

pub fn print_assignments(printer: &mut Printer, names: &[Value], values: &[Value]) {
    printer
        .text("(")
        .list(names.iter().zip(values), |printer, (&name, &value)| printer.value(name).text(" = ").value(value))
        .text(")");
}

/// `iter_args(%sum = %zero) -> (f64)`, or nothing. Gives the arguments of the body, and their first values.
pub fn parse_carried<'a>(parser: &mut Parser<'a>, state: &mut OpState) -> Parsed<(Vec<(Use<'a>, Type)>, Values)> {
    if !parser.eat("iter_args") {
        return Ok(Default::default());
    }
    let (names, initial) = parse_assignments(parser)?;
    state.results = parser.arrow_types()?.into();
    Ok((names.into_iter().zip(state.results.clone()).collect(), parser.resolve_all(&initial, &state.results)?))
}

pub fn print_carried(printer: &mut Printer, op: Op) {
    let (body, count) = (printer.body, printer.body.results(op).len());
    if count > 0 {
        let operands = body.operands(op);
        print_assignments(
            printer.text(" iter_args"),
            &body.args(body.loop_body(op))[1..],
            &operands[operands.len() - count..],
        );
        print_results(printer, op);
    }
}

pub fn print_results(printer: &mut Printer, op: Op) {
    let body = printer.body;
    if body.results(op).len() > 0 {
        printer.text(" -> (").types(&body.types(body.results(op))).text(")");
    }
}

fn parse_for(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    if parser.eat("unsigned") {
        state.attrs.push((key::UNSIGNED, Attr::UNIT));
    }
    let counter = parser.operand()?;
    let mut bound = |word: &str| parser.expect(word).and_then(|()| parser.operand());
    let bounds = [bound("=")?, bound("to")?, bound("step")?];
    let (mut args, initial) = parse_carried(parser, state)?;
    let ty = if parser.eat(":") { parser.ty()? } else { Type::INDEX };
    state.operands = parser.resolve_as(&bounds, ty)?;
    state.operands.extend(initial);
    args.insert(0, (counter, ty));
    state.regions.push(parser.region_ending_in(&args, YIELD)?);
    state.attrs.extend(parser.dict()?);
    Ok(())
}

fn print_for(printer: &mut Printer, op: Op) {
    let (body, [lower, upper, step]) = (printer.body, printer.body.inputs(op));
    printer
        .text(" ")
        .value(body.args(body.loop_body(op))[0])
        .text(" = ")
        .value(lower)
        .text(" to ")
        .value(upper)
        .text(" step ")
        .value(step);
    print_carried(printer, op);
    if body.ty(lower) != Type::INDEX {
        printer.text(" : ").type_of(lower);
    }
    printer.text(" ").region_body(body.regions(op)[0], false).dict(op, &[]);
}

/// `-> (types) { then } else { else }`
pub fn parse_branches(parser: &mut Parser, state: &mut OpState, terminator: Opcode) -> Parsed<()> {
    state.results = parser.arrow_types()?.into();
    state.regions.push(parser.region_ending_in(&[], terminator)?);
    state.regions.push(if parser.eat("else") {
        parser.region_ending_in(&[], terminator)?
    } else {
        parser.body.new_region()
    });
    state.attrs.extend(parser.dict()?);
    Ok(())
}

pub fn print_branches(printer: &mut Printer, op: Op, shown: &[Symbol]) {
    let body = printer.body;
    print_results(printer, op);
    printer.text(" ").region_body(body.regions(op)[0], false);
    if body.entry(op, 1).is_some() {
        printer.text(" else ").region_body(body.regions(op)[1], false);
    }
    printer.dict(op, shown);
}

fn parse_if(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    let condition = parser.operand()?;
    state.operands.push(parser.resolve(condition, Type::I1)?);
    parse_branches(parser, state, YIELD)
}

fn print_if(printer: &mut Printer, op: Op) {
    let condition = printer.body.operand(op, 0);
    print_branches(printer.text(" ").value(condition), op, &[]);
}

fn parse_while(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    let (names, initial) = if parser.at("(") { parse_assignments(parser)? } else { Default::default() };
    parser.expect(":")?;
    let (inputs, results) = parser.function_type()?;
    state.operands = parser.resolve_all(&initial, &inputs)?;
    state.results = results.into();
    state.regions.push(parser.region(&names.into_iter().zip(inputs).collect::<Vec<_>>())?);
    parser.expect("do")?;
    state.regions.push(parser.region(&[])?);
    state.attrs.extend(parser.keyword_dict()?);
    Ok(())
}

fn print_while(printer: &mut Printer, op: Op) {
    let body = printer.body;
    if !body.operands(op).is_empty() {
        print_assignments(printer.text(" "), body.args(body.loop_body(op)), body.operands(op));
    }
    printer.text(" : ").function_type(&body.types(body.operands(op)), &body.types(body.results(op)));
    printer
        .text(" ")
        .region_body(body.regions(op)[0], true)
        .text(" do ")
        .region(body.regions(op)[1])
        .keyword_dict(op, &[]);
}

fn parse_switch(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    let flag = parser.operand()?;
    state.operands.push(parser.resolve(flag, Type::INDEX)?);
    state.attrs.extend(parser.dict()?);
    state.results = if parser.eat("->") { parser.types()?.into() } else { Default::default() };
    let mut cases = Vec::new();
    while cases.len() < usize::from(u16::MAX) - 1 && parser.eat("case") {
        cases.push(parser.integer()?);
        state.regions.push(parser.region_ending_in(&[], YIELD)?);
    }
    parser.expect("default")?;
    state.regions.insert(0, parser.region_ending_in(&[], YIELD)?);
    state.attrs.push((key::CASES, parser.ctx.ints_attr(Type::I64, &cases)));
    Ok(())
}

fn print_switch(printer: &mut Printer, op: Op) {
    let body = printer.body;
    printer.text(" ").value(body.operand(op, 0)).dict(op, &[key::CASES]);
    if body.results(op).len() > 0 {
        printer.text(" -> ").types(&body.types(body.results(op)));
    }
    for (case, &region) in body.ints_attr(printer.ctx, op, key::CASES).iter().zip(&body.regions(op)[1..]) {
        printer.newline(body.span(op)).text("case ").display(case).text(" ").region_body(region, true);
    }
    printer.newline(body.span(op)).text("default ").region_body(body.regions(op)[0], true);
}

fn parse_execute(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    state.results = parser.arrow_types()?.into();
    parser.eat("no_inline");
    state.regions.push(parser.region(&[])?);
    state.attrs.extend(parser.dict()?);
    Ok(())
}

fn print_execute(printer: &mut Printer, op: Op) {
    let region = printer.body.regions(op)[0];
    print_results(printer, op);
    printer.text(" ").region(region).dict(op, &[]);
}

pub fn verify_placement(verifier: &Verifier, op: Op) -> Result<(), String> {
    let body = verifier.body;
    let dialect = |op: Op| verifier.ctx.dialect_name(body.opcode(op));
    let is_at_home =
        body.parent(op).is_some_and(|parent| dialect(parent) == dialect(op) || body.opcode(parent) == Opcode::UNKNOWN);
    if is_at_home { Ok(()) } else { Err("must be directly inside an op of its own dialect".into()) }
}

/// Checks that region `index` is one block with these arguments, whose terminator has these operands.
pub fn verify_region(
    verifier: &Verifier,
    op: Op,
    index: usize,
    args: &[Type],
    terminator: Opcode,
    given: &[Type],
) -> Result<(), String> {
    let body = verifier.body;
    let [block] = *body.blocks(body.regions(op)[index]) else {
        return Err(format!("needs exactly one block in region #{index}"));
    };
    verifier.same_types("block arguments", &body.types(body.args(block)), args)?;
    let last = body.last_op(block).filter(|&last| body.opcode(last) == terminator);
    let last = last.ok_or_else(|| format!("needs region #{index} to end in {}", verifier.ctx.def(terminator).name))?;
    verifier.same_types("yielded values", &body.types(body.operands(last)), given)
}

pub fn verify_loop(
    verifier: &Verifier,
    op: Op,
    counter: Type,
    initial: &[Value],
    terminator: Opcode,
) -> Result<(), String> {
    let results = verifier.body.types(verifier.body.results(op));
    verifier.same_types("initial values", &verifier.body.types(initial), &results)?;
    verify_region(verifier, op, 0, &[&[counter], &results[..]].concat(), terminator, &results)
}

fn verify_for(verifier: &Verifier, op: Op) -> Result<(), String> {
    let (body, [lower, _, step]) = (verifier.body, verifier.body.inputs(op));
    if verifier.ctx.int_bits(body.ty(lower)).is_none()
        || body.constant_int(verifier.ctx, step).is_some_and(|step| step <= 0)
    {
        return Err("needs scalar bounds and a positive step".into());
    }
    verify_loop(verifier, op, body.ty(lower), &body.operands(op)[3..], YIELD)
}

pub fn verify_branches(verifier: &Verifier, op: Op, terminator: Opcode) -> Result<(), String> {
    let results = verifier.body.types(verifier.body.results(op));
    verify_region(verifier, op, 0, &[], terminator, &results)?;
    match verifier.body.entry(op, 1) {
        None if results.is_empty() => Ok(()),
        None => Err("gives values, so it needs an else region".into()),
        Some(_) => verify_region(verifier, op, 1, &[], terminator, &results),
    }
}

fn verify_if(verifier: &Verifier, op: Op) -> Result<(), String> {
    verify_branches(verifier, op, YIELD)
}

fn verify_while(verifier: &Verifier, op: Op) -> Result<(), String> {
    let (inputs, results) =
        (verifier.body.types(verifier.body.operands(op)), verifier.body.types(verifier.body.results(op)));
    verify_region(verifier, op, 0, &inputs, CONDITION, &[&[Type::I1], &results[..]].concat())?;
    verify_region(verifier, op, 1, &results, YIELD, &inputs)
}

fn verify_switch(verifier: &Verifier, op: Op) -> Result<(), String> {
    let (body, cases) = (verifier.body, verifier.body.ints_attr(verifier.ctx, op, key::CASES));
    if body.regions(op).len() != cases.len() + 1 {
        return Err("needs a default region, and one for each case".into());
    }
    crate::cf::verify_distinct(cases.to_vec(), cases.len())?;
    (0..=cases.len())
        .try_for_each(|index| verify_region(verifier, op, index, &[], YIELD, &body.types(body.results(op))))
}

fn verify_execute(verifier: &Verifier, op: Op) -> Result<(), String> {
    let body = verifier.body;
    body.entry(op, 0).filter(|&entry| body.args(entry).is_empty()).ok_or("needs an entry block with no arguments")?;
    let ends = body.blocks(body.regions(op)[0]).iter().filter_map(|&block| body.last_op(block));
    ends.filter(|&last| last_yields(body, last)).try_for_each(|last| match body.opcode(last) {
        YIELD => verifier.same_types("yielded values", &body.types(body.operands(last)), &body.types(body.results(op))),
        _ => Err("must end in scf.yield".into()),
    })
}

fn last_yields(body: &Body, last: Op) -> bool {
    body.opcode(last).dialect() == ID
}
