//! Functions and calls. The syntax and checks of a signature also serve `llvm.func`.

use crate::{Inspect, key};
use terrace_ir::parse::{Parsed, Parser, TokenKind, Use, error};
use terrace_ir::print::Printer;
use terrace_ir::*;

const FUNCTION: Class = Class { name: "a function", test: |ctx, ty| matches!(ctx.kind(ty), TypeKind::Function { .. }) };

dialect! { 1 "func";
    FUNC "func" op(&[], &[]).regions(1).with(Traits::ISOLATED).custom(parse_func, print_func).verify(verify_func).attrs(&[
            required(key::SYM_NAME, AttrForm::Name), required(key::FUNCTION_TYPE, AttrForm::Type),
            allowed(key::SYM_VISIBILITY, AttrForm::Name), allowed(key::ARG_ATTRS, AttrForm::Any), allowed(key::RES_ATTRS, AttrForm::Any)]),
        "A function, or its declaration if it has no body.";
    RETURN "return" op(&[many("values", ANY)], &[]).with(Traits::TERMINATOR).syntax("attrs {?%values : type(%values)?}").verify(verify_return),
        "Returns from the function.";
    CALL "call" op(&[many("args", ANY)], &[many("results", ANY)]).attrs(&[required(key::CALLEE, AttrForm::SymbolRef)])
        .syntax("$callee(%args) attrs : functype").verify(verify_call),
        "Calls a function by name.";
    CALL_INDIRECT "call_indirect" op(&[one("callee", Rule::In(FUNCTION)), many("args", ANY)], &[many("results", ANY)])
        .custom(parse_call_indirect, print_call_indirect).verify(verify_call_indirect),
        "Calls a function value.";
    CONSTANT "constant" op(&[], &[one("function", Rule::In(FUNCTION))]).attrs(&[required(key::VALUE, AttrForm::SymbolRef)])
        .with(Traits::PURE).syntax("attrs $value : type(results)").verify(verify_constant),
        "A function as a value.";
}

/// Reads `@name(parameters) -> results attributes {...} { body }`; `make_type` is told whether there was a `...`.
pub fn parse_signature(
    parser: &mut Parser,
    state: &mut OpState,
    make_type: fn(&Context, &[Type], &[Type], bool) -> Type,
) -> Parsed<()> {
    let ctx = parser.ctx;
    state.attrs.push((key::SYM_NAME, ctx.name_attr(parser.symbol()?)));
    let start = parser.span();
    let mut variadic = false;
    let params = parser.list("()", |parser| {
        if parser.eat("...") {
            variadic = true;
            return Ok(None);
        }
        let name = if parser.at_kind(TokenKind::Value) { Some(parser.operand()?) } else { None };
        let ty = if name.is_some() { parser.colon_type()? } else { parser.ty()? };
        let attrs = parser.dict()?;
        parser.skip_location()?;
        Ok(Some((name, (ty, attrs))))
    })?;
    let (names, params): (Vec<Option<Use>>, Vec<_>) = params.into_iter().flatten().unzip();
    let results = match parser.eat("->") {
        false => Vec::new(),
        true if parser.at("(") => parser.list("()", |parser| Ok((parser.ty()?, parser.dict()?)))?,
        true => vec![(parser.ty()?, Vec::new())],
    };
    let [inputs, outputs] = [(key::ARG_ATTRS, params), (key::RES_ATTRS, results)].map(|(key, entries)| {
        if entries.iter().any(|(_, attrs)| !attrs.is_empty()) {
            let dicts: Vec<Attr> = entries.iter().map(|(_, attrs)| ctx.dict_attr(attrs)).collect();
            state.attrs.push((key, ctx.array_attr(&dicts)));
        }
        entries.into_iter().map(|(ty, _)| ty).collect::<Vec<Type>>()
    });
    let ty = make_type(ctx, &inputs, &outputs, variadic);
    if variadic != ctx.is_variadic(ty) {
        return error(parser.span_from(start), "only an llvm.func can take '...'");
    }
    state.attrs.push((key::FUNCTION_TYPE, ctx.type_attr(ty)));
    parse_comdat(parser, state)?;
    state.attrs.extend(parser.keyword_dict()?);
    let args: Vec<(Use, Type)> = names.into_iter().flatten().zip(inputs).collect();
    state.regions.push(if parser.at("{") { parser.region(&args)? } else { parser.body.new_region() });
    Ok(())
}

/// `comdat(@group::@selector)`, or nothing.
pub(crate) fn parse_comdat(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    if parser.eat("comdat") {
        state.attrs.push((key::COMDAT, parser.within("()", Parser::attr)?));
    }
    Ok(())
}

pub(crate) fn print_comdat(printer: &mut Printer, op: Op) {
    if let Some(selector) = printer.body.attr(op, key::COMDAT) {
        printer.text(" comdat(").attr(selector).text(")");
    }
}

/// The reverse of [`parse_signature`], for an op whose own syntax has shown `shown`.
pub fn print_signature(printer: &mut Printer, op: Op, shown: &[Symbol]) {
    let (ctx, body) = (printer.ctx, printer.body);
    let name = body.attr(op, key::SYM_NAME).and_then(|name| ctx.as_symbol(name)).expect("a function has a name");
    let ty = body.type_attr(ctx, op, key::FUNCTION_TYPE);
    let (inputs, results) = ctx.signature(ty);
    let typed = |printer: &mut Printer, key: Symbol, index: usize, ty: Type| {
        printer.ty(ty).entries(" ", body.position_attrs(ctx, op, key, index).iter().copied(), None);
    };
    printer.text(" ").symbol(name).text("(").list(inputs.iter().enumerate(), |printer, (index, &ty)| {
        if let Some(entry) = body.entry(op, 0) {
            printer.value(body.args(entry)[index]).text(": ");
        }
        typed(printer, key::ARG_ATTRS, index, ty);
        printer
    });
    printer.text(if !ctx.is_variadic(ty) {
        ")"
    } else if inputs.is_empty() {
        "...)"
    } else {
        ", ...)"
    });
    if body.attr(op, key::RES_ATTRS).is_some() {
        printer.text(" -> (").list(results.iter().enumerate(), |printer, (index, &ty)| {
            typed(printer, key::RES_ATTRS, index, ty);
            printer
        });
        printer.text(")");
    } else if !results.is_empty() {
        printer.text(" -> ").result_types(results);
    }
    print_comdat(printer, op);
    printer.keyword_dict(
        op,
        &[&[key::SYM_NAME, key::FUNCTION_TYPE, key::ARG_ATTRS, key::RES_ATTRS, key::COMDAT], shown].concat(),
    );
    if body.entry(op, 0).is_some() {
        printer.text(" ").region_body(body.regions(op)[0], true);
    }
}

fn parse_func(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    if matches!(parser.token.text, "private" | "public" | "nested") {
        state.attrs.push((key::SYM_VISIBILITY, parser.ctx.str_attr(parser.bump().text)));
    }
    parse_signature(parser, state, |ctx, inputs, results, _| ctx.function_type(inputs, results))
}

fn print_func(printer: &mut Printer, op: Op) {
    let ctx = printer.ctx;
    if let Some(visibility) = printer.body.symbol_attr(ctx, op, key::SYM_VISIBILITY) {
        printer.text(" ").text(ctx.name(visibility));
    }
    print_signature(printer, op, &[key::SYM_VISIBILITY]);
}

pub(crate) fn verify_func(verifier: &Verifier, op: Op) -> Result<(), String> {
    let (ctx, body) = (verifier.ctx, verifier.body);
    let ty = body.type_attr(ctx, op, key::FUNCTION_TYPE);
    if op != body.root() {
        return Err("must be at the top level of the module".into());
    }
    if !matches!(
        (body.opcode(op), ctx.kind(ty)),
        (FUNC, TypeKind::Function { .. }) | (crate::llvm::FUNC, TypeKind::LlvmFunction { .. })
    ) {
        return Err("needs a function type".into());
    }
    body.entry(op, 0).map_or(Ok(()), |entry| {
        verifier.same_types("entry arguments", &body.types(body.args(entry)), ctx.signature(ty).0)
    })
}

fn verify_return(verifier: &Verifier, op: Op) -> Result<(), String> {
    let (ctx, body) = (verifier.ctx, verifier.body);
    if body.parent(op).map(|parent| body.opcode(parent)) != Some(FUNC) {
        return Err("must be directly inside a func.func".into());
    }
    verifier.same_types("operands", &body.types(body.operands(op)), ctx.signature(body.function_type(ctx)).1)
}

/// Checks a call against the callee's type.
pub(crate) fn verify_arguments(verifier: &Verifier, op: Op, args: &[Value], callee: Type) -> Result<(), String> {
    let (body, (inputs, results)) = (verifier.body, verifier.ctx.signature(callee));
    let fixed = if verifier.ctx.is_variadic(callee) { &args[..inputs.len().min(args.len())] } else { args };
    verifier.same_types("arguments", &body.types(fixed), inputs)?;
    verifier.same_types("results", &body.types(body.results(op)), results)
}

fn referenced_type(verifier: &Verifier, op: Op, key: Symbol) -> Result<Type, String> {
    let callee = verifier.referent(op, key)?;
    if callee.opcode(callee.root()) == FUNC {
        Ok(callee.function_type(verifier.ctx))
    } else {
        Err("must refer to a func.func".into())
    }
}

fn verify_call(verifier: &Verifier, op: Op) -> Result<(), String> {
    verify_arguments(verifier, op, verifier.body.operands(op), referenced_type(verifier, op, key::CALLEE)?)
}

fn verify_constant(verifier: &Verifier, op: Op) -> Result<(), String> {
    verifier.same_types(
        "results",
        &verifier.body.types(verifier.body.results(op)),
        &[referenced_type(verifier, op, key::VALUE)?],
    )
}

fn parse_call_indirect(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    let (callee, args) = (parser.operand()?, parser.list("()", Parser::operand)?);
    state.attrs.extend(parser.dict()?);
    let ty = parser.colon_type()?;
    let (inputs, results) = parser.ctx.signature(ty);
    state.operands.push(parser.resolve(callee, ty)?);
    state.operands.extend(parser.resolve_all(&args, inputs)?);
    state.results = results.into();
    Ok(())
}

fn print_call_indirect(printer: &mut Printer, op: Op) {
    let operands = printer.body.operands(op);
    printer
        .text(" ")
        .value(operands[0])
        .text("(")
        .values(&operands[1..])
        .text(")")
        .dict(op, &[])
        .text(" : ")
        .type_of(operands[0]);
}

fn verify_call_indirect(verifier: &Verifier, op: Op) -> Result<(), String> {
    let operands = verifier.body.operands(op);
    verify_arguments(verifier, op, &operands[1..], verifier.body.ty(operands[0]))
}
